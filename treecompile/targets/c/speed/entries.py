"""A row as the walks read it. Each test then asks whether one entry is above one edge."""

from functools import cached_property

import numpy as np

from ....lowering.ranks import Keys, Ranking
from ....support.arrays import Ints
from ..literals import CArray

INTERLEAVED = 10
"""This many walks step together. With their tables and the row, they fill x86-64's registers."""

_MOST_ROWS = 512
_BLOCK_BYTES = 32 * 1024
_KEY_BLOCK_ROWS, _KEY_BLOCK_BYTES = (5, 2), 80 * 1024
_MOST_SPARSE = 2


class RowEntries:
    """The entries are ranks. With `are_keys`, the plain inputs are not ranked, which saves time.

    The entries then start with *keys*, each plus an offset that wraps around. In one *view* of the
    keys NaN is lowest, and in the other it is highest. A view that no test reads is left out.
    """

    interleaved = INTERLEAVED

    def __init__(self, ranking: Ranking, are_keys: bool = False, has_blocks: bool = True) -> None:
        self.ranking, self.are_keys, model = ranking, are_keys, ranking.model
        self.n_keys = ranking.n_plain if are_keys else 0
        """The number of inputs that are not ranked."""
        self._is_key = (ranking.input < self.n_keys) & ~model.forest.is_leaf
        self.key_views: list[bool] = np.unique(model.forest.missing_left[self._is_key]).tolist()
        """For each view, whether NaN is lowest in it."""
        self.is_dense = are_keys and len(model.features) <= _MOST_SPARSE * self.n_keys
        """If most features are read, all of them get a key, since a compiler can vectorize that."""
        self.view_size = len(model.features) if self.is_dense else self.n_keys
        self.first_rank = len(self.key_views) * self.view_size
        self.views = ranking.views
        self.count = self.first_rank + self.views * (len(ranking.inputs) - self.n_keys)

        if are_keys:
            most = _KEY_BLOCK_BYTES // (self.count * (4 if ranking.single else 8))
            rows = next((each for each in _KEY_BLOCK_ROWS if each <= most), 0)
        else:
            rows = _BLOCK_BYTES // (4 * self.count + 8 * model.n_scores)
            rows = min(rows, _MOST_ROWS) // INTERLEAVED * INTERLEAVED
        self.block_rows = rows if has_blocks else 0
        """This many rows walk down a tree before the next tree. With 0, each row goes alone."""
        self.together = min(self.block_rows, INTERLEAVED)
        """The number of a block's rows that step together."""

    @property
    def cycles_alone(self) -> float:
        """A rough cost of filling the entries of a single row."""
        searches = sum(each.steps for each in self.ranking.inputs[self.n_keys :])
        return (0.5 if self.is_dense else 1.2) * (self.view_size + self.first_rank) + 4 * searches

    @property
    def cycles_together(self) -> float:
        """A rough cost of filling the entries of a row in a block."""
        return self.cycles_alone if self.are_keys else ranking_cycles(self.ranking)

    @cached_property
    def of_nodes(self) -> Ints:
        """The entry that each node reads."""
        ranking, forest = self.ranking, self.ranking.model.forest
        view = np.searchsorted(self.key_views, forest.missing_left)
        keys = view * self.view_size + (forest.feature if self.is_dense else ranking.input)
        ranks = self.first_rank + ranking.entry - self.views * self.n_keys
        return np.where(self._is_key, keys, np.where(forest.is_leaf, 0, ranks))

    @cached_property
    def edges(self) -> Keys:
        """The highest entry that goes left at each node. At a leaf, every entry goes left."""
        ranking, forest = self.ranking, self.ranking.model.forest
        offset = ranking.keys([-np.inf])
        edges = np.where(forest.is_leaf, ranking.top, ranking.least - 1).astype(offset.dtype)
        if self.are_keys:
            keys = ranking.keys(forest.threshold + 0)
            shifted = np.where(forest.missing_left, keys + offset, keys - offset)
            edges = np.where(self._is_key, shifted, edges)
            edges[forest.is_leaf] = np.iinfo(edges.dtype).max
        return edges

    def edge_table(self, nodes: Ints) -> CArray:
        return CArray.of_halves(self.edges[nodes])


def ranking_cycles(ranking: Ranking) -> float:
    """Estimate the cost of ranking one row of a block."""
    return sum(3 + each.steps for each in ranking.inputs)
