"""Formulas as people read them, such as "debt / (income + 1)"."""

import math
import re
from collections.abc import Sequence
from typing import Any

from ..model import Column, ColumnType, Feature, LookupTable
from ..model.dates import FIRST, LAST, format_date
from ..model.expressions import Expression, Term, column_index
from ..support.wording import counted, plain_number
from .clauses import format_category, format_threshold, quoted

# Each operator's symbol and precedence. Other operations are printed as function calls.
_INFIX = {
    "less": ("<", 0),
    "less_equal": ("<=", 0),
    "equal": ("=", 0),
    "greater": (">", 0),
    "greater_equal": (">=", 0),
    "add": ("+", 2),
    "subtract": ("-", 2),
    "multiply": ("*", 3),
    "divide": ("/", 3),
}
_ORDERINGS = {  # whether high values pass, and whether the test is strict
    "less": (False, True), "less_equal": (False, False),
    "greater": (True, True), "greater_equal": (True, False),
}  # fmt: skip
_LISTED_ROWS = 8
_is_phrase = re.compile(r"[^\W\d]\w*([ .-]\w+)+").fullmatch  # clear unless it is beside arithmetic


def format_formula(columns: Sequence[Column], term: Term, outer_precedence: int = 0) -> str:
    if isinstance(term, float):
        return "missing" if math.isnan(term) else plain_number(term)
    assert isinstance(term, Expression)
    arguments: Any = term.arguments
    match term.operation:
        case "column":
            name = columns[arguments[0]].name
            is_clear = name.isidentifier() or (outer_precedence < 2 and _is_phrase(name))
            return name if is_clear and name not in ("inf", "missing") else quoted(name)
        case "missing":
            return "missing"
        case "lookup":
            table, position, *keys = arguments
            text, precedence = _format_lookup(columns, table, position, keys)
        case operation if operation in _ORDERINGS and _is_float32_test(columns, arguments):
            is_above, is_strict = _ORDERINGS[operation]
            last = (
                arguments[1] if is_above == is_strict else math.nextafter(arguments[1], -math.inf)
            )
            number, goes_left = format_threshold(last, True, None)
            symbol = ((">=", ">") if is_above else ("<", "<="))[goes_left]
            text, precedence = f"{format_formula(columns, arguments[0])} {symbol} {number}", 0
        case operation if operation in _INFIX:
            symbol, precedence = _INFIX[operation]
            # In floating point a + (b + c) differs from a + b + c, so those parentheses stay.
            left, right = _format_arguments(columns, term, max(precedence, 1), precedence + 1)
            text = f"{left} {symbol} {right}"
        case operation:
            return f"{operation}({', '.join(_format_arguments(columns, term, 0, 0, 0))})"
    return f"({text})" if precedence < outer_precedence else text


def format_keys(columns: Sequence[Column], keys: Sequence[Term]) -> str:
    return ", ".join(format_formula(columns, key) for key in keys)


def with_fresh_names(old: Sequence[Feature], new: Sequence[Feature]) -> tuple[Feature, ...]:
    """Rename the derived features after their columns or categories were renamed.

    That concerns a feature that is named by its formula, or after its lookup's keys.
    """
    columns = [[x.source for x in each if isinstance(x.source, Column)] for each in (old, new)]
    features = list(new)
    for at in range(len(columns[0]), len(features)):
        terms: list[Any] = [vars(each[at].source)["expression"] for each in (old, new)]
        if terms[0].operation == "lookup":
            before, after = map(format_keys, columns, (each.arguments[2:] for each in terms))
            name = old[at].name.replace(f"({before}", f"({after}", 1)
        else:
            before, after = map(format_formula, columns, terms)
            name = after if old[at].name == before else old[at].name
        features[at] = new[at] if name == new[at].name else new[at].with_source(name=name)
    return tuple(features)


def _format_arguments(columns: Sequence[Column], term: Expression, *precedences: int) -> list[str]:
    """Print an operation's arguments. A constant beside a date is printed as a date."""
    has_date = any(_column_of(columns, each).type is ColumnType.DATE for each in term.arguments)
    has_date = has_date and term.operation not in ("add", "multiply", "divide")
    return [
        format_date(each)
        if has_date and isinstance(each, float) and FIRST <= each <= LAST
        else format_formula(columns, each, precedence)
        for each, precedence in zip(term.arguments, precedences, strict=False)
    ]


def _format_lookup(
    columns: Sequence[Column], table: LookupTable, position: int, keys: list[Expression]
) -> tuple[str, int]:
    """Return a lookup's text and its precedence. A short table is listed in full."""
    names = ", ".join(format_formula(columns, key, int(len(table.keys) == 1)) for key in keys)
    values = [
        format_formula(columns, each)
        for each in table.values[: _LISTED_ROWS + 1, position].tolist()
    ]
    if len(table.keys) > _LISTED_ROWS:
        return f"lookup({names}) in a table of {counted(len(table.keys), 'row')}", 0
    key_columns = [_column_of(columns, key) for key in keys]
    rows = [", ".join(map(_format_key, key_columns, row)) for row in table.keys.tolist()]
    if len(keys) == 1 and values == ["1", "0"]:
        return f"{names} {'is' if math.isnan(table.keys.item()) else '='} {rows[0]}", 0
    listed = "; ".join(f"{row} → {value}" for row, value in zip(rows, values, strict=False))
    return f"lookup({names}: {listed}; else {values[-1]})", 4


def _is_float32_test(columns: Sequence[Column], arguments: Sequence[Term]) -> bool:
    """Return whether a float32 column is compared with a constant, which then prints shorter."""
    return _column_of(columns, arguments[0]).float32 and isinstance(arguments[1], float)


def _format_key(column: Column, key: float) -> str:
    if math.isnan(key):
        return "missing"
    if column.type is ColumnType.DATE:
        return format_date(key)
    return format_category(key if column.is_ordered else column.categories[int(key)])


def _column_of(columns: Sequence[Column], term: Term) -> Column:
    """Return the column that a term stands for. Any other term counts as a numeric column."""
    return Column("") if (index := column_index(term)) is None else columns[index]
