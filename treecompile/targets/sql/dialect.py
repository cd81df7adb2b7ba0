"""What each engine spells differently, and how much it can take.

Spellings are `str.format` patterns. In those that read a cell, `{x}` is a column of any type.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any


class Escaping(Enum):
    """How a string literal holds a quote or a backslash."""

    STANDARD = auto()
    """Quotes are doubled, and a backslash is ordinary."""
    BACKSLASH = auto()
    POSTGRES = auto()
    """E'...', which means the same under any standard_conforming_strings."""
    MYSQL = auto()
    """Hexadecimal, which means the same under any sql_mode."""


@dataclass(frozen=True)
class Dialect:
    name: str
    engines: str

    quotes: str = '""'
    escapes_names: bool = False
    """Whether a backslash escapes within a quoted name."""
    names_have_case: bool = False
    folds_only_ascii: bool = False
    folds_to_upper: bool = False
    """Whether a column created as `age` is really named AGE."""
    aliases_shadow: bool = False
    """Whether `a AS b` hides the column b from the rest of its own SELECT."""
    needs_table_name: bool = False
    """Whether an unknown column would be taken as a string, unless its table is named."""
    name_bytes: int = 255
    bad_names: str = r"^$"
    """A pattern that finds what no column's name can hold."""
    escaping: Escaping = Escaping.STANDARD
    dollar: str = "$"
    """An escape for it, where ${ would be filled in or $$ would end a function's body."""
    string_prefix: str = ""
    booleans: tuple[str, str] = ("FALSE", "TRUE")

    double_type: str = "DOUBLE"
    text_type: str = "VARCHAR"
    boolean_type: str = "BOOLEAN"
    double: str = "{}"
    """Makes a literal a double, where its exponent does not."""
    converts_literals: bool = True
    """Whether a bare literal that meets a double is converted exactly."""
    infinity: str = "CAST('Infinity' AS DOUBLE)"

    number: str = "CAST({x} AS DOUBLE)"
    """A cell as a double, and NULL for NaN."""
    is_number: str | None = None
    """Needed where `number` reads a word as 0 and raises no error."""
    refusal: str = ""
    """There, a double that raises an error with a message, and is worked out only when reached."""
    is_text: str | None = None
    """A cheap test that saves turning every number into text."""
    is_text_not_number: str | None = None
    """A cheaper one, for a column that can be cast to a number."""
    odd_number: tuple[str, str] | None = None
    """A test for the cells that `number` would misread, and how to read those."""
    casts_booleans: bool = True
    text: str = "CAST({x} AS VARCHAR)"
    trim: str = "TRIM({}, ' ')"
    join: str = "{} || {}"
    exact: str = "{}"
    """Makes text compare by its bytes, whatever the column's collation."""
    exact_string: str = "{}"
    """Makes a literal comparable with such text."""

    bit_and: str = "({} & {})"
    greatest: str | None = "GREATEST({})"
    log: str = "LN({})"
    pick: str | None = None
    """The item at a position, counted from 1, of a list of literals."""
    fold: str | None = None
    """Adds up a list in order, where running totals would not help."""
    max_in_list: int | None = None
    """DuckDB makes a join of each longer list, which is slow to plan and reorders the rows."""
    names_terms: bool = False
    """Whether each tree gets a column: DuckDB's planner visits a term again for each + above it."""
    uncompiled: str | None = None
    """Wraps an expression so that no JIT spends seconds compiling it."""

    parameter: str = "arg"
    types_arguments: bool = True
    has_variables: bool = False
    """Whether a function names its steps' values, rather than being one expression."""
    materialized: bool = False
    """Whether AS MATERIALIZED is what keeps a step from being computed once for each use."""
    fence: str = ""
    """Or the clause that does so."""

    max_nesting: int = 12
    max_terms: int = 250
    """In one a + b + ..., before the total moves on to another step."""
    max_expression_terms: int = 900
    max_steps: int = 1000
    max_columns: int = 1000
    max_arguments: int = 1000
    max_bytes: float = math.inf
    bytes_without_settings: float = math.inf
    max_view_bytes: int | None = None
    if_marked: Mapping[str, Any] = field(default_factory=dict)
    """Fields that differ for a numeric column that is known to hold words."""
    in_expressions: Mapping[str, Any] = field(default_factory=dict)
    """Fields that differ in an expression, which has to be valid in a generated column."""
