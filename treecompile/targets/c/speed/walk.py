"""Tables for walking down trees of any shape."""

from functools import cached_property

import numpy as np

from ....model import NONE
from ....support.arrays import Ints
from ..literals import CArray, unsigned_bits
from .entries import INTERLEAVED, RowEntries
from .trees import TreeShapes

_MOST_WALKS = 512
_CACHED_BYTES = 640_000


class NodeWalk:
    """A node is one 64-bit word. From the lowest bit: its entry, biased threshold and left child.

    Adding a rank that goes right overflows the biased threshold. The carry then gives the right
    child, which follows the left. A leaf is its own left child, and holds its row of the leaves in
    place of the threshold, where no rank overflows it. Keys are compared with a table of edges.
    """

    template = "c/speed/walk.c.j2"
    walks = _MOST_WALKS
    """This many pairs of a row and a tree are in progress at once."""

    def __init__(self, entries: RowEntries, trees: TreeShapes) -> None:
        self.entries, self.trees = entries, trees
        forest = trees.forest
        self.biased_bits = (entries.ranking.top + forest.n_leaves).bit_length()
        self.entry_bits = entries.count.bit_length()
        self._child_bits = (forest.n_nodes + INTERLEAVED).bit_length()
        # A CPU extracts a whole integer in one instruction. The narrowest one leaves room for
        # the child in the word's low half, which is all that gcc uses to hash constants.
        if unsigned_bits(entries.count) + self._child_bits + self.biased_bits <= 64:
            self.entry_bits = unsigned_bits(entries.count)

        deepest, mean = len(forest.levels), trees.mean_depth
        self.first_steps = deepest if deepest <= mean + 3 else max(int(mean), 1)
        self.later_steps = max(int(mean / 3), 2)

    @property
    def fits(self) -> bool:
        return self.entry_bits + self._child_bits + self.biased_bits <= 64

    @property
    def cycles_alone(self) -> float:
        """A rough cost of a single row."""
        return self._cycles((5 if self.entries.are_keys else 3.5) + 4 * self.outgrows_cache)

    @property
    def cycles_together(self) -> float:
        """A rough cost of a row in a block."""
        return self._cycles(2.3 + 0.7 * self.outgrows_cache)

    def _cycles(self, step: float) -> float:
        step += 2 * bool(self.entries.ranking.is_set.any())
        return self.trees.forest.n_trees * (step * self.trees.mean_depth + 8)

    @property
    def outgrows_cache(self) -> bool:
        return self.trees.forest.n_nodes * (16 if self.entries.are_keys else 8) > _CACHED_BYTES

    def nodes(self) -> CArray:
        forest, entries, order = self.trees.forest, self.entries, self.order
        is_leaf, leaf = forest.is_leaf[order], forest.leaves_before[order]
        child = np.where(is_leaf, np.arange(len(order)), forest.n_trees + 2 * (order - leaf))
        biased = np.where(is_leaf, leaf, (1 << self.biased_bits) - entries.ranking.least[order])
        words = (child << self.biased_bits | biased) << self.entry_bits | entries.of_nodes[order]
        return CArray.of_bits(words.view(np.uint64))

    @cached_property
    def order(self) -> Ints:
        """The forest's node for each word. NONE indexes the last node, which is a leaf."""
        forest = self.trees.forest
        children = np.column_stack([forest.splits + 1, forest.right[forest.splits]])
        return np.concatenate([forest.roots, children.ravel(), np.full(INTERLEAVED, NONE)])
