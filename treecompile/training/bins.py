"""What a cut would gain at each place in each node, for a block of columns at once.

There are two ways to line a node's samples up by rank. `Cells` sums the samples that share a rank,
and is the faster while many do. `SortedRows` keeps them apart. Both lay out one run of positions
for each column and node, in that order, and both give `gains`: for a cut after each position, a
positive number, or 0 where no cut may be made.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from .criteria import TINY, Measure
from .level import Level
from .runs import Runs

_ROUNDING = 1e-15  # the least share of a node's weight that subtraction can be trusted to leave


class Order(NamedTuple):
    """For each of some columns, a level's samples by node and then by rank; and those ranks."""

    samples: Ints
    ranks: Ints

    @classmethod
    def of(cls, level: Level, ranks: Ints) -> "Order":
        # Sorting numbers that carry their sample in their low bits beats argsort severalfold.
        sample_bits, rank_bits = len(level).bit_length(), int(ranks.max()).bit_length()
        keys = np.left_shift(ranks, sample_bits, dtype=np.int64)
        keys |= level.nodes.owner << (rank_bits + sample_bits) | np.arange(len(level))
        keys.sort(axis=1)
        samples = keys & ((1 << sample_bits) - 1)
        keys >>= sample_bits
        keys &= (1 << rank_bits) - 1
        return cls(samples, keys.astype(ranks.dtype))


@dataclass(frozen=True, eq=False)
class Cells:
    """For each column and node, the samples of each rank that occurs there, summed."""

    level: Level
    runs: Runs
    ranks: Ints
    sums: Floats
    """Shaped (classes or 1, cells)."""
    weight: Floats
    rows: Floats
    min_leaf: int

    @classmethod
    def of(cls, level: Level, ranks: Ints, size: int, min_leaf: int = 1) -> "Cells":
        """From ranks below `size`, shaped (columns, samples)."""
        width = max(level.criterion.n_classes, 1)
        n_runs = len(ranks) * len(level.nodes)
        if len(level.nodes) * size * width > 8 * len(level):
            return cls._by_sorting(level, Order.of(level, ranks), min_leaf)
        keys = ranks + level.group * size
        if len(ranks) > 1:
            keys += np.arange(len(ranks))[:, None] * (len(level.nodes) * width * size)
        sums, weight, rows = _histograms(level, keys, None, (n_runs, width, size), min_leaf)
        used = (weight > 0).nonzero()[0]
        run = used // size
        rank = used - run * size
        sums = sums.take(used + run * ((width - 1) * size) + np.arange(width)[:, None] * size)
        runs = Runs(np.bincount(run))
        return cls(level, runs, rank, sums, weight.take(used), rows.take(used), min_leaf)

    @classmethod
    def _by_sorting(cls, level: Level, order: Order, min_leaf: int) -> "Cells":
        is_first = np.ones(order.ranks.shape, dtype=bool)
        is_first[:, 1:] = order.ranks[:, 1:] != order.ranks[:, :-1]
        is_first[:, level.nodes.starts] = True
        ranks = order.ranks.take(is_first.ravel().nonzero()[0])
        keys = is_first.cumsum().reshape(is_first.shape) - 1
        if level.criterion.n_classes:
            keys += level.labels.take(order.samples).astype(np.int64) * len(ranks)
        shape = (1, max(level.criterion.n_classes, 1), len(ranks))
        sums, weight, rows = _histograms(level, keys, order.samples, shape, min_leaf)
        runs = Runs(level.nodes.totals(is_first).ravel())
        return cls(level, runs, ranks, sums[0], weight, rows, min_leaf)

    def reordered(self, index: Ints) -> "Cells":
        return replace(
            self,
            ranks=self.ranks.take(index),
            sums=self.sums.take(index, axis=1),
            weight=self.weight.take(index),
            rows=self.rows.take(index),
        )

    def gains(self) -> Floats:
        running = self.runs.running
        rows = running(self.rows) if self.min_leaf > 1 else self.rows
        return self.gains_of(running(self.sums), running(self.weight), rows, self.runs.ends - 1)

    def gains_of(self, sums: Floats, weight: Floats, rows: Floats, barred: Ints) -> Floats:
        """The gain of parting each of these groups, one a cell, from the rest of its node."""
        runs, merit = self.runs, self.level.criterion.merit
        all_sums, all_weight = runs.totals(self.sums), runs.totals(self.weight)
        gains = merit(runs.spread(all_sums) - sums, _rest(runs.spread(all_weight), weight))
        gains += merit(sums, np.maximum(weight, TINY))
        gains -= runs.spread(merit(all_sums, all_weight))
        np.maximum(gains, TINY, out=gains)
        if self.min_leaf > 1:
            gains *= np.minimum(rows, runs.spread(runs.totals(self.rows)) - rows) >= self.min_leaf
        gains[barred] = 0
        return gains


def _histograms(
    level: Level, keys: Ints, samples: Ints | None, shape: tuple[int, int, int], min_leaf: int
) -> tuple[Floats, Floats, Floats]:
    """Sums in this shape; and weights and rows, flat, totalled over its middle axis."""

    def count(values: Floats | None) -> Floats:
        if values is not None:
            values = np.broadcast_to(values, keys.shape) if samples is None else values[samples]
            values = values.ravel()
        counts = np.bincount(keys.ravel(), values, shape[0] * shape[1] * shape[2])
        return counts.astype(np.float64, copy=False).reshape(shape)

    sums = count(level.weights)
    rows = weight = sums.sum(axis=1).ravel()
    if level.weights is not None and min_leaf > 1:
        rows = count(None).sum(axis=1).ravel()
    return sums if level.criterion.n_classes else count(level.residuals), weight, rows


def _rest(whole: Floats, part: Floats) -> Floats:
    return np.maximum(whole - part, whole * _ROUNDING + TINY)


class Cuts:
    """The cut after each of a level's samples: all about it that is the same in every column."""

    def __init__(self, level: Level, min_leaf: int) -> None:
        self.level = level
        self.min_leaf = min_leaf

    @cached_property
    def is_allowed(self) -> Bools:
        left, right = self._rows
        return np.asarray(np.minimum(left, right) >= self.min_leaf - 0.5)

    @cached_property
    def _rows(self) -> tuple[Floats, Floats]:
        nodes = self.level.nodes
        left = nodes.place + 1.0
        return left, np.maximum(nodes.spread(nodes.sizes.astype(np.float64)) - left, _ROUNDING)

    @cached_property
    def _node_weight(self) -> Floats:
        return self.level.nodes.spread(self.level.weight)

    def _sides(self, weights: Floats | None) -> tuple[Floats, Floats]:
        if weights is None:
            return self._rows
        left = np.maximum(self.level.nodes.running(weights), TINY)
        return left, _rest(self._node_weight, left)

    def gains(self, samples: Ints) -> Floats:
        level = self.level
        weights = None if level.weights is None else level.weights.take(samples)
        if not level.criterion.is_variance:
            return self._class_gains(samples, weights)
        # Residuals cancel within each node, so their running sum starts afresh by itself.
        gains = level.residuals.take(samples).cumsum(axis=1)
        gains *= gains
        gains *= self._unweighted_scale if weights is None else self._scale(weights)
        return gains

    def _scale(self, weights: Floats | None) -> Floats:
        left, right = self._sides(weights)
        return self._node_weight / (left * right)

    @cached_property
    def _unweighted_scale(self) -> Floats:
        return self._scale(None)

    def _class_gains(self, samples: Ints, weights: Floats | None) -> Floats:
        """A sample that crosses the cut changes only its own class's term on each side. Adding
        those changes up costs the same for any number of classes.
        """
        level, criterion = self.level, self.level.criterion
        by_class = level.labels.take(samples).argsort(axis=1, kind="stable")
        by_class += np.arange(len(samples))[:, None] * len(level)
        steps = self._unweighted_steps if weights is None else self._steps(weights.take(by_class))
        terms = np.empty((2, *samples.shape))
        for side, step in zip(terms, steps, strict=True):
            side.ravel()[by_class] = step
        left_terms, lost_terms = level.nodes.running(terms)
        all_terms, all_merit = self._whole
        left, right = self._sides(weights)
        right_terms = all_terms - lost_terms
        if weights is not None and criterion.measure is Measure.GINI:
            # What rounding leaves in a total must not be divided by a slight weight.
            left_terms = np.minimum(left_terms, left * left)
            right_terms = np.minimum(right_terms, right * right)
        gains = criterion.merit_of_terms(left_terms, left)
        gains += criterion.merit_of_terms(right_terms, right)
        gains -= all_merit
        return gains

    @cached_property
    def _classes(self) -> Runs:
        """The samples of each class in each node, class by class."""
        sizes = self.level.class_totals(None).T.ravel().astype(np.int64)
        return Runs(sizes[sizes > 0])

    def _steps(self, weights: Floats) -> tuple[Floats, Floats]:
        """What each sample, in the order of `_classes`, adds to the left and takes from the right."""
        term, classes = self.level.criterion.term, self._classes
        left = classes.running(weights)
        right = classes.spread(classes.totals(weights)) - left
        return term(left) - term(left - weights), term(right + weights) - term(right)

    @cached_property
    def _unweighted_steps(self) -> tuple[Floats, Floats]:
        return self._steps(np.ones(len(self.level)))

    @cached_property
    def _whole(self) -> tuple[Floats, Floats]:
        level, criterion = self.level, self.level.criterion
        terms = criterion.term(level.class_totals(level.weights)).sum(axis=1)
        merit = criterion.merit_of_terms(terms, level.weight)
        return level.nodes.spread(terms), level.nodes.spread(merit)


class SortedRows:
    """For each column and node, the samples themselves in order of rank."""

    def __init__(self, cuts: Cuts, order: Order) -> None:
        self.cuts = cuts
        self.samples = order.samples.astype(np.intp, copy=False)
        self.ranks = order.ranks.ravel()
        nodes, n_columns = cuts.level.nodes, len(order.samples)
        self.runs = nodes if n_columns == 1 else Runs(np.tile(nodes.sizes, n_columns))

    def reordered(self, index: Ints) -> "SortedRows":
        index = index.reshape(self.samples.shape)
        return SortedRows(self.cuts, Order(self.samples.take(index), self.ranks.take(index)))

    def gains(self) -> Floats:
        is_cut = np.zeros(self.samples.shape, dtype=bool)
        np.not_equal(self.ranks[:-1], self.ranks[1:], out=is_cut.ravel()[:-1])
        is_cut &= self.cuts.is_allowed
        gains = self.cuts.gains(self.samples)
        np.maximum(gains, TINY, out=gains)
        gains *= is_cut
        return gains.ravel()
