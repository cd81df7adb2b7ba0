"""Converting features to ranks, which are all that the split search sees, and ranks back again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...model import ColumnType, Feature
from ...model.dates import DAY, HOUR, MINUTE, SECOND, last_dates
from ...support.arrays import Bools, Floats, Ints
from .segments import Segments

MISSING = 0
"""The rank of a missing value. A category's rank is its code plus one."""

_FEW_ROWS = 4096  # up to here, a plain argsort is the fastest way to rank
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # all exact as doubles


@dataclass(frozen=True, eq=False)
class RankedFeatures:
    ranks: Ints
    """The rank of every cell, shaped (features, rows)."""
    lows: Sequence[Floats]
    """For each feature, the lowest value of each rank, starting with rank 1."""
    highs: Sequence[Floats]
    """The highest value of each rank. It differs from the lowest only under `max_bins`."""
    sizes: Ints
    """The number of ranks of each feature, including MISSING."""
    is_category: Bools
    has_missing: Bools
    is_date: Bools

    @classmethod
    def of(
        cls,
        features: Sequence[Feature],
        columns: Sequence[Floats],
        max_bins: int | None = None,
        has_fine_tails: bool = False,
    ) -> "RankedFeatures":
        all_ranks = np.empty((len(columns), len(columns[0])), dtype=np.int32)
        lows, highs = [], []
        for ranks, feature, values in zip(all_ranks, features, columns, strict=True):
            if feature.categories:
                ranks[:] = feature.codes(values) + 1
                low = high = feature.category_values
            else:
                ranks[:], low = _rank(np.ascontiguousarray(values))
                high = low
                if max_bins is not None and len(low) > max_bins:
                    ranks[:], low, high = _bin(ranks, low, max_bins, has_fine_tails)
            lows.append(low)
            highs.append(high)
        sizes = np.array([len(low) + 1 for low in lows])
        if sizes.max() <= np.iinfo(np.int16).max:
            all_ranks = all_ranks.astype(np.int16)
        is_category = np.array([bool(feature.categories) for feature in features])
        is_date = np.array([feature.type is ColumnType.DATE for feature in features])
        has_missing = all_ranks.min(axis=1) == MISSING
        return cls(all_ranks, lows, highs, sizes, is_category, has_missing, is_date)

    def at(self, features: Ints, rows: Ints) -> Ints:
        """Return the rank for each pair of a feature and a row."""
        return np.asarray(self.ranks.take(features * self.ranks.shape[1] + rows))

    def thresholds(self, features: Ints, below: Ints, above: Ints) -> Floats:
        """Return a threshold between each pair of ranks. It is fastest if `features` is sorted."""
        low, high = np.empty((2, len(features)))
        digits = np.empty(len(features), dtype=np.int64)
        with np.errstate(all="ignore"):
            for part in Segments.of_equal(features).slices():
                feature = features.item(part.start)
                low[part] = self.highs[feature][below[part] - 1]
                high[part] = self.lows[feature][above[part] - 1]
                digits[part] = 7 if _is_short_float32(self.lows[feature]) else 15
            middle = low / 2 + high / 2
            rounded = _round(middle, np.maximum(abs(low), abs(high)), digits)
        # A date is cut just before the start of a day, or else of an hour, a minute or a second.
        dates = self.is_date[features].nonzero()[0]
        for unit in (SECOND, MINUTE, HOUR, DAY) if dates.size else ():
            start = np.floor(middle[dates] / unit + 0.5) * unit
            fits = (low[dates] < start) & (start <= high[dates])
            rounded[dates[fits]] = last_dates(np.nextafter(start[fits], -np.inf))
        # Two close values may have no rounded number between them, or no double at all.
        middle = np.where((low <= middle) & (middle < high), middle, low)
        return np.where((low <= rounded) & (rounded < high), rounded + 0.0, middle)


def _rank(values: Floats) -> tuple[Ints, Floats]:
    """Return each row's rank, and the distinct values in ascending order."""
    if len(values) > _FEW_ROWS:
        preview = values[:: len(values) // 1024]
        preview = preview[~np.isnan(preview)]
        if (preview == np.rint(preview)).all() and (counted := _rank_by_counting(values)):
            return counted
        if len(np.unique(preview)) < 0.95 * len(preview):  # sort only the distinct values
            position, distinct = pd.factorize(values)
            ranks, ascending = _rank_by_sorting(distinct)
            return np.append(ranks, ranks.dtype.type(MISSING)).take(position), ascending
    return _rank_by_sorting(values)


def _rank_by_counting(values: Floats) -> tuple[Ints, Floats] | None:
    """Rank by counting sort, if the values are whole numbers in a narrow range."""
    least, most = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if not (most - least < len(values) and abs(least) < 2**52):
        return None
    filled = np.fmax(values, least - 1) if np.isnan(values).any() else values
    whole = filled.astype(np.int64)
    if (whole != filled).any():
        return None
    whole -= int(least) - 1
    is_used = np.zeros(int(most - least) + 2, dtype=bool)
    is_used[whole] = True
    is_used[MISSING] = False
    distinct = is_used.nonzero()[0].astype(np.float64) + (least - 1)
    return is_used.cumsum(dtype=np.int32).take(whole), distinct


def _rank_by_sorting(values: Floats) -> tuple[Ints, Floats]:
    is_missing = np.isnan(values)
    if is_missing.any():
        present = (~is_missing).nonzero()[0]
        order = present[values[present].argsort()]
    else:
        order = values.argsort()
    ascending = values.take(order)
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = ascending[1:] != ascending[:-1]
    ranks = np.zeros(len(values), dtype=np.int32)
    ranks[order] = is_new.cumsum(dtype=np.int32)
    return ranks, ascending[is_new]


def _bin(
    ranks: Ints, values: Floats, max_bins: int, has_fine_tails: bool
) -> tuple[Ints, Floats, Floats]:
    """Merge ranks into quantile bins, and return the new ranks with their lows and highs."""
    counts, steps = np.bincount(ranks)[1:], np.arange(1.0, max_bins)
    if has_fine_tails:
        # A common value needs only one bin, so its count is capped at the size of the other bins.
        largest = -np.sort(-counts)[:max_bins]
        rest = counts.sum() - largest.cumsum() + largest
        counts = np.minimum(counts, (rest / np.arange(max_bins, 0, -1)).min())
        # Extreme values often matter most. With bins to spare, they narrow towards both ends.
        narrowing = max_bins * np.sin(steps / max_bins * np.pi / 2) ** 2
        steps += (narrowing - steps) * min(max_bins / 400, 0.6)
    cumulative = counts.cumsum()
    quantiles = cumulative[-1] * steps / max_bins
    # A cut after the last value separates nothing, so it moves to before that value.
    cuts = np.unique(cumulative.searchsorted(quantiles).clip(max=len(values) - 2))
    merged = np.append(MISSING, cuts.searchsorted(np.arange(len(values))) + 1)
    return merged.take(ranks), values[np.append(0, cuts + 1)], values[np.append(cuts, -1)]


def _is_short_float32(values: Floats) -> bool:
    """Return whether these are short decimals stored as float32, such as 1.89999998 for 1.9."""
    some = values[:: len(values) // 64 + 1]
    if (some.astype(np.float32) != some).any() or (some % 0.125 == 0).all():
        return False
    short = _round(some, abs(some), 6)
    return bool((short.astype(np.float32) == some).all() and (short != some).any())


def _round(values: Floats, magnitudes: Floats, digits: Ints | int) -> Floats:
    """Round each value at the decimal place that leaves its magnitude with so many digits."""
    places = digits - 1 - np.floor(np.log10(magnitudes))
    places = np.where(np.isfinite(places), places, 0).astype(np.int64)
    scale = _POWERS_OF_TEN.take(places, mode="clip")
    rounded: Floats = np.rint(values * scale) / scale
    for index in ((places < 0) | (places >= len(_POWERS_OF_TEN))).nonzero()[0].tolist():
        rounded[index] = round(values.item(index), places.item(index))
    return rounded
