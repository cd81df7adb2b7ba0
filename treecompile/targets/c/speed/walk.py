"""Tables for walking down the trees: what scores any model, on any compiler."""

import numpy as np

from ....model import NONE
from ....model.arrays import Ints
from ..spelling import Array, unsigned_bits
from .ranks import Ranking
from .sets import SetBits
from .trees import Trees

_MOST_WALKS = 512
_CACHED_NODES = 80_000
_BLOCK_BYTES = 32 * 1024


class Walk:
    """A node is one 64-bit word. From the lowest bit up: its cell, its *brink*, its left child.

    Adding a rank that goes right overflows the brink, and the carry gives the right child, which
    follows the left. A leaf is its own left child, and its brink, too low for any rank to
    overflow, is its row of the leaves. Symmetric trees need only their questions.
    """

    def __init__(self, ranking: Ranking, trees: Trees) -> None:
        self.ranking, self.trees = ranking, trees
        forest = trees.forest
        self.brink_bits = (ranking.top + forest.n_leaves).bit_length()
        self.cell_bits = ranking.n_cells.bit_length()
        self._child_bits = forest.n_nodes.bit_length()
        # A CPU extracts a whole integer in one instruction. The narrowest lets the child into the
        # word's low half, by which gcc tells constants apart.
        if unsigned_bits(ranking.n_cells) + self._child_bits + self.brink_bits <= 64:
            self.cell_bits = unsigned_bits(ranking.n_cells)

        row_bytes = 4 * ranking.n_cells + 8 * ranking.model.n_scores
        self.block_rows = min(max(_BLOCK_BYTES // row_bytes, 1), _MOST_WALKS)
        self.walks = _MOST_WALKS
        """How many pairs of a row and a tree are under way at once."""
        deepest, mean = len(forest.levels), trees.mean_depth
        self.first_steps = deepest if deepest <= mean + 2 else max(int(mean * 0.8), 1)
        self.later_steps = max(int(mean / 4), 2)

    @property
    def fits(self) -> bool:
        return self.cell_bits + self._child_bits + self.brink_bits <= 64

    @property
    def cycles(self) -> float:
        """A rough cost of one row."""
        trees = self.trees
        if trees.questions is not None:
            return 2.0 * trees.questions.size
        step = 3.5 + 2 * self.ranking.is_set.any() + 4 * self.outgrows_cache
        return float(trees.forest.n_trees * (step * trees.mean_depth + 10))

    @property
    def outgrows_cache(self) -> bool:
        return self.trees.forest.n_nodes > _CACHED_NODES

    def nodes(self) -> Array:
        forest, ranking = self.trees.forest, self.ranking
        order = self._order()
        is_leaf = forest.is_leaf[order] | (order == NONE)
        brink = (1 << self.brink_bits) - ranking.least[order]
        if self.trees.questions is None:
            left = forest.n_trees + 2 * (order - forest.leaves_before[order])
            child = np.where(is_leaf, np.arange(len(order)), left)
            upper = child << self.brink_bits | np.where(is_leaf, forest.leaves_before[order], brink)
        else:
            upper = np.where(is_leaf, 0, brink)
        return Array.of_bits((upper << self.cell_bits | ranking.cell[order]).view(np.uint64))

    def sets(self, bits: SetBits) -> Array:
        """For each node, the address of its set."""
        return Array.of_unsigned(bits.address[self._order()])

    def _order(self) -> Ints:
        """The node behind each word. NONE is a leaf, since the last node is."""
        forest = self.trees.forest
        if self.trees.questions is not None:
            return self.trees.questions.ravel()
        children = np.column_stack([forest.splits + 1, forest.right[forest.splits]])
        return np.concatenate([forest.roots, children.ravel(), [NONE]])
