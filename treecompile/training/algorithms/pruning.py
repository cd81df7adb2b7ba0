"""Pruning grown trees: by minimal cost-complexity, and to the limits on depth, rows and leaves."""

import heapq
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...model import NONE, Draft, Model
from ...support.arrays import Bools, Floats, Ints
from ...support.errors import UnsupportedError
from ..options import Options

ALPHA_TOLERANCE = 1e-10
"""Two alphas count as equal if their relative difference is less than this."""

_Depths = list[tuple[Ints, Ints, Ints]]
"""For each depth: the splits, their left children and their right children."""


class PruningPath(NamedTuple):
    """The trees that cost-complexity pruning passes through, from the whole tree to its root."""

    alphas: Floats
    """The lowest `ccp_alpha` that gives each tree. The first is 0."""
    leaves: Ints
    impurities: Floats
    """The mean impurity of the leaves, weighted by their rows."""


def pruning_path(model: Model) -> PruningPath:
    """Return a single tree's pruning path, from the rows and impurity that its nodes record."""
    stats = model.forest.stats
    if model.forest.n_trees != 1 or stats.cover is None or stats.impurity is None:
        raise UnsupportedError(
            "a pruning path needs a single tree that records each node's rows and impurity"
        )
    return PrunableTrees(Draft.of(model.forest)).path()


class PrunableTrees:
    """A draft in which all nodes have values and statistics, so that any can become a leaf."""

    def __init__(self, draft: Draft) -> None:
        assert draft.stats.cover is not None and draft.stats.impurity is not None
        self.draft, self.roots, self.is_split = draft, np.asarray(draft.roots), draft.left >= 0
        self.cover, self.impurity = draft.stats.cover, draft.stats.impurity

    @cached_property
    def depths(self) -> _Depths:
        depths, nodes, sides = [], self.roots, (self.draft.left, self.draft.right)
        while (splits := nodes[self.is_split[nodes]]).size:
            left, right = (side[splits].astype(np.intp) for side in sides)
            depths.append((splits, left, right))
            nodes = np.concatenate([left, right])
        return depths

    def _root_of_each_node(self) -> Ints:
        root = np.arange(len(self.is_split))
        for splits, left, right in self.depths:
            root[left] = root[right] = root[splits]
        return root

    @cached_property
    def cost(self) -> Floats:
        """Each node's impurity, times its share of its tree's weight."""
        return self.impurity * self.cover / self.cover[self._root_of_each_node()]

    def decrease(self, amounts: Floats) -> Floats:
        """Return each split's amount minus the amounts of its children, and 0 for a leaf."""
        below = amounts[self.draft.left] + amounts[self.draft.right]
        return np.where(self.is_split, amounts - below, 0)

    @cached_property
    def saving(self) -> Floats:
        """The decrease in cost at each split, or 0 if that is only rounding error."""
        saving = self.decrease(self.cost)
        return np.where(saving > self.cost * 1e-13, saving, 0)

    @cached_property
    def alphas(self) -> Floats:
        """The lowest alpha at which pruning removes each split. It is 0 at a leaf.

        This is the isotonic regression of the savings on the tree, by recursive partitioning.
        Pruning removes connected groups of splits, each at its mean saving. A tree starts as one
        group, and each group is divided at its own mean until no group changes.
        """
        count, top = len(self.is_split), self._root_of_each_node()  # the top split names a group
        alphas, depths = np.zeros(count), self.depths
        while depths:
            nodes = np.concatenate([splits for splits, _, _ in depths])
            tops = top[nodes]
            alphas[nodes] = np.bincount(tops, self.saving[nodes])[tops] / np.bincount(tops)[tops]
            self._divide_groups(depths, top, alphas)
            is_divided, is_changed = np.zeros((2, count), dtype=bool)
            is_divided[tops[top[nodes] != tops]] = True
            is_changed[nodes] = is_divided[tops]
            changed = ((depth, is_changed[depth[0]].nonzero()[0]) for depth in depths)
            depths = [(s[at], left[at], right[at]) for (s, left, right), at in changed if at.size]
        for splits, left, right in self.depths:
            for child in left, right:
                alphas[child] = np.minimum(alphas[child], alphas[splits])  # only corrects rounding
        return alphas

    def _divide_groups(self, depths: _Depths, top: Ints, mean: Floats) -> None:
        """Start a new group at each branch that saves less than the mean of its group."""
        surplus, edges = np.zeros(len(top)), []
        for splits, left, right in reversed(depths):
            total = self.saving[splits] - mean[splits] * (1 - ALPHA_TOLERANCE)
            for child in left, right:
                is_in_group = (top[child] == top[splits]) & self.is_split[child]
                total += np.maximum(surplus[child], 0) * is_in_group
                edges.append((splits[is_in_group], child[is_in_group]))
            surplus[splits] = total
        is_moved = np.zeros(len(top), dtype=bool)
        for parent, child in reversed(edges):
            starts_group = (surplus[child] < 0) & ~is_moved[parent]
            top[child] = np.where(starts_group, child, top[parent])
            is_moved[child] = starts_group | is_moved[parent]

    def path(self) -> PruningPath:
        """Return the pruning path. The draft must have only one tree."""
        order = self.is_split.nonzero()[0]
        order = order[self.alphas[order].argsort(kind="stable")]
        alphas = self.alphas[order]
        is_last = alphas * (1 + ALPHA_TOLERANCE) < np.append(alphas[1:], np.inf)
        n_removed = np.append(0, is_last.nonzero()[0] + 1)
        lost = np.append(0, self.saving[order].cumsum())[n_removed]
        impurities = self.cost[~self.is_split].sum() + lost
        return PruningPath(np.append(0, alphas[is_last]), len(order) + 1 - n_removed, impurities)

    def splits_within(self, options: Options) -> Bools:
        """Mark the splits that these limits allow, even below a split that they do not allow."""
        is_kept = self.is_split.copy()
        if options.max_depth is not None:
            for splits, _, _ in self.depths[options.max_depth :]:
                is_kept[splits] = False
        if options.min_samples_split and self.draft.stats.rows is not None:
            is_kept &= self.draft.stats.rows >= options.min_samples_split
        if options.max_leaf_nodes:
            is_kept = self._best_first(is_kept, options.max_leaf_nodes - 1)
        if isinstance(options.ccp_alpha, float) and options.ccp_alpha > 0:
            is_whole = (is_kept == self.is_split).all()
            trees = self if is_whole else PrunableTrees(self.pruned(is_kept))
            is_kept &= trees.alphas > options.ccp_alpha * (1 + ALPHA_TOLERANCE)
        return is_kept

    def pruned(self, is_kept: Bools) -> Draft:
        return replace(self.draft, left=np.where(is_kept, self.draft.left, NONE))

    def nodes_after_pruning(self, is_kept: Bools) -> Ints:
        """Map each node to itself, or to the leaf that replaces it if only these splits stay."""
        after = np.arange(len(is_kept))
        for splits, left, right in self.depths:
            above = after[splits]
            for child in left, right:
                after[child] = np.where(is_kept[above], child, above)
        return after

    def _best_first(self, is_allowed: Bools, max_splits: int) -> Bools:
        draft, is_kept = self.draft, np.zeros_like(is_allowed)
        assert draft.stats.gain is not None
        for root in self.roots[is_allowed[self.roots]].tolist():
            # The step decides ties. Node numbers cannot, as they depend on the batches of growth.
            frontier, step = [(0.0, 0, root)], 0
            while frontier and step < max_splits:
                node = heapq.heappop(frontier)[2]
                is_kept[node] = True
                for side, child in enumerate((draft.left.item(node), draft.right.item(node))):
                    if is_allowed[child]:
                        entry = -draft.stats.gain.item(child), 2 * step + side, child
                        heapq.heappush(frontier, entry)
                step += 1
        return is_kept
