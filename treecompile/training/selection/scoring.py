"""Scoring a model's outputs on rows of the training table, and choosing a threshold from them."""

from dataclasses import replace

import numpy as np

from ...model import Model
from ...runtime.metrics import Evaluation, compute_metrics
from ...runtime.predictions import Predictions, ThresholdCurve
from ...support.arrays import Floats, Ints
from ...support.errors import OptionError
from ...support.options import named
from ..data import Dataset

_PARTS = 5  # each fifth of the rows gets the threshold that the other rows choose


def predictions_of(
    dataset: Dataset, rows: Ints, outputs: Floats, threshold: float | str | None = None
) -> Predictions:
    """Pair the outputs for these rows with their labels, their weights and their answers."""
    predicted, positive = outputs.argmax(axis=1) if dataset.classes else None, dataset.positive
    if threshold is not None:
        assert positive is not None
        least = _unbiased_thresholds(dataset, rows, outputs, threshold)
        predicted = np.where(outputs[:, positive] >= least, positive, 1 - positive)
    return Predictions(dataset.labels[rows], outputs, predicted, dataset.weights_of(rows), positive)


def _unbiased_thresholds(
    dataset: Dataset, rows: Ints, outputs: Floats, rule: float | str
) -> Floats:
    """Return a threshold for each row that was chosen without its label, if there are enough rows.

    The threshold that is best for all the rows would flatter their F1.
    """
    labels = dataset.labels[rows]
    if not isinstance(rule, str) or np.bincount(labels, minlength=2).min() < 2:
        return np.full(len(rows), choose_threshold(dataset, rows, outputs, rule))
    order, found = labels.argsort(kind="stable"), np.empty(len(rows))
    for part in range(_PARTS):
        others = np.delete(order, np.s_[part::_PARTS])
        found[order[part::_PARTS]] = choose_threshold(dataset, rows[others], outputs[others], rule)
    return found


def choose_threshold(
    dataset: Dataset, rows: Ints, outputs: Floats, rule: float | str | None
) -> float | None:
    """Return the threshold with the best F1 or balanced accuracy, or else the given number."""
    if not isinstance(rule, str):
        return rule
    # Class weights are left out, because they would change the precision that F1 is about.
    weights = np.ones(len(rows)) if dataset.row_weights is None else dataset.row_weights[rows]
    curve = ThresholdCurve.of(
        dataset.labels[rows] == dataset.positive, outputs[:, dataset.positive], weights
    )
    if not curve.has_both_classes:
        raise OptionError(f"{named('threshold', rule)} needs more rows of each class", "threshold")
    thresholds, hits, false_alarms = curve
    if rule == "f1":
        best = (hits / (hits + false_alarms + hits[-1])).argmax()
    else:
        best = (curve.recall - curve.false_positive_rate).argmax()
    return short_number(np.append(thresholds, 0)[best + 1], thresholds[best])


def short_number(low: float, high: float) -> float:
    """Return a number with few digits near the middle of a range, for the user to pass again."""
    middle = (low + high) / 2
    shortened = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(each for each in shortened if abs(each - middle) <= (high - low) / 4)


def outputs_of(model: Model, dataset: Dataset, rows: Ints) -> Floats:
    return model.outputs(model.scores(dataset.encoded(rows)))


def evaluate_rows(model: Model, dataset: Dataset, rows: Ints) -> Evaluation:
    """Compute the metrics that `evaluate` would give on these rows."""
    found = predictions_of(dataset, rows, outputs_of(model, dataset, rows), model.head.threshold)
    return unweighted_metrics(dataset, found)


def unweighted_metrics(dataset: Dataset, found: Predictions) -> Evaluation:
    return compute_metrics(dataset.classes, replace(found, weights=np.ones(len(found.labels))))
