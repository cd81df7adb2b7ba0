"""The mask layout, a variant of QuickScorer (Lucchese et al., 2015), as plain arrays.

Masks decide the busiest splits of each tree. A child of those that they do not decide is an *exit*:
a leaf, or a branch that the target walks in another way. A tree has one bit for each exit, from
left to right. Each value of a feature has a mask of the exits that it can reach, so one *lookup*
for each feature serves a whole *block* of trees, and the AND of the masks leaves a row's exits.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..model import NONE, Forest, Model
from ..support.arrays import Bools, Floats, Ints
from .visits import visits

_BLOCK_BITS = 32_768
_MOST_BYTES = 48_000_000
_MOST_CATEGORY_STEPS = 3_000_000  # At load, each set test visits each category of its feature.
_FEW_EXITS = 32  # In very large trees, most rows go on to a branch however many exits there are.
_TESTS_PER_TREE = 2  # Starting a plain walk of a tree takes as long as this many tests.


class MaskLookup(NamedTuple):
    """One block's threshold tests, or its set tests, on one feature. Thresholds ascend."""

    feature: int
    is_set: bool
    nodes: Ints
    places: Ints
    """For each node: its tree in the block, and where its exits start, turn right and end."""


class MaskBlock(NamedTuple):
    trees: range
    lookups: list[MaskLookup]


class Masks(NamedTuple):
    exits: list[Ints]
    """For each tree, the nodes that are its exits."""
    blocks: list[MaskBlock]


def plan_masks(
    model: Model, most_exits: int, trees_per_test: float, tests_per_lookup: float = 5
) -> Masks | None:
    """Return the largest masks that fit in memory, or None if a plain walk would be quicker.

    In the time of one test, the language can AND the masks of `trees_per_test` trees. Finding one
    mask takes as long as `tests_per_lookup` tests.
    """
    forest = model.forest
    shares = visits(forest)
    busier = _busier_splits(forest, shares)
    limit = min(most_exits, int(forest.leaf_counts.max()))
    ends_in_masks = forest.is_leaf & (busier[forest.parent] < limit - 1)
    if shares[ends_in_masks].sum() < forest.n_trees / 2:
        limit = min(limit, _FEW_EXITS)
    while limit > 1:
        is_masked = ~forest.is_leaf & (busier < limit - 1)
        masks = _lay_out(forest, is_masked, max(_BLOCK_BITS // max(limit, _FEW_EXITS), 1))
        if _fits(model, masks, -(-max(limit, _FEW_EXITS) // 8)):
            cost = sum(
                len(lookups) * (tests_per_lookup + len(trees) / trees_per_test)
                for trees, lookups in masks.blocks
            )
            walk_cost = shares[is_masked].sum() + _TESTS_PER_TREE * forest.n_trees
            return masks if cost < walk_cost else None
        limit //= 2
    return None


def _lay_out(forest: Forest, is_masked: Bools, most_trees: int) -> Masks:
    is_exit = (is_masked[forest.parent] | (forest.parent == NONE)) & ~is_masked
    exits_before = np.concatenate([[0], np.cumsum(is_exit)])

    def lookups(trees: range) -> Iterator[MaskLookup]:
        start, end = forest.starts[[trees.start, trees.stop]]
        nodes = start + np.flatnonzero(is_masked[start:end])
        kind = 2 * forest.feature[nodes] + (forest.category_set[nodes] != NONE)
        order = np.lexsort((forest.threshold[nodes], kind))
        nodes, (kinds, firsts) = nodes[order], np.unique(kind[order], return_index=True)
        for each, group in zip(kinds.tolist(), np.split(nodes, firsts)[1:], strict=True):
            tree = forest.tree_of[group]
            edges = group, forest.right[group], forest.ends[group]
            exits = [exits_before[edge] - exits_before[forest.starts[tree]] for edge in edges]
            places = np.column_stack([tree - trees.start, *exits])
            yield MaskLookup(each // 2, bool(each % 2), group, places)

    groups = np.array_split(np.arange(forest.n_trees), -(-forest.n_trees // most_trees))
    ranges = [range(group[0], group[-1] + 1) for group in groups]
    return Masks(
        np.split(np.flatnonzero(is_exit), exits_before[forest.roots[1:]]),
        [MaskBlock(trees, list(lookups(trees))) for trees in ranges],
    )


def _fits(model: Model, masks: Masks, bytes_per_tree: int) -> bool:
    size = category_steps = 0
    for trees, lookups in masks.blocks:
        for feature, is_set, nodes, _ in lookups:
            n_values = len(np.unique(model.forest.threshold[nodes]))
            if is_set:
                n_values = len(model.features[feature].categories)
                category_steps += n_values * len(nodes)
            size += (n_values + 2) * (len(trees) * bytes_per_tree * 16 // 15 + 64)  # with overhead
    return size <= _MOST_BYTES and category_steps <= _MOST_CATEGORY_STEPS


def _busier_splits(forest: Forest, shares: Floats) -> Ints:
    """Count the splits of the same tree that get more rows than each one. A parent is busier."""
    splits = forest.splits
    tree = forest.tree_of[splits]
    busier = np.zeros(forest.n_nodes, dtype=np.int64)
    first_of_tree = np.searchsorted(tree, tree)
    busier[splits[np.lexsort((-shares[splits], tree))]] = np.arange(len(splits)) - first_of_tree
    return busier
