"""The histogram search. It is faster than the sorted search while many samples share a rank."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Floats, Ints
from ..data import RankedFeatures, Segments
from .criteria import TINY
from .level import Level
from .order import SampleOrder, blocks

Amounts = NDArray[Any]
"""Counts are integers, which add up faster. Other amounts are doubles."""

_MAX_BINS_PER_SAMPLE = 8  # with more, sorting the samples is faster than clearing the bins


@dataclass(frozen=True, eq=False)
class Histograms:
    """A histogram for each feature of a block and each node, with a bin for each rank in use."""

    level: Level
    segments: Segments
    ranks: Ints
    sums: Amounts
    """The sums of each bin, shaped (classes or 1, bins)."""
    weight: Amounts
    rows: Amounts
    """The rows in each bin. They are counted only if `min_leaf` is above 1."""
    min_leaf: int

    @classmethod
    def of(cls, level: Level, ranks: Ints, n_ranks: int, min_leaf: int = 1) -> "Histograms":
        """Fill the histograms from ranks that are shaped (features, samples)."""
        width = max(level.criterion.n_classes, 1)
        if len(level.nodes) * width * n_ranks > _MAX_BINS_PER_SAMPLE * len(level):
            return cls._by_sorting(level, SampleOrder.of(level.nodes, ranks), min_leaf)
        keys, shape = level.group * n_ranks + ranks, (len(level.nodes), width, n_ranks)
        sums, weight, rows = _accumulate(level, keys, None, shape, min_leaf)
        used = (weight > 0).nonzero()[0]
        segment = used // n_ranks
        bins = used + segment * ((width - 1) * n_ranks) + np.arange(width)[:, None] * n_ranks
        segments, ranks = Segments(np.bincount(segment)), used - segment * n_ranks
        return cls(level, segments, ranks, sums[bins], weight[used], rows[used], min_leaf)

    @classmethod
    def _by_sorting(cls, level: Level, order: SampleOrder, min_leaf: int) -> "Histograms":
        is_first = np.ones(order.ranks.shape, dtype=bool)
        is_first[:, 1:] = order.ranks[:, 1:] != order.ranks[:, :-1]
        is_first[:, level.nodes.starts] = True
        ranks = order.ranks.take(is_first.ravel().nonzero()[0])
        keys, samples = is_first.cumsum() - 1, order.samples.ravel()
        if level.criterion.n_classes:
            keys += level.labels.take(samples).astype(np.int64) * len(ranks)
        shape = (1, max(level.criterion.n_classes, 1), len(ranks))
        sums, weight, rows = _accumulate(level, keys[None], samples, shape, min_leaf)
        segments = Segments(level.nodes.sum(is_first).ravel())
        return cls(level, segments, ranks, sums.reshape(shape[1:]), weight, rows, min_leaf)

    @classmethod
    def by_block(
        cls, level: Level, ranked: RankedFeatures, features: Ints
    ) -> Iterator[tuple[Ints, "Histograms"]]:
        for block in (features[each] for each in blocks(len(features), level.size)):
            ranks = level.ranks(ranked, block[:, None])
            yield block, cls.of(level, ranks, ranked.sizes[block].max())

    def reordered(self, index: Ints) -> "Histograms":
        arrays = self.ranks, self.sums, self.weight, self.rows
        ranks, sums, weight, rows = (each.take(index, axis=-1) for each in arrays)
        return Histograms(self.level, self.segments, ranks, sums, weight, rows, self.min_leaf)

    def gains(self) -> Floats:
        """Return the gain of a cut after each bin. It is 0 only for a forbidden cut."""
        cumsum = self.segments.cumsum
        rows = cumsum(self.rows) if self.min_leaf > 1 else self.rows
        return self.gains_of(cumsum(self.sums), cumsum(self.weight), rows, self.segments.ends - 1)

    def gains_of(self, sums: Amounts, weight: Amounts, rows: Amounts, forbidden: Ints) -> Floats:
        """Each bin names a group of samples. Return the gain of splitting it from its node."""
        segments, split_score = self.segments, self.level.criterion.split_score
        all_sums, all_weight = segments.sum(self.sums), segments.sum(self.weight)
        # The other side's weight is a divisor, so rounding must not take it to zero.
        least = segments.repeat(all_weight * 1e-15 + TINY)
        other_weight = np.maximum(segments.repeat(all_weight) - weight, least)
        gains = split_score(segments.repeat(all_sums) - sums, other_weight)
        gains += split_score(sums, np.maximum(weight, TINY))
        gains -= segments.repeat(split_score(all_sums, all_weight))
        np.maximum(gains, TINY, out=gains)
        if self.min_leaf > 1:
            other_rows = segments.repeat(segments.sum(self.rows)) - rows
            gains *= np.minimum(rows, other_rows) >= self.min_leaf
        gains[forbidden] = 0
        return gains

    def multiway_gains(self) -> Floats:
        """Return each histogram's gain for a split that has a branch for each bin."""
        total, split_score = self.segments.sum, self.level.criterion.split_score
        children = total(split_score(self.sums, self.weight))
        return np.asarray(children - split_score(total(self.sums), total(self.weight)))


def _accumulate(
    level: Level, keys: Ints, samples: Ints | None, shape: tuple[int, int, int], min_leaf: int
) -> tuple[Amounts, Amounts, Amounts]:
    """Fill bins shaped (nodes, classes or 1, ranks), once for each row of `keys`.

    The keys belong to `samples`, or else to all samples in order. Returns the flattened sums, and
    the weights and rows, which are added up over the classes.
    """
    n_bins = shape[0] * shape[1] * shape[2]

    def fill(amounts: Amounts | None) -> Amounts:
        if amounts is None:
            counts = [np.bincount(row, None, n_bins) for row in keys]
            return counts[0] if len(counts) == 1 else np.concatenate(counts)
        amounts = amounts if samples is None else amounts.take(samples)
        bins = np.zeros((len(keys), n_bins), dtype=amounts.dtype)
        for some, row in zip(bins, keys, strict=True):
            np.add.at(some, row, amounts)
        return bins.ravel()

    def over_classes(bins: Amounts) -> Amounts:
        return np.asarray(np.einsum("ijk->ik", bins.reshape(-1, *shape[1:]))).ravel()

    if level.criterion.n_classes:
        sums = fill(level.weights)
        weight = over_classes(sums)
    else:
        both = fill(level.residuals_and_weights)
        sums, weight = both.real, both.imag
    needs_rows = level.weights is not None and min_leaf > 1
    return sums, weight, over_classes(fill(None)) if needs_rows else weight
