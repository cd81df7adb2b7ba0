"""C4.5 release 8: the best gain ratio among the features that have at least the average gain."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...model import NONE, Draft
from ...support.arrays import Bools, Floats, Ints
from ..data import MISSING, RankedFeatures, Segments
from ..options import DEFAULT_CONFIDENCE, Options
from ..search.criteria import TINY, x_log_x
from ..search.histograms import Histograms
from ..search.level import Level
from .base import Progress, RankedDataset, TreeRows
from .c45_pruning import EPSILON, choose_missing_children, collapse, prune
from .chains import to_draft
from .multiway import MultiwayTree

_MAX_MIN_ROWS = 25  # a numeric split never needs more rows on a side, however large the node is
_MANY_CATEGORIES = 0.3  # with this many for each row, a feature is left out of the average gain
_MIN_DISTANCE = 1e-5  # values that are closer than this count as one value


def grow_c45(data: RankedDataset, rows: TreeRows, options: Options, progress: Progress) -> Draft:
    # C4.5's limits and error estimates count weight as rows, so the mean weight must be 1.
    ranked, scale = data.ranked, 1.0 if rows.weights is None else rows.weights.mean()
    if rows.weights is not None:
        rows = TreeRows(rows.rows, rows.weights / scale)
    splitter = _GainRatioSplitter(ranked, options.min_samples_leaf or 2, rows.rows)
    tree = MultiwayTree(ranked, data.roots([rows], options), has_missing_branch=False)
    tree.grow(splitter.is_open, splitter.choose, options.max_depth, progress)
    collapse(tree)
    prune(tree, options.confidence or DEFAULT_CONFIDENCE, progress)
    thresholds = np.zeros(len(tree))
    for feature in (~ranked.is_category).nonzero()[0].tolist():
        splits = tree.feature == feature
        thresholds[splits] = ranked.lows[feature][tree.below[splits] - 1]
    missing_child = choose_missing_children(tree)
    tree.totals *= scale
    return to_draft(tree, missing_child, thresholds)


class _FeatureSplits(NamedTuple):
    """The best split of each feature in each node."""

    gain: Floats
    """The gain in bits for each row. It is NaN if the feature cannot split the node."""
    split_information: Floats
    below: Ints
    above: Ints


@dataclass(frozen=True, eq=False)
class _GainRatioSplitter:
    ranked: RankedFeatures
    min_rows: int
    training_rows: Ints

    def is_open(self, level: Level) -> Bools:
        is_mixed = level.weight * (1 - level.stats.values.max(axis=1)) > EPSILON
        return np.asarray(is_mixed & (level.weight > 2 * self.min_rows - EPSILON))

    def choose(self, level: Level) -> tuple[Ints, Ints]:
        ranked, is_category = self.ranked, self.ranked.is_category
        shape = (len(ranked.sizes), len(level.nodes))
        found = _FeatureSplits(*np.empty((2, *shape)), *np.zeros((2, *shape), dtype=np.int64))
        for is_chosen, search in (is_category, self._categorical), (~is_category, self._numeric):
            for features, bins in Histograms.by_block(level, ranked, is_chosen.nonzero()[0]):
                for whole, part in zip(found, search(features, bins), strict=True):
                    whole[features] = part.reshape(len(features), -1)

        gain, information, below, above = found
        is_averaged = ~is_category | (ranked.sizes - 1 < _MANY_CATEGORIES * len(self.training_rows))
        averaged = gain[is_averaged] if is_averaged.any() else gain
        n_averaged = np.count_nonzero(~np.isnan(averaged), axis=0)
        mean = np.nansum(averaged, axis=0) / np.maximum(n_averaged, 1)
        competes = (gain >= mean - 1e-3) & (information > TINY) & (n_averaged > 0)
        ratio = np.divide(gain, information, out=np.zeros(shape), where=competes)
        best = ratio.max(axis=0)
        feature = (ratio >= best - EPSILON).argmax(axis=0)
        chosen = feature, np.arange(len(feature))
        feature = np.where(best > EPSILON, feature, NONE)
        return feature, self._threshold_ranks(feature, below[chosen], above[chosen])

    def _categorical(self, features: Ints, bins: Histograms) -> _FeatureSplits:
        segments, known, total = bins.segments, _known(bins), bins.segments.sum(bins.weight)
        is_valid = segments.sum(known.weight > self.min_rows - EPSILON) >= 2
        gain = np.where(is_valid, known.multiway_gains() / total, np.nan)
        information = x_log_x(total) - segments.sum(x_log_x(bins.weight))
        unused = np.zeros(len(segments), dtype=np.int64)
        return _FeatureSplits(gain, information / total, unused, unused)

    def _numeric(self, features: Ints, bins: Histograms) -> _FeatureSplits:
        segments, known, total = bins.segments, _known(bins), bins.segments.sum(bins.weight)
        present, left = segments.sum(known.weight), segments.cumsum(known.weight)
        share = 0.1 * present / bins.level.criterion.n_classes
        min_side = np.maximum(np.minimum(share, _MAX_MIN_ROWS), self.min_rows) - EPSILON
        is_cut = np.minimum(left, segments.repeat(present) - left) > segments.repeat(min_side)
        is_cut &= self._differs_from_next(features, bins)
        gains = known.gains() * is_cut
        best = segments.argmax(gains, EPSILON * total)
        # This is the MDL correction: it takes log2(n) bits to name one of n possible cuts.
        gain = (gains[best] - np.log2(np.maximum(segments.sum(is_cut), 1))) / total
        parts = np.array([left[best], present - left[best], total - present])
        information = (x_log_x(total) - x_log_x(parts).sum(axis=0)) / total
        below, above = bins.ranks[best], bins.ranks.take(best + 1, mode="clip")
        return _FeatureSplits(np.where(gain > EPSILON, gain, np.nan), information, below, above)

    def _differs_from_next(self, features: Ints, bins: Histograms) -> Bools:
        """Return whether each bin's value is far enough below the next one for a cut."""
        differs = np.zeros(len(bins.ranks), dtype=bool)
        by_feature = Segments(bins.segments.sizes.reshape(len(features), -1).sum(axis=1))
        for feature, part in zip(features.tolist(), by_feature.slices(), strict=True):
            if len(distinct := self.ranked.lows[feature]) > 1:
                values = distinct.take(bins.ranks[part] - 1)
                # Without this scale, a feature of very small values could never be split.
                scale = min(1.0, 10 * (distinct.item(-1) - distinct.item(0)))
                differs[part][:-1] = values[:-1] + _MIN_DISTANCE * scale < values[1:]
        return differs

    def _threshold_ranks(self, features: Ints, below: Ints, above: Ints) -> Ints:
        """C4.5's threshold is the highest training value that is not above the midpoint."""
        for feature in np.unique(features[features != NONE]).tolist():
            if not self.ranked.is_category[feature]:
                at, values = features == feature, self.ranked.lows[feature]
                seen = np.bincount(self.ranked.ranks[feature, self.training_rows]).nonzero()[0]
                middle = self.ranked.thresholds(features[at], below[at], above[at])
                ranks = values.searchsorted(middle, side="right")
                below[at] = seen[seen.searchsorted(ranks, side="right") - 1]
        return below


def _known(bins: Histograms) -> Histograms:
    """Return the histograms, with the bins of missing values emptied."""
    is_known = bins.ranks != MISSING
    return replace(bins, sums=bins.sums * is_known, weight=bins.weight * is_known)
