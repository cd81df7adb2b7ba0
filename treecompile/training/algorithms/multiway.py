"""Trees whose splits have a branch for each category, as ID3 and C4.5 grow them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model import NONE
from ...support.arrays import Bools, Floats, Ints
from ...support.limits import MAX_NODES, check_limit
from ..data import MISSING, RankedFeatures, Segments
from ..search.level import Level
from .base import Progress


class NodeSamples(NamedTuple):
    """A level, and the ids that its nodes have in the tree."""

    ids: Ints
    level: Level

    def only(self, is_chosen: Bools) -> "NodeSamples":
        return NodeSamples(self.ids[is_chosen], self.level.only(is_chosen))


class MultiwayTree:
    """A tree as arrays with an entry for each node.

    With `has_missing_branch`, missing values take the first branch of each split, as in ID3.
    Without it, a sample with a missing value goes down every branch as a fraction, as in C4.5.
    """

    def __init__(self, ranked: RankedFeatures, root: Level, has_missing_branch: bool) -> None:
        self.ranked, self.has_missing_branch = ranked, has_missing_branch
        self.root = NodeSamples(np.zeros(1, dtype=np.int64), root)
        self.n_branches = np.where(ranked.is_category, ranked.sizes - (not has_missing_branch), 2)
        """The number of branches of a split on each feature."""
        self.feature = np.array([NONE])
        """The feature that each node tests. It is NONE at a leaf."""
        self.below = np.array([NONE])
        """For a numeric feature, the highest rank that takes the first branch."""
        self.first_child = np.array([NONE])
        """The children of a split have consecutive ids, even those that no row reaches."""
        self.totals = np.zeros((1, root.criterion.n_classes))
        """The weight of each class, shaped (nodes, classes)."""
        self.rows = np.zeros(1)
        self._row_weights = np.ones(ranked.ranks.shape[1])
        if root.weights is not None:
            self._row_weights[root.rows] = root.weights

    def __len__(self) -> int:
        return len(self.feature)

    def grow(
        self,
        is_open: Callable[[Level], Bools],
        choose: Callable[[Level], tuple[Ints, Ints]],
        max_depth: int | None,
        progress: Progress,
    ) -> None:
        """`is_open` says which nodes to search. `choose` returns their `feature` and `below`."""
        for depth, (ids, level) in enumerate(self.descend(self.root)):
            progress(f"depth {depth}, {len(self):,} nodes")
            self.record(ids, level)
            if depth != max_depth and (is_searched := is_open(level)).any():
                ids = ids[is_searched]
                self.feature[ids], self.below[ids] = choose(level.only(is_searched))
                self._add_children(ids[self.is_split(ids)])

    def _add_children(self, splits: Ints) -> None:
        sizes = self.n_branches[self.feature[splits]]
        count = int(sizes.sum())
        check_limit(len(self) + count, MAX_NODES, "nodes")
        self.first_child[splits] = len(self) + sizes.cumsum() - sizes
        self.feature = np.append(self.feature, np.full(count, NONE))
        self.below = np.append(self.below, np.full(count, NONE))
        self.first_child = np.append(self.first_child, np.full(count, NONE))
        self.totals = np.vstack([self.totals, np.zeros((count, self.totals.shape[1]))])
        self.rows = np.append(self.rows, np.zeros(count))

    def record(self, ids: Ints, level: Level) -> None:
        self.totals[ids] = level.class_totals(level.weights)
        weights = 1.0 if level.weights is None else level.weights
        self.rows[ids] = level.nodes.sum(weights / self._row_weights[level.rows])

    def is_split(self, ids: Ints) -> Bools:
        return np.asarray(self.feature[ids] != NONE)

    def children(self, splits: Ints) -> tuple[Ints, Segments]:
        """Return the children of these splits, with a segment for each split."""
        siblings = Segments(self.n_branches[self.feature[splits]])
        return siblings.repeat(self.first_child[splits]) + siblings.offset, siblings

    def heaviest_children(self, splits: Ints) -> Ints:
        children, siblings = self.children(splits)
        weight = self.totals[children].sum(axis=1)
        return children[siblings.argmax(weight, 1e-9 * siblings.max(weight))]

    def splits_by_depth(self) -> Iterator[Ints]:
        nodes = self.root.ids
        while (splits := nodes[self.is_split(nodes)]).size:
            yield splits
            nodes, _ = self.children(splits)

    def descend(self, at: NodeSamples) -> Iterator[NodeSamples]:
        """Yield these samples, and then where they are after each step down the tree."""
        yield at
        while (is_split := self.is_split(at.ids)).any():
            yield (at := self._step(*at.only(is_split)))

    def branches(self, splits: Ints, rows: Ints) -> Ints:
        """Return the branch for each pair of a split and a row, or NONE if it takes them all."""
        feature = self.feature[splits]
        ranks = self.ranked.at(feature, rows).astype(np.int64)
        if self.has_missing_branch:
            return ranks
        is_by_rank = self.ranked.is_category[feature] | (ranks == MISSING)
        return np.where(is_by_rank, ranks - 1, ranks > self.below[splits])

    def _step(self, ids: Ints, level: Level) -> NodeSamples:
        children, siblings = self.children(ids)
        branch = self.branches(level.nodes.repeat(ids), level.rows)
        samples = (branch != NONE).nonzero()[0]
        child = (level.nodes.repeat(siblings.starts) + branch)[samples]
        weights = None if level.weights is None else level.weights[samples]
        if len(samples) < len(level):
            missing = (branch == NONE).nonzero()[0]
            known = np.bincount(child, weights, len(children))
            copied, copy_child, shares = _fractions(siblings, known, level.nodes.owner[missing])
            samples, child = np.append(samples, missing[copied]), np.append(child, copy_child)
            weights = np.ones(len(samples)) if level.weights is None else level.weights[samples]
            weights[-len(shares) :] *= shares
        order, sizes = child.argsort(kind="stable"), np.bincount(child)
        below = level.take(samples[order], sizes[sizes > 0])
        below = below if weights is None else replace(below, weights=weights[order])
        return NodeSamples(children[sizes.nonzero()[0]], below)


def _fractions(siblings: Segments, known: Floats | Ints, owners: Ints) -> tuple[Ints, Ints, Floats]:
    """Copy each sample into the children of its node, in proportion to their known weights.

    For each copy, this returns its index in `owners`, its index in `siblings`, and its share.
    """
    weight = known + siblings.repeat(siblings.sum(known) == 0).astype(np.float64)
    shares = weight / siblings.repeat(siblings.sum(weight))
    used = Segments(siblings.sum(weight > 0))
    copies = Segments(used.sizes[owners])
    child = weight.nonzero()[0][copies.repeat(used.starts[owners]) + copies.offset]
    return copies.owner, child, shares[child]
