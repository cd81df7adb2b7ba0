"""The histogram search in the form that suits boosting, which searches the same rows many times.

Every node has a bin for every rank here, with all features side by side. So a child's histogram is
its parent's minus its sibling's, and one cumulative sum scores the splits of all features.
"""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Bools, Floats, Ints
from ..data import MISSING, RankedFeatures, Segments
from .categories import FREE_CATEGORIES
from .gradients import L2, Gradients

_MAX_CATEGORIES = 1023  # rarer ones share the bin of missing values, and go right with it
_CALL_SAMPLES = 2**14  # a NumPy call should add up about this many samples, to hide its overhead
_SMOOTHING = 3 * L2  # this keeps rare categories near the middle of the order


class Splits(NamedTuple):
    """The best split of each node."""

    gain: Floats
    """The gain, which is 0 if the node should stay a leaf."""
    feature: Ints
    goes_right: Bools
    """The side that each bin of the feature takes, shaped (nodes, `max_bins`)."""
    left_sums: Ints


class FullHistograms:
    """Each candidate split sends one range of bins left. A node's categories are sorted first."""

    def __init__(self, ranked: RankedFeatures, is_one_hot: bool) -> None:
        self.ranked = ranked
        self.codes = {
            at: _common_categories(ranked, at) for at in ranked.is_category.nonzero()[0].tolist()
        }
        """For each categorical feature, the category code of each bin after MISSING."""
        sizes = np.where(
            ranked.is_category, ranked.sizes.clip(max=_MAX_CATEGORIES + 1), ranked.sizes
        )
        self.layout = layout = Segments(sizes)
        self.n_bins, self.max_bins = int(sizes.sum()), int(sizes.max())
        self.bins = ranked.ranks.astype(np.min_scalar_type(-self.n_bins))
        """Each row's bin in each feature. The bins of all features are numbered together."""
        for feature, codes in self.codes.items():
            bin_of_rank = np.full(ranked.sizes[feature], MISSING)
            bin_of_rank[codes + 1] = np.arange(1, len(codes) + 1)
            self.bins[feature] = bin_of_rank.take(ranked.ranks[feature])
        self.bins += layout.starts[:, None].astype(self.bins.dtype)

        is_sorted = ranked.is_category & (sizes + ranked.has_missing > 3) & (not is_one_hot)
        self._sorted_features, self._sorted = is_sorted.nonzero()[0], Segments(sizes[is_sorted])
        self._sorted_bins = layout.repeat(is_sorted).nonzero()[0]

        every_bin, starts = np.arange(self.n_bins), layout.repeat(layout.starts)
        is_known, is_last = every_bin != starts, every_bin == layout.repeat(layout.ends - 1)
        is_number = layout.repeat(~ranked.is_category) & is_known
        ranges = (
            (every_bin == layout.ends[0] - 1, starts),  # all go left, which is to make no split
            (is_number & layout.repeat(ranked.has_missing), starts + 1),  # missing values go right
            ((is_number | layout.repeat(is_sorted)) & ~is_last, starts),
            (layout.repeat(ranked.is_category & ~is_sorted) & is_known, every_bin),  # one category
        )
        first = np.concatenate([first[ends_range] for ends_range, first in ranges])
        last = np.concatenate([every_bin[ends_range] for ends_range, _ in ranges])
        self._candidates = first, last + 1, layout.owner[last]

    def fill(self, rows: Ints, nodes: Ints, amounts: Ints, n_nodes: int) -> Ints:
        """Add up the samples' amounts. The histograms are shaped (amounts, nodes, bins)."""
        sums = np.zeros((len(amounts), n_nodes * self.n_bins), dtype=np.int64)
        # With few samples, several features share each call.
        step = min(_CALL_SAMPLES // (len(rows) + 1) + 1, len(self.bins))
        offsets, amounts = nodes * self.n_bins, np.tile(amounts, step) if step > 1 else amounts
        for first in range(0, len(self.bins), step):
            block = slice(first, first + step)
            keys = (offsets + self.bins[block].take(rows, axis=1)).ravel()
            for histogram, amount in zip(sums, amounts, strict=True):
                np.add.at(histogram, keys, amount[: len(keys)])
        return sums.reshape(len(amounts), n_nodes, -1)

    def totals(self, histograms: Ints) -> Ints:
        return np.asarray(histograms[..., : self.layout.ends[0]].sum(axis=-1))

    def search(self, histograms: Ints, gradients: Gradients, min_leaf: int) -> Splits:
        """Find each node's best split. If `min_leaf` is above 1, the last amount counts rows."""
        nodes, totals = np.arange(histograms.shape[1]), self.totals(histograms)
        cumulative = np.zeros((*totals.shape, self.n_bins + 1), dtype=np.int64)
        cumulative[..., 1:] = histograms
        penalty, order = np.zeros((len(nodes), len(self.bins))), None
        if self._sorted_bins.size:
            order, penalty[:, self._sorted_features] = self._sort(histograms, totals, gradients)
            cumulative[..., self._sorted_bins + 1] = histograms[:, nodes[:, None], order]
        cumulative.cumsum(axis=-1, out=cumulative)

        first, end, features = self._candidates
        left = cumulative.take(end, axis=-1)
        left -= cumulative.take(first, axis=-1)
        right = totals[..., None] - left
        gains = gradients.split_score(left)
        gains += gradients.split_score(right)
        gains -= gains[:, :1].copy()
        if order is not None:
            gains[:, 1:] -= penalty.take(features[1:], axis=1)
        if min_leaf > 1:
            gains *= np.minimum(left[-1], right[-1]) >= min_leaf
        best = gains.argmax(axis=1)

        feature, left_sums = features[best], left[:, nodes, best]
        goes_right = self._sides(feature, first[best], end[best], order)
        # Unseen categories always go right, so that must be the side of the missing values.
        is_category = self.ranked.is_category[feature]
        is_swapped = is_category & ~goes_right[:, MISSING]
        goes_right ^= is_swapped[:, None]
        left_sums = np.where(is_swapped, totals - left_sums, left_sums)
        # If a node has no missing numbers, they will go to its heavier child.
        has_none = ~(is_category | histograms[:, nodes, self.layout.starts[feature]].any(axis=0))
        is_right_heavier = 2 * gradients.weight(left_sums) <= gradients.weight(totals)
        goes_right[has_none, MISSING] = is_right_heavier[has_none]
        return Splits(gains[nodes, best], feature, goes_right, left_sums)

    def _sort(self, histograms: Ints, totals: Ints, gradients: Gradients) -> tuple[Ints, Floats]:
        """Return each node's category bins in order of their Newton step (Fisher's method).

        Also return each feature's cardinality penalty: about the gain that chance would give it.
        """
        features = self._sorted
        sums, weights = gradients.unpack(histograms.take(self._sorted_bins, axis=-1), penalty=0)
        total, total_weight = gradients.unpack(totals[..., None])
        sums -= weights * (total / total_weight)
        steps = sums / (weights + _SMOOTHING / gradients.hessian_unit)
        if len(steps) > 1:
            # The score that differs most between a feature's categories decides their order.
            score = features.repeat(features.sum(steps * sums).argmax(axis=0))
            steps = np.take_along_axis(steps, score[None], axis=0)
        keys = features.owner + steps[0] / (3 * abs(steps).max() or 1)
        n_extra = np.maximum(features.sum(weights[0] > 0) - FREE_CATEGORIES, 0)
        return self._sorted_bins[keys.argsort(kind="stable")], gradients.chance_gain * n_extra

    def _sides(self, feature: Ints, first: Ints, end: Ints, order: Ints | None) -> Bools:
        """Return whether each bin of each node's feature lies outside the node's range."""
        bins = self.layout.starts[feature, None] + np.arange(self.max_bins)
        if order is not None:
            nodes = np.arange(len(feature))[:, None]
            position = np.arange(self.n_bins + self.max_bins) + np.zeros_like(nodes)
            position[nodes, order] = self._sorted_bins
            bins = position[nodes, bins]
        return np.asarray((bins < first[:, None]) | (bins >= end[:, None]))


def _common_categories(ranked: RankedFeatures, feature: int) -> Ints:
    counts = np.bincount(ranked.ranks[feature], minlength=ranked.sizes[feature])[1:]
    return np.sort((-counts).argsort(kind="stable")[:_MAX_CATEGORIES])
