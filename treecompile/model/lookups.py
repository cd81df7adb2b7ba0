"""Lookup tables, which give a derived feature its value by one category or by several."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.errors import ModelError
from ..support.limits import MAX_LOOKUP_ROWS, check_limit


@dataclass(frozen=True, eq=False, repr=False)
class LookupTable:
    """Rows of keys, each with a row of values. Several features may read one table."""

    keys: Floats
    """The keys, shaped (rows, keys): numbers or codes. NaN matches a missing value."""
    values: Floats
    """The values, shaped (rows + 1, values). The last row is the default, for unknown keys."""

    def __post_init__(self) -> None:
        check_limit(len(self.keys), MAX_LOOKUP_ROWS, "rows in a lookup table")
        if not (self.keys.size and self.values.size) or len(self.values) != len(self.keys) + 1:
            raise ModelError("a lookup table is empty, or its keys and values differ in length")
        if np.isinf(self.keys).any():
            raise ModelError("a lookup table has an infinite key")
        if len(self._index[1]) <= len(self.keys):
            raise ModelError("a lookup table lists a key twice")

    def find(self, *keys: Floats) -> Ints:
        """For each row of these keys, return its row of `values`."""
        levels, rows = self._index
        prefix, is_known = np.int64(0), np.True_
        for key, (known, prefixes) in zip(keys, levels, strict=True):
            digit = np.searchsorted(known, key).clip(max=len(known) - 1)
            is_known = is_known & ((known[digit] == key) | (np.isnan(known[digit]) & np.isnan(key)))
            longer = prefix * len(known) + digit
            prefix = np.searchsorted(prefixes, longer).clip(max=len(prefixes) - 1)
            is_known = is_known & (prefixes[prefix] == longer)
        return rows[np.where(is_known, prefix, -1)]

    @property
    def known_keys(self) -> list[Floats]:
        """For each key, its distinct values in ascending order, with any NaN last."""
        return [known for known, _ in self._index[0]]

    @cached_property
    def _index(self) -> tuple[list[tuple[Floats, Ints]], Ints]:
        """The keys as a trie: a list of levels, and the row of `values` at each leaf.

        A level holds the known values of one key, and the combinations of the keys up to that one.
        """
        levels, prefix = [], np.zeros(len(self.keys), dtype=np.int64)
        for key in self.keys.T:
            known, digit = np.unique(key, return_inverse=True)
            prefixes, prefix = np.unique(prefix * len(known) + digit, return_inverse=True)
            levels.append((known, prefixes))
        rows = np.full(len(prefixes) + 1, len(self.keys))
        rows[prefix] = np.arange(len(self.keys))
        return levels, rows

    @cached_property
    def _content(self) -> tuple[bytes, bytes]:
        return self.keys.tobytes(), self.values.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LookupTable) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)

    def __repr__(self) -> str:
        return f"<LookupTable of {len(self.keys):,} rows>"
