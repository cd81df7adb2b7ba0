"""A function with few different results is *tabulated*: we call it once for each case.

A *lookup* has a result for each of some keys, and one for all other values. A *staircase* has one
for each interval between some edges.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from ...support.arrays import Bools, Floats
from ...support.errors import UnsupportedError
from .transforms import (
    DOUBLE,
    OBJECT,
    CodeMap,
    ColumnOperation,
    Encode,
    FillMissing,
    FlagMissing,
    Monotone,
    Transform,
    Values,
    float_type,
    is_nan,
    missing_forms,
    plain,
)

OTHER = object()
"""This stands for any value that is none of the keys."""


@dataclass(frozen=True, eq=False)
class Replace(ColumnOperation):
    """This replaces each special value with its own result, which may be NaN, and keeps others."""

    specials: tuple[Any, ...] = field()
    results: tuple[Any, ...]
    name: str = "replace"
    """The name of the function that the user called."""

    def apply(self, values: Values) -> Values:
        has_text = any(isinstance(each, str) for each in self.results)
        replaced = values.astype(object if has_text else np.result_type(values, DOUBLE))
        for special, result in zip(self.specials, self.results, strict=True):
            replaced[_matches(values, special)] = result
        return replaced

    def apply_ordinary(self, values: Values) -> Values:
        return values


def _matches(values: Values, special: Any) -> Bools:
    if not isinstance(special, tuple):
        return np.asarray(values == special)
    numbers = np.asarray(values, DOUBLE)
    return np.asarray((special[0] <= numbers) & (numbers <= special[1]))


@dataclass(frozen=True, eq=False)
class Staircase(Monotone):
    ends: tuple[float, ...] = ()
    """The last number on each stair but the top one."""

    @classmethod
    def of(cls, ends: Floats, heights: Floats, missing: float) -> "Staircase":
        return cls(partial(_height, ends, heights, missing), DOUBLE, ends=tuple(ends.tolist()))


def _height(ends: Floats, heights: Floats, missing: float, values: Floats) -> Floats:
    return np.where(np.isnan(values), missing, heights[np.searchsorted(ends, values)])


TABULATED = (Encode, FlagMissing, Staircase)
"""The operations after which there are only a few different values."""


def look_up(
    transform: Transform, keys: Sequence[Hashable], outputs: Values, dtype: Any = None
) -> Transform:
    """Add a lookup. `outputs` has an entry for each key, and then one for any other value."""
    encoded = transform.then(Encode({key: code for code, key in enumerate(keys)}, len(keys)))
    outputs, found = _as_numbers(outputs)
    table = CodeMap(len(outputs), np.arange(len(outputs)), outputs)
    return encoded.then(table, found if dtype is None else dtype)


def constant(value: Any) -> Transform:
    """Return a transform with one result. It reads the first column, and ignores its cells."""
    return look_up(Transform(0), [], np.array([value]))


def tabulate_bins(
    transform: Transform, edges: Iterable[float], function: Callable[[Values], Any], name: str
) -> Transform:
    """Apply a function that can change its answer only at these edges."""
    dtype = float_type(transform.dtype)
    points = np.array([-np.inf, *edges, np.inf]).astype(dtype)
    cells = np.unique([np.nextafter(points, -np.inf), points, np.nextafter(points, np.inf)])
    cells = cells[~np.isnan(cells)]
    answers, result_type = _as_numbers(function(np.append(cells, dtype.type("nan"))))
    answers, missing, cells = answers[:-1], answers[-1], cells.astype(DOUBLE) + 0.0

    is_nans = np.asarray(answers != answers)
    if is_nan(missing) and is_nans.any() and not is_nans.all():
        firsts, lasts = np.flatnonzero(np.diff(is_nans, prepend=0, append=0)).reshape(-1, 2).T
        spans = tuple(zip(cells[firsts].tolist(), cells[lasts - 1].tolist(), strict=True))
        transform = transform.then(Replace(spans, (math.nan,) * len(spans), name))
        cells, answers, is_nans = cells[~is_nans], answers[~is_nans], is_nans[~is_nans]
    changes = np.flatnonzero((answers[1:] != answers[:-1]) & ~(is_nans[1:] & is_nans[:-1]))
    ends, heights = cells[changes], answers[np.append(changes, -1)]
    if heights.dtype != object and ((np.diff(heights) > 0).all() or (np.diff(heights) < 0).all()):
        return transform.then(Staircase.of(ends, heights, missing), result_type)
    stairs = np.arange(len(heights), dtype=DOUBLE)
    numbered = transform.then(Staircase.of(ends, stairs, math.nan))
    outputs = np.append(heights, np.array([missing, missing], heights.dtype))
    return look_up(numbered, [*stairs.tolist(), math.nan], outputs, result_type)


def tabulate_keys(
    transform: Transform, keys: Sequence[Any], function: Callable[[Values], Any]
) -> Transform:
    """Apply a function that gives one answer for all other values, or else keeps them."""
    present = [key for key in dict.fromkeys(map(plain, keys)) if not is_nan(key)]
    forms = missing_forms(keys)
    answers = np.asarray(function(np.array([*present, *forms, OTHER], dtype=object)))
    if answers[-1] is not OTHER:
        return look_up(transform, [*present, *forms], answers)
    *results, missing = map(plain, answers[:-1])
    changed = [pair for pair in zip(present, results, strict=True) if pair[0] != pair[1]]
    if changed:
        transform = transform.then(Replace(*zip(*changed, strict=True)))  # type: ignore[arg-type]
    if is_nan(missing):
        return transform
    if any(map(is_nan, results)):  # a fill would also replace these new missing values
        raise UnsupportedError("it exchanges missing values and other values")
    return transform.then(FillMissing((math.nan,), missing))


def retabulate(
    transforms: Sequence[Transform],
    function: Callable[..., Any],
    name: str,
    only_selects: bool = False,
) -> Transform | None:
    """Tabulate a function of tabulated transforms of one column. Return None for other inputs.

    With `only_selects`, the function returns one of its arguments, so those may include the column
    itself.
    """
    first = transforms[0]
    if any(each.column != first.column for each in transforms):
        return None
    columns = zip(*(each.operations for each in transforms), strict=False)
    shared = takewhile(
        lambda ops: len(set(ops)) == 1 and not isinstance(ops[0], TABULATED), columns
    )
    count = len(list(shared))
    tails = [each.starting_at(count) for each in transforms]
    if not (inputs := distinct_inputs(tails)):
        return None
    are_tabulated = all(tail.has(*TABULATED) for tail in tails)
    if not (are_tabulated or (only_selects and inputs.edges is None)):
        return None
    if None in inputs.keys and not (are_tabulated and inputs.edges is None):
        return None  # only a lookup can keep None apart from NaN

    def answer(cells: Values) -> Any:
        return function(*(_typed(tail.apply(cells), tail) for tail in tails))

    source = first.before(count)
    if inputs.edges is None:
        return tabulate_keys(source, inputs.keys, answer)
    return tabulate_bins(source, inputs.edges, answer, name)


class DistinctInputs(NamedTuple):
    keys: list[Any]
    edges: Floats | None
    """The numbers at which a result can change, or None if all values but the keys are alike."""


def distinct_inputs(transforms: Sequence[Transform]) -> DistinctInputs | None:
    """Return the values that tabulated transforms tell apart, or None if one computes first."""
    heads = [each for transform in transforms for each in up_to_tabulation(transform)]
    if not all(isinstance(each, (Replace, FillMissing, *TABULATED)) for each in heads):
        return None
    keys = [key for each in heads for key in (*each.specials, *getattr(each, "ends", ()))]
    if not any(isinstance(each, Staircase | tuple) for each in (*heads, *keys)):
        return DistinctInputs(keys, None)
    edges = np.concatenate([[], *(np.ravel(x) for x in keys if not isinstance(x, str | None))])
    return DistinctInputs(keys, edges[~np.isnan(edges)])


def up_to_tabulation(transform: Transform) -> list[ColumnOperation]:
    """Return the operations up to and including the first tabulated one, or all of them."""
    count = len(list(takewhile(lambda each: not isinstance(each, TABULATED), transform.operations)))
    return list(transform.operations[: count + 1])


def within(transform: Transform, low: float, high: float, name: str) -> Transform:
    """Make the numbers outside a function's domain missing, since it gives NaN for them."""
    spans = [(-math.inf, math.nextafter(low, -math.inf))] if low > -math.inf else []
    spans += [(math.nextafter(high, math.inf), math.inf)] if high < math.inf else []
    if not spans:
        return transform
    masked = transform.then(Replace(tuple(spans), (math.nan,) * len(spans), name))
    # Bisection passes over special values, so the function must not see those either.
    return masked.then(Monotone(np.clip, DOUBLE, (np.float64(low), np.float64(high))))


def _typed(values: Values, transform: Transform) -> Values:
    """Cast a tabulated transform's values to the type in which the library holds them."""
    is_plain = values.dtype != object and transform.has(*TABULATED)
    fits = is_plain and (transform.dtype.kind == "f" or np.isfinite(values).all())
    return values.astype(transform.dtype) if fits else values


def _as_numbers(answers: Any) -> tuple[Values, np.dtype[Any]]:
    """Return the answers as doubles, unless some are not numbers, and the type that they had."""
    array = np.asarray(answers)
    if array.dtype.kind not in "biuf":
        values = list(map(plain, array.tolist()))
        if not all(isinstance(each, int | float) for each in values):
            return np.array(values, dtype=object), OBJECT
        array = np.array(values)
    return array.astype(DOUBLE), array.dtype
