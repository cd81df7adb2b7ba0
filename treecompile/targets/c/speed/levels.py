"""Tables for walking down trees in which every path has the same number of tests."""

from functools import cached_property

import numpy as np

from ....support.arrays import Ints
from ..literals import Array
from .entries import RowEntries
from .sets import SetBits
from .trees import TreeShapes


class LevelWalk:
    """A symmetric tree needs one test for each level. Other trees are padded to perfect trees.

    The perfect trees share one array in Eytzinger layout. The n roots are nodes n to 2n - 1, and
    node i has the children 2i and 2i + 1. A shallow leaf stands for all the nodes below it.
    """

    template = "c/speed/levels.c.j2"

    def __init__(self, entries: RowEntries, trees: TreeShapes) -> None:
        self.entries, self.trees = entries, trees
        questions = trees.questions
        self.depth = len(trees.forest.levels) if questions is None else questions.shape[1]

    @property
    def fits(self) -> bool:
        return self.trees.is_even or self.trees.questions is not None

    @property
    def cycles_alone(self) -> float:
        """A rough cost of a single row."""
        return self._cycles(3.3 if self.entries.are_keys else 2.7)

    @property
    def cycles_together(self) -> float:
        """A rough cost of a row in a block."""
        return self._cycles(1.8)

    def _cycles(self, step: float) -> float:
        step += 2 * bool(self.entries.ranking.is_set.any())
        return self.trees.forest.n_trees * step * self.depth

    def tests(self) -> Array:
        """Return each node's entry and, if that is a rank, its edge."""
        entries, order = self.entries, self._order[0]
        if entries.are_keys:
            return Array.of_unsigned(entries.of_nodes[order])
        return Array.of_records(entries.of_nodes[order], entries.edges[order].astype(np.int64))

    def edges(self) -> Array:
        return Array.of_halves(self.entries.edges[self._order[0]])

    def sets(self, bits: SetBits) -> Array:
        """Return the address of each node's set."""
        return Array.of_unsigned(bits.address[self._order[0]])

    def leaves(self) -> Array:
        """Return the leaf of each node below the last tests."""
        return Array.of_unsigned(self.trees.forest.leaves_before[self._order[1]])

    @cached_property
    def _order(self) -> tuple[Ints, Ints]:
        """The forest's node for each test in the tables, and for each node below the last tests."""
        forest, questions = self.trees.forest, self.trees.questions
        if questions is not None:
            return questions.ravel(), questions[:0, 0]  # NONE indexes the last node, a leaf
        levels = [forest.roots, forest.roots]  # the heap's first nodes are not used
        for _ in range(self.depth):
            nodes = levels[-1][:, None]
            children = np.hstack([nodes + 1, forest.right[nodes]])
            levels.append(np.where(forest.is_leaf[nodes], nodes, children).ravel())
        return np.concatenate(levels[:-1]), levels[-1]
