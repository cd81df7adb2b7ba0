"""The best split found so far for each node of a level, and where it sends each sample."""

import numpy as np

from ...support.arrays import Bools, Floats, Ints
from ..data import MISSING, RankedFeatures, Segments
from .criteria import TINY
from .histograms import Histograms
from .level import Level
from .sorted_samples import SortedSamples

EITHER, LEFT, RIGHT = range(3)
"""The side that missing values take. It is EITHER if the node has none."""

# Two gains tie if they differ by less than these shares, so that rounding decides nothing.
_TIE_SHARE_OF_GAIN = 1e-10
_TIE_SHARE_OF_WEIGHT = 1e-13
_MIN_GAIN = TINY**1.5  # less than the gain of any allowed cut, even after a penalty
_LAST = 2**62  # a key that sorts after all others

_Candidates = tuple[Ints, Floats, Ints, Ints]
"""Nodes where a block may win, and their best gain, its slot in the block, and its position."""


class BestSplits:
    """In a tie, the first feature wins. Within a feature, the first split that is tried wins."""

    def __init__(self, level: Level, ranked: RankedFeatures, first: Ints | None = None) -> None:
        """`first` is the feature that counts as the first in each node."""
        count = len(level.nodes)
        self.level, self.ranked, self._first = level, ranked, first
        self.gain = np.zeros(count)
        """This is above 0 if the node has a split. Its scale differs from node to node."""
        self.tests = np.zeros((4, count), dtype=np.int64)
        # A numeric split lies between the ranks `below` and `above`. If `above` is MISSING, the
        # split separates only the missing values from the rest.
        self.feature, self.below, self.above, self.missing_side = self.tests
        self.categories = np.empty((2, 0), dtype=np.int64)
        """Pairs of a node and the rank of a category that goes left there."""
        self._tolerance = _TIE_SHARE_OF_WEIGHT * level.weight
        self._gain_to_tie = np.full(count, _MIN_GAIN)

    def update(
        self,
        searched: Histograms | SortedSamples,
        features: Ints,
        gains: Floats,
        penalty: Floats | None = None,
    ) -> tuple[Ints, Ints, Ints]:
        """Keep the splits that beat the current ones. Return their nodes, segments and positions.

        `features` is shaped (block, 1) or (block, nodes), and is negative in an unused slot.
        `penalty` multiplies the best gain of each segment before features are compared.
        """
        if isinstance(searched, Histograms):
            found = self._best_bins(searched.segments, features, gains, penalty)
        else:
            found = self._best_samples(features, gains.reshape(len(features), -1))
        nodes, gain, slot, positions = found
        feature, bound = features[slot, nodes % features.shape[1]], self._tie_bound(gain, nodes)
        wins = self.gain[nodes] < bound
        wins |= self._order(feature, nodes) < self._order(self.feature[nodes], nodes)
        nodes = nodes[won := wins.nonzero()[0]]
        self.gain[nodes], self.feature[nodes] = gain[won], feature[won]
        self._gain_to_tie[nodes] = bound[won]
        if self.categories.size:
            self.categories = self.categories[:, ~np.isin(self.categories[0], nodes, kind="table")]
        return nodes, slot[won] * len(self.gain) + nodes, positions[won]

    def _best_bins(
        self, segments: Segments, features: Ints, gains: Floats, penalty: Floats | None
    ) -> _Candidates:
        peaks = segments.max(gains)
        penalised = (peaks if penalty is None else peaks * penalty).reshape(len(features), -1)
        if self._first is not None:
            penalised = penalised * (features >= 0)
        best = penalised.max(axis=0)
        nodes = (best >= self._gain_to_tie).nonzero()[0]
        if not nodes.size:
            return nodes, best[nodes], nodes, nodes
        is_worse = penalised.take(nodes, axis=1) < self._tie_bound(best[nodes], nodes)
        slot = self._first_tying(features, nodes, is_worse) % len(features)
        won = slot * len(best) + nodes
        positions = segments.first_at_least(gains, won, self._tie_bound(peaks[won], nodes))
        return nodes, best[nodes], slot, positions

    def _best_samples(self, features: Ints, gains: Floats) -> _Candidates:
        """All features have the same positions here, so it is faster to compare them first."""
        segments, count = self.level.nodes, gains.shape[1]
        if features.min() < 0:
            gains *= segments.repeat(features >= 0) if features.shape[1] > 1 else features >= 0
        top = gains.max(axis=0) if len(gains) > 1 else gains[0]
        best = segments.max(top)
        nodes = (best >= self._gain_to_tie).nonzero()[0]
        if not nodes.size:
            return nodes, best[nodes], nodes, nodes
        bounds = np.full(len(segments), np.inf)
        bounds[nodes] = self._tie_bound(best[nodes], nodes)
        hits = (top >= segments.repeat(bounds)).nonzero()[0]
        owners = segments.ends.searchsorted(hits, side="right")
        keys = self._first_tying(features, owners, gains.take(hits, axis=1) < bounds[owners])
        first = np.full(len(segments), _LAST)
        np.minimum.at(first, owners, keys * count + hits)
        positions = first[nodes] % gains.size
        return nodes, best[nodes], positions // count, positions

    def _first_tying(self, features: Ints, nodes: Ints, is_worse: Bools) -> Ints:
        """Return each node's first feature that is not worse, as `order * block size + slot`."""
        tried = features if features.shape[1] == 1 else features.take(nodes, axis=1)
        keys = self._order(tried, nodes) * len(features) + np.arange(len(features))[:, None]
        return np.asarray((keys + is_worse * _LAST).min(axis=0))

    def _order(self, features: Ints, nodes: Ints) -> Ints:
        """Return keys that put features in the order in which they win ties."""
        if self._first is None:
            return features
        return features + (features < self._first[nodes]) * len(self.ranked.sizes)

    def _tie_bound(self, gain: Floats, nodes: Ints) -> Floats:
        """Return the lowest gain that ties with the given one, for each of these nodes."""
        bound: Floats = gain * (1 - _TIE_SHARE_OF_GAIN) - self._tolerance[nodes]
        return np.asarray(np.maximum(bound, _MIN_GAIN))

    def add_categories(self, nodes: Ints, ranks: Ints) -> None:
        self.categories = np.concatenate([self.categories, [nodes, ranks]], axis=1)

    def copy_from(self, other: "BestSplits", nodes: Ints) -> None:
        """Fill nodes that have no split, from a search of a level of only those nodes."""
        self.gain[nodes], self.tests[:, nodes] = other.gain, other.tests
        self.add_categories(nodes[other.categories[0]], other.categories[1])

    def goes_left(self) -> Bools:
        level, nodes = self.level, self.level.nodes
        (ranks,) = level.ranks(self.ranked, self.feature[None])
        goes_left: Bools = ranks <= nodes.repeat(self.below.astype(ranks.dtype))
        if (self.missing_side == RIGHT).any():
            goes_left &= (ranks != MISSING) | nodes.repeat(self.missing_side != RIGHT)
        if self.categories.size:
            size = int(self.ranked.sizes[self.ranked.is_category].max())
            samples = level.samples_of(self.ranked.is_category[self.feature])
            keys = nodes.owner.take(samples) * size + ranks.take(samples)
            goes_left[samples] = np.isin(keys, self.categories[0] * size + self.categories[1])
        return goes_left
