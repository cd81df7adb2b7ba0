"""The splitter, which finds the best binary split for every node of a level."""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Bools, Ints
from ..data import MISSING, RankedFeatures
from .best_splits import EITHER, LEFT, RIGHT, BestSplits
from .categories import try_one_hot, try_subsets
from .counted import cuts_for_forest
from .histograms import Histograms
from .level import Level
from .order import Presorted, blocks
from .sorted_samples import Cuts, SortedSamples

_SMALL = 1 << 13  # samples times features; up to here, one kind of search is faster than two


@dataclass(frozen=True, eq=False)
class Splitter:
    ranked: RankedFeatures
    min_leaf: int
    is_one_hot: bool
    has_cardinality_penalty: bool

    def presort(self, level: Level, presorted: Presorted) -> Presorted:
        """Add the numeric features that now have too many ranks for the histogram search."""
        is_new = ~self.ranked.is_category & ~self._suits_histograms(level, self.ranked.sizes)
        is_new[presorted.features] = False
        return presorted.adding(is_new.nonzero()[0], level, self.ranked)

    def search_all(self, level: Level, presorted: Presorted) -> BestSplits:
        best, cuts = BestSplits(level, self.ranked), Cuts(level, self.min_leaf)
        for features, samples, ranks in presorted.blocks(self.ranked):
            ordered = SortedSamples(cuts, samples.astype(np.intp), ranks)
            _try_thresholds(best, ordered, features[:, None])
        is_number = ~self.ranked.is_category
        is_number[presorted.features] = False
        for features in is_number.nonzero()[0], self.ranked.is_category.nonzero()[0]:
            by_size = self.ranked.sizes[features].argsort(kind="stable")
            self._try(best, cuts, features[by_size, None])
        return best

    def search_random(self, level: Level, count: int, rng: np.random.Generator) -> BestSplits:
        """Each node tries `count` random features. If they cannot split it, it tries all."""
        n_features, n_nodes = len(self.ranked.sizes), len(level.nodes)
        best = BestSplits(level, self.ranked, rng.integers(n_features, size=n_nodes))
        cuts = cuts_for_forest(level, self.min_leaf, int(self.ranked.sizes.max()))
        drawn = _draw(rng, n_features, count, n_nodes)
        is_category = self.ranked.is_category[drawn]
        for is_chosen in ~is_category, is_category:
            if n_slots := is_chosen.sum(axis=0).max():
                self._try(best, cuts, np.sort(np.where(is_chosen, drawn, -1), axis=0)[-n_slots:])
        if (is_unsplit := best.gain == 0).any():
            rest = level.only(is_unsplit)
            retried = self.search_all(rest, Presorted.empty(rest, self.ranked))
            best.copy_from(retried, is_unsplit.nonzero()[0])
        return best

    def _try(self, best: BestSplits, cuts: Cuts, all_features: Ints) -> None:
        """Try features that are all numeric, or all categorical."""
        level = best.level
        for block in blocks(len(all_features), level.size):
            features = all_features[block]
            filled = np.where(features < 0, features.max(), features)
            ranks, n_ranks = level.ranks(self.ranked, filled), self.ranked.sizes[filled].max()
            if self.ranked.is_category[filled[0, 0]]:
                bins = Histograms.of(level, ranks, n_ranks, self.min_leaf)
                if self.is_one_hot:
                    try_one_hot(best, bins, features)
                else:
                    try_subsets(best, bins, features, self.has_cardinality_penalty)
            elif self._suits_histograms(level, n_ranks):
                _try_thresholds(best, Histograms.of(level, ranks, n_ranks, self.min_leaf), features)
            else:
                _try_thresholds(best, cuts.sort(ranks), features)

    def _suits_histograms(self, level: Level, n_ranks: Ints) -> Bools:
        is_small = len(level) * len(self.ranked.sizes) <= _SMALL
        # A bin for regression holds two doubles, which cost as much as four counts.
        cost = len(level.nodes) * n_ranks * (level.criterion.n_classes or 4)
        return cost <= (0 if is_small else len(level))


def _try_thresholds(best: BestSplits, searched: Histograms | SortedSamples, features: Ints) -> None:
    """Try every threshold with missing values on the left, where they sort, and on the right."""
    orders = [(searched, LEFT)]
    has_missing = np.zeros(len(features) * len(best.gain), dtype=bool)
    if best.ranked.has_missing[features].any():
        has_missing = searched.ranks[searched.segments.starts] == MISSING
    if has_missing.any():
        # Rotate each segment to put the missing values last. Both orders can split off only the
        # missing values. This one is tried first, so in that split they go right.
        segments, is_missing = searched.segments, searched.ranks == MISSING
        index = np.arange(len(is_missing)) + segments.repeat(segments.sum(is_missing))
        index -= segments.repeat(segments.sizes) * (index >= segments.repeat(segments.ends))
        orders.insert(0, (searched.reordered(index), RIGHT))
    for ordered, side in orders:
        gains = ordered.gains()
        if side == LEFT and len(orders) > 1:
            gains *= ordered.ranks != MISSING
        nodes, won, positions = best.update(ordered, features, gains)
        best.below[nodes] = ordered.ranks[positions]
        best.above[nodes] = ordered.ranks[positions + 1]
        best.missing_side[nodes] = np.where(has_missing[won], side, EITHER)


def _draw(rng: np.random.Generator, n_features: int, count: int, n_nodes: int) -> Ints:
    """Draw `count` different features for each node by Floyd's algorithm, as (count, nodes)."""
    is_taken = np.zeros(n_nodes * n_features, dtype=bool)
    starts = np.arange(n_nodes) * n_features
    drawn = np.empty((count, n_nodes), dtype=np.int64)
    for slot, last in enumerate(range(n_features - count, n_features)):
        pick = rng.integers(last + 1, size=n_nodes)
        drawn[slot] = np.where(is_taken[starts + pick], last, pick)
        is_taken[starts + drawn[slot]] = True
    return drawn
