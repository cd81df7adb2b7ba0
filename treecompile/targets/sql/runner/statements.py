"""The query that runs a file of any form, and creates nothing under a deployed name."""

import re
from collections.abc import Iterable

from ....support.errors import ExecutionError
from ....support.names import table_parts
from ....support.options import named
from .. import Form, SqlOptions
from ..dialects import DIALECTS
from ..files import SqlFile
from ..names import quote_table
from .engine import Engine

_WITHOUT_TEMPORARY_FUNCTIONS = "mysql", "bigquery"  # these run only the function's body


def scalar_value(engine: Engine, code: SqlFile, parameters: Iterable[str]) -> str:
    """Return an expression, or a call of a function on columns named as its parameters."""
    if code.form is not Form.FUNCTION:
        return code.body
    if engine.dialect.name in _WITHOUT_TEMPORARY_FUNCTIONS:
        return re.split(r"(?im)^RETURN\s|^\) RETURNS \w+ AS\s", code.body, maxsplit=1)[-1]
    return f"{engine.define_function(code.body)}({', '.join(map(engine.quote, parameters))})"


def scalar_query(
    engine: Engine, options: SqlOptions, value: str, keys: Iterable[str], source: str
) -> str:
    """Select the `keys` of each row and the value. `source` is a table or a subquery."""
    alias = engine.quote(table_parts(options.table)[-1])
    listed = ", ".join(map(engine.quote, keys))
    return f"SELECT {listed}, {value}\nAS treecompile_value FROM {source} AS {alias}"


def query_on(options: SqlOptions, code: SqlFile, source: str | None) -> str:
    """Return the file's query, with `source` in place of its table."""
    if not re.match(r"(?i)\s*(WITH|SELECT)\b", code.body):
        raise ExecutionError("the view is not defined by a plain query")
    if source is None:
        return code.body
    table = quote_table(options.table, DIALECTS[options.dialect])
    if f"FROM {table}" not in code.body:
        raise ExecutionError(f"the SQL does not read FROM {table}: check {named('table')}")
    return code.body.replace(f"FROM {table}", f"FROM {source}")
