"""A quick count of rounded votes, which settles the class of nearly every row.

Each leaf's vote is rounded down to a small integer. The count stops as soon as neither that
rounding nor the remaining trees can change the class. If it never stops, the row is a near tie.
Fixed-point leaves are integers already. They are counted without rounding, so every count ends.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....lowering.visits import mean_depths
from ....model import Model
from ....support.arrays import Floats, Ints
from .fixed_point import FixedPointLeaves
from .recount import highest_sum_of_first_class

_FEWEST_STEPS = 255  # a Cortex-M0 adds this much in one instruction
_MOST_STEPS = 2047  # a RISC-V core adds this much


class Stop(NamedTuple):
    """The limits at which the count can stop after one tree. None means that no sum gets there."""

    above: int | None = None
    """The second of two classes wins above this sum. With more classes, this bounds the lead."""
    up_to: int | None = None
    """The first of two classes wins up to this sum."""


class Ballot:
    """Two classes share one sum, which is the second one's lead. More classes have a sum each."""

    def __init__(self, model: Model, fixed_point: FixedPointLeaves | None = None) -> None:
        """Count the `fixed_point` leaves if there are any, and otherwise round the model's."""
        self.is_exact = fixed_point is not None
        """Whether the votes are not rounded, so that no row needs the tables."""
        self.has_two_classes = len(model.classes) == 2
        self._model = model = _in_steps(fixed_point) if fixed_point else model
        forest = model.forest
        self.offsets = forest.offsets * (not self.has_two_classes)
        """The first sum that each tree adds to."""
        values, base = self._leaves_and_base()
        least = np.minimum.reduceat(values, forest.first_leaves)
        values = values - least[forest.tree_of[forest.is_leaf]]
        ranges = np.maximum.reduceat(values, forest.first_leaves)
        starts = base + self._by_sum(least).sum(axis=0)
        leads = starts - starts.min()
        if fixed_point:
            step = float(max(np.gcd.reduce(np.append(values, leads).astype(np.int64)), 1))
        else:
            step = self._choose_step(ranges, leads)
        self.votes: Ints = np.floor(values / step).astype(np.int64)
        """What each leaf adds to the sums."""
        self._step, self._ranges, self._leads = step, ranges / step, leads / step
        self._edge = (_last_of_first_class(model, fixed_point) - starts[0]) / step
        self._reach: int = math.ceil(self._by_sum(self._ranges).sum(0).max()) + forest.n_trees + 2

    @cached_property
    def starts(self) -> list[int]:
        """What each sum starts from. A class that can never catch up starts less far behind."""
        behind = np.minimum(self._leads.max() - self._leads, 2 * self._reach)
        return [math.floor(each) for each in behind.max() - behind]

    @property
    def largest(self) -> int:
        """A bound on every number in the count."""
        return max(self.starts) + self._reach

    @cached_property
    def order(self) -> list[int]:
        """The trees in the order of the count. Those with the widest votes per test come first."""
        range_per_test = self._ranges.max(axis=1) / (mean_depths(self._model.forest) + 1)
        return [int(tree) for tree in np.argsort(-range_per_test, kind="stable")]

    @cached_property
    def stops(self) -> list[Stop]:
        """The limits after each tree of `order`."""
        model, n_trees = self._model, len(self.order)
        counted = self._by_sum(self._ranges)[self.order].cumsum(axis=0)
        # A sum can still gain the remaining trees' votes, and what rounding took from the others.
        open_votes = (counted[-1] - counted).max(axis=1)
        noise = 0.0  # what the rounding of doubles can add or take, in the source and here
        if not self.is_exact:
            open_votes += np.arange(1, n_trees + 1) + (not self.has_two_classes)
            noise = (n_trees + 4) * 2.0**-49 * model.largest_sums().sum() / self._step
        if self.has_two_classes:
            edge = np.floor(self._edge) if self.is_exact else self._edge
            above = np.full(n_trees, edge + noise)
            up_to = np.minimum(edge - noise - open_votes, self._reach)
        else:
            above, up_to = open_votes + noise, np.full(n_trees, -1)
        stops = [
            Stop(max(math.floor(high), -1) if most > high else None, int(low) if low >= 0 else None)
            for most, high, low in zip((counted + self.starts).max(1), above, up_to, strict=True)
        ]
        # A check takes time too, so many trees or many classes are checked less often.
        every = max(round(math.sqrt(n_trees * len(self.starts) / 10)), 1)
        return [Stop() if (n_trees - at) % every else stop for at, stop in enumerate(stops, 1)]

    @property
    def n_checks(self) -> int:
        return 1 + sum(stop != Stop() for stop in self.stops[:-1])

    @property
    def shares_of_rows(self) -> Floats:
        """A guess of the share of rows that each tree is asked about."""
        checks = np.cumsum([0] + [stop != Stop() for stop in self.stops])
        return np.asarray((1 - checks[np.argsort(self.order)] / (checks[-1] + 1)) ** 2)

    def _leaves_and_base(self) -> tuple[Floats, Floats]:
        """Return the leaves and the base, in terms of the sums."""
        model, forest = self._model, self._model.forest
        values, base = forest.leaf_values, np.array(model.base, dtype=np.float64)
        if self.has_two_classes:
            signs = np.array([0 if model.computation.cutoff else -1, 1])[-model.n_scores :]
            scores = forest.offsets[forest.tree_of[forest.is_leaf], None] + np.arange(forest.width)
            return (values * signs[scores]).sum(axis=1, keepdims=True), base @ signs[:, None]
        if forest.width == model.n_scores:  # only the differences between the classes matter
            values = values - values.min(axis=1, keepdims=True)
        return values, base

    def _by_sum(self, vectors: Floats) -> Floats:
        """Spread each tree's vector over all the sums."""
        spread = np.zeros((len(vectors), 1 if self.has_two_classes else self._model.n_scores))
        columns = self.offsets[:, None] + np.arange(vectors.shape[1])
        np.put_along_axis(spread, columns, vectors, axis=1)
        return spread

    def _choose_step(self, ranges: Floats, leads: Floats) -> float:
        """Return what a vote of 1 is worth. Finer votes leave fewer near ties."""
        model, tree_range = self._model, ranges.max(axis=1)
        if model.divisor > 1 and self.has_two_classes:
            step = tree_range.max() / _FEWEST_STEPS
        else:  # near ties are more common here, so the votes fill sums of 16 bits if they can
            highest = self._by_sum(ranges).sum(axis=0).max() + leads.max()
            step = highest / max(2**16 - len(ranges) - 8, 1)
            step = max(step, tree_range.mean() / _MOST_STEPS * self.has_two_classes)
            step = min(step, tree_range.mean() / _FEWEST_STEPS)
        return float(max(step, model.largest_sums().max() * 2.0**-24, 2.0**-1000))


def _in_steps(leaves: FixedPointLeaves) -> Model:
    """Return the model whose leaves and base are these fixed-point integers."""
    forest = replace(leaves.model.forest, leaf_values=leaves.leaves.astype(np.float64))
    return replace(leaves.model, forest=forest, base=tuple(map(float, leaves.bases)))


def _last_of_first_class(model: Model, fixed_point: FixedPointLeaves | None) -> float:
    """Return the highest lead of the second of two classes at which the first one still wins."""
    if not model.computation.cutoff:
        return 0
    if fixed_point:
        return fixed_point.first_wins_up_to - 2**31
    return highest_sum_of_first_class(model)
