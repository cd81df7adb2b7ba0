"""Training as scikit-learn estimators, for `cross_val_score`, `GridSearchCV` and `Pipeline`."""

from dataclasses import make_dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .explanation.importances import importances
from .model import Formula, Model, Task
from .support.arrays import Floats
from .support.errors import TreecompileError, import_extra
from .support.frames import as_pandas
from .training import Options, train

import_extra("sklearn", "sklearn", "treecompile.estimators")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import multiclass, validation  # noqa: E402

__all__ = ["FitError", "TreeClassifier", "TreeRegressor"]


class FitError(TreecompileError, ValueError):
    """An error from `fit`. It is also a ValueError, which scikit-learn's tools expect."""


def _constructor() -> Any:
    """Return an `__init__` that stores a keyword for each option."""
    parameters = []
    for key, (default, *_) in Options.declared_with("for_estimators").items():
        # scikit-learn wants defaults of plain types, and None for "no columns".
        plain = str(default) if isinstance(default, str) else None if default == () else default
        parameters.append((key, Any, plain))
    return vars(make_dataclass("Estimator", parameters, kw_only=True))["__init__"]


class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    __init__ = _constructor()
    model_: Model

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of the impurity or loss that the splits remove."""
        validation.check_is_fitted(self)
        model, shares = self.model_, dict.fromkeys(self._names, 0.0)
        for feature, share in zip(model.features, importances(model), strict=True):
            source = feature.source  # a part of a date counts for its column
            column = model.columns[min(source.columns)] if isinstance(source, Formula) else source
            shares[column.name] += share
        return np.array(list(shares.values()))

    def _fit(self, X: Any, labels: NDArray[Any], y: Any, sample_weight: Any, task: Task) -> Self:
        name = getattr(y, "name", None)
        label = pd.Series(labels, name=name if name and isinstance(name, str) else None)
        weight = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        options = self.get_params()
        if options["algorithm"] == Options.algorithm:
            del options["algorithm"]  # it is the default, so a budget may select boosting
        try:
            table = self._table(X, reset=True)
            self.model_ = train(table, label, weight=weight, task=task, **options)
        except TreecompileError as error:
            raise FitError(str(error), error.option) from error
        return self

    def _table(self, X: Any, reset: bool) -> Any:
        """Read a frame with named columns by name, and anything else by position."""
        X = as_pandas(X)
        if not (isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)):
            X = validation.validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        else:
            validation.validate_data(self, X, reset=reset, skip_check_array=True)
        if reset or not hasattr(self, "feature_names_in_"):
            return X if reset else np.asarray(X)
        return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=self._names)

    @property
    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", self.model_.column_names))

    def _labels(self, y: Any, dtype: Any) -> NDArray[Any]:
        if y is None:
            raise FitError("fit requires y to be passed, but the target y is None")
        labels = validation.check_array(as_pandas(y), ensure_2d=False, dtype=dtype, input_name="y")
        return np.asarray(validation.column_or_1d(labels, warn=True))


class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """The parameters are options of `treecompile.train`. X may hold text and missing values.

    After `fit`, `model_` is the Model to build code from.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        labels = self._labels(y, dtype=None)
        multiclass.check_classification_targets(labels)
        self._fit(X, labels, y, sample_weight, Task.CLASSIFICATION)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != len(self.model_.classes):
            raise FitError("y has an empty label, which cannot be a class")
        return self

    def predict_proba(self, X: Any) -> Floats:
        validation.check_is_fitted(self)
        return self.model_.predict_proba(self._table(X, reset=False))

    def predict(self, X: Any) -> NDArray[Any]:
        validation.check_is_fitted(self)
        scores = self.model_.predict_score(self._table(X, reset=False))
        return np.asarray(self.classes_[self.model_.class_indices(scores.reshape(len(scores), -1))])


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """The parameters are options of `treecompile.train`. X may hold text and missing values.

    After `fit`, `model_` is the Model to build code from.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        labels = self._labels(y, dtype=np.float64)
        return self._fit(X, labels, y, sample_weight, Task.REGRESSION)

    def predict(self, X: Any) -> NDArray[Any]:
        validation.check_is_fitted(self)
        return self.model_.predict(self._table(X, reset=False))
