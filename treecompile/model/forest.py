"""All the trees of a model, as flat arrays of nodes in preorder."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support.arrays import Bools, Floats, Ints
from ..support.errors import ModelError
from ..support.limits import MAX_DEPTH, MAX_LEAF_NUMBERS, MAX_NODES, check_limit

NONE = -1
"""An absent index: a leaf's feature or child, a root's parent, or a threshold test's set."""


@dataclass(frozen=True, eq=False)
class Stats:
    """What training recorded about each node. Each array is optional. No score depends on them."""

    rows: Floats | None = None
    """The number of training rows that reached the node. C4.5 counts fractions of rows."""
    weight: Floats | None = None
    """The total weight of those rows (for boosting, their cover), if it differs from `rows`."""
    impurity: Floats | None = None
    gain: Floats | None = None
    """How much the split reduced the loss, summed over its rows. It is 0 at a leaf."""
    observed: Floats | None = None
    """If rows had weights, the unweighted share of the second of two classes, or of the top one."""
    chained: Bools | None = None
    """Whether a split is a right child that continues its parent's multiway split."""

    @property
    def cover(self) -> Floats | None:
        """The amount of training data that reached each node."""
        return self.rows if self.weight is None else self.weight

    def arrays(self) -> dict[str, NDArray[Any]]:
        recorded = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: array for name, array in recorded.items() if array is not None}

    def map(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Stats":
        return Stats(**{name: change(array) for name, array in self.arrays().items()})


@dataclass(frozen=True, eq=False)
class Forest:
    """One or more binary trees, stored one after another. Make one with `assemble`.

    A node's left child is the next node, and a subtree is a slice. A row goes left when its value
    is at most `threshold`, or is in the node's category set, or is missing and `missing_left` is
    true. An unseen category is in no set, so it goes right.
    """

    feature: Ints
    """The feature that a split tests; NONE at a leaf."""
    threshold: Floats
    """Each split's threshold, which may be infinite. It is NaN at leaves and at set tests."""
    category_set: Ints
    """An index into `category_sets`; NONE at leaves and at threshold tests."""
    missing_left: Bools
    category_sets: tuple[tuple[int, ...], ...]
    """Distinct sets of category codes, each in ascending order. A set may be empty."""
    leaf_values: Floats
    """One row for each leaf, in node order: the vector that the leaf adds to the scores."""
    starts: Ints
    """The root of each tree, followed by the total number of nodes."""
    offsets: Ints
    """For each tree, the first score that its leaves add to."""
    stats: Stats = field(default_factory=Stats)

    def __post_init__(self) -> None:
        check_limit(self.n_nodes, MAX_NODES, "nodes")
        check_limit(self.leaf_values.size, MAX_LEAF_NUMBERS, "leaf values")
        if problem := self._problem():
            raise ModelError(problem)
        self.levels  # noqa: B018 - refuses a tree that is too deep

    def _problem(self) -> str | None:
        per_node = [self.threshold, self.category_set, self.missing_left]
        if any(c.shape != (self.n_nodes,) for c in (*per_node, *self.stats.arrays().values())):
            return "the node arrays differ in length"
        if self.n_trees < 1 or self.offsets.shape != (self.n_trees,):
            return "the model has no trees, or does not have one offset for each tree"
        # A tree in preorder is complete exactly when its leaves first outnumber its splits.
        lowest = np.minimum.accumulate(np.concatenate([[0], self._surplus]))
        starts = np.append(0, np.flatnonzero(np.diff(lowest)) + 1)
        if not np.array_equal(starts, self.starts) or starts[-1] != self.n_nodes:
            return "a tree is cut short, or goes on past its last leaf"
        if self.leaf_values.ndim != 2 or self.leaf_values.shape[0] != self.is_leaf.sum():
            return "the leaves do not have one vector of values each"
        if not np.isfinite(self.leaf_values).all():
            return "a leaf value is not a finite number"
        if np.isnan(self.threshold[~self.is_leaf & (self.category_set == NONE)]).any():
            return "a threshold is not a number"
        if not all(np.isfinite(array).all() for array in self.stats.arrays().values()):
            return "a node's statistic is not a finite number"
        return None

    @property
    def n_nodes(self) -> int:
        return len(self.feature)

    @property
    def n_trees(self) -> int:
        return len(self.starts) - 1

    @property
    def n_leaves(self) -> int:
        return len(self.leaf_values)

    @property
    def width(self) -> int:
        """The length of a leaf's vector."""
        return int(self.leaf_values.shape[1])

    @property
    def roots(self) -> Ints:
        return self.starts[:-1]

    @cached_property
    def is_leaf(self) -> Bools:
        return self.feature < 0

    @cached_property
    def splits(self) -> Ints:
        """The nodes that are not leaves."""
        return np.flatnonzero(~self.is_leaf)

    @cached_property
    def leaves_before(self) -> Ints:
        """For a leaf, its row of `leaf_values`; for a split, the row of its leftmost leaf."""
        return np.cumsum(self.is_leaf) - self.is_leaf

    @cached_property
    def first_leaves(self) -> Ints:
        """For each tree, the first of its rows of `leaf_values`."""
        return self.leaves_before[self.roots]

    @cached_property
    def tree_of(self) -> Ints:
        return np.repeat(np.arange(self.n_trees), np.diff(self.starts))

    @property
    def _surplus(self) -> Ints:
        """The number of splits minus the number of leaves, up to and including each node."""
        return np.cumsum(np.where(self.is_leaf, -1, 1))

    @cached_property
    def right(self) -> Ints:
        """Each split's right child; NONE at a leaf."""
        # A split and its left subtree add 0 to the surplus, so its right child is the next tie.
        order = np.argsort(np.concatenate([[0], self._surplus[:-1]]), kind="stable")
        right = np.full(self.n_nodes, NONE)
        right[order[:-1]] = order[1:]
        right[self.is_leaf] = NONE
        return right

    @cached_property
    def parent(self) -> Ints:
        parent = np.full(self.n_nodes, NONE)
        parent[self.splits + 1] = parent[self.right[self.splits]] = self.splits
        return parent

    @cached_property
    def levels(self) -> tuple[Ints, ...]:
        """The splits at each depth. Loop over them to go down the trees, or in reverse to go up."""
        levels = []
        nodes = self.roots
        while (splits := nodes[~self.is_leaf[nodes]]).size:
            levels.append(splits)
            if len(levels) > MAX_DEPTH:
                raise ModelError(f"a tree is deeper than the limit of {MAX_DEPTH:,} levels")
            nodes = np.column_stack([splits + 1, self.right[splits]]).ravel()
        return tuple(levels)

    @cached_property
    def depths(self) -> Ints:
        """Each node's depth, where a multiway split counts as one level."""
        depths = np.zeros(self.n_nodes, dtype=np.int64)
        chained = self.stats.chained
        for splits in self.levels:
            right = self.right[splits]
            depths[splits + 1] = depths[right] = depths[splits] + 1
            if chained is not None:
                depths[right] -= chained[right]
        return depths

    @cached_property
    def leaf_counts(self) -> Ints:
        """The number of leaves at or below each node."""
        counts = np.ones(self.n_nodes, dtype=np.int64)
        for splits in reversed(self.levels):
            counts[splits] = counts[splits + 1] + counts[self.right[splits]]
        return counts

    @cached_property
    def ends(self) -> Ints:
        """For each node, the first node after its subtree."""
        return np.arange(self.n_nodes) + 2 * self.leaf_counts - 1

    def add_by_tree(self, base: ArrayLike, vectors: NDArray[Any]) -> NDArray[Any]:
        """Add one vector for each tree to `base`, at that tree's offset."""
        scores = np.array(base, dtype=vectors.dtype)
        np.add.at(scores, self.offsets[:, None] + np.arange(self.width), vectors)
        return scores

    @cached_property
    def used_features(self) -> list[int]:
        """The features that some split tests, in ascending order."""
        return np.flatnonzero(np.bincount(self.feature[self.splits])).tolist()
