"""Finding who is affected: a small tree learns which rows change, and its leaves are the rules."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...analysis.clauses import Clause, ClauseFormatter, Phrase
from ...analysis.reasons import rules_at
from ...model import UNSEEN, ColumnType, Feature, Model
from ...model.dates import as_datetimes
from ...model.evaluate import find_leaves
from ...model.features import feature_values
from ...model.inputs import encode
from ...support.arrays import Bools, Floats, Ints
from ...support.errors import DataError
from ...training import train

_SAMPLE = 20_000  # the most rows of each kind that the tree learns from
_MAX_LEAVES = 10
_MAX_DEPTH = 4
_LEAST_GAIN = 0.01  # the share of the variance that a split must explain
_ROUNDING = 1e-6  # shifts that are this close, for their size, are one shift
_MAX_RULES = 4
_LEAST_SHARE = 0.05  # the share of all the change that a rule must hold


class Group(NamedTuple):
    """A group is the rows that meet one rule."""

    rule: str
    rows: int
    changed: int
    mean_shift: float
    old: Any = None
    """For a classifier, `changed` counts the rows that flip from this class to `new`."""
    new: Any = None


class GroupFinder:
    def __init__(self, features: list[Feature], encoded: Floats, shifts: Floats) -> None:
        pairs = zip(features, encoded.T, strict=False)
        self._frame = pd.DataFrame({x.name: _cells(x, values) for x, values in pairs}, copy=False)
        self._shifts = np.where(np.isfinite(shifts), shifts, 0)
        self._rng = np.random.default_rng(0)

    def flipping(self, flips: Bools) -> list[Group]:
        """Return the groups in which these flips are at least twice as common as elsewhere."""
        total, count = int(flips.sum()), len(flips)
        # Both kinds of row weigh the same, or else rare flips would leave the tree nothing to gain.
        groups = [
            each
            for each in self._groups(flips, flips.astype(np.float64), (1, 1))
            if each.changed >= max(_LEAST_SHARE * total, min(total, 2))
            and each.changed * (count - each.rows) >= 2 * (total - each.changed) * each.rows
        ]
        return sorted(groups, key=lambda each: -each.changed)[:_MAX_RULES]

    def moving(self, changed: Bools) -> list[Group]:
        """Return the groups that hold the most of the change in a regression's values."""
        totals = int(changed.sum()), int((~changed).sum())
        groups = self._groups(changed, self._shifts * changed, totals)
        sizes = {each: each.rows * each.mean_shift**2 for each in groups}
        least = _LEAST_SHARE * sum(sizes.values())
        ranked = sorted(sizes, key=sizes.__getitem__, reverse=True)
        return [each for each in ranked if sizes[each] >= least][: 2 * _MAX_RULES]

    def _sample(self, rows: Ints) -> Ints:
        return rows if len(rows) <= _SAMPLE else self._rng.choice(rows, _SAMPLE, replace=False)

    def _groups(self, changed: Bools, target: Floats, totals: tuple[int, int]) -> Iterator[Group]:
        """Learn `target` from a sample, and then count all the rows in each leaf.

        `totals` are the weights of all changed rows together, and of all the others.
        """
        kinds = [self._sample(np.flatnonzero(each)) for each in (changed, ~changed)]
        rows, sizes = np.concatenate(kinds), np.array([len(each) for each in kinds])
        weights = np.repeat(totals / sizes.clip(min=1), sizes)
        variance = float(np.cov(target[rows], aweights=weights, ddof=0))
        if np.ptp(target) <= _ROUNDING * np.abs(target).max():
            yield Group("always", len(changed), int(changed.sum()), float(self._shifts.mean()))
            return
        try:
            tree = train(
                self._frame.take(rows),
                target[rows],
                weight=weights,
                task="regression",
                features=list(self._frame),
                max_depth=_MAX_DEPTH,
                max_leaf_nodes=_MAX_LEAVES,
                min_impurity_decrease=_LEAST_GAIN * variance,
                min_samples_leaf=1 + len(kinds[0]) // 200,
                max_bins=255,
            )
        except DataError:  # no column tells the rows apart
            return
        forest, encoded = tree.forest, encode(tree.columns, self._frame, tree.used_columns)
        leaves, reached = (
            np.flatnonzero(forest.is_leaf),
            find_leaves(forest, tree.features, encoded),
        )
        counts, changes, shifts = (
            np.bincount(reached[:, 0], each, forest.n_nodes)[leaves].tolist()
            for each in (None, changed, self._shifts)
        )
        for leaf, count, change, shift in zip(leaves, counts, changes, shifts, strict=True):
            if change and len(leaves) > 1:
                formatter = _Formatter(tree, encoded[reached[:, 0] == leaf])
                (rule,) = rules_at(tree, np.array([leaf]), formatter)
                yield Group(rule, count, int(change), shift / count)


class _Formatter(ClauseFormatter):
    """A rule describes some rows, so it says "or missing" and "or unseen" only if they need it."""

    def __init__(self, model: Model, encoded: Floats) -> None:
        super().__init__(model)
        self._model, self._encoded = model, encoded

    def phrase(self, feature: int, clause: Clause) -> Phrase:
        values = feature_values(self._model.features, feature, self._encoded)
        tested, present = self._model.features[feature], values[~np.isnan(values)]
        count = len(tested.categories)
        if 2 * len(clause.excluded) >= count > 0 and UNSEEN not in tested.codes(present):
            clause = clause._replace(among=clause.among or frozenset(range(count)))
        return super().phrase(feature, clause._replace(missing=len(present) < len(values)))


def _cells(feature: Feature, encoded: Floats) -> Any:
    if feature.type is ColumnType.DATE:
        return as_datetimes(encoded)
    if feature.is_number:
        return (
            pd.Categorical(feature.read(encoded)) if feature.categories else feature.read(encoded)
        )
    # A category that neither model knows has the code -1, and so gets the first name.
    names = ["(other)" + "!" * ("(other)" in feature.categories), *feature.categories]
    codes = np.where(np.isnan(encoded), -1, encoded + 1).astype(np.int64)
    return pd.Categorical.from_codes(codes, pd.Index(names))
