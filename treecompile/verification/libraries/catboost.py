"""This predictor asks a fitted CatBoost model, or a saved file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import catboost
import numpy as np
from numpy.typing import NDArray

from ...importers import ImportOptions
from ...importers.sources import SavedModel
from ...model import ColumnType, Feature, Link, Model
from ...model.cells import decode_column
from ...support.arrays import Floats
from ...support.wording import plain_number
from .predictor import LibraryAnswers, LibraryPredictor, with_column_names

_PREDICTION_TYPES = {
    Link.SIGMOID: "Probability",
    Link.SOFTMAX: "Probability",
    Link.EXP: "Exponent",
    Link.MEAN_VARIANCE: "RMSEWithUncertainty",
}


class CatBoostPredictor(LibraryPredictor):
    def __init__(self, source: Any, model: Model, options: ImportOptions | None) -> None:
        super().__init__(source, model, options)
        self.fitted = _load(source.content) if isinstance(source, SavedModel) else source

    def predict(self, table: Any) -> LibraryAnswers:
        fitted, model = self.fitted, self.model
        table = with_column_names(table, fitted.feature_names_)
        pool = catboost.Pool(table, cat_features=fitted.get_cat_feature_indices())
        if isinstance(fitted, catboost.CatBoostRegressor | catboost.CatBoostRanker):
            return LibraryAnswers(fitted.predict(pool))
        outputs = fitted.predict(pool, _PREDICTION_TYPES.get(model.head.link, "RawFormulaVal"))
        if not model.classes:
            return LibraryAnswers(outputs)
        classes = fitted.classes_ if len(fitted.classes_) else np.arange(outputs.shape[1])
        return LibraryAnswers(outputs, fitted.predict(pool, "Class"), classes)

    def on_rows(self, rows: Floats, like: Any) -> LibraryAnswers:
        categorical = self.fitted.get_cat_feature_indices()
        values = rows.astype(np.float32).astype(object if categorical else np.float32)
        used = set(self.model.used_columns)
        for index in categorical:
            feature = self.model.features[index]
            values[:, index] = _texts(feature, rows[:, index]) if index in used else ""
        # CatBoost raises on a missing category.
        is_missing = np.isnan(rows[:, sorted(used.intersection(categorical))])
        answered = np.asarray(~is_missing.any(axis=1))
        answers = self.predict(values[answered]) if answered.any() else LibraryAnswers()
        return answers._replace(rows=answered)


def _load(content: bytes) -> Any:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model")
        path.write_bytes(content.removeprefix(b"\xef\xbb\xbf"))
        form = "cbm" if content.startswith(b"CBM1") else "json"
        return catboost.CatBoost().load_model(str(path), format=form)


def _texts(feature: Feature, encoded: Floats) -> NDArray[Any]:
    """CatBoost hashes a whole number by its digits, and a boolean as 0 or 1."""
    if feature.type is ColumnType.TEXT:
        return decode_column(feature.column, encoded)
    return np.array([plain_number(value + 0.0) for value in encoded.tolist()], dtype=object)
