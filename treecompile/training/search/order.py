"""Sorting each node's samples by rank, and passing that order on to its children (presorting)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...support.arrays import Ints
from ..data import RankedFeatures, Segments
from .level import Level

_BLOCK = 1 << 18  # samples times features: enough to hide NumPy's overhead, and still in cache


def blocks(n_features: int, n_samples: int) -> Iterator[slice]:
    step = max(_BLOCK // n_samples, 1)
    return (slice(start, start + step) for start in range(0, n_features, step))


class SampleOrder(NamedTuple):
    """A level's samples by node and then by rank, and those ranks. Shaped (features, samples)."""

    samples: Ints
    ranks: Ints

    @classmethod
    def of(cls, nodes: Segments, ranks: Ints) -> "SampleOrder":
        """Sort integer keys that pack a node, a rank and an offset, which is faster than argsort.

        Keys of 32 bits sort twice as fast as keys of 64. So each node gets only the range of keys
        that it needs, and the nodes are sorted in groups whose keys fit.
        """
        bits = np.frexp(nodes.sizes - 1)[1].astype(np.int64)
        n_keys = (int(ranks.max()) + 1) << bits
        width, dtype = (31, np.uint32) if n_keys.max() <= 2**31 else (62, np.uint64)
        group, first_key = np.divmod(n_keys.cumsum() - n_keys, 1 << width)
        shift, first_key, start = nodes.repeat(np.array([bits, first_key, nodes.starts], dtype))
        keys: Ints = ranks.astype(dtype)
        keys <<= shift
        keys += first_key - start + np.arange(len(start), dtype=dtype)
        edges = nodes.starts[1:][group[1:] != group[:-1]].tolist()
        for part in map(slice, [0, *edges], [*edges, None]):
            keys[:, part].sort()
        keys -= first_key
        ascending = keys >> shift
        keys -= ascending << shift
        keys += start
        return cls(keys.astype(np.intp), ascending.astype(ranks.dtype))


class Presorted(NamedTuple):
    """The SampleOrder of the features that are sorted once, and then inherited by children."""

    features: Ints
    samples: Ints
    ranks: Ints

    @classmethod
    def empty(cls, level: Level, ranked: RankedFeatures) -> "Presorted":
        ranks = np.empty((0, len(level)), ranked.ranks.dtype)
        return cls(np.empty(0, np.int64), ranks.astype(np.int32), ranks)

    def adding(self, features: Ints, level: Level, ranked: RankedFeatures) -> "Presorted":
        if not features.size:
            return self
        features = features[ranked.has_missing[features].argsort(kind="stable")]
        count = len(self.features)
        more = self._allocate(np.concatenate([self.features, features]), len(level))
        more.samples[:count], more.ranks[:count] = self.samples, self.ranks
        for block in blocks(len(features), len(level)):
            order = SampleOrder.of(level.nodes, level.ranks(ranked, features[block, None]))
            more.samples[count:][block], more.ranks[count:][block] = order
        return more

    def blocks(self, ranked: RankedFeatures) -> Iterator["Presorted"]:
        """A block with missing values is searched twice, so other features are kept out of it."""
        for part in Segments.of_equal(ranked.has_missing[self.features]).slices():
            for block in blocks(*self.samples[part].shape):
                yield Presorted(*(each[part][block] for each in self))

    def for_children(self, samples: Ints, n_left: int) -> "Presorted":
        """Return the order in a level of these samples. The first `n_left` go left."""
        children = self._allocate(self.features, len(samples))
        if self.features.size:
            renumbered = np.full(self.samples.shape[1], -1, dtype=np.int32)
            renumbered[samples] = np.arange(len(samples), dtype=np.int32)
            for block in blocks(*self.samples.shape):
                moved = renumbered.take(self.samples[block])
                ranks = np.ascontiguousarray(self.ranks[block])
                # A sample that is in no child is -1. Read as unsigned, it is on neither side.
                sides = moved.view(np.uint32) < n_left, moved >= n_left
                for side, part in zip(sides, (slice(n_left), slice(n_left, None)), strict=True):
                    kept = side.ravel().nonzero()[0].reshape(len(moved), -1)
                    children.samples[block, part] = moved.take(kept)
                    children.ranks[block, part] = ranks.take(kept)
        return children

    def detach(self, start: int, end: int) -> "Presorted":
        """Return the order in a level of only these samples, and renumber them in place."""
        self.samples[:, start:end] -= start
        return Presorted(self.features, self.samples[:, start:end], self.ranks[:, start:end])

    def _allocate(self, features: Ints, n_samples: int) -> "Presorted":
        shape = len(features), n_samples
        return Presorted(features, np.empty(shape, np.int32), np.empty(shape, self.ranks.dtype))
