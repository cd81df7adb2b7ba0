"""One output of a compiled model, as a function from a batch of Arrow columns to one column."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ..model import Column, ColumnType, Model
from ..model.inputs import RowReader
from ..support.arrays import Floats
from ..support.errors import DataError
from ..support.wording import counted, listing

_LISTED = 12
_TEXT_TYPES = pa.string(), pa.large_string(), pa.string_view()
_UTC = ("UTC", "Etc/UTC")


class BatchFunction:
    """A call passes every column of the model, or only those that the model reads."""

    def __init__(self, model: Model, name: str, answer: Callable[[Floats], Any]) -> None:
        """`answer` turns encoded rows into an Arrow array."""
        self._model, self._name, self._answer = model, name, answer
        self._readers = {at: _ArrowReader(model.columns[at]) for at in model.used_columns}

    def __call__(self, *columns: Any) -> Any:
        width = len(self._model.columns)
        if len(columns) == width:
            columns = tuple(columns[at] for at in self._readers) or columns[:1]
        elif len(columns) != len(self._readers) or not columns:
            raise DataError(_wrong_count(self._model, self._name, len(columns)))
        rows = np.empty((len(columns[0]), width))
        if len(self._readers) < width:
            rows.fill(np.nan)
        for (at, reader), cells in zip(self._readers.items(), columns, strict=False):
            rows[:, at] = reader.read(cells)
        return self._answer(rows)


def _wrong_count(model: Model, name: str, count: int) -> str:
    every, read = model.column_names, [model.column_names[at] for at in model.used_columns]
    message = f"{name} got {counted(count, 'argument')}, but takes ({listing(every, _LISTED)})"
    return message + (f", or only ({listing(read, _LISTED)})" if read and read != every else "")


class _ArrowReader:
    """Arrow converts a column's numbers. Other cells are encoded once for each distinct value."""

    def __init__(self, column: Column) -> None:
        self._column, self._reader = column, RowReader([column])
        self._last: tuple[Any, Any] | None = None
        """The last dictionary is kept with its encoded values, as the next batch may share it."""

    def read(self, cells: Any) -> Any:
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        type = cells.type
        if self._column.type is ColumnType.NUMBER:
            if pa.types.is_floating(type) or pa.types.is_integer(type):
                return cells.to_numpy(zero_copy_only=False)
            if pa.types.is_decimal(type):  # a direct cast can miss the nearest double
                return self.read(cells.cast(pa.string()).cast(pa.float64()))
        # pandas would hold these as Python objects, which are twenty times as slow to read.
        is_in_utc = pa.types.is_timestamp(type) and type.tz in _UTC
        if self._column.type is ColumnType.DATE and (pa.types.is_date(type) or is_in_utc):
            return self._encode(cells.cast(pa.timestamp(type.unit if is_in_utc else "s")))
        if pa.types.is_dictionary(type):
            return self._by_dictionary(cells)
        if pa.types.is_temporal(type) or pa.types.is_null(type):
            return self._encode(cells)
        if not (pa.types.is_primitive(type) or pa.types.is_decimal(type) or type in _TEXT_TYPES):
            problem = f"column {self._column.name!r} has the type {type}"
            raise DataError(f"{problem}: cast it to a number, text, a boolean or a timestamp")
        distinct = cells.dictionary_encode(null_encoding="encode")
        return self._encode(distinct.dictionary.to_pylist()).take(distinct.indices.to_numpy())

    def _by_dictionary(self, cells: Any) -> Any:
        dictionary, last = cells.dictionary, self._last
        if last is None or not last[0].equals(dictionary):
            try:
                last = self._last = dictionary, pa.array(self.read(dictionary), pa.float64())
            except DataError:  # it matters only if a row holds that value
                return self.read(cells.dictionary_decode())
        return last[1].take(cells.indices).to_numpy(zero_copy_only=False)

    def _encode(self, cells: Any) -> Floats:
        try:
            return self._reader.encode({self._column.name: cells})[:, 0]
        except DataError as error:  # a position in a batch would tell the user nothing
            raise DataError(re.sub(r"but row \d+ holds", "but a row holds", str(error))) from None
