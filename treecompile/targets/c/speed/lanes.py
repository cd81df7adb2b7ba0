"""Tables for the lanes kernel, which scores one row with a tree in each byte of a vector.

Like QuickScorer, it evaluates every split without branching, and follows no path.
"""

from functools import cached_property

import numpy as np

from ....lowering.ranks import Ranking
from ....model import NONE
from ....support.arrays import Ints
from ..literals import CArray
from .sets import ranks_going_left
from .trees import TreeShapes

_GROUP = 64
_RANKS_PER_BYTE = 255
_BYTES_PER_SHUFFLE = 16
_MOST_BYTES = 128
_MOST_LEAVES = 256
_MOST_TREES = 32768  # each takes a byte of stack
_MOST_SET_WORDS = 1 << 18
_BIAS = 128  # x86 compares only signed bytes


class Lanes:
    """The row becomes *bytes*. Each covers a window of 255 ranks of one entry.

    Each step of a group of trees holds, for each tree, the byte to test, its highest value that
    goes left, and the number of leaves on the left. The splits come in left-to-right order.
    Set tests are answered in advance: for each rank and step, a word with a bit for each tree.
    """

    group = _GROUP

    def __init__(self, ranking: Ranking, trees: TreeShapes) -> None:
        self.ranking, self.trees = ranking, trees
        starts = np.arange(0, trees.forest.n_trees, _GROUP)
        if trees.bit_splits is None:
            self.steps: Ints = np.maximum.reduceat(trees.leaf_counts, starts) - 1
        else:
            self.steps = np.full(len(starts), trees.bit_splits.shape[1])
        self.n_steps, self.longest = int(self.steps.sum()), int(self.steps.max())

        window, self._cut = np.divmod(ranking.least - 1, _RANKS_PER_BYTE)
        self._identity = window * ranking.n_entries + ranking.entry
        self._bytes = np.unique(self._identity[~trees.forest.is_leaf & ~ranking.is_set])
        self.shuffles = -(-len(self._bytes) // _BYTES_PER_SHUFFLE)
        self._set_ranks = [each.n_ranks for each in ranking.inputs[ranking.n_ranked :]]

    @property
    def fits(self) -> bool:
        return (
            len(self._bytes) <= _MOST_BYTES
            and int(self.trees.leaf_counts.max()) <= _MOST_LEAVES
            and self.trees.forest.n_trees <= _MOST_TREES
            and sum(self._set_ranks) * self.n_steps <= _MOST_SET_WORDS
        )

    @property
    def cycles(self) -> float:
        """A rough cost of one row."""
        step = 5.7 + 1.4 * self.shuffles + len(self._set_ranks)
        return self.n_steps * step + 3 * len(self._bytes) + self.trees.forest.n_trees

    def row_bytes(self) -> CArray:
        """Return each byte's entry, and the rank that its window starts at."""
        window, entry = np.divmod(self._bytes, self.ranking.n_entries)
        return CArray.of_records(entry, window * _RANKS_PER_BYTE)

    def step_counts(self) -> CArray:
        return CArray.of_unsigned(self.steps)

    def table(self) -> CArray:
        nodes, step, lane = self._places
        table = np.zeros((self.n_steps, 2, _GROUP), dtype=np.uint8)
        table[:, 1] = 255 ^ _BIAS  # where a tree has no threshold, no byte goes right
        is_ranked = ~self.ranking.is_set[nodes]
        ranked = nodes[is_ranked]
        fields = [np.searchsorted(self._bytes, self._identity[ranked]), self._cut[ranked] ^ _BIAS]
        table[step[is_ranked], :, lane[is_ranked]] = np.column_stack(fields)
        if not self.trees.is_symmetric:
            table = np.pad(table, [(0, 0), (0, 1), (0, 0)])
            table[step, 2, lane] = self.trees.forest.leaf_counts[nodes + 1]
        return CArray.of_bits(table.ravel().view("<u8"))

    def first_answers(self) -> CArray:
        """Return, for each input with sets, the row of `answers` that belongs to its rank 0."""
        return CArray.of_unsigned(np.cumsum(self._set_ranks) - self._set_ranks)

    def answers(self) -> CArray:
        """Tree t has bit t / 8 of byte t % 8, which is 1 where its set sends the rank right."""
        ranking, (nodes, step, lane) = self.ranking, self._places
        bit = np.uint64(1) << (lane % 8 * 8 + lane // 8).astype(np.uint64)
        blocks = []
        for index, n_ranks in enumerate(self._set_ranks, ranking.n_ranked):
            own = np.flatnonzero(ranking.input[nodes] == index)
            tested = np.zeros(self.n_steps, dtype=np.uint64)
            np.bitwise_or.at(tested, step[own], bit[own])
            blocks.append(np.tile(tested, (n_ranks, 1)))
            split, rank = ranks_going_left(ranking, nodes[own])
            np.bitwise_xor.at(blocks[-1], (rank, step[own][split]), bit[own][split])
        return CArray.of_bits(np.vstack(blocks))

    @cached_property
    def _places(self) -> tuple[Ints, Ints, Ints]:
        """The splits to run, with the step and the lane of each."""
        forest, bit_splits = self.trees.forest, self.trees.bit_splits
        if bit_splits is None:
            nodes, step = forest.splits, self.trees.boundaries()[1] - 1
        else:
            highest_first = bit_splits[:, ::-1]
            is_used = highest_first != NONE
            nodes, step = highest_first[is_used], np.nonzero(is_used)[1]
        group, lane = np.divmod(forest.tree_of[nodes], _GROUP)
        return nodes, (np.cumsum(self.steps) - self.steps)[group] + step, lane
