"""Parquet files, whose columns come with their types."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

import pandas as pd

from ..support.errors import DataError, import_extra
from .layout import column_names
from .options import ReadOptions
from .table import Table

_BATCH_CELLS = 1_000_000


def open_parquet(file: IO[bytes], options: ReadOptions) -> Table:
    with refusing_damage():
        opened = parquet_file(file)

    def read(size: int) -> Iterator[Any]:
        with refusing_damage():
            yield from opened.iter_batches(size)

    return arrow_table(opened.schema_arrow, read, options, opened.metadata.num_rows)


def parquet_file(file: IO[bytes]) -> Any:
    parquet = import_extra("pyarrow.parquet", "parquet", "reading Parquet")
    return parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)


def arrow_table(
    schema: Any, read: Callable[[int], Iterable[Any]], options: ReadOptions, n_rows: int = 0
) -> Table:
    """Make a Table from `read`, which yields Arrow batches of about the size it is asked for."""
    names, done = column_names(schema.names, options), 0

    def batches(_keep_empty_rows: bool) -> Iterator[_ArrowBatch]:
        """Yield the batches. A row of nulls was saved on purpose, so it is always kept."""
        nonlocal done
        for rows in read(max(1000, _BATCH_CELLS // max(1, len(names)))):
            done += len(rows)
            yield _ArrowBatch(rows.rename_columns(names))

    def copy_column(batch: _ArrowBatch | None, name: str) -> Any:
        rows = schema.empty_table() if batch is None else batch.rows
        return pd.arrays.ArrowExtensionArray(rows.column(names.index(name)))

    return Table(
        names,
        options,
        frozenset(options.decimal or "."),
        batches,
        share_read=lambda: done / n_rows if n_rows else None,
        copy_column=copy_column,
    )


@dataclass(frozen=True)
class _ArrowBatch:
    rows: Any

    @property
    def n_rows(self) -> int:
        return len(self.rows)

    def read(self, names: Sequence[str], as_text: Collection[str]) -> dict[str, pd.Series]:
        return {name: _cells(self.rows[name], name in as_text) for name in names}

    def may_have_leading_zeros(self) -> bool:
        return False


def _cells(column: Any, as_text: bool) -> pd.Series:
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.type in (pa.binary(), pa.large_binary(), pa.binary_view()):
        # Hive and Impala save text as plain bytes. Bytes that are not UTF-8 are refused if used.
        with suppress(pa.ArrowException):
            column = column.cast(pa.large_string())
    if pa.types.is_nested(column.type):
        return pd.Series([None if cell is None else str(cell) for cell in column.to_pylist()])
    # A null would turn integers into floats, which lose digits. Objects keep them.
    cells: pd.Series = column.to_pandas(integer_object_nulls=as_text)
    return cells


@contextmanager
def refusing_damage(name: str = "this Parquet file") -> Iterator[None]:
    arrow = import_extra("pyarrow", "parquet", "reading Parquet")
    try:
        yield
    except arrow.ArrowException as error:
        raise DataError(f"{name} is damaged or cut short: {error}") from error
