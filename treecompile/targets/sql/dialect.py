"""What differs between engines. A field that holds SQL is a `str.format` pattern over `{x}`."""

import math
from enum import Enum, auto
from typing import NamedTuple

from .column_types import TypeFamily
from .nodes import Cast, Literal, Node, apply
from .reading_rules import ReadingRules


class LetterCase(Enum):
    IGNORED = auto()
    ASCII_IGNORED = auto()
    EXACT = auto()
    UPPER = auto()  # exact, but a column that was created as `age` is named AGE


class NameRules(NamedTuple):
    quotes: str = '""'
    letter_case: LetterCase = LetterCase.IGNORED
    backslash_escapes: bool = False
    max_bytes: int = 255
    forbidden: str = r"^$"  # a regular expression for what no column's name can hold
    aliases_shadow: bool = False  # `a AS b` hides the column b from the rest of its SELECT
    needs_table: bool = False  # an unknown column is read as a string, unless its table is named


class Escaping(Enum):
    STANDARD = auto()  # quotes are doubled, and a backslash is an ordinary character
    NATIONAL = auto()  # the same in N'...'
    BACKSLASH = auto()
    POSTGRES = auto()  # E'...', which means the same under any standard_conforming_strings
    MYSQL = auto()  # hexadecimal, which means the same under any sql_mode


class LiteralRules(NamedTuple):
    infinity: str | None
    escaping: Escaping = Escaping.STANDARD
    dollar: str = "$"  # an escape, where ${ would be filled in or $$ would end a function
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    needs_exponent: bool = True  # without one, a literal is a decimal that may convert inexactly
    rounds_twice: bool = False  # as SQLite does when it parses a literal
    double: str | None = None  # makes a literal a double, where its exponent does not
    converts_exactly: bool = True  # a bare literal that meets a double loses no digit


class SqlTypes(NamedTuple):
    double: str = "DOUBLE"
    text: str = "VARCHAR"
    boolean: str = "BOOLEAN"
    integer: str = "BIGINT"
    decimal: str = "DECIMAL(38, 9)"

    def widest(self, family: TypeFamily) -> str:
        return self.double if family is TypeFamily.FLOAT else getattr(self, family.name.lower())


class SqlOperations(NamedTuple):
    nan_to_null: str | None = "NULLIF({x}, 'NaN')"
    to_text: str | None = None  # where a CAST will not do
    trim: str = "TRIM({x}, ' ')"
    concatenate: str = "{x} || {y}"
    exact: str | None = None  # makes text compare by its bytes, whatever its collation
    exact_literal: str | None = None  # makes a literal comparable with such text
    error: str | None = None  # a double that raises the message x, where a CAST of it will not
    sign_of_zero: str = "ATAN2({x}, -1)"  # positive for 0.0, and negative for -0.0
    bit_and: str | None = "({x} & {y})"
    greatest: str | None = "GREATEST"
    log: str = "LN"
    floor: str | None = None  # where FLOOR gives an integer
    pick: str | None = None  # the item at position x, counted from 1, of a list of literals


class PlanRules(NamedTuple):
    """The hints that get a fast plan from the engine."""

    fence: str = ""  # a clause that keeps a CTE from being computed again at each use
    materialized: bool = False  # AS MATERIALIZED keeps filters out, where the fence does not
    view_fence: str = ""  # the same, but it lets a filter in, so that an index can find a key
    opaque: str | None = None  # hides an output from a filter, which would repeat the trees
    cross_apply: bool = False  # in place of WITH, which could not stand in a subquery
    no_jit: str | None = None  # wraps an expression, so that no JIT spends seconds on it
    own_method: str | None = None  # has x compiled apart, in a lambda of `{unused}`
    fold: str | None = None  # adds a list to x in order, where running totals overflow the stack
    names_terms: bool = False  # DuckDB's planner visits a term again for each + above it
    max_in_list: int | None = None  # DuckDB makes a longer list a join, which reorders the rows
    long_list: str | None = None  # tests a longer one, which is otherwise cut into pieces
    exact_is_subquery: bool = False  # PostgreSQL plans it at each use, and DuckDB makes it a join


class FunctionRules(NamedTuple):
    max_arguments: int = 1000
    prefix: str = ""  # of a parameter's name
    bad_ending: str | None = None  # a regular expression for names that the engine misreads
    max_signature: float = math.inf  # in bytes
    has_schemas: bool = True
    has_types: bool = True
    has_variables: bool = False


class SqlLimits(NamedTuple):
    nesting: int = 12
    terms: int = 250  # in one sum, before the total moves on to another CTE
    expression_terms: int = 900
    stages: int = 1000
    columns: int = 1000
    array: int = 1_000_000  # the items of an array or a list
    items: int | None = None  # the names and constants of a select list, with each name expanded
    bytes: float = math.inf
    view_bytes: float = math.inf
    bytes_without_settings: float = math.inf


class SqlDialect(NamedTuple):
    name: str
    engines: str
    literals: LiteralRules
    names: NameRules = NameRules()
    types: SqlTypes = SqlTypes()
    operations: SqlOperations = SqlOperations()
    plan: PlanRules = PlanRules()
    functions: FunctionRules = FunctionRules()
    limits: SqlLimits = SqlLimits()
    reading: ReadingRules = ReadingRules()
    was_run: bool = True

    def to_text(self, x: Node) -> Node:
        pattern = self.operations.to_text
        return apply(pattern, x) if pattern else Cast(x, self.types.text)

    def exact_literal(self, text: str) -> Node:
        return apply(self.operations.exact_literal, Literal(text))

    def message(self, text: str, cell: Node) -> Node:
        """Build an error message that ends in the cell's text.

        A constant message could fail while the query is planned. The leading $ makes it a bad JSON
        path, which is how SQLite is made to fail.
        """
        return apply(self.operations.concatenate, Literal(f"$ {text}"), y=cell)

    def failure(self, message: Node) -> Node:
        """Build an expression of type double that fails the statement with this message."""
        pattern = self.operations.error
        return apply(pattern, message) if pattern else Cast(message, self.types.double)

    def error(self, text: str, cell: Node) -> Node:
        return self.failure(self.message(text, cell))
