"""The steps after a C4.5 tree is grown: pruning it, and choosing a branch for missing values."""

from statistics import NormalDist

import numpy as np

from ...model import NONE
from ...support.arrays import Floats, Ints
from ..data import Segments
from .base import Progress
from .multiway import MultiwayTree, NodeSamples

EPSILON = 1e-6
"""Weights and gains that are closer than this count as equal."""

_MIN_SAVING = 0.1  # the number of estimated errors that a split must save to stay


def estimated_errors(totals: Floats, confidence: float) -> Floats:
    """Return the weight of each leaf, times the upper Wilson bound on its error rate."""
    weight = np.maximum(totals.sum(axis=-1), EPSILON**2)
    errors = weight - totals.max(axis=-1)
    z = NormalDist().inv_cdf(1 - confidence)
    rate = np.minimum((np.maximum(errors, 1) + 0.5) / weight, 1)
    margin = z * np.sqrt(rate * (1 - rate) / weight + (z / (2 * weight)) ** 2)
    wilson = (rate + z * z / (2 * weight) + margin) / (1 + z * z / weight)
    # With less than one error, interpolate between the bounds for no errors and for one.
    some, none = np.maximum(weight * wilson, 1), weight * (1 - confidence ** (1 / weight))
    return np.asarray(np.where(errors < 1, none + errors * (some - none), some))


def collapse(tree: MultiwayTree) -> None:
    """Remove the subtrees that get no more training rows right than a leaf would."""
    as_leaf = tree.totals.sum(axis=1) - tree.totals.max(axis=1)
    as_grown = as_leaf.copy()
    for splits in reversed(list(tree.splits_by_depth())):
        children, siblings = tree.children(splits)
        as_grown[splits] = siblings.sum(as_grown[children])
    tree.feature[as_grown >= as_leaf - 1e-3] = NONE


def prune(tree: MultiwayTree, confidence: float, progress: Progress) -> None:
    """Prune by estimated errors, with subtree raising.

    From the bottom up, a leaf or the heaviest branch replaces each split, if that is no worse.
    """
    cost = np.zeros(len(tree))
    stack = _recount(tree, tree.root, cost, confidence)
    while stack:
        progress(f"pruning, {len(stack):,} levels to go")
        ids, level = at = stack.pop()
        children, siblings = tree.children(ids)
        heaviest = tree.heaviest_children(ids)
        as_leaf = estimated_errors(tree.totals[ids], confidence)
        as_tree = siblings.sum(cost[children])
        as_branch = _cost_with(tree, NodeSamples(heaviest, level), confidence)
        is_leaf = as_leaf < np.minimum(as_tree, as_branch) + _MIN_SAVING + EPSILON
        is_raised = ~is_leaf & (as_branch < as_tree + _MIN_SAVING + EPSILON)
        cost[ids] = np.where(is_leaf, as_leaf, as_tree)
        tree.feature[ids[is_leaf]] = NONE
        if is_raised.any():
            for field in tree.feature, tree.below, tree.first_child:
                field[ids[is_raised]] = field[heaviest[is_raised]]
            stack += _recount(tree, at.only(is_raised), cost, confidence)


def _recount(
    tree: MultiwayTree, top: NodeSamples, cost: Floats, confidence: float
) -> list[NodeSamples]:
    """Count the subtrees again from these samples. Return the samples at each depth's splits."""
    at_splits = []
    for at in tree.descend(top):
        tree.record(*at)
        cost[at.ids] = estimated_errors(tree.totals[at.ids], confidence)
        if (is_split := tree.is_split(at.ids)).any():
            at_splits.append(at.only(is_split))
            children, _ = tree.children(at.ids[is_split])
            tree.totals[children] = tree.rows[children] = cost[children] = 0
    return at_splits


def _cost_with(tree: MultiwayTree, top: NodeSamples, confidence: float) -> Floats:
    """Return the estimated errors of subtrees that get these samples instead of their own."""
    cost = np.zeros(len(top.ids))
    subtree_of = np.empty(len(tree), dtype=np.int64)
    subtree_of[top.ids] = np.arange(len(top.ids))
    for ids, level in tree.descend(top):
        is_split = tree.is_split(ids)
        errors = estimated_errors(level.class_totals(level.weights), confidence)
        cost += np.bincount(subtree_of[ids], errors * ~is_split, len(cost))
        children, siblings = tree.children(ids[is_split])
        subtree_of[children] = siblings.repeat(subtree_of[ids[is_split]])
    return cost


def choose_missing_children(tree: MultiwayTree) -> Ints:
    """Return the child of each split that gets the most rows with a missing value right.

    The heaviest child starts half a row ahead, so it wins unless there is evidence against it.
    """
    missing_child = np.full(len(tree), NONE)
    for splits in tree.splits_by_depth():
        missing_child[splits] = tree.heaviest_children(splits)
    for at in reversed(list(tree.descend(tree.root))):
        if not (is_split := tree.is_split(at.ids)).any():
            continue
        ids, level = at.only(is_split)
        missing = (tree.branches(level.nodes.repeat(ids), level.rows) == NONE).nonzero()[0]
        children, siblings = tree.children(ids)
        copies = Segments(siblings.sizes[level.nodes.owner[missing]])
        samples = copies.repeat(missing)
        child = siblings.starts[level.nodes.owner[samples]] + copies.offset
        leaves = _walk(tree, children[child], level.rows[samples], missing_child)
        is_correct = tree.totals[leaves].argmax(axis=1) == level.labels[samples]
        weights = is_correct * (1.0 if level.weights is None else level.weights[samples])
        correct = np.bincount(child, weights, len(children)).astype(np.float64)
        correct += 0.5 * (children == siblings.repeat(missing_child[ids]))
        correct[tree.rows[children] == 0] = -1
        missing_child[ids] = children[siblings.argmax(correct, EPSILON)]
    return missing_child


def _walk(tree: MultiwayTree, starts: Ints, rows: Ints, missing_child: Ints) -> Ints:
    """Send each row down from its start. Return the last node on its path that is not empty."""
    at, walking = starts.copy(), np.arange(len(starts))
    while (walking := walking[tree.is_split(at[walking])]).size:
        splits = at[walking]
        branch = tree.branches(splits, rows[walking])
        child = np.where(branch == NONE, missing_child[splits], tree.first_child[splits] + branch)
        is_reached = tree.rows[child] > 0
        walking = walking[is_reached]
        at[walking] = child[is_reached]
    return at
