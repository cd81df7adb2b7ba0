"""Tables for scoring one row with a tree in each byte of a vector."""

import numpy as np

from ....model import NONE
from ....model.arrays import Ints
from ..spelling import Array
from .ranks import Ranking
from .sets import SetBits
from .trees import Trees

GROUP = 64
"""Trees that are scanned together."""

_RANKS_A_COLUMN = 255
_COLUMNS_A_SHUFFLE = 16
_MOST_COLUMNS = 128
_MOST_LEAVES = 128
_MOST_BITS = 8
_MOST_TREES = 32768  # each takes a byte of stack
_BIAS = 128  # x86 compares only signed bytes


class Lanes:
    """The row becomes byte *columns*: a window of 255 ranks of one cell, or the answer of one set.

    Each step of a group holds, for each of its trees, a column, the highest byte that goes left,
    and the number of leaves on the left. Splits come in the order of the leaves that they part.
    """

    group = GROUP

    def __init__(self, ranking: Ranking, trees: Trees) -> None:
        self.ranking, self.trees = ranking, trees
        splits = trees.forest.splits
        self._window, self._cut = np.divmod(ranking.least - 1, _RANKS_A_COLUMN)
        windows = self._window * ranking.n_cells + ranking.cell
        identity = np.where(ranking.is_set, ranking.test, windows)[splits]
        _, example, column = np.unique(identity, return_index=True, return_inverse=True)
        self._examples = splits[example]
        self._column = np.zeros(trees.forest.n_nodes, dtype=np.int64)
        self._column[splits] = column
        self.shuffles = -(-len(example) // _COLUMNS_A_SHUFFLE)

        starts = np.arange(0, trees.forest.n_trees, GROUP)
        if trees.questions is None:
            self.steps: Ints = np.maximum.reduceat(trees.leaf_counts, starts) - 1
        else:
            self.steps = np.full(len(starts), trees.questions.shape[1])

    @property
    def fits(self) -> bool:
        longest = _MOST_LEAVES - 1 if self.trees.questions is None else _MOST_BITS
        is_small = len(self._examples) <= _MOST_COLUMNS and self.trees.forest.n_trees <= _MOST_TREES
        return is_small and int(self.steps.max()) <= longest

    @property
    def cycles(self) -> float:
        """A rough cost of one row."""
        scanning = int(self.steps.sum()) * (4 + 1.8 * self.shuffles)
        return scanning + 3 * len(self._examples) + 2 * self.trees.forest.n_trees

    def columns(self, bits: SetBits) -> Array:
        """Each column's cell, the rank that its window starts at, and its set."""
        nodes = self._examples
        fields = [self.ranking.cell[nodes], self._window[nodes] * _RANKS_A_COLUMN]
        return Array.of_records(*fields, *([bits.address[nodes]] if bits.bundles else []))

    def step_counts(self) -> Array:
        return Array.of_unsigned(self.steps)

    def table(self) -> Array:
        forest, questions = self.trees.forest, self.trees.questions
        if questions is None:
            first, middle, _ = self.trees.boundaries()
            nodes, step, extra = forest.splits, middle - 1, [middle - first]
        else:
            highest_first = questions[:, ::-1]
            is_asked = highest_first != NONE
            nodes, step, extra = highest_first[is_asked], np.nonzero(is_asked)[1], []
        group, lane = np.divmod(forest.tree_of[nodes], GROUP)
        table = np.zeros((self.steps.sum(), 2 + len(extra), GROUP), dtype=np.uint8)
        table[:, 1] = 255 ^ _BIAS  # where a tree has no split, no byte goes right
        fields = np.column_stack([self._column[nodes], self._cut[nodes] ^ _BIAS, *extra])
        table[(np.cumsum(self.steps) - self.steps)[group] + step, :, lane] = fields
        return Array.of_bits(table.ravel().view("<u8"))
