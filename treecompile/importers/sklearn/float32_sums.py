"""XGBoost gives its probabilities in float32, so ours differ from them in the last digits.

That matters where scikit-learn compares a probability with a number, which is often the probability
of a training row. Each function here is only for a model whose source has `float32_sums`.
"""

import math
from typing import Any

import numpy as np
from sklearn.isotonic import IsotonicRegression

from ...model import Model
from ...support.arrays import Floats
from ...support.errors import UnsupportedError
from .kinds import name_of

_EPSILON = float(np.finfo(np.float32).eps)


def clipping_margin(model: Model, fold: Any) -> float:
    """Return the epsilon by which a calibrator keeps a float32 probability from 0 and 1.

    A wrapper around XGBoost may have widened the probability to float64, which has another epsilon.
    """
    if not model.head.is_plain:
        head = model.computation
        if head.output_range(head.reach, 0.0).low.min() < _EPSILON:
            raise UnsupportedError(
                f"{fold.method} calibration depends on whether {name_of(fold.estimator)} gives "
                "float32 or float64, which it does not record: calibrate XGBoost directly, or use "
                "isotonic"
            )
    return _EPSILON


def widened_curve(model: Model, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
    """Widen each flat part of an isotonic curve, so that it still holds the rows at its ends."""
    gaps = np.diff(xs, prepend=-np.inf, append=np.inf)
    slack = np.minimum(_usual_error(model, xs), np.minimum(gaps[:-1], gaps[1:]) / 4)
    levels, firsts, counts = np.unique(ys, return_index=True, return_counts=True)
    ends = np.c_[(xs - slack)[firsts], (xs + slack)[firsts + counts - 1]]
    xs, kept = np.unique(ends, return_index=True)
    return xs, levels[kept // 2]


def safe_threshold(model: Model, threshold: float) -> float:
    """Return a threshold on our probability that the same rows pass as in the source."""
    curves = model.computation.curves
    levels = (y for curve in curves for y in curve.ys)
    if any(math.isclose(y, threshold, rel_tol=2 * _EPSILON) and _is_uneven(y) for y in levels):
        raise UnsupportedError(
            f"the threshold {threshold} lies on a level of the isotonic calibration, where float32 "
            "rounding decides each row's label: lower the threshold by 1e-6"
        )
    # A float32 with many digits is some row's own probability, as on a ROC curve. Ours for that
    # row may be a little lower, and the row must still pass.
    is_from_a_row = np.float32(threshold) == np.float64(threshold) and threshold * 2**12 % 1
    if is_from_a_row and not curves:
        return threshold - float(_usual_error(model, np.float64(threshold)))
    return threshold


def _is_uneven(level: float) -> bool:
    """Say whether SciPy rounds a flat part of a curve differently from point to point."""
    xs = np.linspace(0.1, 0.8, 1000, dtype=np.float32)
    flat = IsotonicRegression().fit(xs[[0, -1]], np.full(2, level, np.float32))
    return bool(np.ptp(flat.predict(xs)))


def _usual_error(model: Model, probability: Any) -> Floats:
    """Estimate how far our probability is from the source's."""
    of_sum = math.sqrt(model.forest.n_trees / model.n_scores) * np.abs(1 - probability)
    return np.asarray(_EPSILON * np.abs(probability) * (1 + of_sum))
