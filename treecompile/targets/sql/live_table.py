"""Taking the dialect, the column types and the key from the table that `url` leads to."""

import re
from typing import Any

from ...model import Column, ColumnType, Model
from ...support.errors import DataError, OptionError, suggestion
from ...support.options import named
from ...tables.databases import Schema, connect, database_kind, translating
from . import SqlOptions
from .column_types import DeclaredType
from .dialects import DIALECTS
from .names import NameScope

_STANDARD_RUNS_ON = ("sqlite", "duckdb", "postgres")


def check_dialect(dialect: str, url: str) -> None:
    own = database_kind(url).dialect
    if dialect != own and (dialect != "standard" or own not in _STANDARD_RUNS_ON):
        problem = f"{named('dialect', dialect)} is not for {DIALECTS[own].engines}"
        raise OptionError(f"{problem}: use {named('dialect', own)}, or leave it out", "dialect")


def read_schema(url: str, table: str) -> Schema:
    problem = f"cannot find the columns of {table!r}"
    with connect(url) as database, translating(url, DataError, problem):
        return database.schema(table)


def live_options(model: Model, options: SqlOptions, url: str) -> dict[str, Any]:
    """Read the table's types and key, and return them as the options that the user left out."""
    check_dialect(options.dialect, url)
    schema, dialect = read_schema(url, options.table), database_kind(url).dialect
    is_sqlite, given = dialect == "sqlite", options.types or {}
    types: dict[str, DeclaredType] = {}
    for column in (model.columns[index] for index in model.used_columns):
        sql = schema.types[find_column(column.name, schema, dialect, options.table)]
        if column.name not in given:
            sql = _sqlite_type(column, sql, schema.is_strict) if is_sqlite else sql
            types |= {column.name: _parse(column, sql)} if sql else {}
    for name in () if options.form.is_scalar else options.keep or ():
        find_column(name, schema, dialect, options.table)
    keeps_key = options.keep is None and schema.key and not options.form.is_scalar
    keep = schema.key if keeps_key else options.keep
    return {"types": types | dict(given) or None, "keep": keep}


def find_column(name: str, schema: Schema, dialect: str, table: str) -> str:
    """Find the table's own name for a column. Most engines ignore letter case."""
    if name in schema.types:
        return name
    wanted = NameScope(DIALECTS[dialect], [name])
    for found in filter(wanted.__contains__, schema.types):
        return found
    raise DataError(f"{table!r} has no column {name!r}: {suggestion(name, schema.types)}")


def _sqlite_type(column: Column, sql: str, is_strict: bool) -> str:
    """Choose a declaration as SQLite does: it takes any word, and looks only for some letters."""
    sql = sql.upper()
    if re.search("CHAR|CLOB|TEXT", sql) and "INT" not in sql:
        return "TEXT"
    if is_strict:
        return "" if sql == "ANY" else f"{sql} STRICT"
    # Any other column can hold both numbers and words, and is best read with no declaration.
    if column.type is not ColumnType.TEXT:
        return ""
    return (
        "BOOLEAN" if "BOOL" in sql else "REAL" if re.search("REAL|FLOA|DOUB|DEC|NUM", sql) else ""
    )


def _parse(column: Column, sql: str) -> DeclaredType:
    try:
        type = DeclaredType.parse(sql)
    except ValueError:
        raise DataError(
            f"column {column.name!r} has the type {sql}, which the model cannot read: "
            "build on a view that converts it"
        ) from None
    return type._replace(sql="ENUM") if type.name == "enum" else type  # its labels may be many
