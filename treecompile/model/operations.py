"""The closed set of operations for derived features. Each is defined once, by primitives."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .dates import DAY, HOUR, MINUTE
from .expressions import PRIMITIVES, Expression, Term, call, column, variable
from .lookups import LookupTable


class Function(NamedTuple):
    """An operation that generated code defines as a function. The last step is its result."""

    summary: str
    parameters: tuple[str, ...]
    steps: dict[str, Expression]
    rounds: bool = False
    """Whether its steps can round or overflow. Arithmetic on a date is exact."""


def _first_if(comparison: str) -> Callable[[Term, Term], Expression]:
    def choose(a: Term, b: Term) -> Expression:
        return call("if", call("or", call(comparison, a, b), call("is_missing", a)), a, b)

    return choose


def _flag(comparison: str) -> Callable[[Term, Term], Expression]:
    return lambda a, b: call("if", call(comparison, a, b), 1.0, 0.0)


COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
}
MACROS: dict[str, Callable[..., Term]] = {
    "minimum": _first_if("<"),
    "maximum": _first_if(">"),
    "fill": lambda value, fill: call("if", call("is_missing", value), fill, value),
    **{name: _flag(comparison) for name, comparison in COMPARISONS.items()},
    "where": lambda flag, a, b: call("if", call("==", flag, 0.0), b, a),
    "missing": lambda: np.nan,
}
"""The operations that generated code writes inline, wherever they are used."""


def _floor(number: Expression) -> Expression:
    return call("floor", number)


def _of_date(summary: str, result: Expression, **steps: Expression) -> Function:
    return Function(summary, ("date",), steps | {"result": result})


_A, _B, _DATE, _DAYS, _CENTURY, _MONTHS, _YEARS = map(
    variable, ("a", "b", "date", "days", "century", "months", "years")
)
# Counting from March puts each leap day last in its year, so no month's length needs a table.
_JULIAN_DAYS, _SINCE_MARCH = call("julian_days", _DATE), call("days_since_march", _DATE)
_MONTHS_SINCE_MARCH = _floor((_DAYS * 5.0 + 2.0) / 153.0)
_SIZE, _SCALED = variable("size"), variable("scaled")
_FLOAT32_OVERFLOW, _TINY = 2.0**128 - 2.0**103, 1.5 * 2.0**-97

FUNCTIONS = {
    "remainder": Function(
        "What is left of a after whole multiples of b.",
        ("a", "b"),
        {"result": _A - _B * _floor(_A / _B)},
    ),
    "julian_days": _of_date(
        "The days since 1 March of the year 0, as if every fourth year were a leap year.",
        _DAYS + _CENTURY - _floor(_CENTURY / 4.0),
        days=_floor(_DATE / DAY) + 719468.0,
        century=_floor((_DAYS * 4.0 + 3.0) / 146097.0),
    ),
    "days_since_march": _of_date(
        "The days since the last 1 March.",
        _floor(call("remainder", _JULIAN_DAYS * 4.0 + 3.0, 1461.0) / 4.0),
    ),
    "year": _of_date(
        "The year of a date.", _floor(((_JULIAN_DAYS - 306.0) * 4.0 + 3.0) / 1461.0) + 1.0
    ),
    "month": _of_date(
        "The month of a date, from 1 to 12.",
        call("remainder", _MONTHS_SINCE_MARCH + 2.0, 12.0) + 1.0,
        days=_SINCE_MARCH,
    ),
    "quarter": _of_date(
        "The quarter of a date, from 1 to 4.", _floor((call("month", _DATE) + 2.0) / 3.0)
    ),
    "day": _of_date(
        "The day of the month, from 1 to 31.",
        _DAYS - _floor((_MONTHS * 153.0 + 2.0) / 5.0) + 1.0,
        days=_SINCE_MARCH,
        months=_MONTHS_SINCE_MARCH,
    ),
    "day_of_year": _of_date(
        "The day of the year, from 1 to 366.",
        _floor(_DATE / DAY) + 719163.0 - _DAYS,
        years=call("year", _DATE) - 1.0,
        days=_floor(_YEARS * 365.25) - _floor(_YEARS / 100.0) + _floor(_YEARS / 400.0),
    ),
    "weekday": _of_date(
        "The day of the week, from 0 for Monday to 6 for Sunday.",
        call("remainder", _floor(_DATE / DAY) + 3.0, 7.0),
    ),
    "hour": _of_date("The hour, from 0 to 23.", call("remainder", _floor(_DATE / HOUR), 24.0)),
    "minute": _of_date(
        "The minute, from 0 to 59.", call("remainder", _floor(_DATE / MINUTE), 60.0)
    ),
    "days_between": Function(
        "The whole days from date a to date b, rounded down.",
        ("a", "b"),
        {"result": _floor((_B - _A) / DAY)},
    ),
    "float32": Function(
        "The nearest float32, by Veltkamp's splitting.",
        ("a",),
        {
            "size": call("abs", _A),
            "scaled": call("if", call("<", _SIZE, _FLOAT32_OVERFLOW), _A, 0.0) * (2.0**29 + 1),
            # Below the normal range, adding this number rounds to a multiple of 2^-149.
            "tiny": _A + _TINY - _TINY,
            "result": call(
                "if",
                call("<", _SIZE, 2.0**-126),
                call("if", call("==", variable("tiny"), 0.0), _A * 0.0, variable("tiny")),
                call(
                    "if", call("<", _SIZE, _FLOAT32_OVERFLOW), _SCALED - (_SCALED - _A), _A * 1e300
                ),
            ),
        },
        rounds=True,
    ),
}
"""The operations that become functions. Each comes after those that it calls."""

DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "day_of_year", "hour", "minute")

FEATURE_OPERATIONS = {
    **dict.fromkeys(("add", "subtract", "multiply", "divide", *MACROS, "days_between"), 2),
    **dict.fromkeys(("floor", "float32", *DATE_PARTS), 1),
    "where": 3,
    "missing": 0,
}
"""The operations of a formula besides "column" and "lookup", with their numbers of arguments."""


def lookup(table: LookupTable, *keys: Expression, position: int = 0) -> Expression:
    """Make the expression for the value at `position` in the table's row for these keys."""
    return call("lookup", table, position, *keys)


@np.errstate(all="ignore")
def compute(term: Term, known: dict[Any, Any]) -> Any:
    """Compute a formula. `known` holds each column by its position, and caches the lookups."""
    return _value(term, known)


def _value(term: Any, known: dict[Any, Any]) -> Any:
    if type(term) is not Expression:
        return term
    operation = term.operation
    if operation in ("column", "variable"):
        return known[term.arguments[0]]
    if operation == "lookup":
        given: Any = term.arguments
        table, position, *keys = given
        if (rows := known.get(search := (table, *keys))) is None:
            rows = known[search] = table.find(*(_value(key, known) for key in keys))
        return table.values[rows, position]
    arguments = [_value(each, known) for each in term.arguments]
    if operation in _MACROS_ON_COLUMNS:
        return _value(_MACROS_ON_COLUMNS[operation], dict(enumerate(arguments)))
    if (function := FUNCTIONS.get(operation)) is None:
        return PRIMITIVES[operation](*arguments)
    variables = dict(zip(function.parameters, arguments, strict=True))
    for name, step in function.steps.items():
        variables[name] = _value(step, variables)
    return variables["result"]


_MACROS_ON_COLUMNS = {
    name: macro(*map(column, range(FEATURE_OPERATIONS[name]))) for name, macro in MACROS.items()
}
