"""Reading a date column as the dialect's timestamp, and comparing it with a threshold."""

import re

from ...model import ColumnType
from ...model.dates import LAST, as_datetimes, format_date, next_dates
from ...support.errors import OptionError
from ...support.options import named
from .cell import Cell, Check, guard, nullified
from .column_types import TypeFamily
from .date_rules import DATE_RULES, DateRules
from .dialect import SqlDialect
from .nodes import NULL, Cast, Identifier, Literal, Node, apply, case, infix
from .stages import Stage, Stages

_ZEROS = "'0000-00-00 00:00:00.000000000'"
_ZONES = "'+00:00'", "'+0000'", "'+00'", "'Z'"
_BARE = "REPLACE(" * 5 + "{x}, 'T', ' ')" + "".join(f", {zone}, '')" for zone in _ZONES)
_DIGITS_AS_ZEROS = "REPLACE(" * 9 + "{x}\n  " + "".join(f", '{n}', '0')" for n in range(1, 10))
_REST, _CUT = f"SUBSTR({_ZEROS}, LENGTH({{x}}) + 1, 29)", "SUBSTR({x}, 1, 26)"
_LEAP = ", ".join(f"'{year:02}'" for year in range(0, 100, 4))
# The engines' own parsers take more than the grammar, and some move an impossible day.
_IS_NO_DATE = f"""({{x}} IS NOT NULL AND NOT (
  {{zeros}} = SUBSTR({_ZEROS}, 1, LENGTH({{bare}}))
  AND (LENGTH({{bare}}) IN (16, 19) OR LENGTH({{bare}}) > 20
    OR LENGTH({{bare}}) = 10 AND LENGTH({{x}}) = 10)
  AND SUBSTR({{x}}, LENGTH({{bare}}) + 1, 29) IN ('', {", ".join(_ZONES)})
  AND SUBSTR({{x}}, 1, 4) <> '0000' AND SUBSTR({{x}}, 6, 2) BETWEEN '01' AND '12'
  AND SUBSTR({{x}}, 9, 2) BETWEEN '01' AND '31' AND SUBSTR({{x}}, 12, 2) < '24'
  AND SUBSTR({{x}}, 15, 1) < '6' AND SUBSTR({{x}}, 18, 1) < '6'
  AND SUBSTR({{x}}, 6, 5) NOT IN ('02-30', '02-31', '04-31', '06-31', '09-31', '11-31')
  AND (SUBSTR({{x}}, 6, 5) <> '02-29'
    OR SUBSTR({{x}}, CASE SUBSTR({{x}}, 3, 2) WHEN '00' THEN 1 ELSE 3 END, 2)
    IN ({_LEAP}))
))"""
_has_zone = re.compile(r"with (local )?time zone|tz$|offset").search


def date_type(dialect: SqlDialect) -> str:
    return DATE_RULES[dialect.name].type or dialect.types.text


def has_zone(type_name: str) -> bool:
    return bool(_has_zone(type_name)) and not type_name.endswith("ntz")


def read_date(cell: Cell, name: Identifier, stages: Stages) -> Node:
    """Read a date column as a value with this name. Any checks are added to the cell's."""
    column, type, rules = cell.column, cell.type, DATE_RULES[cell.dialect.name]
    if column.type is not ColumnType.DATE or type.family not in (TypeFamily.DATE, TypeFamily.TEXT):
        problem = f"{column.name!r} is a {column.type} column, which {type.sql} cannot hold"
        raise OptionError(f"{problem}: convert it in a view, or correct {named('types')}", "types")
    if type.family is TypeFamily.TEXT or not rules.type:
        return _parse(cell, name, stages)
    if not type.sql:
        cell.check(rules.is_other_type, "needs a declared type, unless it is a date with no zone")
    if rules.is_invalid:
        cell.check(rules.is_invalid, "holds a date that is not in the calendar")
    in_utc = apply(rules.in_utc if has_zone(type.name) else None, cell.x)
    return stages.define(name, Cast(in_utc, rules.type), rules.type)


def compare_date(x: Node, last: float, is_below: bool, dialect: SqlDialect) -> Node:
    """Build the test that a date is at most `last` if `is_below`, or else that it is above.

    The test compares with the next date, so digits finer than the model's change nothing.
    """
    rules = DATE_RULES[dialect.name]
    if last >= LAST:
        return infix("IS NOT", x, NULL) if is_below else infix("=", Literal(1), Literal(0))
    following = next_dates(last).item()
    text = str(as_datetimes(following)).replace("T", " ")
    text = text.removesuffix(".000000") if rules.type else format_date(following)
    return infix("<" if is_below else ">=", x, apply(rules.literal, Literal(text)))


def _parse(cell: Cell, name: Identifier, stages: Stages) -> Node:
    """Check ISO 8601 text, pad it to full length, and cast it if the dialect has timestamps."""
    dialect, rules = cell.dialect, DATE_RULES[cell.dialect.name]
    kind = dialect.types.text
    read = nullified(cell.trimmed, list(map(Literal, cell.column.missing_texts)))
    text = stages.define(name._replace(name=f"{name.name}_text"), read, kind)
    bare = stages.define(name._replace(name=f"{name.name}_no_zone"), apply(_BARE, read), kind)
    # Without the fence, MariaDB merges the stages, and its check then fails on valid text.
    stages.all[0].is_fenced = True
    rest = apply(_in_dialect(_REST, rules), bare)
    value = apply(_in_dialect(_CUT, rules), apply(dialect.operations.concatenate, bare, y=rest))
    value = Cast(value, rules.type) if rules.type else value
    if not (cell.is_trusted and cell.type.family is TypeFamily.DATE):
        zeros = apply(_DIGITS_AS_ZEROS, bare)
        zeros = zeros if dialect.plan.exact_is_subquery else cell.exact(zeros)
        test = apply(_in_dialect(_IS_NO_DATE, rules), text, bare=bare, zeros=zeros)
        problem = f"{cell.column.name} must be an ISO 8601 date, in UTC or with no zone, but holds "
        check = Check(test, dialect.message(problem, text))
        if stages.is_inline:  # each use would repeat the check
            cell.checks.append(check)
        else:
            value = case([(infix("IS", guard([check], dialect), NULL), value)])
    return stages.derive(name, value, Stage("dates", is_fenced=True), date_type(dialect))


def _in_dialect(pattern: str, rules: DateRules) -> str:
    return pattern.replace("SUBSTR", rules.substring).replace("LENGTH", rules.length)
