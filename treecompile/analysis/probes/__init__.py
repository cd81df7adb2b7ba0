"""Probe rows, made to catch wrong code. They reach each split, and stand on its boundary."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...model import NONE
from ...model.expressions import column_index
from ...support.arrays import Bools, Floats, Ints
from ..regions import Regions
from .boxes import Boxes
from .cases import list_cases
from .guesses import guess_values
from .packing import Packer
from .space import MISSING, Space

MAX_SPLITS = 500_000
"""The most splits that are probed. In a larger model, they are chosen at random."""
_MISSING_SHARE = 0.2
_SWEEP_ROWS, _FORMULA_ROWS, _LOOKUP_ROWS = 64, 500, 5000
_CORNER_LEAVES, _CORNER_WALKS = 2000, 50_000


@dataclass(frozen=True, eq=False)
class Probes:
    rows: Floats
    """The encoded rows."""
    _case_splits: Ints
    _case_rows: Ints
    examples: dict[int, Floats]
    """For each feature that a split tests: rows that go each way, with it present and missing."""

    def splits_checked(self, is_scored: Bools) -> int:
        """Count the splits at which the scored rows have tried every one of the split's cases."""
        is_open = ~np.append(is_scored, False)[self._case_rows]
        return len(np.setdiff1d(self._case_splits, self._case_splits[is_open]))


def draw_probes(
    regions: Regions, limit: int, progress: Callable[[float], None] = lambda share: None
) -> Probes:
    """Make at most `limit` rows. If that is enough, they reach every reachable leaf.

    Each split gets the value on its threshold and the next one above, or each of its categories and
    an unseen one, and a missing value. Where any row would show a wrong turn there, these do.
    """
    rng, space, forest = np.random.default_rng(0), Space(regions), regions.forest
    splits = forest.splits[regions.reachable[forest.splits]]
    if len(splits) > MAX_SPLITS:
        splits = rng.choice(splits, MAX_SPLITS, replace=False)
    cases = list_cases(space, splits, rng)
    packer = Packer(space, cases, rng)
    sweep = _sweep(space, rng, max(limit // 4, 1))
    packed = packer.pack(limit - len(sweep), progress)
    corners = _corners(space, rng, limit - len(sweep) - len(packed))
    keyed = _lookup_rows(space, rng, limit - len(sweep) - len(packed) - len(corners))
    rows = np.vstack([packed, corners, keyed, sweep])

    done = np.flatnonzero(packer.row_of >= 0)[::-1]  # the nearest to a root come first
    split, position = cases.split[done], cases.position[done]
    kinds = 2 * (position == MISSING) + space.goes_left[space.slots(split, position)]
    keys, firsts = np.unique(forest.feature[split] * 4 + kinds, return_index=True)
    features, starts = np.unique(keys // 4, return_index=True)
    groups = np.split(rows[packer.row_of[done[firsts]]], starts[1:])
    return Probes(
        rows, cases.split, packer.row_of, dict(zip(features.tolist(), groups, strict=False))
    )


def probe_rows(regions: Regions, limit: int) -> Floats:
    return draw_probes(regions, limit).rows


def _sweep(space: Space, rng: np.random.Generator, limit: int) -> Floats:
    """Make random rows that hold every category, and each end of every span, at least once."""
    specials = []
    for feature in space.features[: space.n_columns]:
        values = feature.category_values
        if feature.is_number:
            ends = np.ravel(feature.category_spans + feature.missing_spans)
            values = space.regions.around(np.union1d(ends, values))
        specials.append(rng.permutation(np.unique(values)))
    count = min(max(map(len, specials)) + (_FORMULA_ROWS if space.formulas else _SWEEP_ROWS), limit)
    rows = _random_rows(space, rng, count)
    # Half of the rows have no missing value, because some libraries refuse those.
    rows[(rng.random((count, 1)) < 0.5) & (rng.random(rows.shape) < _MISSING_SHARE)] = np.nan
    for held, values in zip(rows.T, specials, strict=True):
        held[: len(values)] = values[:count]
    rows[-1] = np.nan
    return rows


def _lookup_rows(space: Space, rng: np.random.Generator, limit: int) -> Floats:
    """Make random rows with the keys of a lookup table's row, wherever a key is a column."""
    lookups = (each for formula in space.formulas.values() for each in formula.lookups)
    searches = dict.fromkeys((table, tuple(map(column_index, keys))) for table, _, keys in lookups)
    found = [np.empty((0, space.n_columns))]
    for table, columns in searches:
        keys = rng.permutation(table.keys)[: min(limit, _LOOKUP_ROWS) // len(searches)]
        found.append(rows := _random_rows(space, rng, len(keys)))
        for column, values in zip(columns, keys.T, strict=True):
            if column is not None:
                rows[:, column] = values
    return np.vstack(found)


def _random_rows(space: Space, rng: np.random.Generator, count: int) -> Floats:
    boxes = Boxes(space, count)
    boxes.prefer_plain()
    rows = space.values[boxes.pick(rng.random(boxes.low.shape))[:, : space.n_columns]]
    for index in space.formula_columns:
        rows[:, index] = guess_values(space, index, count, rng)
    return np.asarray(rows)


def _corners(space: Space, rng: np.random.Generator, limit: int) -> Floats:
    """Make the lowest and the highest row of some leaves, to find splits only the code has."""
    forest = space.forest
    leaves = rng.permutation(np.flatnonzero(space.regions.reachable & forest.is_leaf))
    nodes = leaves[: min(limit // 2, _CORNER_LEAVES, _CORNER_WALKS // forest.n_trees)]
    boxes, rows = Boxes(space, len(nodes)), np.arange(len(nodes))
    while (going := np.flatnonzero(forest.parent[nodes] != NONE)).size:
        boxes.narrow(rows := rows[going], nodes := nodes[going])
        nodes = forest.parent[nodes]
    boxes.prefer_plain()
    ends = np.vstack([boxes.pick(np.array(share)) for share in (0.0, 1 - 1e-9)])
    return np.asarray(space.values[ends[:, : space.n_columns]])
