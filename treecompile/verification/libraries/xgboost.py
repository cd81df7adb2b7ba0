"""This predictor asks an XGBoost wrapper, a Booster, or a saved file."""

import json
import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from scipy import sparse
from scipy.special import softmax

from ...importers import ImportOptions
from ...importers.documents import parse_version
from ...importers.given import is_sparse
from ...importers.options import Rounds
from ...importers.sources import SavedModel
from ...importers.xgboost import Caller, open_booster
from ...importers.xgboost.categories import saved_numbers
from ...importers.xgboost.objectives import RAW_BASE_SINCE, SORTS_QUANTILES_SINCE
from ...importers.xgboost.ubjson import parse_ubjson
from ...model import UNSEEN, Model
from ...support.arrays import Floats
from .predictor import (
    LibraryAnswers,
    LibraryPredictor,
    category_column,
    has_named_categories,
    is_unseen,
)


class XGBoostPredictor(LibraryPredictor):
    def __init__(self, source: Any, model: Model, options: ImportOptions | None) -> None:
        super().__init__(source, model, options)
        self.fitted = source
        if isinstance(source, SavedModel):
            self.booster = xgboost.Booster(model_file=bytearray(source.content))
            self.caller = Caller.of_file(self.booster.attributes())
        else:
            self.booster = source.get_booster() if hasattr(source, "get_booster") else source
            self.caller = Caller.of_object(source)
        self.by_name = [
            index for index, each in enumerate(model.features) if has_named_categories(each)
        ]
        spans = {span for feature in model.features for span in feature.missing_spans}
        self.missing_numbers = {float(np.float32(low / 2 + high / 2)) for low, high in spans}
        self.options = options or self._implied_options()

    @classmethod
    def can_read(cls, saved: SavedModel) -> bool:
        learner, wrote = saved.parsed["learner"], tuple(map(int, saved.parsed["version"]))
        installed = parse_version(xgboost.__version__)
        booster, weights = open_booster(learner["gradient_booster"])
        # These releases changed how such a model is saved, or what it means.
        changes: list[tuple[int, ...]] = []
        if any(int(x["tree_param"].get("size_leaf_vector", 0)) > 1 for x in booster["trees"]):
            changes.append((3, 2))  # the other layout of vector leaves crashes the process
        if learner["objective"]["name"] == "reg:quantileerror" and any(booster["tree_info"]):
            changes.append(SORTS_QUANTILES_SINCE)
        if (weights != 1).any() and wrote > installed:
            changes += (3, 3), (3, 4)  # each moved the weights of dart
        if learner["objective"]["name"] == "binary:logitraw" and wrote[0]:
            changes.append(RAW_BASE_SINCE)
        if "is_binary" in saved.parsed:
            changes.append((3, 1))  # it no longer opens that format
        return all((wrote >= change) == (installed >= change) for change in changes)

    @cached_property
    def _saved(self) -> Any:
        document = parse_ubjson(bytes(self.booster.save_raw("ubj")))
        return open_booster(document["learner"]["gradient_booster"])[0]

    def _implied_options(self) -> ImportOptions:
        """Infer the options that the model was imported with. A fitted wrapper needs none."""
        if hasattr(self.fitted, "get_booster"):
            return ImportOptions()
        is_unknown = math.isnan(self.caller.missing)
        missing = max(self.missing_numbers, key=abs, default=None) if is_unknown else None
        is_whole = self.model.forest.n_trees == len(self._saved["trees"])
        return ImportOptions(missing_value=missing, rounds=Rounds.ALL if is_whole else Rounds.BEST)

    def predict(self, table: Any) -> LibraryAnswers:
        if hasattr(table, "iloc") and any(table.dtypes.iloc[self.by_name] != "category"):
            raise TypeError("XGBoost would take the values of a plain column for codes")
        fitted, caller, options = self.fitted, self.caller, self.options
        is_overruled = options.rounds is not None or options.missing_value is not None
        can_answer = caller.is_classifier or not self.model.classes
        if not (hasattr(fitted, "get_booster") and can_answer) or is_overruled:
            return self._predict_with_booster(table)
        labels = fitted.predict(table, validate_features=False)
        if not caller.is_classifier:
            return LibraryAnswers(labels)
        probabilities = fitted.predict_proba(table, validate_features=False)
        if labels.ndim == 2:  # with two scores for two classes, it gives a flag for each
            labels = fitted.classes_[labels.argmax(axis=1)]
        return LibraryAnswers(probabilities, labels, fitted.classes_)

    def _predict_with_booster(self, table: Any) -> LibraryAnswers:
        booster, options = self.booster, self.options
        is_cut = self.caller.stops_early(options) and booster.attr("best_iteration") is not None
        table = table.tocsr() if is_sparse(table) else table
        arguments = {
            "iteration_range": (0, booster.best_iteration + 1 if is_cut else 0),
            "missing": self.caller.missing_value(options),
            "validate_features": False,
        }
        outputs = booster.inplace_predict(table, **arguments)
        if json.loads(booster.save_config())["learner"]["objective"]["name"] != "multi:softmax":
            return LibraryAnswers(outputs)
        margins = booster.inplace_predict(table, predict_type="margin", **arguments)
        probabilities = softmax(margins.astype(float), axis=1)
        return LibraryAnswers(probabilities, outputs.astype(int), range(margins.shape[1]))

    def on_rows(self, rows: Floats, like: Any) -> LibraryAnswers:
        if not self.by_name:
            # If zero is missing though XGBoost was not told so, the model is for sparse rows.
            is_for_sparse = 0 in self.missing_numbers - {self.caller.missing_value(self.options)}
            return self.predict(sparse.csr_matrix(rows.astype("f4")) if is_for_sparse else rows)
        if not (encoders := self._saved.get("cats", {}).get("enc")):
            return self.predict(self._with_codes(rows, like))
        features = self.model.features
        # XGBoost raises on an unseen name.
        answered = ~np.any([is_unseen(features[at], rows[:, at]) for at in self.by_name], axis=0)
        columns = dict(enumerate(rows[answered].T))
        for index in self.by_name:
            columns[index] = category_column(features[index], columns[index])
            if features[index].is_number:
                # The categories must be those of training, because XGBoost checks their type, and
                # compares `missing` with their codes.
                columns[index] = columns[index].set_categories(saved_numbers(encoders[index]))
        answers = self.predict(pd.DataFrame(columns)) if answered.any() else LibraryAnswers()
        return answers._replace(rows=answered)

    def _with_codes(self, rows: Floats, like: Any) -> Floats:
        """Replace categories by their codes, for a booster that saved no category names."""
        rows = rows.copy()
        for index in self.by_name:
            feature = self.model.features[index]
            codes = feature.codes(rows[:, index])
            is_category = hasattr(like, "iloc") and like.dtypes.iloc[index] == "category"
            if feature.is_number and is_category:
                # The model sorts its numbers, but a frame may list them in any order.
                codes = like.iloc[:, index].cat.categories.get_indexer(rows[:, index])
            rows[:, index] = np.where(codes == UNSEEN, np.nan, codes)
        return rows
