"""The trees as nested if-else rules: a flat list of steps, with one step for each node.

One child of each split is *nested* under its test, and the other continues at the same level.
Choosing that child well keeps the nesting within log2(leaves), however deep the tree is.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np

from ..model import Forest
from ..support.arrays import Bools
from .conditions import split_tests
from .sets import CategorySets

Item = TypeVar("Item")


class StepKind(IntEnum):
    """A tree is either one LEAF, or the chain: IF tree, ELIF tree, ..., ELSE."""

    IF = 0
    ELIF = 1
    LEAF = 2
    ELSE = 3
    """The leaf that ends a chain. It is at the level of the chain's tests."""


class Rules:
    def __init__(self, forest: Forest, prefer_right: Bools, single: bool = False) -> None:
        """Nest the right child of each split in `prefer_right`, where the depth allows it."""
        self.forest = forest
        self.sets = CategorySets(forest)
        nests_right = _choose_nested_children(forest, prefer_right)
        self.tests, self._test_of_split = split_tests(forest, self.sets, nests_right, single)
        """The distinct tests. A row that passes a split's test enters its nested child."""

        sizes = 2 * forest.leaf_counts - 1
        self._line = line = np.arange(forest.n_nodes)
        self._level = level = np.zeros(forest.n_nodes, dtype=np.int64)
        self._kind = 2 * forest.is_leaf
        for splits in forest.levels:
            children = splits + 1, forest.right[splits]
            nested, rest = np.where(nests_right[splits], children[::-1], children)
            line[nested], line[rest] = line[splits] + 1, line[splits] + 1 + sizes[nested]
            level[nested], level[rest] = level[splits] + 1, level[splits]
            self._kind[rest] += 1
        self.nodes = np.argsort(line)
        """The node of each step, tree after tree."""

    def steps(
        self, roots: Sequence[int], tests: Sequence[Item], leaves: Sequence[Item]
    ) -> list[Iterator[tuple[int, int, Item]]]:
        """Return the steps of the subtree at each root, each as (StepKind, level, item).

        The item of a split is taken from `tests`, which matches `self.tests`. The item of a leaf is
        taken from `leaves`, which has one for each leaf of the forest.
        """
        forest = self.forest
        items = np.empty(forest.n_nodes, dtype=object)
        items[forest.splits] = _objects(tests)[self._test_of_split]
        items[forest.is_leaf] = _objects(leaves)

        def subtree(root: int) -> Iterator[tuple[int, int, Item]]:
            nodes = self.nodes[self._line[root] :][: 2 * forest.leaf_counts[root] - 1]
            kinds, levels = self._kind[nodes], self._level[nodes] - self._level[root]
            kinds[0] &= ~1  # a subtree opens a chain of its own
            return zip(kinds.tolist(), levels.tolist(), items[nodes].tolist(), strict=True)

        return list(map(subtree, roots))


def likelier_first(forest: Forest) -> Bools:
    """For speed: nest the child that more training rows reached, or else the larger child."""
    size = forest.leaf_counts if forest.stats.cover is None else forest.stats.cover
    prefer_right = np.zeros(forest.n_nodes, dtype=bool)
    prefer_right[forest.splits] = size[forest.right[forest.splits]] > size[forest.splits + 1]
    return prefer_right


def easiest_to_read(forest: Forest) -> Bools:
    """For a reader: nest a lone leaf, or else the child that missing values avoid.

    A missing value fails a comparison, so that child needs no second test. A multiway split
    keeps its own order.
    """
    splits = forest.splits
    left, right = splits + 1, forest.right[splits]
    prefer_right = forest.missing_left.copy()
    has_one_leaf = forest.is_leaf[left] != forest.is_leaf[right]
    prefer_right[splits[has_one_leaf]] = forest.is_leaf[right[has_one_leaf]]
    if (chained := forest.stats.chained) is not None:
        prefer_right[splits[chained[splits] | chained[right]]] = False
    return prefer_right


def _choose_nested_children(forest: Forest, prefer_right: Bools) -> Bools:
    # The Strahler number of a subtree is the least nesting that it can be written with.
    need = np.zeros(forest.n_nodes, dtype=np.int64)
    for splits in reversed(forest.levels):
        left, right = need[splits + 1], need[forest.right[splits]]
        need[splits] = np.maximum(left, right) + (left == right)

    nests_right = np.zeros(forest.n_nodes, dtype=bool)
    budget = np.log2(forest.leaf_counts).astype(np.int64)  # only a root keeps this value
    for splits in forest.levels:
        left, right = splits + 1, forest.right[splits]
        fits = need[np.where(prefer_right[splits], right, left)] < budget[splits]
        nests_right[splits] = is_right = prefer_right[splits] == fits
        budget[left] = budget[splits] - ~is_right
        budget[right] = budget[splits] - is_right
    return nests_right


def _objects(items: Sequence[Any]) -> Any:
    """Make a flat array, even if the items are tuples."""
    return np.fromiter(items, dtype=object, count=len(items))
