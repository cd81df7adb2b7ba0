"""Dates and durations are traced here. Formulas hold both as microseconds."""

import datetime
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ...model.dates import DAY, SECOND, encode_date
from ...model.expressions import Expression, Term, call, column_index
from ...model.operations import COMPARISONS, DATE_PARTS
from ..folding.formulas import express
from ..folding.tabulation import look_up
from ..folding.transforms import DOUBLE, Transform
from .values import FLAG, Value, by_edges, first_value, refuse, term

DATE, DURATION = np.dtype("M8[us]"), np.dtype("m8[us]")
_ISO_FORMAT = re.compile(r"ISO8601|mixed|%Y-%m-%d([ T]%H:%M(:%S(\.%f)?)?)?")
_PARTS = {name: name for name in DATE_PARTS} | {
    "dayofweek": "weekday",
    "day_of_week": "weekday",
    "dayofyear": "day_of_year",
}
_RANGES = {
    "quarter": range(1, 5),
    "month": range(1, 13),
    "day": range(1, 32),
    "weekday": range(7),
    "day_of_year": range(1, 367),
    "hour": range(24),
    "minute": range(60),
}


def to_datetime(
    value: Value,
    errors: str = "raise",
    dayfirst: bool = False,
    format: str | None = None,
    unit: str | None = None,
    **harmless: Any,
) -> Value:
    if value.dtype == DATE:
        return value
    column = value.transform.column
    if value.transform.operations or column >= len(value.scope.cells) or unit:
        refuse("it makes dates of something other than a column as it is in the table")
    if dayfirst or not _ISO_FORMAT.fullmatch(format or "ISO8601"):
        refuse("it parses dates that are not written as 2024-03-01: convert the column first")
    value.scope.preprocessing.dates.add(column)
    return value.becomes(Transform(column, (), DATE))


def as_given(value: Value) -> Value:
    """A column that holds dates in `data` needs no to_datetime."""
    cells = None if value.transform.operations else value.source_cells
    return to_datetime(value) if cells is not None and cells.dtype.kind == "M" else value


def _kind(operand: Any) -> str:
    """Return NumPy's letter for the operand's kind: M for a date, and m for a duration."""
    if isinstance(operand, Value):
        return operand.dtype.kind
    if isinstance(operand, datetime.timedelta | np.timedelta64):
        return "m"
    return "M" if isinstance(operand, datetime.date | np.datetime64) else "f"


def is_dated(operand: Any) -> bool:
    return _kind(operand) in "mM"


def as_term(operand: Any) -> Term:
    """Return an operand for a formula. It may be a constant date or duration."""
    if isinstance(operand, Value) or operand is pd.NaT:
        return term(np.nan if operand is pd.NaT else operand)
    if isinstance(operand, str) or _kind(operand) == "M":
        date = encode_date(pd.Timestamp(operand))
        return refuse(f"the date {operand} has a time zone") if date is None else date
    if _kind(operand) == "m":
        return float(pd.Timedelta(operand) / pd.Timedelta(microseconds=1))
    return term(operand)


def apply(ufunc: Any, *operands: Any) -> Value:
    # Beside a date, text is a date. So is a column whose type is not known.
    has_date = "M" in map(_kind, operands)
    operands = tuple(map(_as_date if has_date else _as_duration, operands))
    name, kinds = ufunc.__name__, "".join(_kind(x).replace("i", "f") for x in operands)
    terms, value = list(map(as_term, operands)), first_value(*operands)
    assert value is not None
    match name, kinds:
        case ("subtract", "MM") | ("add" | "subtract" | "minimum" | "maximum", "mm"):
            return value.with_formula(call(name, *terms), DURATION)
        case ("add" | "subtract", "Mm") | ("add", "mM") | ("minimum" | "maximum", "MM"):
            return value.with_formula(call(name, *terms), DATE)
        case "divide", "mm":
            return value.with_formula(call(name, *terms), DOUBLE)
        case "floor_divide", "mm":
            return value.with_formula(call("floor", call("divide", *terms)), np.int64)
        case _, "MM" | "mm" if name in COMPARISONS:
            return value.with_formula(call(name, *terms), FLAG)
        case "not_equal", "MM" | "mm":
            return value.with_formula(1.0 - call("equal", *terms), FLAG)
    return refuse(f"it calls {name} on dates or durations: take .dt.days or a part of them first")


def _as_date(operand: Any) -> Any:
    if isinstance(operand, Value) and not is_dated(operand):
        return to_datetime(operand)
    return pd.Timestamp(operand) if isinstance(operand, str) else operand


def _as_duration(operand: Any) -> Any:
    """Take a difference of two columns as a duration: without `data`, only its use shows that."""
    if not (isinstance(operand, Value) and operand.dtype == DOUBLE) or operand.transform.operations:
        return operand
    match term(operand):
        case Expression("subtract", both) if None not in (columns := set(map(column_index, both))):
            operand.scope.preprocessing.dates.update(columns)  # type: ignore[arg-type]
            return operand.retyped(DURATION)
    return operand


def part(value: Value, name: str) -> Value:
    """Trace an attribute of `.dt`."""
    if (duration := _as_duration(value)).dtype == DURATION:
        return _duration_part(duration, name)
    date = term(to_datetime(value))
    assert isinstance(date, Expression)
    if name in _PARTS:
        return value.with_formula(call(_PARTS[name], date), np.int64)
    if name in ("normalize", "date"):
        return value.with_formula(call("floor", date / DAY) * DAY, DATE)
    if name in ("is_month_start", "is_month_end", "is_year_start", "is_year_end"):
        day = date + DAY if name.endswith("end") else date
        number = call("day" if "month" in name else "day_of_year", day)
        return value.with_formula(call("equal", number, 1.0), FLAG)
    if name in ("day_name", "month_name"):
        is_day = name == "day_name"
        count, step = (7, "D") if is_day else (12, "MS")
        dates = pd.date_range("2024-01-01", periods=count, freq=step)  # that day was a Monday
        names = np.array([*getattr(dates, name)(), np.nan], dtype=object)
        edges = np.arange(len(dates) - 1) + (not is_day)

        def name_of(numbers: Any) -> Any:
            return names[np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers))]

        return by_edges(part(value, "weekday" if is_day else "month"), edges, name_of, name)
    return refuse(f"it takes .dt.{name}, but the parts of a date are {', '.join(DATE_PARTS)}")


def iso_calendar(value: Value) -> dict[str, Value]:
    """A week belongs to the year that its Thursday is in."""
    weekday = call("weekday", date := term(to_datetime(value)))
    thursday = call("add", date, (3.0 - weekday) * DAY)
    week = call("floor", (call("day_of_year", thursday) + 6.0) / 7.0)
    parts = {"year": call("year", thursday), "week": week, "day": weekday + 1.0}
    return {name: value.with_formula(formula, np.uint32) for name, formula in parts.items()}


def _possible_numbers(value: Value) -> Sequence[int]:
    """Return every value of a date part, if the value is computed from one such part alone."""
    source = express(value.scope.preprocessing, Transform(value.transform.column))
    return _RANGES.get(source.operation, ())


def as_tabulated(value: Value) -> Value:
    """A date part has few values, so any function of it, such as a sine, can be looked up."""
    if not (numbers := _possible_numbers(value)):
        return value
    return _looked_up(value, numbers, value.transform.apply(np.array([*numbers, math.nan])))


def on_each_number(value: Value, function: Callable[[Any], Any]) -> Value | None:
    """Tabulate a Python function of a date part, which may branch. Return None for other values."""
    if value.transform.operations or not (numbers := _possible_numbers(value)):
        return None
    missing = math.nan
    with suppress(LookupError, ValueError):  # then the step itself takes no missing date
        missing = function(math.nan)
    return _looked_up(value, numbers, np.array([*map(function, numbers), missing], dtype=object))


def _looked_up(value: Value, numbers: Sequence[int], results: Any) -> Value:
    """The last result is that of a missing date."""
    source, outputs = Transform(value.transform.column), np.append(results, results[-1:])
    return value.becomes(look_up(source, [*map(float, numbers), math.nan], outputs))


def _duration_part(value: Value, name: str) -> Value:
    duration = term(value)
    assert isinstance(duration, Expression)
    if name == "total_seconds":
        return value.with_formula(duration / SECOND, DOUBLE)
    if name != "days":
        refuse(f"it takes .dt.{name} of a duration: use .dt.days or .dt.total_seconds()")
    if duration.operation == "subtract":
        return value.with_formula(call("days_between", *duration.arguments[::-1]), np.int64)
    return value.with_formula(call("floor", duration / DAY), np.int64)
