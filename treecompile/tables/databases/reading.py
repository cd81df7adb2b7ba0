"""A database's table, or the result of a query, in batches."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...support.errors import DataError, OptionError, import_extra
from ...support.options import named
from ..layout import column_names
from ..options import ReadOptions
from ..parquet import arrow_table
from ..table import Batch, Table
from .connecting import connect, database_kind, translating
from .database import Database, is_query
from .drivers import DuckDB

_BATCH_CELLS = 200_000  # each is a Python object at first
_ARROW_ROWS = 100_000
_FRACTIONS = ("floating", "mixed-integer-float", "decimal")  # answers of pandas' infer_dtype

_Explaining = Callable[[], AbstractContextManager[None]]


@contextmanager
def open_database(url: str, options: ReadOptions) -> Iterator[Table]:
    database_kind(url)  # an unknown kind is the first thing to report
    choices = f"{named('table')} or {named('query')}"
    if (options.table is None) == (options.query is None):
        raise OptionError(f"to read from a database, give either {choices}", "table")
    if options.query and not is_query(options.query):
        raise OptionError(f"{named('query')} must be a SELECT", "query")
    with connect(url) as database, ExitStack() as stack:
        explaining = partial(translating, url, DataError, f"{database.name} refused the query")
        with explaining():
            sql = options.query or f"SELECT * FROM {database.quote_table(options.table or '')}"
            cursor = stack.enter_context(database.stream(sql))
            if isinstance(database, DuckDB):
                table = _arrow_table(cursor, options, explaining)
            else:
                table = _row_table(database, cursor, options, explaining)
        yield table


def _arrow_table(cursor: Any, options: ReadOptions, explaining: _Explaining) -> Table:
    import_extra("pyarrow", "duckdb", "reading from DuckDB")
    reader = cursor.to_arrow_reader(_ARROW_ROWS)

    def read(_size: int) -> Iterator[Any]:
        with explaining():
            yield from reader

    return arrow_table(reader.schema, read, options)


def _row_table(
    database: Database, cursor: Any, options: ReadOptions, explaining: _Explaining
) -> Table:
    names = column_names([column[0] for column in cursor.description], options)
    pairs = zip(names, cursor.description, strict=True)
    padded = frozenset(name for name, column in pairs if database.is_padded(column))

    def batches(_keep_empty_rows: bool) -> Iterator[Batch]:
        """Yield the batches. A row of nulls was saved on purpose, so it is always kept."""
        with explaining():
            while rows := cursor.fetchmany(max(1000, _BATCH_CELLS // len(names))):
                cells = np.fromiter(chain.from_iterable(rows), object, len(rows) * len(names))
                columns = cells.reshape(len(rows), -1).T
                yield _RowBatch(dict(zip(names, columns, strict=True)), len(rows))

    def copy_column(batch: _RowBatch | None, name: str) -> Any:
        import pyarrow as pa

        values = batch.columns[name].tolist() if batch else []
        if name not in types:
            types[name] = _arrow_type(values, cursor.description[names.index(name)][5])
        if types[name] == pa.string():
            values = [x if x is None else _as_text(x) for x in values]
        try:  # a cast checks that nothing is lost
            return pd.arrays.ArrowExtensionArray(pa.array(values).cast(types[name]))
        except pa.ArrowException:
            raise DataError(
                f"column {name!r} has cells of several types: cast it in {named('query')}"
            ) from None

    types: dict[str, Any] = {}
    separators = frozenset(options.decimal or ".")
    return Table(names, options, separators, batches, padded, copy_column=copy_column)


def _as_text(cell: object) -> str:
    """Drivers parse arrays and JSON, and Python's own text for those is no JSON."""
    is_parsed = isinstance(cell, list | dict)
    return json.dumps(cell, ensure_ascii=False, default=str) if is_parsed else str(cell)


def _arrow_type(values: list[Any], scale: int | None) -> Any:
    """Choose an Arrow type from the first batch's cells, because drivers name types differently."""
    import pyarrow as pa

    kinds = set(map(type, values)) - {type(None)}
    if kinds == {Decimal} and scale is not None:
        return pa.decimal128(38, scale)
    is_plain = kinds <= {int, float} or kinds in ({bool}, {bytes}, {date}, {datetime})
    return pa.infer_type(values) if kinds and is_plain else pa.string()


@dataclass(frozen=True)
class _RowBatch:
    columns: dict[str, NDArray[Any]]
    n_rows: int

    def read(self, names: Sequence[str], as_text: Collection[str]) -> dict[str, pd.Series]:
        return {name: _cells(self.columns[name], name in as_text) for name in names}

    def may_have_leading_zeros(self) -> bool:
        return False


def _cells(cells: NDArray[Any], as_text: bool) -> pd.Series:
    kind = pd.api.types.infer_dtype(cells)
    if kind.startswith("mixed"):  # arrays and JSON come as lists and dicts
        cells = np.array([_as_text(x) if isinstance(x, list | dict) else x for x in cells], object)
    if as_text:
        return pd.Series(cells, dtype=object)
    if kind == "decimal" and all(x is None or x.as_tuple().exponent == 0 for x in cells):
        cells, kind = np.array([x if x is None else int(x) for x in cells], object), "integer"
    if kind in _FRACTIONS or (kind == "integer" and pd.isna(cells).any()):
        return pd.Series(cells.astype(np.float64))
    return pd.Series(cells, dtype=object).infer_objects()
