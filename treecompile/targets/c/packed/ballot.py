"""A quick count of rounded votes, which settles the class of nearly every row.

Each leaf's vote is rounded down to a small integer. The count stops as soon as neither that
rounding nor the remaining trees can change the class. If it never stops, the row is a near tie.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....model import Model
from ....support.arrays import Floats, Ints
from .pruning import tree_times
from .recount import highest_sum_of_first_class

_FEWEST_STEPS = 255  # a Cortex-M0 adds this much in one instruction
_MOST_STEPS = 2047  # and a RISC-V core adds this much


class Stop(NamedTuple):
    """The limits at which the count can stop after one tree. None is a limit out of reach."""

    above: int | None = None
    """The second of two classes wins above this sum. Of more, one wins by more than this lead."""
    up_to: int | None = None
    """The first of two classes wins up to this sum."""


class Ballot:
    """Two classes share one sum, which is the second one's lead. More classes have a sum each."""

    def __init__(self, model: Model) -> None:
        self._model, forest = model, model.forest
        self.is_duel = len(model.classes) == 2
        self.offsets = forest.offsets * (not self.is_duel)
        """The first sum that each tree adds to."""
        values, base = self._contest()
        least = np.minimum.reduceat(values, forest.first_leaves)
        values = values - least[forest.tree_of[forest.is_leaf]]
        ranges = np.maximum.reduceat(values, forest.first_leaves)
        self._step, self._is_exact = self._choose_step(ranges.max(axis=1))
        self.votes: Ints = np.floor(values / self._step).astype(np.int64)
        """What each leaf adds to the sums."""
        self._ranges = ranges / self._step
        self._starts = (base + self._by_sum(least).sum(axis=0)) / self._step
        self._reach: int = math.ceil(self._ranges.max(axis=1).sum()) + forest.n_trees + 2

    @cached_property
    def starts(self) -> list[int]:
        """What each sum starts from. A class that can never catch up starts less far behind."""
        behind = np.minimum(self._starts.max() - self._starts, 2 * self._reach)
        return [math.floor(each) for each in behind.max() - behind]

    @property
    def largest(self) -> int:
        """A bound on every number in the count."""
        return max(self.starts) + self._reach

    @cached_property
    def order(self) -> list[int]:
        """The trees, with those first that settle the most for the time that they take."""
        worth = self._ranges.max(axis=1) / (tree_times(self._model.forest) + 1)
        return [int(tree) for tree in np.argsort(-worth, kind="stable")]

    @cached_property
    def stops(self) -> list[Stop]:
        """The limits after each tree of `order`."""
        model, n_trees = self._model, len(self.order)
        counted = self._by_sum(self._ranges)[self.order].cumsum(axis=0)
        # A sum can still gain the remaining trees' votes, and what rounding took from the others.
        open_votes = (counted[-1] - counted).max(axis=1)
        noise = 0.0  # what the rounding of doubles can add or take, in the source and here
        if not self._is_exact:
            open_votes += np.arange(1, n_trees + 1) + (not self.is_duel)
            noise = (n_trees + 4) * 2.0**-49 * model.largest_sums().sum() / self._step
        if self.is_duel:
            edge = highest_sum_of_first_class(model) if model.computation.cutoff else 0.0
            edge = np.floor(edge / self._step) if self._is_exact else edge / self._step
            edge -= self._starts[0]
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
    def shares_of_rows(self) -> Floats:
        """A guess of the share of rows that each tree is asked about."""
        checks = np.cumsum([0] + [stop != Stop() for stop in self.stops])
        return np.asarray((1 - checks[np.argsort(self.order)] / (checks[-1] + 1)) ** 2)

    def _contest(self) -> tuple[Floats, Floats]:
        """Return the leaves and the base, in terms of the sums."""
        model, forest = self._model, self._model.forest
        values, base = forest.leaf_values, np.array(model.base, dtype=np.float64)
        if self.is_duel:
            signs = np.array([0 if model.computation.cutoff else -1, 1])[-model.n_scores :]
            scores = forest.offsets[forest.tree_of[forest.is_leaf], None] + np.arange(forest.width)
            return (values * signs[scores]).sum(axis=1, keepdims=True), base @ signs[:, None]
        if forest.width == model.n_scores:  # only the differences between the classes matter
            values = values - values.min(axis=1, keepdims=True)
        return values, base

    def _by_sum(self, vectors: Floats) -> Floats:
        """Spread each tree's vector over all the sums."""
        spread = np.zeros((len(vectors), 1 if self.is_duel else self._model.n_scores))
        columns = self.offsets[:, None] + np.arange(vectors.shape[1])
        np.put_along_axis(spread, columns, vectors, axis=1)
        return spread

    def _choose_step(self, ranges: Floats) -> tuple[float, bool]:
        """Return what a vote of 1 is worth, and whether every leaf is a whole number of votes."""
        model = self._model
        if model.divisor > 1 and self.is_duel:
            step = ranges.max() / _FEWEST_STEPS
        else:  # near ties are more common here, so finer votes pay
            room = (2**16 if self.is_duel else 2**14) // len(ranges) - 3  # for sums of 16 bits
            step = ranges.mean() / np.clip(room, _FEWEST_STEPS, _MOST_STEPS)
        step = max(step, model.largest_sums().max() * 2.0**-24, 2.0**-1000)
        power = 2.0 ** math.ceil(math.log2(step))
        is_exact = not (np.append(model.forest.leaf_values, model.base) % power).any()
        return power if is_exact else step, is_exact
