"""Packing cases into few rows. One row can stand on a threshold in many trees at once."""

from collections.abc import Callable

import numpy as np

from ...support.arrays import Bools, Floats, Ints
from .boxes import Boxes
from .cases import Cases
from .formulas import FormulaSolver
from .space import MISSING, Space

_FEWEST_ROWS, _MOST_ROWS, _MOST_VALUES = 256, 4096, 2_000_000  # of a batch
_FORMULA_ROWS, _LEAST_YIELD = 2048, 0.05
_POOL = 200_000  # the cases that a batch may take from
_ROUNDS, _FEATURES_A_ROUND, _CASES_A_FEATURE = 40, 4, 3
_BLOCK_WALKS = 65536
_EXACT_TRIES, _TRIES = 3, 12


class Packer:
    """Makes rows in batches. A case is done only when a walk of the finished row has met it."""

    def __init__(self, space: Space, cases: Cases, rng: np.random.Generator) -> None:
        self._space, self._cases, self._rng = space, cases, rng
        self._solver = FormulaSolver(space, rng)
        self.row_of = np.full(len(cases.split), -1)
        """For each case, the row that tries it, or -1."""
        self._tries = np.zeros(len(cases.split), dtype=np.int8)
        self._feature = space.forest.feature[cases.split]
        self._is_plain = space.is_plain[cases.position]
        self._case_at = np.full(len(space.goes_left), -1, dtype=np.int32)
        """For each slot, a case that is not yet done, or -1."""
        # A formula may never give the very value, so its case also has the next slot on that side.
        is_loose = (self._feature >= space.n_columns) & ~space.has_sets[self._feature]
        loose = np.flatnonzero(is_loose & (cases.position >= 0))
        slots = space.slots(cases.split, cases.position)
        outward = np.where(space.goes_left[slots[loose]], -1, 1)
        beside = (cases.position[loose] + outward).clip(min=0)
        self._case_at[space.slots(cases.split[loose], beside)] = loose
        self._case_at[slots] = np.arange(len(slots))

    def pack(self, limit: int, progress: Callable[[float], None]) -> Floats:
        """Make at most `limit` encoded rows. `progress` is told the share of finished cases."""
        space, count = self._space, 0
        batches = [np.empty((0, space.n_columns))]
        pending = np.arange(len(self.row_of))
        while pending.size and count < limit:
            progress(1 - len(pending) / len(self.row_of))
            # Small batches waste fewer rows, but solving formulas has a high cost for each batch.
            size = max(len(pending) // 64, _FORMULA_ROWS if space.formulas else _FEWEST_ROWS)
            size = min(size, _MOST_ROWS, _MOST_VALUES // len(space.features), limit - count)
            pool = pending[: min(_POOL, 16 * limit)]
            batches.append(self._batch(pool[:size], pool[size:], pending, count))
            count += len(batches[-1])
            is_retry = min(size, len(pool)) >= _FORMULA_ROWS and self._tries[pool[0]] > 1
            if space.formulas and is_retry and len(batches[-1]) < size * _LEAST_YIELD:
                break  # nearly all that is left lies on paths that formulas make impossible
            pending = pending[(self.row_of[pending] < 0) & (self._tries[pending] < _TRIES)]
            if space.formulas:
                pending = pending[np.argsort(self._tries[pending], kind="stable")]
        return np.vstack(batches)

    def _batch(self, seeds: Ints, pool: Ints, pending: Ints, first_row: int) -> Floats:
        """Make a row for each case in `seeds`, and fill it up with cases from `pool`.

        Rows that turn out to meet no pending case are dropped.
        """
        space, cases = self._space, self._cases
        boxes = Boxes(space, len(seeds))
        boxes.add(np.arange(len(seeds)), cases, seeds)
        boxes.prefer_plain()
        # Most rows meet a case on a discrete formula by chance, which costs far less than steering.
        if space.is_discrete.sum() <= space.n_columns:
            self._fill(boxes, seeds, pool)
        boxes.is_tested[np.ix_(self._tries[seeds] == 0, space.is_discrete)] = False
        self._tries[seeds] += 1
        positions = boxes.pick(self._rng.random(boxes.low.shape))
        values, is_nearest = self._solver.solve(boxes, positions)

        rows, met = self._meetings(positions, pending)
        # A library may refuse a row with an unusual value, so plain cases count only in plain rows.
        counts = self._is_plain[seeds[rows]] | ~self._is_plain[met]
        # A formula must hit the very value. After a few tries, the nearest that it gives will do.
        at = np.flatnonzero(counts & (self._feature[met] >= space.n_columns))
        row, case, feature = rows[at], met[at], self._feature[met[at]]
        is_aimed = is_nearest[row, feature] & (boxes.low[row, feature] == cases.position[case])
        counts[at] = (
            (positions[row, feature] == cases.position[case])
            | (is_aimed & (self._tries[case] >= _EXACT_TRIES))
            | space.is_discrete[feature]
        )
        at = np.flatnonzero(counts & cases.needs_check[met])
        counts[at] = self._would_show(positions, rows[at], cases.split[met[at]])

        self.row_of[met[counts]] = rows[counts]
        met = pending[self.row_of[pending] >= 0]
        kept, numbers = np.unique(self.row_of[met], return_inverse=True)
        self.row_of[met] = first_row + numbers
        self._case_at[space.slots(cases.split[met], cases.position[met])] = -1
        return np.asarray(values[kept])

    def _fill(self, boxes: Boxes, seeds: Ints, pool: Ints) -> None:
        """In each round, offer each row some cases whose values it can hold, and add one that fits.

        A row with a value that libraries may refuse takes only cases with that same value.
        """
        cases, rng = self._cases, self._rng
        # A case that has failed before gets a row to itself.
        rows = np.flatnonzero(self._tries[seeds] == 0)
        span = len(self._space.values) + len(self._space.features)

        def sort_keys(chosen: Ints) -> Ints:
            """Give each value a key, missing ones included. The plain values come first."""
            position = cases.position[chosen]
            key = np.where(position == MISSING, span - 1 - self._feature[chosen], position)
            return np.asarray(key + span * ~self._is_plain[chosen])

        keys, own = sort_keys(pool), sort_keys(seeds)
        order = np.argsort(keys)
        pool, keys = pool[order], keys[order]
        for _ in range(min(self._space.forest.n_trees - 1, _ROUNDS)):
            if not (pool.size and rows.size):
                break
            row = np.repeat(rows, _FEATURES_A_ROUND)
            plain = int(np.searchsorted(keys, span))
            features = self._feature[pool[rng.integers(max(plain, 1), size=len(row))]]
            is_plain = self._is_plain[seeds[row]]
            first = np.searchsorted(keys, np.where(is_plain, boxes.low[row, features], own[row]))
            end = np.searchsorted(keys, np.where(is_plain, boxes.high[row, features], own[row] + 1))
            at = np.repeat(np.flatnonzero(first < end), _CASES_A_FEATURE)
            row, offers = row[at], rng.integers(first[at], end[at])
            at = boxes.fitting(row, cases, pool[offers])
            at = at[np.unique(row[at], return_index=True)[1]]
            at = at[np.unique(offers[at], return_index=True)[1]]
            boxes.add(row[at], cases, pool[offers[at]])
            pool, keys = np.delete(pool, offers[at]), np.delete(keys, offers[at])
            if len(at) < len(rows) / 20:
                break

    def _meetings(self, positions: Ints, pending: Ints) -> tuple[Ints, Ints]:
        """List each pair of a row and a pending case that it meets on its way down the trees."""
        space, forest = self._space, self._space.forest
        splits = self._cases.split[pending]
        before = np.append(0, np.cumsum(np.bincount(splits, minlength=forest.n_nodes)))
        is_open = before[forest.ends] > before[:-1]
        roots, (count, width) = forest.roots[is_open[forest.roots]], positions.shape
        found = []
        for group in np.array_split(roots, len(roots) * count // _BLOCK_WALKS + 1):
            nodes, starts = np.repeat(group, count), np.tile(np.arange(count) * width, len(group))
            while nodes.size:
                slots = space.slots(nodes, positions.take(starts + forest.feature.take(nodes)))
                at = np.flatnonzero((met := self._case_at.take(slots)) >= 0)
                found.append((starts[at] // width, met[at]))
                nodes = space.children(nodes, slots)
                going = np.flatnonzero(is_open.take(nodes))
                nodes, starts = nodes.take(going), starts.take(going)
        rows, met = map(np.concatenate, zip(*found, strict=True))
        is_new = self.row_of[met] < 0
        return rows[is_new], met[is_new]

    def _would_show(self, positions: Ints, rows: Ints, splits: Ints) -> Bools:
        """Return whether the two branches of each split give its row different values."""
        space, ids = self._space, self._cases.leaf_ids
        left, right = (
            space.leaves(positions, rows, x) for x in (splits + 1, space.forest.right[splits])
        )
        return np.asarray(ids[left] != ids[right])
