"""This predictor asks a LightGBM wrapper, a Booster, or a saved file."""

import re
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from ...importers import ImportOptions
from ...importers.lightgbm import LARGE_INTEGER, rounds_integers
from ...importers.sources import SavedModel
from ...model import Model
from ...support.arrays import Floats
from ...support.doubles import to_float32
from .predictor import (
    LibraryAnswers,
    LibraryPredictor,
    category_column,
    has_named_categories,
    with_column_names,
)


class LightGBMPredictor(LibraryPredictor):
    def __init__(self, source: Any, model: Model, options: ImportOptions | None) -> None:
        super().__init__(source, model, options)
        if isinstance(source, SavedModel):
            text = b"\n".join(map(bytes.rstrip, source.content.split(b"\n"))).decode("utf-8-sig")
            # With `tree_sizes`, LightGBM parses trees in threads, where an error ends the process.
            source = lightgbm.Booster(model_str=re.sub(r"\ntree_sizes=.*", "", text, count=1))
        self.fitted, self.booster = source, getattr(source, "booster_", source)

    def predict(self, table: Any) -> LibraryAnswers:
        fitted, table = self.fitted, with_column_names(table, self.booster.feature_name())
        if hasattr(fitted, "predict_proba") and self.model.classes:
            labels = fitted.predict(table)
            return LibraryAnswers(fitted.predict_proba(table), labels, fitted.classes_)
        return LibraryAnswers(fitted.predict(table))

    def on_rows(self, rows: Floats, like: Any) -> LibraryAnswers:
        if lists := self.booster.pandas_categorical:
            return self.predict(self._frame(rows, lists))
        is_large = (np.abs(rows) >= LARGE_INTEGER) & rounds_integers(like)
        return self.predict(np.where(is_large, to_float32(rows), rows))

    def _frame(self, rows: Floats, lists: list[list[Any]]) -> pd.DataFrame:
        """Build a frame with one category column for each of LightGBM's lists of categories."""
        columns: list[Any] = list(rows.T)
        used = set(self.model.forest.used_features)
        taken = 0
        for index, feature in enumerate(self.model.features):
            if has_named_categories(feature):
                columns[index] = category_column(feature, columns[index])
                taken += 1
            elif index not in used and lists[taken:] and self._is_unclaimed(index, lists[taken]):
                # The file does not say which of its unused columns had this list, so any will do.
                columns[index] = pd.Categorical([None] * len(rows), lists[taken])
                taken += 1
        return pd.DataFrame(dict(enumerate(columns)))

    def _is_unclaimed(self, index: int, labels: list[Any]) -> bool:
        """Say whether `labels` differ from the categories of the next categorical column."""
        following = next(filter(has_named_categories, self.model.features[index:]), None)
        return following is None or set(map(str, labels)) != set(map(str, following.categories))
