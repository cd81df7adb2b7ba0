"""Steering derived features. A row can set only its columns, so each formula is solved for one."""

from collections.abc import Callable

import numpy as np

from ...model import ColumnType
from ...model.dates import last_dates
from ...model.features import feature_values
from ...support.arrays import Bools, Floats, Ints
from ...support.doubles import last_true
from .boxes import Boxes
from .guesses import guess_values
from .space import MISSING, Space

_SWEEPS, _GUESSES = 3, 12


class FormulaSolver:
    """Solves a formula as a black box: it guesses values, and bisects between two guesses."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self._space, self._rng = space, rng
        self._is_ordered = np.array([feature.column.is_ordered for feature in space.features])
        self._is_date = np.array([feature.type is ColumnType.DATE for feature in space.features])
        self._is_cut = np.zeros(len(space.values), dtype=bool)
        self._is_cut[space.regions.cut] = True

    def solve(self, boxes: Boxes, positions: Ints) -> tuple[Floats, Bools]:
        """Find encoded rows that lie in their boxes where possible, and correct `positions`.

        The second result says, by row and feature, whether a formula is as near to its box as one
        step of a column can bring it.
        """
        space, rows = self._space, np.arange(len(positions))
        values = space.values[positions[:, : space.n_columns]]
        bisected = np.full(positions.shape, np.nan)
        for column in filter(self._is_ordered.__getitem__, space.formula_columns):
            guesses = guess_values(space, column, len(rows), self._rng)
            is_allowed = self._allows(boxes, rows, column, guesses)
            values[is_allowed, column] = guesses[is_allowed]
        for index in list(space.formulas) * _SWEEPS:
            if not (at := np.flatnonzero(boxes.is_tested[:, index])).size:
                continue
            held = feature_values(space.features, index, values[at])
            is_done = boxes.holds(at, np.full(len(at), index), space.positions(index, held))
            if (wrong := at[~is_done & (held != bisected[at, index])]).size:
                self._steer(boxes, values, wrong, index, bisected[:, index])

        is_nearest = np.zeros(positions.shape, dtype=bool)
        known: dict[object, object] = {}
        for index in (*space.formula_columns, *space.formulas):
            held = feature_values(space.features, index, values, known)
            positions[:, index] = space.positions(index, held)
            is_nearest[:, index] = held == bisected[:, index]
        return values, is_nearest

    def _allows(self, boxes: Boxes, rows: Ints, column: int, values: Floats) -> Bools:
        positions = self._space.positions(column, self._space.features[column].read(values))
        return boxes.holds(rows, np.full(len(rows), column), positions)

    def _steer(
        self, boxes: Boxes, values: Floats, rows: Ints, index: int, bisected: Floats
    ) -> None:
        """Change one column of each row, to bring this formula into the row's box or next to it."""
        space, rng, count = self._space, self._rng, len(rows)
        chosen = rng.choice(sorted(space.formulas[index].columns), count)
        guesses, is_allowed = np.empty((count, _GUESSES)), np.empty((count, _GUESSES), dtype=bool)
        for column in np.unique(chosen).tolist():
            at = np.flatnonzero(chosen == column)
            some = guess_values(space, column, len(at) * _GUESSES, rng)
            some[::_GUESSES] = values[rows[at], column]
            some[_GUESSES - 1 :: _GUESSES] = np.nan
            # A box does not record whether it allows a missing value, so that is the last resort.
            allowed = self._allows(boxes, np.repeat(rows[at], _GUESSES), column, some)
            allowed[_GUESSES - 1 :: _GUESSES] = True
            guesses[at], is_allowed[at] = some.reshape(len(at), -1), allowed.reshape(len(at), -1)
        low, high = boxes.low[rows, index], boxes.high[rows, index]

        def changed(at: Ints, tried: Floats) -> Floats:
            copies, is_date = values[rows[at]], self._is_date[chosen[at]]
            copies[np.arange(len(at)), chosen[at]] = tried
            copies[is_date, chosen[at][is_date]] = last_dates(tried[is_date])
            return copies

        def results(at: Ints, tried: Floats) -> Floats:
            return feature_values(space.features, index, changed(at, tried))

        each = np.repeat(np.arange(count), _GUESSES)
        found = space.positions(index, results(each, guesses.ravel()))
        is_inside = boxes.holds(rows[each], np.full(len(each), index), found).reshape(count, -1)
        found = found.reshape(count, -1)
        # A box that starts just above a threshold is met from above, and any other from below.
        is_above = self._is_cut[low]
        edge = np.where(is_above, low, high)
        is_present = is_allowed & (found != MISSING) & ~np.isnan(guesses)
        is_near = is_present & ((found >= edge[:, None]) == is_above[:, None])
        fitness = np.where(
            is_allowed & is_inside, np.inf, is_near / (1 + abs(found - low[:, None]))
        )
        best = guesses[np.arange(count), fitness.argmax(axis=1)]

        is_far = is_present & ~is_near
        can_bisect = self._is_ordered[chosen] & is_far.any(axis=1) & is_near.any(axis=1)
        at = np.flatnonzero(can_bisect & (fitness.max(axis=1) < np.inf))
        if at.size and not space.is_discrete[index]:

            def stays_near(tried: Floats) -> Bools:
                found = space.positions(index, results(at, tried))
                return np.asarray((found != MISSING) & ((found >= edge[at]) == is_above[at]))

            best[at] = _bisect(stays_near, best[at], guesses[at, is_far[at].argmax(axis=1)])
            bisected[rows[at]] = results(at, best[at])
        at = np.flatnonzero(fitness.max(axis=1) > 0)
        values[rows[at]] = changed(at, best[at])


def _bisect(holds: Callable[[Floats], Bools], inside: Floats, outside: Floats) -> Floats:
    """Between each pair, find a value that passes the test and whose next double does not."""
    sign = np.where(inside < outside, 1, -1)
    low, high = sign * inside, sign * outside
    found = last_true(
        lambda x: (x <= low) | ((x < high) & holds(sign * x.clip(low, high))), len(inside)
    )
    return np.asarray(sign * found)
