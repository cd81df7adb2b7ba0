"""Noticing values that lie far outside what a model was trained on, as 13.99 does for 0.1399."""

from dataclasses import dataclass

import numpy as np

from ..model import Model
from ..support.arrays import Floats
from ..support.wording import counted

_FACTOR = 10  # a value this many times too large or too small suggests another unit
_FEW = 0.01  # of a column's values; fewer than this are ordinary outliers
_MANY_THRESHOLDS = 3
_MANY_VALUES = 20
_ZERO = 1e-30  # LightGBM tests for zero with a threshold below this


@dataclass
class _ColumnRange:
    """The known range of one column, and the counts of its values so far."""

    lowest: float
    highest: float
    n_thresholds: int
    """This is 0 if the range is what training saw, and not only that of the thresholds."""
    present: int = 0
    beyond: int = 0
    near_zero: int = 0
    example: float | None = None

    def add(self, values: Floats) -> None:
        lowest, highest = self.lowest, self.highest
        margin = _FACTOR * max(-lowest, highest) if self.n_thresholds else highest - lowest
        least, most = values.min(initial=np.inf), values.max(initial=-np.inf)
        is_far_from_zero = max(least, -most, 0) >= max(lowest, -highest) / _FACTOR
        if lowest - margin < least and most < highest + margin and is_far_from_zero:
            self.present += len(values)  # the usual case: none is far, and none is missing
            return
        is_finite = np.isfinite(values)
        is_beyond = is_finite & ((values < lowest - margin) | (values > highest + margin))
        # Zero is the same in every unit, so it shows nothing.
        is_near_zero = (np.abs(values) < max(lowest, -highest) / _FACTOR) & (values != 0)
        self.present += int(np.count_nonzero(is_finite))
        self.beyond += int(np.count_nonzero(is_beyond))
        self.near_zero += int(np.count_nonzero(is_near_zero & ~is_beyond))
        if self.example is None and self.far:
            self.example = float(values[(is_beyond | is_near_zero).argmax()])

    @property
    def far(self) -> int:
        return self.beyond + self.near_zero

    @property
    def is_suspect(self) -> bool:
        if not self.n_thresholds:
            return self.far > 0 and self.far >= _FEW * self.present
        # A few thresholds may all lie at one end of the real values, so they are weak evidence.
        is_mostly_beyond = self.n_thresholds >= _MANY_THRESHOLDS and 2 * self.beyond > self.present
        return is_mostly_beyond or self.far == self.present >= _MANY_VALUES


class RangeCheck:
    """The check counts far values in any number of batches, and then describes them."""

    def __init__(self, model: Model) -> None:
        self._model = model
        found = {at: _evidence(model, at) for at in model.used_columns}
        self._ranges = {at: each for at, each in found.items() if each is not None}

    def add(self, encoded: Floats) -> "RangeCheck":
        for at, each in self._ranges.items():
            each.add(self._model.features[at].read(np.ascontiguousarray(encoded[:, at])))
        return self

    def notes(self) -> list[str]:
        """Return a sentence for each column whose values may be in another unit, or be tokens."""
        return [self._note(at, each) for at, each in self._ranges.items() if each.is_suspect]

    def _note(self, at: int, found: _ColumnRange) -> str:
        column = self._model.columns[at]
        evidence = "the model's thresholds" if found.n_thresholds else "what training saw"
        ends = " to ".join(dict.fromkeys(f"{x:g}" for x in (found.lowest, found.highest)))
        hint = "check its unit and its missing tokens"
        if column.is_percentage:
            hint = "training read percentages as fractions, so write 7% or 0.07, and not 7"
        return (
            f"column {column.name!r} is far outside {evidence} ({ends}) in {found.far:,} of "
            f"{counted(found.present, 'value')}, such as {found.example:g}: {hint}"
        )


def _evidence(model: Model, at: int) -> _ColumnRange | None:
    feature, forest = model.features[at], model.forest
    if not feature.is_number or feature.number_categories:
        return None
    if seen := feature.column.seen:
        return _ColumnRange(seen.lowest, seen.highest, 0) if seen.lowest < seen.highest else None
    thresholds = np.unique(forest.threshold[forest.feature == at])
    # Libraries use the largest numbers for a split that separates only the missing values.
    thresholds = thresholds[np.abs(thresholds) < 1 / _ZERO]
    if not (np.abs(thresholds) > _ZERO).any():
        return None
    return _ColumnRange(float(thresholds[0]), float(thresholds[-1]), len(thresholds))
