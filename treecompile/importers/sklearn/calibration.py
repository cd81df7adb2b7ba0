"""The calibrators of a CalibratedClassifierCV become adjustments in the model's head."""

import math
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from typing import Any

import numpy as np
import sklearn

from ...model import Link, Model
from ...model.adjustments import Adjustment
from ...support.errors import UnsupportedError
from ..documents import parse_version
from .float32_sums import clipping_margin, widened_curve
from .kinds import name_of
from .responses import second_class_only

_CALIBRATES_LOGITS = parse_version(sklearn.__version__) >= (1, 10)

_Calibration = tuple[str, list[tuple[Any, ...]]]
"""The name of an adjustment, and its rows of parameters."""


class CalibratorInput(Enum):
    SCORES = auto()
    """The calibrator gets `decision_function`."""
    PROBABILITIES = auto()
    LOGITS = auto()
    """It gets `predict_proba` as clipped logits. Isotonic regression gets it unchanged."""


def calibrator_input(estimator: Any) -> CalibratorInput:
    """From 1.10, scikit-learn prefers probabilities to scores. Before, it preferred scores."""
    if _CALIBRATES_LOGITS and hasattr(estimator, "predict_proba"):
        return CalibratorInput.LOGITS
    has_scores = hasattr(estimator, "decision_function")
    return CalibratorInput.SCORES if has_scores else CalibratorInput.PROBABILITIES


def calibrated(model: Model, fold: Any, given: CalibratorInput) -> Model:
    """Apply a _CalibratedClassifier to a model whose outputs are its scores or probabilities."""
    if fold.method not in _METHODS:
        raise UnsupportedError(f"the calibration method {fold.method!r} is not supported")
    model = second_class_only(model) if len(model.classes) == 2 else model
    name, rows = _METHODS[fold.method](model, fold, given)
    adjustment = Adjustment(name, tuple(tuple(map(float, row)) for row in rows))
    head = model.head.without_decision()
    return replace(model, head=replace(head, adjustments=(*head.adjustments, adjustment)))


def _isotonic(model: Model, fold: Any, _: CalibratorInput) -> _Calibration:
    curves = [(x.X_thresholds_.astype(np.float64), x.y_thresholds_) for x in fold.calibrators]
    if model.source.float32_sums:
        curves = [widened_curve(model, xs, ys) for xs, ys in curves]
    return "isotonic", [(*xs, *ys) for xs, ys in curves]


def _sigmoid(model: Model, fold: Any, given: CalibratorInput) -> _Calibration:
    rows = [(each.a_, each.b_) for each in fold.calibrators]
    if given is not CalibratorInput.LOGITS:
        return "sigmoid", list(rows)
    margin = _margin(model, fold)
    return "logit_sigmoid", [(*row, margin) for row in rows]


def _temperature(model: Model, fold: Any, given: CalibratorInput) -> _Calibration:
    beta = fold.calibrators[0].beta_
    if given is CalibratorInput.LOGITS:
        return "clipped_temperature", [(beta, _margin(model, fold))]
    if given is CalibratorInput.SCORES:
        if len(model.classes) == 2:  # the softmax of -x and x is a sigmoid
            return "sigmoid", [(-2 * beta, 0.0)]
        return "score_temperature", [(beta,)]
    if model.head.is_plain and model.head.link is Link.IDENTITY:
        low, high = model.computation.reach
        if low.min() < 0 or high.max() > 1 + 1e-12:
            raise UnsupportedError(
                f"the probabilities of {name_of(fold.estimator)} can leave the range from 0 to 1, "
                "so temperature scaling treats each batch of rows differently: use sigmoid"
            )
    return "temperature", [(beta,)]


def _margin(model: Model, fold: Any) -> float:
    """Return how far a probability is kept from 0 and 1, which is the epsilon of its type."""
    return clipping_margin(model, fold) if model.source.float32_sums else math.ulp(1.0)


_METHODS: dict[str, Callable[[Model, Any, CalibratorInput], _Calibration]] = {
    "isotonic": _isotonic,
    "sigmoid": _sigmoid,
    "temperature": _temperature,
}
