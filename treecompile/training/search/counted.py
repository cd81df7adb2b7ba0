"""The sorted search for a forest of two classes, where each weight is a count of bootstrap draws.

A sample's count and class then fit into its sort key, so nothing is looked up after the sort.
The gains are in single precision. That may break a tie another way, which does a forest no harm.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Floats, Ints
from .level import Level
from .sorted_samples import Cuts, SortedSamples

_MAX_SAMPLES = 2**20  # their counts add up exactly in single precision
_MAX_COUNT, _TAG_BITS = 15, 5
_RANK_BITS = 24


def cuts_for_forest(level: Level, min_leaf: int, n_ranks: int) -> Cuts:
    criterion, weights = level.criterion, level.weights
    is_binary = criterion.is_variance and criterion.n_classes == 2
    if is_binary and weights is not None and weights.max() <= _MAX_COUNT:
        counts = weights.astype(np.int32)
        if len(level) <= _MAX_SAMPLES and n_ranks <= 2**_RANK_BITS and (counts == weights).all():
            return _CountedCuts(level, min_leaf, counts, n_ranks)
    return Cuts(level, min_leaf)


class _CountedCuts(Cuts):
    """A tag stands for each sample: twice its count, plus its class."""

    def __init__(self, level: Level, min_leaf: int, counts: Ints, n_ranks: int) -> None:
        super().__init__(level, min_leaf)
        nodes, self._rank_bits = level.nodes, n_ranks.bit_length()
        # A key has a node, a rank and a tag. Nodes are sorted in groups whose numbers fit.
        shift = self._rank_bits + _TAG_BITS
        self._groups = [*nodes.starts[:: 1 << 32 - shift].tolist(), len(level)]
        self._keys = nodes.repeat(np.arange(len(nodes), dtype=np.uint32) << shift)
        self._keys += (2 * counts + level.labels).astype(np.uint32)
        share = level.stats.values[:, 1]
        self._totals = np.rint([level.weight, share * level.weight]).astype(np.int32)[:, None, :-1]
        # The factor is just below a half, so that the divisor stays above 0 at a node's last cut.
        per_node = np.array([share, 0.4999999 / level.weight], dtype=np.float32)
        self._share, self._half_reciprocal = nodes.repeat(per_node)

    def sort(self, ranks: Ints) -> SortedSamples:
        keys: NDArray[Any] = ranks.astype(np.uint32)
        keys <<= _TAG_BITS
        keys += self._keys
        for group in map(slice, self._groups, self._groups[1:]):
            keys[:, group].sort()
        tags = keys & 2**_TAG_BITS - 1
        keys >>= _TAG_BITS
        keys &= 2**self._rank_bits - 1
        return SortedSamples(self, tags, keys)

    def gains(self, samples: Ints) -> Floats:
        tags, sums = samples.view(np.int32), np.empty((2, *samples.shape), dtype=np.int32)
        np.multiply(np.right_shift(tags, 1, out=sums[0]), tags & 1, out=sums[1])
        sums[..., self.level.nodes.starts[1:]] -= self._totals
        left, second_class = sums.cumsum(axis=-1, out=sums).astype(np.float32)
        gains: Floats = left * self._share
        gains -= second_class
        gains *= gains
        gains += 1e-20
        left *= 0.5 - left * self._half_reciprocal
        gains /= left
        return gains
