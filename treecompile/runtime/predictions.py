"""Computing metrics from a model's answers. Labels are either class indices or numbers."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..support.arrays import Bools, Floats, Ints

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


def rarer_class(labels: Ints | Floats) -> int:
    """Return the index of the rarer of two classes. In a tie, it is the second."""
    return int(np.count_nonzero(labels == 1) <= np.count_nonzero(labels == 0))
