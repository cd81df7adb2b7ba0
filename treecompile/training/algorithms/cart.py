"""CART: the builder, which grows binary trees one level at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model import Draft
from ...support.arrays import Bools, Floats, Ints
from ...support.limits import MAX_DEPTH, check_limit
from ...support.wording import counted
from ..options import Options
from ..search.best_splits import BestSplits
from ..search.level import Level, NodeStats
from ..search.order import Presorted
from ..search.splitter import Splitter
from .base import Progress, RankedDataset, TreeRows
from .pruning import PrunableTrees
from .recorder import TreeRecorder


def grow_cart(
    data: RankedDataset,
    trees: list[TreeRows],
    options: Options,
    progress: Progress,
    rng: np.random.Generator | None = None,
    min_alpha: float = 0,
) -> Draft:
    """Grow a tree on each set of rows, within the limits of the options.

    With `rng`, each node tries only `max_features` random features. A branch may be left out if
    pruning at `min_alpha` would remove it.
    """
    if isinstance(options.ccp_alpha, float):
        min_alpha = options.ccp_alpha
    if options.max_leaf_nodes:
        min_alpha = 0  # the leaves are counted before pruning
    grown = PrunableTrees(_CartBuilder(data, trees, options, rng, min_alpha).build(progress))
    return grown.pruned(grown.splits_within(options))


class _OpenNodes(NamedTuple):
    """Nodes that are waiting to be split."""

    level: Level
    presorted: Presorted
    ids: Ints
    trees: Ints
    priority: Floats
    """The lowest gain on the path from the root to each node."""
    depth: int


class _CartBuilder:
    def __init__(
        self,
        data: RankedDataset,
        rows: list[TreeRows],
        options: Options,
        rng: np.random.Generator | None,
        min_alpha: float,
    ) -> None:
        roots, ranked = data.roots(rows, options), data.ranked
        self.options, self.rng = options, rng
        self.level_samples = data.level_samples
        self.splitter = Splitter(
            ranked,
            min_leaf=options.min_samples_leaf or 1,
            is_one_hot=data.is_one_hot,
            has_cardinality_penalty=options.cardinality_penalty,
        )
        self.recorder = TreeRecorder(ranked, roots.stats, is_weighted=roots.weights is not None)
        # The last factor keeps a split that misses the limit only by rounding.
        self.min_gain = (options.min_impurity_decrease or 0) * roots.weight * (1 - 1e-12)
        self.leaf_cost = min_alpha * roots.weight
        self.top_priorities = [np.empty(0)] * len(rows)
        is_open = self._is_open(roots.stats, np.arange(len(rows)), depth=0)
        trees, level = is_open.nonzero()[0], roots.only(is_open)
        presorted, priority = Presorted.empty(level, ranked), np.full(len(trees), np.inf)
        self.stack = [_OpenNodes(level, presorted, trees, trees, priority, 0)] if trees.size else []

    def build(self, progress: Progress) -> Draft:
        while self.stack:
            n_splits = (self.recorder.n_nodes - self.recorder.n_trees) // 2
            progress(f"{counted(n_splits, 'split')} so far" if n_splits else "starting")
            self._split_next_level()
        return self.recorder.draft()

    def _split_next_level(self) -> None:
        level, presorted, ids, trees, priority, depth = self.stack.pop()
        check_limit(depth, MAX_DEPTH, "levels")
        if self.rng is None or self.options.max_features is None:
            presorted = self.splitter.presort(level, presorted)
            best = self.splitter.search_all(level, presorted)
        else:
            best = self.splitter.search_random(level, self.options.max_features, self.rng)
        parents = best.gain.nonzero()[0]
        if not parents.size:
            return
        samples, children = _partition(level, best)
        remaining = (children.stats.impurity * children.weight).reshape(2, -1).sum(axis=0)
        gain = np.maximum((level.stats.impurity * level.weight)[parents] - remaining, 0)
        trees, priority = trees[parents], np.minimum(priority[parents], gain)
        is_made = gain >= self.min_gain[trees]
        if limit := self.options.max_leaf_nodes:
            is_made &= self._may_be_reached(trees, np.where(is_made, priority, -1), limit - 1)
        ids = self.recorder.add(best, ids, is_made, gain, children.stats)

        trees, priority = np.concatenate([trees, trees]), np.concatenate([priority, priority])
        is_open = self._is_open(children.stats, trees, depth + 1) & (ids >= 0)
        kept = is_open.nonzero()[0]
        if not kept.size:
            return
        sizes = children.nodes.sizes[kept]
        if kept.size < is_open.size:
            open_samples = children.samples_of(is_open)
            samples = samples.take(open_samples)
            children = children.take(open_samples, sizes, children.stats.take(kept))
        n_left = int(kept.searchsorted(len(parents)))
        presorted = presorted.for_children(samples, int(sizes[:n_left].sum()))
        both = _OpenNodes(children, presorted, ids[kept], trees[kept], priority[kept], depth + 1)
        is_too_large = len(children) > self.level_samples and 0 < n_left < len(kept)
        self.stack += _halves(both, n_left) if is_too_large else [both]

    def _is_open(self, stats: NodeStats, trees: Ints, depth: int) -> Bools:
        options = self.options
        # The depth of a tree is less than its number of leaves.
        limits = options.max_depth, options.max_leaf_nodes and options.max_leaf_nodes - 1
        if any(limit is not None and depth >= limit for limit in limits):
            return np.zeros(len(stats.rows), dtype=bool)
        min_rows = max(options.min_samples_split or 2, 2 * self.splitter.min_leaf)
        # A branch can at best remove all of its node's impurity, and it adds at least one leaf.
        min_impurity = np.maximum(self.leaf_cost[trees] / stats.weight, options.min_impurity or 0)
        return (stats.rows >= min_rows) & (stats.impurity > min_impurity)

    def _may_be_reached(self, trees: Ints, priority: Floats, max_splits: int) -> Bools:
        """Return whether best-first growth could still make these splits.

        It makes splits in order of priority, so it reaches only the `max_splits` highest in a tree.
        """
        bounds = np.zeros(len(self.top_priorities))
        for tree in np.unique(trees).tolist():
            seen = np.concatenate([self.top_priorities[tree], priority[trees == tree]])
            self.top_priorities[tree] = top = np.sort(seen)[-max_splits:]
            bounds[tree] = top[0] if len(top) == max_splits else 0
        return np.asarray(priority >= bounds[trees])


def _partition(level: Level, best: BestSplits) -> tuple[Ints, Level]:
    """Make the children, left ones first. Return their samples in `level`, and their level."""
    goes_left, is_split = best.goes_left(), best.gain > 0
    goes_right = ~goes_left
    if not is_split.all():
        is_moving = level.nodes.repeat(is_split)
        goes_left, goes_right = goes_left & is_moving, goes_right & is_moving
    left = goes_left.nonzero()[0]
    n_left = left.searchsorted(level.nodes.ends[is_split])
    n_left[1:] -= n_left[:-1]
    samples = np.concatenate([left, goes_right.nonzero()[0]])
    sizes = np.concatenate([n_left, level.nodes.sizes[is_split] - n_left])
    return samples, level.take(samples, sizes)


def _halves(both: _OpenNodes, n_left: int) -> Iterator[_OpenNodes]:
    """Separate left children from right. The smaller half comes last, so that it is grown first."""
    level, presorted, ids, trees, priority, depth = both
    halves = np.split(np.arange(len(ids)), [n_left])
    for half in sorted(halves, key=lambda half: -int(level.nodes.sizes[half].sum())):
        start, end = level.nodes.starts[half[0]], level.nodes.ends[half[-1]]
        part = level.take(np.arange(start, end), level.nodes.sizes[half], level.stats.take(half))
        order = presorted.detach(start, end)
        yield _OpenNodes(part, order, ids[half], trees[half], priority[half], depth)
