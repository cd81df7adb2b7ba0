"""This module finds the combination of categories behind each key of a CTR table.

A key is a polynomial, modulo 2^64, in the categories' 32-bit hashes and a bit for each condition.
Given all the categories but one, the last can be solved for, and a solution that fits in 32 bits is
almost never an accident. CatBoost grows a combination by one category at a time, so a smaller table
usually lists the others.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Ints
from ...support.errors import UnsupportedError

Keys = NDArray[np.uint64]
Columns = tuple[int, ...]

_FACTOR = 0x4906BA494954CB65
_MAX_TRIALS = 1 << 24


class Decoder:
    """This decodes CTR tables, which must come with the fewest columns first."""

    def __init__(self) -> None:
        self._decoded: dict[Columns, list[Ints]] = defaultdict(list)
        self._distinct: dict[Columns, Ints] = {}

    def decode(self, columns: Columns, n_bits: int, keys: Keys) -> tuple[Ints, Ints]:
        """Return rows of signed hashes and condition bits, and the position of each row's key."""
        if len(keys) << n_bits > 4 * _MAX_TRIALS:
            raise _refusal()
        found: list[Ints] = []
        pending = np.arange(len(keys))
        for solved, others, needs_known in self._attempts(columns):
            rows, which = _solve(keys[pending], solved, others, n_bits)
            if needs_known:
                is_known = np.isin(rows[:, solved], self._listed(columns[solved : solved + 1]))
                rows, which = rows[is_known], which[is_known]
            found.append(np.column_stack([rows, pending[which]]))
            if not (pending := np.delete(pending, which)).size:
                break
        else:
            raise _refusal()
        result = np.concatenate(found)
        for size in range(1, len(columns) + 1):
            for places in combinations(range(len(columns)), size):
                self._decoded[tuple(columns[at] for at in places)].append(result[:, places])
        return result[:, :-1], result[:, -1]

    def _attempts(self, columns: Columns) -> Iterator[tuple[int, Ints, bool]]:
        """Yield a column to solve for, and candidates for the other columns.

        The flag says whether to accept only a solution that an earlier table has.
        """
        rests = [columns[:at] + columns[at + 1 :] for at in range(len(columns))]
        for needs_known in (True, False) if len(columns) > 1 else (False,):
            for candidates in self._listed, self._products:
                # The fewer the candidates, the less likely is an accident.
                options = [(at, candidates(rest)) for at, rest in enumerate(rests)]
                for at, others in sorted(options, key=lambda each: len(each[1])):
                    if len(others):
                        yield at, others, needs_known

    def _listed(self, columns: Columns) -> Ints:
        """Return the combinations of these columns that earlier tables have."""
        if not columns:
            return np.zeros((1, 0), dtype=np.int64)
        known = self._distinct.get(columns, np.zeros((0, len(columns)), dtype=np.int64))
        if added := self._decoded.pop(columns, None):
            rows = np.concatenate([known, *added])
            first = np.unique(_key_of(rows, _weights(len(columns))), return_index=True)[1]
            known = self._distinct[columns] = rows[first]
        return known

    def _products(self, columns: Columns) -> Ints:
        """Return every combination of the known categories, or none if there are too many."""
        known = [self._listed((column,))[:, 0] for column in columns]
        if len(columns) < 2 or np.prod(list(map(len, known)), dtype=float) > _MAX_TRIALS:
            return np.zeros((0, len(columns)), dtype=np.int64)
        return np.column_stack([each.ravel() for each in np.meshgrid(*known)])


def _solve(keys: Keys, solved: int, others: Ints, n_bits: int) -> tuple[Ints, Ints]:
    """Return every row that gives a key and contains one of `others`, and its key's position."""
    n_hashes = others.shape[1] + 1
    weights = _weights(n_hashes + n_bits)
    inverse = pow(weights.pop(solved), -1, 2**64)
    weights = [each * inverse % 2**64 for each in weights]
    bits = np.arange(1 << n_bits)[:, None] >> np.arange(n_bits) & 1
    # The unknown hash is an entry of `rests` minus an entry of `sums`. It has 32 bits, so only
    # entries within 2^31 of each other can match.
    rests = ((keys * np.uint64(inverse))[:, None] - _key_of(bits, weights[n_hashes - 1 :])).ravel()
    sums = _key_of(others, weights[: n_hashes - 1])
    order = np.argsort(sums)
    trials, place = np.arange(len(rests)), np.searchsorted(sums[order], rests - (2**31 - 1))
    matches = []
    for step in range(len(sums)):
        other = order[(place[trials] + step) % len(sums)]
        hashes = (rests[trials] - sums[other]).view(np.int64)
        fits = (hashes >= -(2**31)) & (hashes < 2**31)
        trials = trials[fits]
        rows = np.insert(others[other[fits]], solved, hashes[fits], axis=1)
        matches.append(np.column_stack([rows, bits[trials % len(bits)], trials >> n_bits]))
        if not trials.size:
            break
    result = np.concatenate(matches)
    return result[:, :-1], result[:, -1]


def _weights(count: int) -> list[int]:
    """Each step of the hash is `factor * (hash + factor * value)`."""
    return [pow(_FACTOR, count + 1 - at, 2**64) for at in range(count)]


def _key_of(rows: Ints, weights: Sequence[int]) -> NDArray[Any]:
    return rows.astype(np.uint64) @ np.array(weights, dtype=np.uint64)


def _refusal() -> UnsupportedError:
    return UnsupportedError(
        "the categories behind a CTR on a combination of features cannot be found, as the model "
        "lacks the smaller tables: train with max_ctr_complexity=2, and no ctr_leaf_count_limit"
    )
