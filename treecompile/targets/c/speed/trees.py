"""The shape of the trees, as the kernels need to know it."""

from functools import cached_property

import numpy as np

from ....lowering.ranks import Ranking
from ....lowering.visits import mean_depths
from ....model import NONE
from ....support.arrays import Floats, Ints

_MOST_LEVELS = 16
_MOST_GROWTH = 6
_MOST_PADDING = 3


class TreeShapes:
    """A forest's leaves in the order of the code's table, and the sizes of its trees.

    If each tree has only a few distinct tests, as CatBoost's oblivious trees do, the trees count as
    *symmetric*. All the tests are then run, and their answers are the bits of the leaf's number.
    """

    def __init__(self, ranking: Ranking) -> None:
        self.forest = forest = ranking.model.forest
        self.leaf_counts: Ints = (np.diff(forest.starts) + 1) // 2
        self.leaf_values: Floats = forest.leaf_values
        self.bit_splits: Ints | None = None
        """For each symmetric tree, the split that decides each bit of the leaf's number."""
        if len(forest.levels) <= _MOST_LEVELS:
            self._try_symmetric(ranking)
        self.first_leaves: Ints = np.cumsum(self.leaf_counts) - self.leaf_counts

    @property
    def is_symmetric(self) -> bool:
        return self.bit_splits is not None

    @property
    def is_even(self) -> bool:
        """Even trees are not symmetric, but can be padded to perfect trees of one depth."""
        forest = self.forest
        padded = forest.n_trees << len(forest.levels)
        return not self.is_symmetric and padded <= _MOST_PADDING * forest.n_leaves

    @cached_property
    def mean_depth(self) -> float:
        """The number of tests that a row is expected to meet in a tree."""
        return float(mean_depths(self.forest).mean())

    def _try_symmetric(self, ranking: Ranking) -> None:
        forest = self.forest
        tree, test = forest.tree_of[forest.splits], ranking.test[forest.splits]
        order = np.lexsort((test, tree))
        splits, tree = forest.splits[order], tree[order]
        is_new = (np.diff(tree, prepend=-1) != 0) | (np.diff(test[order], prepend=0) != 0)
        counts = np.bincount(tree[is_new], minlength=forest.n_trees)
        if counts.max() > _MOST_LEVELS or (1 << counts).sum() > _MOST_GROWTH * forest.n_leaves:
            return
        bit = np.zeros(forest.n_nodes, dtype=np.int64)
        bit[splits] = np.cumsum(is_new) - 1 - (np.cumsum(counts) - counts)[tree]
        self.bit_splits = np.full((forest.n_trees, counts.max()), NONE)
        self.bit_splits[tree, bit[splits]] = splits

        self.leaf_counts = 1 << counts
        node, answers = np.repeat(forest.roots, self.leaf_counts), count_up_to(self.leaf_counts)
        for _ in forest.levels:
            child = np.where(answers >> bit[node] & 1, forest.right[node], node + 1)
            node = np.where(forest.is_leaf[node], node, child)
        self.leaf_values = forest.leaf_values[forest.leaves_before[node]]

    def boundaries(self) -> tuple[Ints, Ints, Ints]:
        """Return each split's first leaf, the first leaf on its right, and the first after it.

        Leaves are numbered from 0 in each tree.
        """
        forest = self.forest
        splits = forest.splits
        first = forest.leaves_before[splits] - self.first_leaves[forest.tree_of[splits]]
        return first, first + forest.leaf_counts[splits + 1], first + forest.leaf_counts[splits]


def count_up_to(counts: Ints) -> Ints:
    """Return the numbers from 0 to count - 1, for each count in turn."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
