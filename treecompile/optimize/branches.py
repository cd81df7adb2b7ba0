"""Passes that remove splits. A leaf or one of the split's children takes its place."""

from dataclasses import replace

import numpy as np

from ..analysis.regions import Regions
from ..model import NONE, Draft, Forest, Model, assemble
from ..support.arrays import Bools, Ints


def drop_unreachable_branches(model: Model) -> Model:
    """Remove each split that sends every row that can reach it the same way."""
    forest = model.forest
    reachable = Regions(forest, model.features).reachable
    unreachable = np.flatnonzero(~reachable & reachable[forest.parent])
    splits = forest.parent[unreachable]
    siblings = np.where(unreachable == splits + 1, forest.right[splits], splits + 1)
    return _replace_by_child(model, splits, siblings)


def merge_equal_leaves(model: Model) -> Model:
    """Replace each subtree whose leaves are all equal with one leaf."""
    forest = model.forest
    bits = _leaf_bits(forest)
    # A subtree's leaves are consecutive, so they are equal if no value changes among them.
    changes = np.concatenate([[0], np.cumsum((bits[1:] != bits[:-1]).any(axis=1))])
    first = forest.leaves_before[forest.splits]
    last = first + forest.leaf_counts[forest.splits] - 1
    merged = forest.splits[changes[first] == changes[last]]
    if not merged.size:
        return model
    draft = Draft.of(forest)
    draft.left[merged] = NONE
    draft.values[merged] = forest.leaf_values[forest.leaves_before[merged]]
    return replace(model, forest=assemble([draft]))


def merge_equal_subtrees(model: Model) -> Model:
    """Remove each split whose two children make the same tests and have the same leaves."""
    while (splits := _splits_with_equal_children(model.forest)).size:
        model = _replace_by_child(_merge_cover(model, splits), splits, splits + 1)
    return model


def _splits_with_equal_children(forest: Forest) -> Ints:
    splits, bits = forest.splits, _leaf_bits(forest)
    splits = splits[forest.leaf_counts[splits + 1] == forest.leaf_counts[forest.right[splits]]]
    splits = splits[_are_equal(forest, bits, splits + 1, forest.right[splits])]
    owner, left, right = _pair_descendants(forest, splits)
    return np.delete(splits, owner[~_are_equal(forest, bits, left, right)])


def _pair_descendants(forest: Forest, splits: Ints) -> tuple[Ints, Ints, Ints]:
    """Pair the nodes of each split's two subtrees. Return the split's index and both nodes."""
    sizes = forest.right[splits] - splits - 1
    owner = np.repeat(np.arange(len(splits)), sizes)
    left = np.arange(len(owner)) + (splits + 1 - (np.cumsum(sizes) - sizes))[owner]
    return owner, left, left + sizes[owner]


def _are_equal(forest: Forest, bits: Ints, left: Ints, right: Ints) -> Bools:
    tests = (forest.feature, forest.threshold.view(np.int64), forest.category_set)
    equal: Bools = (bits[forest.leaves_before[left]] == bits[forest.leaves_before[right]]).all(1)
    for array in (*tests, forest.missing_left):
        equal &= array[left] == array[right]
    return equal


def _leaf_bits(forest: Forest) -> Ints:
    """Return the bits of the leaf values, so that 0.0 and -0.0 are different."""
    return forest.leaf_values.view(np.int64)


def _merge_cover(model: Model, splits: Ints) -> Model:
    """Add the training rows of each right subtree to the equal left subtree, which stays."""
    forest = model.forest
    stats = forest.stats.map(np.copy)
    for level in reversed(forest.levels):
        _, left, right = _pair_descendants(forest, np.intersect1d(level, splits))
        if stats.observed is not None and stats.rows is not None:
            share = stats.rows[right] / (stats.rows[left] + stats.rows[right]).clip(min=1e-300)
            stats.observed[left] += share * (stats.observed[right] - stats.observed[left])
        for array in (stats.rows, stats.weight):
            if array is not None:
                array[left] += array[right]
    return replace(model, forest=replace(forest, stats=stats))


def _replace_by_child(model: Model, splits: Ints, children: Ints) -> Model:
    """Put one child of each of the splits in its place."""
    if not splits.size:
        return model
    forest = model.forest
    draft = Draft.of(forest)
    successor = np.arange(forest.n_nodes)
    successor[splits] = children
    chained = draft.stats.chained
    for level in reversed(forest.levels):
        removed = level[successor[level] != level]
        successor[removed] = successor[successor[removed]]
        if chained is not None:
            # A node continues a multiway split only if the split that it replaces did too.
            chained[successor[removed]] &= chained[removed]
    draft.left[forest.splits] = successor[forest.splits + 1]
    draft.right[forest.splits] = successor[forest.right[forest.splits]]
    draft.roots = successor[forest.roots]
    return replace(model, forest=assemble([draft]))
