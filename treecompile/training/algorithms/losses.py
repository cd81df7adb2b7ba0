"""The losses that boosting lowers: squared error, and the log loss of two or more classes."""

import math
from dataclasses import dataclass

import numpy as np

from ...model import Link
from ...support.arrays import Floats, Ints
from ..data import Dataset

_MAX_SCORE = 30  # the sigmoid is 1 here, to 13 digits


@dataclass(frozen=True, eq=False)
class Loss:
    """A loss over the rows of a dataset. Scores and outputs are shaped (scores, samples)."""

    link: Link
    targets: Floats
    """The outputs that a perfect model would give for each row."""
    weights: Floats | None
    """The weights of the rows, scaled to a mean of 1."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Loss":
        labels, n_classes = dataset.labels, len(dataset.classes)
        weights = None if dataset.weights is None else dataset.weights / dataset.weights.mean()
        if n_classes > 2:
            return cls(Link.SOFTMAX, (labels == np.arange(n_classes)[:, None]) * 1.0, weights)
        return cls(
            Link.SIGMOID if n_classes else Link.IDENTITY, labels[None].astype(float), weights
        )

    def base(self) -> Floats:
        """Return the scores of a model that has no trees."""
        mean = np.average(self.targets, axis=1, weights=self.weights)
        if self.link is Link.IDENTITY:
            spread = self.targets.std()
            return rounded(mean, like=spread) if spread > 1e-12 * abs(mean) else self.targets[:, 0]
        shares = mean.clip(1e-9, 1 - 1e-9)  # a class may have no rows, or no weight
        return rounded(np.log(shares / (1 - shares) if self.link is Link.SIGMOID else shares), 1)

    def outputs(self, scores: Floats) -> Floats:
        if self.link is Link.IDENTITY:
            return scores
        if self.link is Link.SIGMOID:
            return np.asarray(1 / (1 + np.exp(-scores.clip(-_MAX_SCORE, _MAX_SCORE))))
        powers = np.exp(scores - scores.max(axis=0))
        return np.asarray(powers / powers.sum(axis=0))

    def gradients(self, scores: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Return the negative gradients and the hessians at these rows."""
        outputs = self.outputs(scores)
        gradients = self.targets.take(rows, axis=1) - outputs
        hessians = np.ones_like(outputs) if self.link is Link.IDENTITY else outputs * (1 - outputs)
        if self.weights is None:
            return gradients, hessians
        weights = self.weights.take(rows)
        return gradients * weights, hessians * weights


def rounded(values: Floats, like: float) -> Floats:
    """Round at the third significant digit of `like`, to give values that people can add."""
    decimals = 2 - math.floor(math.log10(max(like, 1e-290)))
    return values.round(decimals) + 0.0
