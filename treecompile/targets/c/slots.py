"""A dictionary as C arrays: with a slot for every possible key, or behind a perfect hash."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...lowering.derivation import Dictionary
from ...support.arrays import Floats, Ints
from ...support.errors import UnsupportedError
from .literals import DOUBLE, CArray, comment

HASH_FACTOR = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio, as in Fibonacci hashing
_MOST_SEEDS = 2**12
_SPARE_SLOTS = 64
_SLOTS_PER_KEY = 8  # Up to here, a slot for every possible key is smaller than a hash table.


class DictionarySlots:
    """The values, placed so that a key gives their slot. A slot with no key holds the default."""

    def __init__(self, dictionary: Dictionary, prefix: str) -> None:
        self.dictionary, self._prefix = dictionary, prefix
        self.name, self.subject = f"{prefix}_{dictionary.name}", comment(dictionary.subject)
        keys, column = dictionary.keys, dictionary.column
        self.kind = "code" if column else "direct"
        self.count = len(column.categories) if column else dictionary.n_combinations
        """The number of possible keys, or of buckets if the keys are hashed."""
        self.arrays: dict[str, CArray] = {}
        """The arrays that the search reads, by the endings of their names."""
        is_dense = 0 < self.count <= _SPARE_SLOTS + _SLOTS_PER_KEY * len(keys)
        if column or is_dense:
            places, size = keys.astype(np.int64), self.count + bool(column)
        else:
            self.kind, self.count = "hashed", len(keys)
            seeds, places = _perfect_hash(keys.astype(np.float64) + 0.0)
            placed = np.zeros(size := 2 * len(keys) + 1, dtype=keys.dtype)
            placed[places] = keys
            self.arrays["seeds"] = CArray.of_unsigned(seeds, "uint16_t")
            self.arrays["keys"] = CArray.of("double", list(map(repr, placed[:-1].tolist())))
        self.values: NDArray[Any] = np.tile(dictionary.values[-1], (size, 1))
        self.values[places] = dictionary.values[:-1]

    @cached_property
    def value_array(self) -> CArray:
        values = self.values
        is_whole = (np.floor(values) == values) & ~np.signbit(values) & (values < 2**32)
        if is_whole.all():
            return CArray.of_unsigned(values.astype(np.int64))
        return CArray.of_floats(values, DOUBLE)

    @property
    def n_bytes(self) -> int:
        arrays = self.value_array, *self.arrays.values()
        return sum(each.length * np.dtype(each.type.removesuffix("_t")).itemsize for each in arrays)

    @property
    def hash_arguments(self) -> str:
        return f"{self.name}_seeds, {self.name}_keys, {self.count}"

    @property
    def slot_pattern(self) -> str:
        return {
            "direct": "{}",
            "code": f"{self._prefix}_code_slot({{}}, {self.count})",
            "hashed": f"{self._prefix}_hashed_slot({{}}, {self.hash_arguments})",
        }[self.kind]

    @property
    def pattern(self) -> str:
        if (width := self.dictionary.width) > 1:
            return f"&{self.name}[{width} * ({self.slot_pattern})]"
        is_narrowed = self.values.dtype.kind == "f" and self.value_array.type != "double"
        return f"{'(double)' * is_narrowed}{self.name}[{self.slot_pattern}]"


def _perfect_hash(keys: Floats) -> tuple[Ints, Ints]:
    """Hash and displace: each bucket gets the first seed that sends all its keys to free slots.

    It returns the seeds, and the slot of each key. There is a bucket and two slots for each key.
    """
    count, factor, bits = len(keys), np.uint64(HASH_FACTOR), keys.view(np.uint64)
    hashes = (bits ^ bits >> 32) * factor
    buckets = ((hashes >> 32) * count >> 32).astype(np.int64)
    seeds, slots = np.zeros((2, count), dtype=np.int64)
    owners = np.full(2 * count, -1)
    is_large = np.bincount(buckets)[buckets] > 2
    for pending in np.flatnonzero(is_large), np.flatnonzero(~is_large):  # Large buckets go first.
        seed = 0
        while pending.size:
            if seed > _MOST_SEEDS:  # Each seed has a good chance, so this is not expected.
                raise UnsupportedError("the keys of a lookup table cannot be hashed")
            mixed = hashes[pending] + np.uint64(HASH_FACTOR * seed % 2**64)
            mixed = (mixed ^ mixed >> 32) * factor
            tried = ((mixed >> 32) * (2 * count) >> 32).astype(np.int64)
            is_free = owners[tried] < 0
            owners[tried[is_free]] = pending[is_free]  # the last to claim a slot gets it
            has_won = owners[tried] == pending
            is_placed = ~np.isin(buckets[pending], buckets[pending[~has_won]])
            owners[tried[has_won & ~is_placed]] = -1
            slots[pending], seeds[buckets[pending]] = tried, seed
            pending, seed = pending[~is_placed], seed + 1
    return seeds, slots
