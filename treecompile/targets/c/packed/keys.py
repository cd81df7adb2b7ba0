"""A key is an unsigned integer that sorts as its number does. A missing value has the key 0."""

from dataclasses import dataclass

import numpy as np

from ....model import Model
from ....support.arrays import Floats, Ints
from .bit_tables import BitTable

_ZERO_KEY = 2**31


class FloatKeys:
    """A float's own bits, rearranged so that a test needs no floating-point arithmetic."""

    lowest, highest = _ZERO_KEY - 0x7F800000, _ZERO_KEY + 0x7F800000  # the infinities
    tables: tuple[BitTable, ...] = ()
    bits = 32

    def of(self, values: Floats) -> Ints:
        """Return the key of each value. Both zeros have one key."""
        magnitude = np.abs(values).astype(np.float32).view(np.uint32).astype(np.int64)
        return np.where(values < 0, _ZERO_KEY - magnitude, _ZERO_KEY + magnitude)

    def values(self, keys: Ints) -> Floats:
        magnitude = np.abs(keys - _ZERO_KEY).astype(np.uint32).view(np.float32).astype(np.float64)
        return np.where(keys < _ZERO_KEY, -magnitude, magnitude)


@dataclass(frozen=True, eq=False)
class RankKeys:
    """A double's rank among the model's edges. Key k covers the range (edge k - 1, edge k]."""

    edges: Floats
    """The thresholds and the ends of spans, in ascending order. The last is infinity."""
    lowest, bits = 1, 32

    @classmethod
    def for_model(cls, model: Model) -> "RankKeys":
        used = [model.features[index] for index in model.forest.used_features]
        spans = [span for each in used for span in each.category_spans + each.missing_spans]
        lows, highs = np.array(spans, dtype=np.float64).reshape(-1, 2).T
        thresholds = model.forest.threshold[~np.isnan(model.forest.threshold)]
        with np.errstate(over="ignore", under="ignore"):
            below = np.nextafter(lows, -np.inf)
        return cls(np.union1d(np.concatenate([thresholds, below, highs]), [np.inf]))

    @property
    def highest(self) -> int:
        return len(self.edges)

    @property
    def tables(self) -> tuple[BitTable, ...]:
        return (BitTable.of_doubles("edge", np.append(np.nan, self.edges)),)

    def of(self, values: Floats) -> Ints:
        return np.searchsorted(self.edges, values) + 1

    def values(self, keys: Ints) -> Floats:
        return self.edges[keys - 1]


@dataclass(frozen=True)
class IntegerKeys:
    """An integer's distance from the lowest of its type, which stands for a missing value."""

    whole_numbers: range
    lowest = 1
    tables: tuple[BitTable, ...] = ()

    @property
    def highest(self) -> int:
        return len(self.whole_numbers)

    @property
    def bits(self) -> int:
        return self.highest.bit_length()

    def of(self, values: Floats) -> Ints:
        """Return the key of the highest input that is at most each value, or 0 if there is none."""
        end = self.whole_numbers.stop
        return np.floor(values).clip(-end, end - 1).astype(np.int64) + end

    def values(self, keys: Ints) -> Floats:
        return (keys - self.whole_numbers.stop).astype(np.float64)


PackedKeys = FloatKeys | RankKeys | IntegerKeys
