"""The best split found so far for each node of a level, and where it sends each sample."""

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from .cells import Cells
from .criteria import TINY
from .level import Level
from .ranking import MISSING, Ranked
from .sorted_rows import SortedRows

# Gains this close are a tie, whatever order their sums were rounded in.
_SHARE_OF_GAIN = 1e-10
_SHARE_OF_WEIGHT = 1e-13


class Splits:
    """Of splits that tie, the earliest column wins, and within it the first that is offered."""

    def __init__(self, level: Level, ranked: Ranked, first_column: Ints | None = None) -> None:
        """`first_column` is where, for each node, the order of the columns starts."""
        count = len(level.nodes)
        self.level = level
        self.ranked = ranked
        self.gain = np.zeros(count)
        """Positive if the node has a split. Comparable only within a node."""
        self.column = np.zeros(count, dtype=np.int64)
        self.below = np.zeros(count, dtype=np.int64)
        """In a numeric column, the highest rank that goes left."""
        self.above = np.zeros(count, dtype=np.int64)
        """The lowest that goes right; MISSING if only missing values do."""
        self.missing_left = np.zeros(count, dtype=bool)
        self.saw_missing = np.zeros(count, dtype=bool)
        self._first_column = first_column
        self._noise = _SHARE_OF_WEIGHT * level.weight
        self._offer = np.zeros(count, dtype=np.int64)
        self._n_offers = 0
        self._sets: list[tuple[int, Ints, Ints]] = []

    def offer(
        self, bins: Cells | SortedRows, columns: Ints, gains: Floats, discount: Floats | None = None
    ) -> tuple[Ints, Ints, Ints]:
        """Take the splits that beat those held. Returns their nodes, runs and positions.

        `columns` is shaped (block, nodes) or (block, 1), and is negative in an unused place.
        `discount` multiplies the best gain of each run before columns are compared.
        """
        count = len(self.gain)
        peaks = bins.runs.highest(gains)
        worth = (peaks if discount is None else peaks * discount).reshape(-1, count)
        if self._first_column is not None:
            worth = worth * (columns >= 0)
        best = worth.max(axis=0)
        nodes = (best >= self._bar(self.gain, self._noise)).nonzero()[0]
        if not nodes.size:
            return nodes, nodes, nodes
        best, noise = best[nodes], self._noise[nodes]
        bar = self._bar(best, noise)
        rivals = columns if columns.shape[1] == 1 else columns[:, nodes]
        # The least of these names the earliest column that ties for the best, and its place.
        turns = self._turn(rivals, nodes) * len(columns) + np.arange(len(columns))[:, None]
        if len(columns) > 1:
            turns = turns + (worth.take(nodes, axis=1) < bar) * 2**62
        turn, winner = np.divmod(turns.min(axis=0), len(columns))
        wins = (self.gain[nodes] < bar) | (turn < self._turn(self.column[nodes], nodes))
        wins = wins.nonzero()[0]
        winner, nodes = winner.take(wins, mode="clip"), nodes[wins]

        self._n_offers += 1
        self._offer[nodes] = self._n_offers
        self.gain[nodes] = best[wins]
        self.column[nodes] = columns[winner, 0 if columns.shape[1] == 1 else nodes]
        runs = winner * count + nodes
        bars = self._bar(peaks[runs], noise[wins])
        return nodes, runs, bins.runs.first_reaching(gains, runs, bars)

    def keep_sets(self, nodes: Ints, ranks: Ints) -> None:
        """Note the ranks that go left, in pairs with nodes that the last offer won."""
        self._sets.append((self._n_offers, nodes, ranks))

    def sets(self) -> tuple[Ints, Ints]:
        """Pairs of a node and a category's rank that goes left there."""
        held = [
            np.stack([nodes, ranks])[:, self._offer[nodes] == offer]
            for offer, nodes, ranks in self._sets
        ]
        nodes, ranks = np.concatenate([np.empty((2, 0), dtype=np.int64), *held], axis=1)
        return nodes, ranks

    def adopt(self, nodes: Ints, other: "Splits") -> None:
        """Take the splits of a level that is made of these of our nodes."""
        for name in "gain", "column", "below", "above", "missing_left", "saw_missing":
            getattr(self, name)[nodes] = getattr(other, name)
        self._n_offers += 1
        self._offer[nodes] = self._n_offers
        owners, ranks = other.sets()
        self.keep_sets(nodes[owners], ranks)

    def goes_left(self) -> Bools:
        nodes = self.level.nodes
        ranks = self.ranked.at(nodes.spread(self.column), self.level.rows)
        goes_left = ranks <= nodes.spread(self.below.astype(ranks.dtype))
        if (self.saw_missing & ~self.missing_left).any():
            goes_left &= (ranks != MISSING) | nodes.spread(self.missing_left)
        if self._sets:
            owners, members = self.sets()
            size = int(self.ranked.sizes[self.ranked.is_category].max())
            samples = self.level.samples_of(self.ranked.is_category[self.column])
            keys = nodes.owner.take(samples) * size + ranks.take(samples)
            goes_left[samples] = np.isin(keys, owners * size + members)
        return goes_left

    def _turn(self, columns: Ints, nodes: Ints) -> Ints:
        if self._first_column is None:
            return columns
        return (columns - self._first_column[nodes]) % len(self.ranked.sizes)

    @staticmethod
    def _bar(gain: Floats, noise: Floats) -> Floats:
        """The least gain that ties with this one."""
        return np.maximum(gain * (1 - _SHARE_OF_GAIN) - noise, TINY * TINY**0.5)
