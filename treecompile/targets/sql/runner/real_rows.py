"""Scoring rows of the user's own table in the database, and reading them through its driver."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....model import Model
from ....support.arrays import Floats
from ....support.errors import DataError, ExecutionError
from ...job import Job, Outcome
from .. import Form, SqlOptions
from ..column_types import DeclaredType, TypeFamily, without_padding
from ..dialect import SqlDialect
from ..dialects import DIALECTS
from ..files import SqlFile
from ..live_table import find_column, read_schema
from ..names import parameters
from .answers import read_answers
from .connecting import connect
from .databases import DatabaseEngine
from .engine import LoadedColumn
from .statements import query_on, scalar_query, scalar_value

MOST_ROWS = 100_000


class RealRows(NamedTuple):
    rows: Floats
    cells: dict[str, NDArray[Any]]
    """The columns that the rules read, as the driver returns them."""
    outcome: Outcome
    is_whole_table: bool


def score_real_rows(model: Model, options: SqlOptions, text: str) -> RealRows:
    assert options.url is not None
    schema, code = read_schema(options.url, options.table), SqlFile.parse(text, options)
    used = [model.columns[index] for index in model.used_columns]
    kept = () if code.form.is_scalar else options.keep or ()
    names = list(dict.fromkeys([*(x.name for x in used), *kept])) or list(schema.types)[:1]
    with connect(DIALECTS[options.dialect], options.url) as engine:
        assert isinstance(engine, DatabaseEngine)
        dialect, quote = engine.dialect, engine.quote
        types = [schema.types[find_column(x, schema, dialect.name, options.table)] for x in names]
        pairs = zip(names, types, strict=True)
        padded = {x: DeclaredType.parse(sql) for x, sql in pairs if _is_padded(sql, dialect)}
        # A function is defined first, because the session is read-only once it has read.
        arguments = [each.name for each in parameters(model, dialect)]
        value = scalar_value(engine, code, arguments)
        read, sample = _read(engine, options.table, schema.key or names, names)

        source, keys = sample or engine.database.quote_table(options.table), names
        if code.form is Form.FUNCTION:  # a key is not cast, so that it comes back as it was read
            keys = [f"treecompile_{at}" for at in range(len(names))]
            cast = {x: f"CAST({quote(x)} AS VARCHAR)" if x in padded else quote(x) for x in names}
            values = [*map(quote, names), *(cast.get(x, "NULL") for x in model.column_names)]
            listed = map("{} AS {}".format, values, map(quote, (*keys, *arguments)))
            source = f"(SELECT {', '.join(listed)} FROM {source} AS t)"
        if code.form.is_scalar:
            result = engine.query(scalar_query(engine, options, value, keys, source))
        else:
            result = engine.query(query_on(options, code, sample))

    columns = list(map(list, zip(*read, strict=True)))
    table = [LoadedColumn(x, TypeFamily.TEXT, y) for x, y in zip(keys, columns, strict=True)]
    cells = {}
    for column, own in zip(used, columns, strict=False):
        own = without_padding(column, padded[column.name], own) if column.name in padded else own
        cells[column.name] = np.fromiter(own, object, len(own))
    try:
        rows = model.reader.encode(cells or np.zeros((len(read), len(model.columns))))
    except DataError as error:
        raise ExecutionError(f"the SQL scored a row that the model refuses: {error}") from None
    outcome = read_answers(Job(model, options, text, rows), code.form, engine.name, result, table)
    return RealRows(rows, cells, outcome, is_whole_table=sample is None)


def _read(
    engine: DatabaseEngine, table: str, order: Sequence[str], names: list[str]
) -> tuple[list[Any], str | None]:
    """Read the rows. If there are too many, also return a subquery for the same first ones."""
    select = engine.database.select
    source, listed = engine.database.quote_table(table), ", ".join(map(engine.quote, names))
    rows = list(select(f"SELECT {listed} FROM {source} LIMIT {MOST_ROWS + 1}").fetchall())
    if not rows:
        raise DataError(f"{table!r} has no rows to check")
    if len(rows) <= MOST_ROWS:
        return rows, None
    ordering = ", ".join(map(engine.quote, order))
    sample = f"(SELECT * FROM {source} ORDER BY {ordering} LIMIT {MOST_ROWS})"
    return list(select(f"SELECT {listed} FROM {sample} AS t").fetchall()), sample


def _is_padded(sql: str, dialect: SqlDialect) -> bool:
    return bool(dialect.reading.trim_end and re.fullmatch(r"bpchar|char(acter)?\(\d+\)", sql))
