"""Reading a column as the model reads the cells that the engine's driver returns.

A column whose type was not declared is expected to have the model's own. Any other type is read
right, or it fails a check.
"""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ...model import ColumnType, Model
from ...model.cells import encode_column
from ...model.grammar import DECIMAL, FALSE_WORDS, TRUE_WORDS
from ...support.errors import DataError, OptionError
from ...support.options import named
from .cell import Cell, Check, nullified
from .column_types import DeclaredType, TypeFamily, unpadded_texts
from .dates import date_type
from .dialect import SqlDialect
from .nodes import NULL, Call, Literal, Node, among, apply, case, infix, short
from .reading_numbers import boundaries, check_not_text, is_read_by_formula, read_number

_PRINTED_BOOLEANS = "'false', 'true', '0', '1', '0.0', '1.0'"
_PRINTED_NANS = "NaN", "nan", "-nan"
_is_number = re.compile(f"{DECIMAL}|-?inf").fullmatch
_is_boolean = re.compile("[Ff]alse|[Tt]rue").fullmatch
_is_escaped_in_bytes = re.compile(r"""[^ -~]|['"\\]""").search  # DuckDB prints these as \xC3
_is_short_whole = re.compile("[0-9]{1,15}|-[1-9][0-9]{0,14}").fullmatch  # printed with no exponent


class ColumnReading(NamedTuple):
    value: Node
    """The cell's value, which is NULL if the cell is missing."""
    sql_type: str = ""
    """The type of the value, unless it is a double."""
    literals: Sequence[Sequence[Node]] = ()
    """For each category of a text or boolean column, the literals that stand for it."""
    checks: Sequence[Check] = ()


def read_column(
    model: Model, index: int, x: Node, type: DeclaredType, dialect: SqlDialect
) -> ColumnReading:
    cell = Cell(model.columns[index], x, type, dialect)
    if cell.column.type is ColumnType.NUMBER:
        reading = ColumnReading(read_number(cell, lambda: boundaries(model, index)))
    elif type.family is not TypeFamily.TEXT:
        reading = _read_code(cell)
    elif cell.column.type is ColumnType.TEXT:
        reading = _read_text(cell)
        if not type.sql:
            _check_is_text(cell, model, index)
    else:
        reading = _read_word(cell)
    return reading._replace(checks=cell.checks)


def as_parameter(type: DeclaredType, dialect: SqlDialect) -> DeclaredType:
    """Choose the type of a function's parameter for such a column, so that no digit is lost."""
    if type.family is TypeFamily.DATE:
        return type._replace(sql=type.sql or date_type(dialect))
    if type.sql and type.may_be_float32 and dialect.reading.from_float32:
        return type
    if type.family in (TypeFamily.DECIMAL, TypeFamily.FLOAT):
        return DeclaredType.parse(dialect.types.double)._replace(scale=type.scale)
    return type._replace(sql=dialect.types.widest(type.family))


def _read_text(cell: Cell) -> ColumnReading:
    column, rules, text = cell.column, cell.rules, cell.text
    texts = {each: each for each in (*column.categories, *column.missing_texts)}
    if column.trim:
        text = cell.trimmed
    elif cell.type.is_padded and rules.trim_end:
        text = apply(rules.trim_end, text)
        texts = {own: bare for bare, own in unpadded_texts(column, cell.type).items()}
    elif not cell.type.sql:
        is_padded = any(each.endswith(" ") for each in texts)
        if pattern := rules.padded if is_padded else rules.unpadded:
            text = cell.filled(pattern)
        elif test := rules.loses_padding if is_padded else rules.keeps_padding:
            cell.check(test, "needs a declared type, as it pads")
    if rules.is_escaped and not cell.type.sql and any(map(_is_escaped_in_bytes, texts)):
        cell.check(rules.is_escaped, "may hold bytes: decode them, or declare it as text")

    literal = cell.dialect.exact_literal
    missing = [literal(texts[each]) for each in column.missing_texts if each in texts]
    literals = [[literal(texts[each])] if each in texts else [] for each in column.categories]
    return ColumnReading(nullified(cell.exact(text), missing), cell.dialect.types.text, literals)


def _check_is_text(cell: Cell, model: Model, index: int) -> None:
    """Refuse a numeric column for text categories: the engine may print 7 as 7.0, or 007 as 7."""
    column, rules = cell.column, cell.rules
    if not (codes := [x for x in column.categories if _is_number(x) or _is_boolean(x)]):
        if cell.dialect.operations.nan_to_null and _nan_as_text_may_differ(model, index):
            _check_is_not_nan(cell)
        return
    is_wrong = infix("IS NOT", cell.x, NULL)
    if all(map(_is_short_whole, codes)):
        stripped = list(map(Literal, column.padded_codes))
        is_stripped = [among(cell.text, stripped)] if stripped else []
        is_wrong = infix("OR", cell.filled(rules.is_not_whole), *is_stripped)
    test = infix("AND", cell.filled(rules.is_not_text), is_wrong)
    cell.check(test, "must be text, but holds numbers")


def _check_is_not_nan(cell: Cell) -> None:
    """Refuse a float's NaN among words. It is missing, but its text would be read as a word."""
    column, rules = cell.column, cell.rules
    words = [word for word in _PRINTED_NANS if word not in column.missing_texts]
    test, problem = rules.is_not_text, "must be text, but holds numbers"
    if rules.is_not_sqlite and set(words).isdisjoint(column.categories):
        # In `standard`, the test of the type fails on an enum. So we leave that test out, and a
        # text cell that holds the word NaN is refused too.
        test, problem = rules.is_not_sqlite, "holds NaN, and so needs a declared type"
    if words:
        is_nan = among(cell.exact(cell.text), list(map(cell.dialect.exact_literal, words)))
        cell.check(infix("AND", is_nan, cell.filled(test)), problem)


def _nan_as_text_may_differ(model: Model, index: int) -> bool:
    """Return whether the word NaN could reach another leaf than a missing value does."""
    forest = model.forest
    return (
        "nan" in map(str.lower, model.columns[index].categories)
        or bool(forest.missing_left[forest.feature == index].any())
        or is_read_by_formula(model, index)
    )


def _read_word(cell: Cell) -> ColumnReading:
    """Read a boolean as its text in lower case, which suits booleans, 0 and 1, and words alike."""
    literal, rules = cell.dialect.exact_literal, cell.rules
    if not cell.type.sql:  # As text, 1.00 and NaN are unseen. As numbers, they are not.
        test = f"{rules.is_not_text} AND LOWER({{text}}) NOT IN ({_PRINTED_BOOLEANS})"
        cell.check(rules.is_unclear_boolean or test, "needs a declared type")
    value = cell.exact(Call("LOWER", [cell.trimmed]))
    if tokens := list(map(literal, cell.column.missing_tokens)):  # their letter case counts
        value = case([(among(cell.exact(cell.trimmed), tokens, is_in=False), value)])
    literals = [list(map(literal, words)) for words in (FALSE_WORDS, TRUE_WORDS)]
    return ColumnReading(nullified(value, [literal("")]), cell.dialect.types.text, literals)


def _read_code(cell: Cell) -> ColumnReading:
    """Read a number or a boolean that stands for a category. It is compared by value, not text."""
    family, codes = cell.type.family, _codes_of_numbers(cell)
    is_long = family is TypeFamily.DECIMAL and any(abs(number) > 2**53 for number in codes)
    if family in (TypeFamily.BOOLEAN, TypeFamily.INTEGER) or is_long:
        check_not_text(cell)
        value, sql_type = cell.x, cell.dialect.types.widest(family)
    else:
        value, sql_type = read_number(cell, lambda: None), ""
    literals: list[list[Node]] = [[] for _ in cell.column.categories]
    for number, code in codes.items():
        literal = Literal(number) if sql_type and isinstance(number, int) else short(float(number))
        if math.isnan(code):
            value = nullified(value, [literal])
        elif code >= 0:
            literals[int(code)].append(literal)
    if cell.column.categories and not any(literals):
        raise _refusal(cell, f"categories such as {cell.column.categories[0]!r}, which")
    return ColumnReading(value, sql_type, literals)


def _codes_of_numbers(cell: Cell) -> dict[float, float]:
    """Encode each number or boolean that could be a category or a missing token."""
    column, numbers = cell.column, list[float]((False, True))
    if cell.type.family is not TypeFamily.BOOLEAN:
        texts = filter(_is_number, ("0", "1", *column.categories, *column.missing_tokens))
        numbers = [int(Decimal(x)) if float(x).is_integer() else float(x) for x in texts]
    try:
        codes = encode_column(column, np.array(list(map(cell.type.holding, numbers)), object))
    except DataError:
        padded = next(iter(column.padded_codes.values()))
        raise _refusal(cell, f"the category {padded!r}, whose zeros") from None
    return dict(zip(numbers, codes.tolist(), strict=True))


def _refusal(cell: Cell, what: str) -> OptionError:
    problem = f"{cell.column.name!r} has {what} {cell.type.sql} cannot hold"
    return OptionError(f"{problem}: store it as text, or correct {named('types')}", "types")
