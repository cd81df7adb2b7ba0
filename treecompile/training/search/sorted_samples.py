"""The sorted search, which computes the gain of a cut after each sample from cumulative sums."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Bools, Floats, Ints
from ..data import Segments
from ..option_types import Impurity
from .criteria import TINY
from .level import Level
from .order import SampleOrder

_UNITS = 2.0**60
"""A node's weight in fixed point. Integers add up exactly, and five times as fast as doubles."""


class Cuts:
    """The cuts of one level. This caches everything that is the same for all features."""

    def __init__(self, level: Level, min_leaf: int) -> None:
        self.level = level
        self.min_leaf = min_leaf

    @cached_property
    def is_allowed(self) -> Bools:
        if self.min_leaf > 1:
            return np.asarray(np.minimum(*self._side_rows) >= self.min_leaf)
        is_allowed = np.ones(len(self.level), dtype=bool)
        is_allowed[self.level.nodes.ends - 1] = False
        return is_allowed

    def sort(self, ranks: Ints) -> "SortedSamples":
        return SortedSamples(self, *SampleOrder.of(self.level.nodes, ranks))

    def gains(self, samples: Ints) -> Floats:
        """Return gains above 0. The samples are in order, and shaped (features, samples)."""
        if not self.level.criterion.is_variance:
            return np.maximum(self._class_gains(samples), TINY)
        # A node's residuals add up to 0, so the cumulative sum restarts by itself at each node.
        sums = self._residuals.take(samples)
        sums[:, 0] += 1  # the residuals are even, so now no sum and no gain is 0
        gains = sums.cumsum(axis=1, out=sums).astype(np.float64)
        gains *= gains
        if self.level.weights is not None:
            left, right = self._side_weights(samples)
            left *= right
            gains /= left
        gains *= self._scale
        return gains

    @cached_property
    def _scale(self) -> Floats:
        """The factor from fixed point to a gain. With no weights, it includes the divisor."""
        level = self.level
        if level.weights is not None:
            return level.nodes.repeat(level.weight / 4)
        left, right = self._side_rows
        return np.asarray(level.nodes.repeat(level.weight**3 / (2 * _UNITS) ** 2) / (left * right))

    def _fixed_point(self, amounts: Floats, total: int) -> Ints:
        """Convert the amounts to units that add up to exactly `total` in each node."""
        nodes = self.level.nodes
        units: Ints = (amounts * nodes.repeat(_UNITS / self.level.weight)).astype(np.int64)
        units[nodes.starts] += total - nodes.sum(units)
        return units

    @cached_property
    def _residuals(self) -> Ints:
        return self._fixed_point(self.level.residuals, total=0) * 2

    @cached_property
    def _weights(self) -> Ints:
        assert self.level.weights is not None
        return self._fixed_point(self.level.weights, total=int(_UNITS))

    @cached_property
    def _side_rows(self) -> tuple[Floats, Floats]:
        """The number of rows on each side of each cut. It is a divisor, so it is never quite 0."""
        nodes = self.level.nodes
        left = (nodes.offset + 1).astype(np.float64)
        right = nodes.repeat(nodes.sizes.astype(np.float64)) - left
        right[nodes.ends - 1] = 1e-9
        return left, right

    def _side_weights(self, samples: Ints) -> tuple[Floats, Floats]:
        """Return the weight on each side of each cut, in units."""
        units = self._weights.take(samples)
        units[:, self.level.nodes.starts[1:]] -= int(_UNITS)
        units[:, 0] += 1024  # as small as rounding error, but it keeps both sides above 0
        left = units.cumsum(axis=1, out=units).astype(np.float64)
        return left, (_UNITS + 2048) - left

    def _class_gains(self, samples: Ints) -> Floats:
        """Return the gains for entropy, or for Gini impurity with more than two classes.

        When the cut moves past a sample, only the term of that sample's class changes on each
        side. Adding up those changes takes the same time for any number of classes.
        """
        level, criterion = self.level, self.level.criterion
        by_class = level.labels.take(samples).argsort(axis=1, kind="stable")
        if len(samples) > 1:
            by_class += np.arange(len(samples))[:, None] * len(level)
        if level.weights is None:
            steps, (left, right) = self._unweighted_steps, self._side_rows
        else:
            steps = self._steps(level.weights.take(samples.take(by_class)))
            unit = level.nodes.repeat(level.weight / _UNITS)
            left, right = (side * unit for side in self._side_weights(samples))
        changes = np.empty((2, *samples.shape), dtype=steps[0].dtype)
        for side, step in zip(changes, steps, strict=True):
            side.ravel()[by_class] = step
        left_terms, lost_terms = level.nodes.cumsum(changes)
        parent_terms, parent_split_score = self._parent
        right_terms = parent_terms - lost_terms
        if level.weights is not None and criterion.kind is Impurity.GINI:
            # Without this bound, a very small weight would magnify the rounding error.
            left_terms = np.minimum(left_terms, left * left)
            right_terms = np.minimum(right_terms, right * right)
        gains = criterion.split_score_of_terms(left_terms, left)
        gains += criterion.split_score_of_terms(right_terms, right)
        gains -= parent_split_score
        return gains

    @cached_property
    def _classes(self) -> Segments:
        """A segment for each class and node that have samples, in that order."""
        sizes = self.level.class_totals(None).T.ravel().astype(np.int64)
        return Segments(sizes[sizes > 0])

    def _steps(self, weights: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return what each sample of `_classes` adds to the left terms and takes from the right."""
        term, classes = self.level.criterion.term, self._classes
        left = classes.cumsum(weights)
        right = classes.repeat(classes.sum(weights)) - left
        return term(left) - term(left - weights), term(right + weights) - term(right)

    @cached_property
    def _unweighted_steps(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return self._steps(np.ones(len(self.level), dtype=np.int64))

    @cached_property
    def _parent(self) -> tuple[Floats, Floats]:
        level, criterion = self.level, self.level.criterion
        terms = criterion.term(level.class_totals(level.weights)).sum(axis=1)
        split_score = criterion.split_score_of_terms(terms, level.weight)
        return level.nodes.repeat(terms), level.nodes.repeat(split_score)


class SortedSamples:
    """The samples of each node in order of rank, for a block of features. Compare Histograms."""

    def __init__(self, cuts: Cuts, samples: Ints, ranks: Ints) -> None:
        self.cuts = cuts
        self.samples = samples
        self.ranks = ranks.ravel()

    @cached_property
    def segments(self) -> Segments:
        return Segments(np.tile(self.cuts.level.nodes.sizes, len(self.samples)))

    def reordered(self, index: Ints) -> "SortedSamples":
        index = index.reshape(self.samples.shape)
        return SortedSamples(self.cuts, self.samples.take(index), self.ranks.take(index))

    def gains(self) -> Floats:
        """Return the gain of a cut after each sample. It is 0 only for a forbidden cut."""
        is_cut = np.zeros(self.samples.shape, dtype=bool)
        np.not_equal(self.ranks[:-1], self.ranks[1:], out=is_cut.ravel()[:-1])
        is_cut &= self.cuts.is_allowed
        gains = self.cuts.gains(self.samples)
        gains *= is_cut
        return gains.ravel()
