"""The one way to make a Forest: describe nodes in any order, and `assemble` them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Bools, Floats, Ints
from ..support.errors import ModelError
from ..support.limits import MAX_DEPTH, MAX_NODES, check_limit
from .forest import NONE, Forest, Stats


@dataclass(eq=False)
class Draft:
    """One or more trees, as editable arrays with one entry for each node.

    Splits work as in a Forest. `assemble` drops the nodes that no root leads to, and ignores the
    test of a leaf and the values of a split.
    """

    left: Ints
    """Each node's left child, or a negative number at a leaf."""
    right: Ints
    feature: Ints
    threshold: Floats
    missing_left: Bools
    values: Floats
    """The leaf values, shaped (nodes, width)."""
    categories: Mapping[int, Collection[int]] = field(default_factory=dict)
    """For each set test, the category codes that go left. Other splits test their threshold."""
    roots: ArrayLike = (0,)
    offsets: ArrayLike = 0
    """The first score that the leaves add to: one number for all trees, or one for each."""
    stats: Stats = field(default_factory=Stats)

    @classmethod
    def of(cls, forest: Forest) -> "Draft":
        """Make an editable copy of a forest, with the same node numbers."""
        set_nodes = np.flatnonzero(forest.category_set != NONE)
        sets = (forest.category_sets[index] for index in forest.category_set[set_nodes].tolist())
        values = np.zeros((forest.n_nodes, forest.width))
        values[forest.is_leaf] = forest.leaf_values
        return cls(
            left=np.where(forest.is_leaf, NONE, np.arange(1, forest.n_nodes + 1)),
            right=forest.right.copy(),
            feature=forest.feature.copy(),
            threshold=forest.threshold.copy(),
            missing_left=forest.missing_left.copy(),
            values=values,
            categories=dict(zip(set_nodes.tolist(), sets, strict=True)),
            roots=forest.roots.copy(),
            offsets=forest.offsets.copy(),
            stats=forest.stats.map(np.copy),
        )

    def swap_children(self, nodes: Ints | Bools) -> None:
        """Exchange the children of splits. Missing values still reach the same subtree."""
        self.left[nodes], self.right[nodes] = self.right[nodes], self.left[nodes]
        self.missing_left[nodes] = ~self.missing_left[nodes]


def assemble(drafts: Sequence[Draft]) -> Forest:
    """Check the drafts, and lay their trees out in preorder, in the order given."""
    draft = _join(drafts)
    roots = np.asarray(draft.roots)
    position, starts = _preorder(draft, roots)
    kept = np.flatnonzero(position != NONE)
    source = np.empty_like(kept)
    source[position[kept]] = kept

    is_leaf = draft.left[source] < 0
    if (draft.feature[source][~is_leaf] < 0).any():
        raise ModelError("a split tests a feature that the model does not have")
    set_numbers: dict[tuple[int, ...], int] = {}
    # Many splits may share one large set. This cache makes sure that it is sorted only once.
    number_by_identity: dict[int, int] = {}
    category_set = np.full(len(source), NONE)
    set_nodes = np.fromiter(draft.categories, dtype=np.int64)
    for node in np.sort(position[set_nodes]).tolist():
        if node != NONE and not is_leaf[node]:
            given = draft.categories[source[node]]
            if id(given) not in number_by_identity:
                codes = tuple(sorted(set(map(int, given))))
                number_by_identity[id(given)] = set_numbers.setdefault(codes, len(set_numbers))
            category_set[node] = number_by_identity[id(given)]

    return Forest(
        feature=np.where(is_leaf, NONE, draft.feature[source]),
        threshold=np.where(is_leaf | (category_set != NONE), np.nan, draft.threshold[source]),
        category_set=category_set,
        missing_left=draft.missing_left[source] & ~is_leaf,
        category_sets=tuple(set_numbers),
        leaf_values=draft.values[source[is_leaf]],
        starts=starts,
        offsets=np.asarray(draft.offsets),
        stats=_cleared_at_leaves(draft.stats.map(lambda array: array[source]), is_leaf),
    )


def _cleared_at_leaves(stats: Stats, is_leaf: Bools) -> Stats:
    for array in (stats.gain, stats.chained):
        if array is not None:
            array[is_leaf] = 0
    return stats


def _join(drafts: Sequence[Draft]) -> Draft:
    """Join the drafts into one, with the nodes renumbered and each array in its proper type."""
    if not drafts:
        raise ModelError("the model has no trees")
    sizes = np.array([len(draft.left) for draft in drafts])
    check_limit(int(sizes.sum()), MAX_NODES, "nodes")
    for draft, size in zip(drafts, sizes.tolist(), strict=True):
        arrays = [draft.right, draft.feature, draft.threshold, draft.missing_left, draft.values]
        if not size or any(len(c) != size for c in (*arrays, *draft.stats.arrays().values())):
            raise ModelError("a tree is empty, or its arrays differ in length")
        if draft.values.shape[1:] != drafts[0].values.shape[1:]:
            raise ModelError("the leaves of two trees differ in length")

    firsts = np.cumsum(sizes) - sizes
    left = np.concatenate([draft.left for draft in drafts], dtype=np.int64)
    right = np.concatenate([draft.right for draft in drafts], dtype=np.int64)
    is_split = left >= 0
    if (is_split & ((right < 0) | (np.maximum(left, right) >= np.repeat(sizes, sizes)))).any():
        raise ModelError("a split has a child that is not in its tree")
    shift = np.repeat(firsts, sizes)
    placed = list(zip(drafts, firsts.tolist(), strict=True))
    stats = [draft.stats.arrays() for draft in drafts]
    return Draft(
        left=np.where(is_split, left + shift, NONE),
        right=np.where(is_split, right + shift, NONE),
        feature=np.concatenate([draft.feature for draft in drafts], dtype=np.int64),
        threshold=np.concatenate([draft.threshold for draft in drafts], dtype=np.float64),
        missing_left=np.concatenate([draft.missing_left for draft in drafts]).astype(bool),
        values=np.concatenate([draft.values for draft in drafts], dtype=np.float64),
        categories={
            first + node: codes for each, first in placed for node, codes in each.categories.items()
        },
        roots=np.concatenate([np.add(draft.roots, first) for draft, first in placed]),
        offsets=np.concatenate([np.full(np.shape(d.roots), d.offsets) for d in drafts]),
        stats=Stats(
            **{
                name: np.concatenate([each[name] for each in stats]).astype(
                    bool if name == "chained" else np.float64
                )
                for name in stats[0]
                if all(name in each for each in stats)
            }
        ),
    )


def _preorder(draft: Draft, roots: Ints) -> tuple[Ints, Ints]:
    """Return each node's position in preorder, and each tree's start.

    A node that no root leads to has the position NONE.
    """
    count = len(draft.left)
    visits = np.full(count, NONE)
    levels: list[Ints] = []
    nodes = roots
    while nodes.size:
        visited_before = (visits[nodes] != NONE).any()
        visits[nodes] = ticket = np.arange(nodes.size)  # a repeated node keeps only one ticket
        if visited_before or (visits[nodes] != ticket).any():
            raise ModelError("a node has two parents or is its own ancestor, so this is not a tree")
        if len(levels) > MAX_DEPTH:
            raise ModelError(f"a tree is deeper than the limit of {MAX_DEPTH:,} levels")
        levels.append(splits := nodes[draft.left[nodes] >= 0])
        nodes = np.concatenate([draft.left[splits], draft.right[splits]])

    size = np.ones(count, dtype=np.int64)
    for splits in reversed(levels):
        size[splits] += size[draft.left[splits]] + size[draft.right[splits]]
    starts = np.concatenate([[0], np.cumsum(size[roots])])
    position = np.full(count, NONE)
    position[roots] = starts[:-1]
    for splits in levels:
        position[draft.left[splits]] = position[splits] + 1
        position[draft.right[splits]] = position[splits] + 1 + size[draft.left[splits]]
    return position, starts
