"""What each engine spells differently, and how much it can take.

Spellings are `str.format` patterns. In those that read a cell, `{x}` is a column of any type.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from ...model.errors import OptionError, suggestion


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
    is_number_if_marked: str | None = None
    """Takes its place where the column is known to hold words."""
    is_text: str | None = None
    """A cheap test that saves turning every number into text."""
    is_read_as_text: str | None = None
    """Finds the cells that `number` reads rightly only once they are trimmed text."""
    casts_booleans: bool = True
    text: str = "CAST({x} AS VARCHAR)"
    trim: str = "TRIM({}, ' ')"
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
    in_expressions: Mapping[str, Any] = field(default_factory=dict)
    """Fields that differ in an expression, which has to be valid in a generated column."""


_POSTGRES_NAME_BYTES = 63

_SQLITE = Dialect(
    "sqlite",
    "SQLite",
    quotes="``",  # an unknown "name" would be a string
    folds_only_ascii=True,
    double_type="REAL",
    text_type="TEXT",
    infinity="9e999",
    number="CAST({x} AS REAL)",
    is_number="{x} = CAST({x} AS NUMERIC)",
    text="CAST({x} AS TEXT)",
    exact="({} || '')",
    greatest="MAX({})",
    fence="LIMIT -1 OFFSET 0",
    max_columns=2000,
    max_arguments=0,
    max_bytes=1_000_000_000,
)

_DUCKDB = Dialect(
    "duckdb",
    "DuckDB",
    folds_only_ascii=True,
    number="NULLIF(CAST({x} AS DOUBLE), 'NaN')",
    is_text="typeof({x}) = 'VARCHAR'",
    exact='({} COLLATE "C")',
    pick="[{items}][{position}]",
    max_in_list=4,
    names_terms=True,
    types_arguments=False,
    max_columns=100_000,
)

_POSTGRES = Dialect(
    "postgres",
    "PostgreSQL",
    names_have_case=True,
    name_bytes=_POSTGRES_NAME_BYTES,
    escaping=Escaping.POSTGRES,
    double_type="FLOAT8",
    text_type="TEXT",
    double="CAST({} AS FLOAT8)",
    infinity="CAST('Infinity' AS FLOAT8)",
    number="NULLIF(CAST({x} AS FLOAT8), 'NaN')",
    is_text="pg_typeof({x}) IN ('text', 'varchar', 'bpchar')",
    casts_booleans=False,
    text="CAST({x} AS TEXT)",
    exact='({} COLLATE "C")',
    pick="(ARRAY[{items}])[{position}]",
    # A row of VALUES is never compiled; with a subquery in it, it is also prepared only once.
    uncompiled=(
        "(SELECT once FROM (VALUES (CASE WHEN 0 IN (SELECT 0) THEN  -- keeps JIT away\n"
        "  {}\nEND), (NULL)) AS interpreted (once) LIMIT 1)"
    ),
    has_variables=True,
    fence="OFFSET 0",
    max_expression_terms=4000,
    max_columns=1600,
    max_arguments=100,
    in_expressions={"is_text": None},
    max_bytes=1_000_000_000,
)

_STANDARD = Dialect(
    "standard",
    "SQLite, DuckDB and PostgreSQL",
    needs_table_name=True,
    folds_only_ascii=True,
    name_bytes=_POSTGRES_NAME_BYTES,
    double_type="FLOAT8",
    text_type="TEXT",
    double=_POSTGRES.double,
    # SQLite reads the word as 0, and overflows without complaint.
    infinity="(CAST('Infinity' AS FLOAT8) + 1e308) * 10",
    number=_POSTGRES.number,
    # SQLite casts blanks and words to 0, and PostgreSQL will not compare a number with ''.
    is_number="CAST({x} AS FLOAT8) <> 0 OR {x} = CAST(0 AS FLOAT8)",
    is_number_if_marked="CAST({x} AS FLOAT8) <> 0 OR CAST({x} AS TEXT) LIKE '%0%'",
    text="CAST({x} AS TEXT)",
    # SQLite has no collation "C", but a subquery's value has none at all there.
    exact='(SELECT {} COLLATE "C")',
    greatest=None,
    max_in_list=_DUCKDB.max_in_list,
    names_terms=True,
    materialized=True,
    max_columns=_POSTGRES.max_columns,
    max_arguments=0,
    max_bytes=_SQLITE.max_bytes,
)

_MYSQL = Dialect(
    "mysql",
    "MariaDB and MySQL",
    quotes="``",
    name_bytes=64,
    bad_names=r"^$|[\U00010000-\U0010ffff]|\s\Z",
    escaping=Escaping.MYSQL,
    text_type="TEXT CHARACTER SET utf8mb4",
    infinity="1.7976931348623157e308",  # the nearest that it has
    is_number="CHARSET({x}) = 'binary' OR {x} REGEXP '^ *[-+]?[.]?[0-9][-+.0-9eE]* *$'",
    text="CONVERT({x} USING utf8mb4)",
    trim="TRIM({})",
    exact="CAST({} AS BINARY)",
    fence="LIMIT 18446744073709551615",
    max_expression_terms=500,
    max_steps=60,
    max_bytes=16 * 2**20 - 1024,
)

_CLICKHOUSE = Dialect(
    "clickhouse",
    "ClickHouse",
    quotes="``",
    escapes_names=True,
    names_have_case=True,
    aliases_shadow=True,
    escaping=Escaping.BACKSLASH,
    double_type="Float64",
    text_type="String",
    infinity="inf",
    number="if(isNaN(toFloat64({x})), NULL, toFloat64({x}))",
    is_text="toTypeName({x}) LIKE '%String%'",
    is_read_as_text="match(toTypeName({x}), 'String|Decimal')",
    text="toString({x})",
    trim="trimBoth({})",
    bit_and="bitAnd({}, {})",
    pick="[{items}][{position}]",
    types_arguments=False,
    max_terms=100,
    max_expression_terms=400,
    bytes_without_settings=100_000,  # past this, it may have more than 50,000 syntax nodes
    max_steps=90,
    max_columns=10_000,
)

_SPARK = Dialect(
    "spark",
    "Spark",
    quotes="``",
    bad_names=r"^$|\$(?=\{)",  # Spark would put a setting or a variable there
    escaping=Escaping.BACKSLASH,
    dollar=r"\u0024",
    text_type="STRING",
    number="nanvl(CAST({x} AS DOUBLE), NULL)",
    is_text="typeof({x}) LIKE 'string%'",
    text="CAST({x} AS STRING)",
    trim="TRIM({})",
    exact="({} COLLATE UTF8_BINARY)",
    pick="element_at(array({items}), {position})",
    max_terms=100,
    fold="aggregate(array({}), 0e0, (total, term) -> total + term)",
    max_columns=2000,
)

_BIGQUERY = Dialect(
    "bigquery",
    "BigQuery",
    quotes="``",
    escapes_names=True,
    bad_names=r"""^$|[!"$()*,./;?@\[\\\]^`{}~\x00-\x1f]""",
    escaping=Escaping.BACKSLASH,
    double_type="FLOAT64",
    text_type="STRING",
    infinity="CAST('inf' AS FLOAT64)",
    number="IF(IS_NAN(CAST({x} AS FLOAT64)), NULL, CAST({x} AS FLOAT64))",
    casts_booleans=False,
    text="CAST({x} AS STRING)",
    exact="COLLATE({}, '')",
    pick="[{items}][ORDINAL({position})]",
    max_columns=10_000,
    max_arguments=256,
    max_bytes=1_024_000,
    max_view_bytes=256_000,
)

_SNOWFLAKE = Dialect(
    "snowflake",
    "Snowflake",
    names_have_case=True,
    folds_to_upper=True,
    escaping=Escaping.BACKSLASH,
    dollar=r"\u0024",
    double="CAST('{}' AS DOUBLE)",  # a bare literal is fixed-point, exponent or not
    converts_literals=False,
    infinity="CAST('inf' AS DOUBLE)",
    number="NULLIF(CAST({x} AS DOUBLE), CAST('NaN' AS DOUBLE))",
    casts_booleans=False,
    exact="COLLATE({}, '')",
    bit_and="BITAND({}, {})",
    max_arguments=500,
)

_SQLSERVER = Dialect(
    "sqlserver",
    "SQL Server",
    quotes="[]",
    name_bytes=128,
    string_prefix="N",
    booleans=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
    double_type="FLOAT",
    boolean_type="BIT",
    parameter="@arg",
    text_type="NVARCHAR(4000)",
    infinity=_MYSQL.infinity,
    number="CAST({x} AS FLOAT)",
    text="CAST({x} AS NVARCHAR(4000))",
    trim="LTRIM(RTRIM({}))",
    # Text is compared as if padded with spaces; bytes are not.
    exact="CAST({} AS VARBINARY(8000))",
    exact_string="CAST({} AS VARBINARY(8000))",
    greatest=None,
    log="LOG({})",
    max_nesting=9,  # of 10
    max_columns=4096,
    max_bytes=65_536 * 4096 // 2,
)

_TRINO = Dialect(
    "trino",
    "Trino",
    infinity="infinity()",
    number="IF(is_nan(CAST({x} AS DOUBLE)), NULL, CAST({x} AS DOUBLE))",
    is_text="typeof({x}) LIKE 'varchar%'",
    bit_and="bitwise_and({}, {})",
    pick="ARRAY[{items}][{position}]",
    max_arguments=127,
    max_bytes=1_000_000,
)

DIALECTS = {
    each.name: each
    for each in (
        *(_STANDARD, _SQLITE, _DUCKDB, _POSTGRES, _MYSQL, _CLICKHOUSE, _SPARK),
        *(_BIGQUERY, _SNOWFLAKE, _SQLSERVER, _TRINO),
    )
}


def find_dialect(name: str) -> Dialect:
    if name not in DIALECTS:
        raise OptionError(f"unknown dialect {name!r}: {suggestion(str(name), DIALECTS)}")
    return DIALECTS[name]
