"""Evaluation metrics. Labels are either class indices or numbers."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..model import Label
from ..support.arrays import Bools, Floats, Ints
from ..support.wording import aligned, printable

_WIDEST_CONFUSION = 20  # with more classes, only the JSON output has the confusion matrix
_BY_CLASS = ("precision", "recall", "f1")
_EPSILON = float(np.finfo(float).eps)  # scikit-learn clips probabilities here for the log loss


class ThresholdCurve(NamedTuple):
    """The rows that each threshold flags. ROC, precision-recall and lift curves follow from it."""

    thresholds: Floats
    """The distinct probabilities of the positive class, in descending order."""
    true_positives: Floats
    """The number of positive rows whose probability is at least each threshold."""
    false_positives: Floats

    @classmethod
    def of(cls, is_positive: Bools, probabilities: Floats, weights: Floats) -> "ThresholdCurve":
        if (weights == 1).all():  # sorting the values alone is several times as fast as argsort
            ascending, counts = np.unique(probabilities, return_counts=True)
            positives = np.sort(probabilities.compress(is_positive))
            hits = len(positives) - positives.searchsorted(ascending)[::-1].astype(float)
            return cls(ascending[::-1], hits, counts[::-1].cumsum() - hits)
        order = probabilities.argsort()[::-1]
        descending, weights = probabilities[order], weights[order]
        last = np.append(np.flatnonzero(np.diff(descending)), len(order) - 1)
        hits = weights * is_positive[order]
        return cls(descending[last], hits.cumsum()[last], (weights - hits).cumsum()[last])

    @property
    def has_both_classes(self) -> bool:
        """Whether there are positive and negative rows. The ratios below need both."""
        return bool(self.true_positives[-1] and self.false_positives[-1])

    @property
    def recall(self) -> Floats:
        return np.asarray(self.true_positives / self.true_positives[-1])

    @property
    def false_positive_rate(self) -> Floats:
        return np.asarray(self.false_positives / self.false_positives[-1])

    @property
    def precision(self) -> Floats:
        return self.true_positives / (self.true_positives + self.false_positives)

    @property
    def auc(self) -> float:
        widths, heights = np.diff(self.false_positive_rate, prepend=0), self.recall
        return float((widths * (heights + np.append(0, heights[:-1]))).sum() / 2)

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.recall, prepend=0) * self.precision).sum())


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's answers on some rows, beside their labels. Each metric is computed on first use."""

    labels: Ints | Floats
    """A class index may lie beyond the outputs, for a class that the model does not know."""
    outputs: Floats
    """Each row has a probability for each class, or else one predicted value."""
    predicted: Ints | None
    """Each row has the index of its predicted class. A regression has None."""
    weights: Floats
    positive: int | None = None
    """The metrics of one class are for this class. If it is None, they are macro averages."""

    def _mean(self, values: Floats | Bools) -> float:
        return float((values * self.weights).sum() / self.weights.sum())

    @property
    def rmse(self) -> float:
        return math.sqrt(self._mean((self.labels - self.outputs[:, 0]) ** 2))

    @property
    def accuracy(self) -> float:
        return self._mean(self.labels == self.predicted)

    @property
    def log_loss(self) -> float:
        last = self.outputs.shape[1] - 1
        of_label = self.outputs[np.arange(len(self.labels)), self.labels.clip(max=last)]
        return self._mean(-np.log((of_label * (self.labels <= last)).clip(_EPSILON, 1 - _EPSILON)))

    @cached_property
    def confusion(self) -> Floats:
        assert self.predicted is not None
        count = max(self.outputs.shape[1], int(self.labels.max()) + 1)
        pairs = self.labels.astype(np.int64) * count + self.predicted
        return np.bincount(pairs, self.weights, count * count).reshape(count, count).astype(float)

    @cached_property
    def by_class(self) -> Floats:
        """Return the precision, recall and F1 of each class. A ratio with a divisor of 0 is 0."""
        predicted, actual = self.confusion.sum(axis=0), self.confusion.sum(axis=1)
        divisors = np.array([predicted, actual, (predicted + actual) / 2])
        return np.asarray(self.confusion.diagonal() / np.where(divisors > 0, divisors, 1))

    def averaged(self, by_class: Floats) -> float:
        """Return the positive class's value, or else the mean over the classes that occur."""
        occurs = self.confusion.any(axis=0) | self.confusion.any(axis=1)
        return float(by_class[occurs].mean() if self.positive is None else by_class[self.positive])

    @property
    def f1(self) -> float:
        return self.averaged(self.by_class[2])

    def curve(self, index: int) -> ThresholdCurve:
        """Return the curve of one class against the rest."""
        return ThresholdCurve.of(self.labels == index, self.outputs[:, index], self.weights)

    @cached_property
    def _areas(self) -> list[float | None]:
        indices = range(self.outputs.shape[1]) if self.positive is None else [self.positive]
        curves = (curve for curve in map(self.curve, indices) if curve.has_both_classes)
        areas = [(curve.auc, curve.average_precision) for curve in curves]
        return list(np.mean(areas, axis=0).tolist()) if areas else [None, None]

    @property
    def auc(self) -> float | None:
        return self._areas[0]

    @property
    def average_precision(self) -> float | None:
        return self._areas[1]


@dataclass(frozen=True)
class ClassificationMetrics:
    """Precision, recall, F1, AUC and average precision are for `positive`, or else are means."""

    rows: int
    accuracy: float
    baseline: float
    """The accuracy of always predicting the most common class."""
    positive: Label | None
    precision: float
    recall: float
    f1: float
    auc: float | None
    """The area under the ROC curve. It is None if the rows have only one class."""
    average_precision: float | None
    log_loss: float
    classes: list[Label]
    confusion: list[list[int]]
    """`confusion[true][predicted]` is a count of rows."""
    by_class: list[dict[str, Any]]
    """Each entry has `class`, `rows`, `precision`, `recall` and `f1`."""
    predictions: Predictions = field(repr=False, compare=False)
    unlabelled: int = 0
    """The number of rows without a label. They are not counted in `rows`."""

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "predictions"}

    @property
    def curve(self) -> ThresholdCurve | None:
        """Return the curve of the positive class, if there is one and it has an AUC."""
        index = self.predictions.positive
        return None if index is None or self.auc is None else self.predictions.curve(index)

    @property
    def commonest(self) -> Label:
        return self.classes[int(np.sum(self.confusion, axis=1).argmax())]

    @property
    def scope(self) -> str:
        is_mean = self.positive is None
        return "mean of the classes" if is_mean else f"of {printable(str(self.positive))}"

    @property
    def remarks(self) -> list[str]:
        """Say in plain words what a high accuracy would hide."""
        answers = np.flatnonzero(np.any(self.confusion, axis=0))
        if len(answers) > 1 or self.baseline == 1:
            return []
        remark = f"the model predicts {self.classes[answers[0]]!r} for every one of these rows"
        index = self.predictions.positive
        if index is not None and index != answers[0]:
            missed = f"{self.by_class[index]['rows']:,} that are {self.positive!r}"
            remark += f", so it finds none of the {missed}"
        return [remark]

    @property
    def headline(self) -> str:
        scope = "mean F1" if self.positive is None else f"F1 {self.scope}"
        accuracy = f"accuracy {self.accuracy:.4f} (baseline {self.baseline:.4f})"
        return f"{accuracy}, {scope} {self.f1:.4f}, AUC {_format(self.auc)}"

    def __str__(self) -> str:
        names = [printable(str(label)) for label in self.classes]
        correct, commonest = np.trace(self.confusion), printable(str(self.commonest))
        totals = {
            "rows": f"{self.rows:,}",
            "accuracy": f"{self.accuracy:.4f}  ({correct:,} right)",
            "baseline": f"{self.baseline:.4f}  (always {commonest})",
            "precision": f"{self.precision:.4f}  ({self.scope})",
            "recall": f"{self.recall:.4f}",
            "F1": f"{self.f1:.4f}",
            "AUC": _format(self.auc),
            "average precision": _format(self.average_precision),
            "log loss": f"{self.log_loss:.4f}",
        }
        by_class = [["class", "rows", "precision", "recall", "F1"]] + [
            [name, f"{each['rows']:,}", *(f"{each[key]:.4f}" for key in _BY_CLASS)]
            for name, each in zip(names, self.by_class, strict=True)
        ]
        parts = ["\n".join(f"{key:<19}{text}" for key, text in totals.items()), _aligned(by_class)]
        if len(names) <= _WIDEST_CONFUSION:
            counts = ([f"{count:,}" for count in row] for row in self.confusion)
            rows = [[name, *row] for name, row in zip(names, counts, strict=True)]
            parts.append(_aligned([["true \\ predicted", *names], *rows]))
        return "\n\n".join(parts)


@dataclass(frozen=True)
class RegressionMetrics:
    rows: int
    rmse: float
    mae: float
    r2: float
    """If all labels are equal, this is 1 when every prediction is exact, and otherwise 0."""
    unlabelled: int = 0

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def headline(self) -> str:
        return f"RMSE {self.rmse:.5g}, MAE {self.mae:.5g}, R2 {self.r2:.4f}"

    def __str__(self) -> str:
        return (
            f"rows  {self.rows:,}\nRMSE  {self.rmse:.6g}\nMAE   {self.mae:.6g}\nR2    {self.r2:.4f}"
        )


Evaluation = ClassificationMetrics | RegressionMetrics


def rarer_class(labels: Ints | Floats) -> int:
    """Return the index of the rarer of two classes. In a tie, it is the second."""
    return int(np.count_nonzero(labels == 1) <= np.count_nonzero(labels == 0))


def compute_metrics(classes: Sequence[Label], found: Predictions) -> Evaluation:
    """Compute every metric. The rows must all have the weight 1."""
    labels = found.labels
    if not classes:
        variance, rmse = float(np.var(labels)) if np.ptp(labels) else 0.0, found.rmse
        r2 = 1 - rmse**2 / variance if variance else float(rmse == 0)
        mae = float(np.abs(labels - found.outputs[:, 0]).mean())
        return RegressionMetrics(len(labels), rmse, mae, r2)
    precision, recall, f1 = map(found.averaged, found.by_class)
    actual = found.confusion.sum(axis=1)
    return ClassificationMetrics(
        rows=len(labels),
        accuracy=found.accuracy,
        baseline=float(actual.max()) / len(labels),
        positive=None if found.positive is None else classes[found.positive],
        precision=precision,
        recall=recall,
        f1=f1,
        auc=found.auc,
        average_precision=found.average_precision,
        log_loss=found.log_loss,
        classes=list(classes),
        confusion=found.confusion.astype(np.int64).tolist(),
        by_class=[
            {"class": label, "rows": int(rows), **dict(zip(_BY_CLASS, metrics, strict=True))}
            for label, rows, metrics in zip(classes, actual, found.by_class.T.tolist(), strict=True)
        ],
        predictions=found,
    )


def _format(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}"


def _aligned(rows: list[list[str]]) -> str:
    return "\n".join(aligned(rows, right=range(1, len(rows[0]))))
