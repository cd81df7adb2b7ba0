"""Splitting a node's categories in two. Missing values count as one more category."""

import numpy as np

from ...support.arrays import Bools, Floats, Ints
from ..data import MISSING
from ..option_types import Impurity
from .best_splits import RIGHT, BestSplits
from .histograms import Histograms

_MAX_ORDERS = 4  # with more than two classes, categories are sorted by this many of them
FREE_CATEGORIES = 4  # so few categories overfit no more than a numeric feature does


def try_subsets(best: BestSplits, bins: Histograms, features: Ints, has_penalty: bool) -> None:
    """Sort the categories by their mean label, and try each cut (Fisher's method).

    That is exact for regression and for two classes. With more classes, this sorts by each of the
    most common ones, and also tries each category alone, which is exact up to three categories.
    """
    segments, is_multiclass = bins.segments, len(bins.sums) > 2
    if is_multiclass or segments.sizes.max() <= 2:
        _try_each_alone(best, bins, features)
        if segments.sizes.max() <= 3:
            return
    keys = bins.sums[-1:]
    if is_multiclass:
        most_common = (-segments.sum(bins.sums)).argsort(axis=0, kind="stable")[:_MAX_ORDERS]
        keys = np.take_along_axis(bins.sums, segments.repeat(most_common), axis=0)
    for key in keys:
        ordered = bins.reordered(np.lexsort((key / bins.weight, segments.owner)))
        gains = ordered.gains()
        penalty = _cardinality_penalty(bins, gains) if has_penalty else None
        _, won, positions = best.update(ordered, features, gains, penalty)
        last = np.zeros(len(segments), dtype=np.int64)
        last[won] = positions
        _record_sides(best, ordered, won, np.arange(len(gains)) <= segments.repeat(last))


def try_one_hot(best: BestSplits, bins: Histograms, features: Ints) -> None:
    """Try each category against the rest, with the missing values on either side."""
    _try_each_alone(best, bins, features)
    segments, is_missing = bins.segments, bins.ranks == MISSING
    if is_missing.any():
        first = segments.repeat(segments.starts)
        is_pointless = ~is_missing[segments.starts] | (segments.sizes < 3)
        forbidden = (is_missing | segments.repeat(is_pointless)).nonzero()[0]
        sums, weight, rows = (x + x[..., first] for x in (bins.sums, bins.weight, bins.rows))
        gains = bins.gains_of(sums, weight, rows, forbidden)
        _, won, positions = best.update(bins, features, gains)
        is_missing[positions] = True
        _record_sides(best, bins, won, is_missing)


def _try_each_alone(best: BestSplits, bins: Histograms, features: Ints) -> None:
    forbidden = bins.segments.starts[bins.segments.sizes == 1]
    gains = bins.gains_of(bins.sums, bins.weight, bins.rows, forbidden)
    _, won, positions = best.update(bins, features, gains)
    is_picked = np.zeros(len(gains), dtype=bool)
    is_picked[positions] = True
    _record_sides(best, bins, won, is_picked)


def _cardinality_penalty(bins: Histograms, gains: Floats) -> Floats:
    """Return the share of each best gain that is above the gain expected by chance."""
    level, segments = bins.level, bins.segments
    per_row = level.weight / level.nodes.sizes
    if level.criterion.kind is Impurity.ENTROPY:
        per_row = per_row / (2 * np.log(2))  # by Wilks' theorem, however rare a class is
    elif level.criterion.n_classes:
        n_present = np.count_nonzero(level.stats.values, axis=1)
        per_row = per_row * level.stats.impurity / np.maximum(n_present - 1, 1)
    # On pure noise, the best subset gains 2 / pi of a row's impurity for each category. It then
    # loses as much again on new rows.
    n_extra = (segments.sizes - FREE_CATEGORIES).clip(min=0)
    by_chance = 4 / np.pi * np.resize(per_row, len(segments)) * n_extra
    return np.asarray(np.maximum(1 - by_chance / np.maximum(segments.max(gains), 1e-100), 1e-6))


def _record_sides(best: BestSplits, bins: Histograms, won: Ints, is_picked: Bools) -> None:
    """Record which categories go left, in the segments that won.

    Unseen categories always go right. So the right side is the one that has the missing values,
    or else the heavier one.
    """
    if not won.size:
        return
    segments, is_missing, n_nodes = bins.segments, bins.ranks == MISSING, len(best.gain)
    is_heavier = 2 * segments.sum(bins.weight * is_picked) > segments.sum(bins.weight)
    has_missing, picks_missing = segments.max(is_missing), segments.max(is_missing & is_picked)
    goes_left = is_picked != segments.repeat(np.where(has_missing, picks_missing, is_heavier))
    is_won = np.zeros(len(segments), dtype=bool)
    is_won[won] = True
    left = (segments.repeat(is_won) & goes_left).nonzero()[0]
    best.missing_side[won % n_nodes] = RIGHT
    best.add_categories(segments.owner[left] % n_nodes, bins.ranks[left])
