"""Tables for walking down trees in which every path has the same number of tests."""

from functools import cached_property

import numpy as np

from ....support.arrays import Ints
from ..literals import CArray
from .entries import RowEntries
from .trees import TreeShapes


class LevelWalk:
    """A symmetric tree needs one test for each level. Other trees are padded to perfect trees.

    The perfect trees share one array in Eytzinger layout. The n roots are nodes n to 2n - 1, and
    node i has the children 2i and 2i + 1. A shallow leaf stands for all the nodes below it.
    """

    template = "c/speed/levels.c.j2"

    def __init__(self, entries: RowEntries, trees: TreeShapes) -> None:
        self.entries, self.trees = entries, trees
        bit_splits = trees.bit_splits
        self.depth = len(trees.forest.levels) if bit_splits is None else bit_splits.shape[1]

    @property
    def fits(self) -> bool:
        return self.trees.is_even or self.trees.is_symmetric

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

    def tests(self) -> CArray:
        """Return each node's entry and, if that is a rank, its edge."""
        entries, order = self.entries, self.order
        if entries.are_keys:
            return CArray.of_unsigned(entries.of_nodes[order])
        return CArray.of_records(entries.of_nodes[order], entries.edges[order].astype(np.int64))

    def leaves(self) -> CArray:
        """Return the leaf of each node below the last tests."""
        return CArray.of_unsigned(self.trees.forest.leaves_before[self._levels[-1]])

    @cached_property
    def order(self) -> Ints:
        """The forest's node for each test in the tables. NONE indexes the last node, a leaf."""
        bit_splits = self.trees.bit_splits
        return np.concatenate(self._levels[:-1]) if bit_splits is None else bit_splits.ravel()

    @cached_property
    def _levels(self) -> list[Ints]:
        """The forest's nodes at each level of the perfect trees."""
        forest = self.trees.forest
        levels = [forest.roots, forest.roots]  # The array's first nodes are not used.
        for _ in range(self.depth):
            nodes = levels[-1][:, None]
            children = np.hstack([nodes + 1, forest.right[nodes]])
            levels.append(np.where(forest.is_leaf[nodes], nodes, children).ravel())
        return levels
