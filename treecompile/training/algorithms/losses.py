"""The losses that boosting lowers: squared error, and the log loss of two or more classes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model import Link
from ...support.arrays import Floats, Ints
from ..data import Dataset
from ..options import Options

_MAX_SCORE = 30  # the sigmoid is 1 here, to 13 digits
_MAX_LOG_ODDS_STEP = 4.0
_STEPS = 32  # the spread of the scores is cut into so many steps, which gives a leaf about 8 bits
_TINY = 1e-200


@dataclass(frozen=True, eq=False)
class Loss:
    """A loss over the rows of a dataset. Scores and outputs are shaped (scores, samples)."""

    link: Link
    targets: Floats
    """The outputs that a perfect model would give for each row."""
    weights: Floats | None
    """The weights of the rows, scaled to a mean of 1."""
    saves_flash: bool

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "Loss":
        labels, n_classes = dataset.labels, len(dataset.classes)
        weights = None if dataset.weights is None else dataset.weights / dataset.weights.mean()
        link = Link.SOFTMAX if n_classes > 2 else Link.SIGMOID if n_classes == 2 else Link.IDENTITY
        targets = labels[None] if n_classes in (0, 2) else labels == np.arange(n_classes)[:, None]
        return cls(link, targets.astype(float), weights, saves_flash=bool(options.max_flash))

    def base(self) -> Floats:
        """Return the scores of a model that has no trees."""
        mean = np.average(self.targets, axis=1, weights=self.weights)
        if self.link is Link.IDENTITY:
            is_constant = (self.targets == self.targets[0, 0]).all()
            return self.targets[:, 0] if is_constant else self.rounded(mean, self.spread, 1)
        shares = mean.clip(1e-9, 1 - 1e-9)  # a class may have no rows, or no weight
        odds = shares / (1 - shares) if self.link is Link.SIGMOID else shares
        return self.rounded(np.log(odds), self.spread, 1)

    def rounded(self, values: Floats, size: float, learning_rate: float) -> Floats:
        """Round values of about this size. Later trees make up for the error.

        Values keep three digits, so that people can add them. To save flash, they become multiples
        of a power of two instead.
        """
        if self.saves_flash:
            step = 2.0 ** math.floor(math.log2(self.spread * learning_rate / _STEPS))
            return np.rint(values / step) * step + 0.0
        return values.round(2 - math.floor(math.log10(max(size, _TINY)))) + 0.0

    @property
    def max_step(self) -> float:
        """The longest step of a leaf. Near a probability of 0 or 1, a Newton step overshoots."""
        return math.inf if self.link is Link.IDENTITY else _MAX_LOG_ODDS_STEP

    @cached_property
    def spread(self) -> float:
        """The usual distance between two scores."""
        return max(float(self.targets.std()), _TINY) if self.link is Link.IDENTITY else 1.0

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
