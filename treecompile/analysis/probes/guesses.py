"""Random values for the columns that formulas read, and what they show about those formulas."""

import numpy as np

from ...model import NONE, ColumnType
from ...model.dates import DAY, last_dates
from ...model.features import feature_values
from ...support.arrays import Bools, Floats, Ints
from .space import Space

_SAMPLE_ROWS = 5000


def guess_values(space: Space, index: int, count: int, rng: np.random.Generator) -> Floats:
    """Draw a mix of candidates, small whole numbers, any numbers, and the range of training."""
    feature, candidates = space.features[index], space.regions.candidates_of(index)
    known = rng.choice(np.append(candidates, np.nan), count)
    if feature.type is ColumnType.DATE:  # any moment or midnight, from 1950 to 2050
        days = rng.uniform(-20, 80, count) * 365
        return last_dates(
            np.choose(rng.integers(3, size=count), [known, days * DAY, days // 1 * DAY])
        )
    if not feature.is_number:
        return known
    of_any_size = rng.normal(size=count) * 10.0 ** rng.integers(-2, 6, count)
    extreme = rng.normal(size=count) * 10.0 ** rng.integers(-20, 20, count)
    usual, share = rng.normal(size=count), rng.random(count)
    if seen := feature.column.seen:
        usual = share * seen.lowest + (1 - share) * seen.highest
    kinds = [known, known, rng.integers(-2, 3, count), of_any_size, extreme, usual, usual]
    return np.asarray(np.choose(rng.integers(len(kinds), size=count), kinds))


def can_be_missing(space: Space, splits: Ints, rng: np.random.Generator) -> Bools:
    """Return whether the formulas allow each split's value to be missing.

    Random rows show which formulas are never missing, and which always are when another value is.
    """
    is_possible = np.ones(len(splits), dtype=bool)
    if not space.formulas:
        return is_possible
    rows = np.zeros((_SAMPLE_ROWS, space.n_columns))
    for index in space.formula_columns:
        rows[:, index] = guess_values(space, index, _SAMPLE_ROWS, rng)
    rows[rng.random(rows.shape) < rng.random((_SAMPLE_ROWS, 1)) / 2] = np.nan
    involved, known = [*space.formula_columns, *space.formulas], dict[object, object]()
    held = np.array([feature_values(space.features, index, rows, known) for index in involved])
    is_missing = np.isnan(held).astype(np.float32)
    implies = is_missing @ (1 - is_missing.T) == 0
    place = np.full(len(space.features), -1)
    place[involved] = np.arange(len(involved))

    own = place[space.forest.feature[splits]]
    at = np.flatnonzero(own >= 0)
    is_possible[at], nodes = is_missing.any(axis=1)[own[at]], splits[at]
    while (going := space.forest.parent[nodes] != NONE).any():
        at, nodes = at[going], nodes[going]
        other = place[space.tested[nodes]]
        is_needed = (other >= 0) & ~space.regions.allows_missing[nodes]
        is_possible[at] &= ~(is_needed & implies[own[at], other])
        nodes = space.forest.parent[nodes]
    return is_possible
