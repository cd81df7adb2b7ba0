"""Segmented operations on arrays, which let one NumPy call do the work of many nodes."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Floats, Ints


class Segments:
    """Consecutive slices of an array's last axis. No slice is empty."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes = sizes
        self.ends: Ints = sizes.cumsum()
        self.starts: Ints = self.ends - sizes

    @classmethod
    def of_equal(cls, values: NDArray[Any]) -> "Segments":
        """Start a new segment wherever the value changes."""
        is_edge = np.ones(len(values) + 1, dtype=bool)
        is_edge[1:-1] = values[:-1] != values[1:]
        edges = is_edge.nonzero()[0]
        return cls(edges[1:] - edges[:-1])

    def __len__(self) -> int:
        return len(self.sizes)

    def slices(self) -> list[slice]:
        return list(map(slice, self.starts.tolist(), self.ends.tolist()))

    @cached_property
    def owner(self) -> Ints:
        """The segment that each position is in."""
        return self.repeat(np.arange(len(self)))

    @cached_property
    def offset(self) -> Ints:
        """The distance of each position from the start of its segment."""
        starts: Ints = self.repeat(self.starts)
        return np.arange(len(starts)) - starts

    def repeat(self, per_segment: NDArray[Any]) -> NDArray[Any]:
        """Give each position the value of its segment."""
        return per_segment.repeat(self.sizes, axis=-1)

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.add.reduceat(values, self.starts, axis=-1)

    def max(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.maximum.reduceat(values, self.starts)

    def cumsum(self, values: NDArray[Any]) -> NDArray[Any]:
        sums = values.cumsum(axis=-1)
        if len(self) > 1:
            before = sums.take(self.starts - 1, axis=-1)
            before[..., 0] = 0
            sums -= self.repeat(before)
        return sums

    def first_at_least(self, values: Floats, chosen: Ints, bounds: Floats) -> Ints:
        """Return the first position that reaches its bound, which each chosen segment must have."""
        all_bounds = np.full(len(self), np.inf)
        all_bounds[chosen] = bounds
        hits = (values >= self.repeat(all_bounds)).nonzero()[0]
        return hits[hits.searchsorted(self.starts[chosen])]

    def argmax(self, values: Floats, tolerance: Floats | float) -> Ints:
        """Return each segment's first position whose value is within `tolerance` of its highest."""
        return self.first_at_least(values, np.arange(len(self)), self.max(values) - tolerance)
