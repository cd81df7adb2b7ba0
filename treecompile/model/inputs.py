"""Reading the caller's rows, from any kind of table, as a matrix of doubles."""

import math
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats
from ..support.errors import DataError, suggestion
from ..support.frames import named_columns
from ..support.names import are_integer_labels, restore_names
from .cells import NUMERIC_KINDS, CellReader
from .columns import Column, ColumnType

Data = Any
"""A pandas, Polars or Arrow table, a mapping of columns or rows with field names, read by name;
or a 2-D array or a list of plain rows, read by position."""

# Reading a whole frame is faster than asking for each needed column up to _FEW_ROWS rows, or up to
# _SOME_ROWS if all its columns are needed and are numbers.
_FEW_ROWS, _SOME_ROWS = 32, 128


def encode(columns: Sequence[Column], data: Data, needed: Iterable[int] | None = None) -> Floats:
    """Encode rows as Column describes. A column outside `needed` may be absent or invalid."""
    return RowReader(columns, needed).encode(data)


class RowReader:
    """Encodes rows for one list of columns. It keeps its lookup tables from call to call."""

    def __init__(self, columns: Sequence[Column], needed: Iterable[int] | None = None) -> None:
        self._names = [column.name for column in columns]
        self._width = len(columns)
        self._all_numbers = all(column.type is ColumnType.NUMBER for column in columns)
        indices = range(len(columns)) if needed is None else needed
        self._readers = {index: CellReader(columns[index]) for index in indices}

    def encode(self, data: Data) -> Floats:
        return np.asarray(self.read(data), dtype=np.float64)

    def read(self, data: Data) -> NDArray[Any]:
        """Do as `encode`, but let an array of numbers keep its own type, which saves a copy."""
        if type(data) is np.ndarray and data.ndim == 2 and data.shape[1] == self._width:
            if self._all_numbers and data.dtype.kind in NUMERIC_KINDS:
                return data
            rows = self._few_rows(data)
            return self._each_column(data.T.__getitem__, len(data)) if rows is None else rows
        is_frame = hasattr(type(data), "iloc") and data.ndim == 2
        return self._frame(data) if is_frame else self._other_table(data)

    def _other_table(self, data: Data) -> NDArray[Any]:
        if named := named_columns(data):
            labels, cells_at, count = named
            places = self._places(labels)
            return self._each_column(lambda index: cells_at(labels[places[index]]), count)
        if isinstance(data, str | PathLike):
            raise DataError("expected a table in memory, not a path: read it with tc.read_table")
        matrix = np.asarray(data, dtype=None if hasattr(data, "shape") else object)
        self._check_shape(matrix.shape)
        parts = data if isinstance(data, Sequence) else [data]
        if any(issubclass(each, np.ma.MaskedArray) for each in set(map(type, parts))):
            return self._each_column(np.ma.array(data, matrix.dtype).T.__getitem__, len(matrix))
        return self.read(matrix)

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if len(shape) != 2 or shape[1] != self._width:
            raise DataError(f"expected rows of {self._width} cells, but the shape is {shape}")

    def _places(self, labels: Sequence[Any]) -> list[int]:
        """Find each column's position among the labels. An absent, unneeded column gets 0."""
        place_of = {label: place for place, label in enumerate(labels)}
        if len(place_of) == len(labels) and place_of.keys() >= set(self._names):  # the usual case
            return [place_of[name] for name in self._names]
        known = list(map(str, labels))
        place_of = {name: place for place, name in enumerate(known)}
        names = restore_names(self._names, known)
        for name in (names[index] for index in self._readers):
            if name not in place_of:
                raise DataError(f"the data has no column {name!r}: {suggestion(name, known)}")
            if len(place_of) < len(known) and known.count(name) > 1:
                raise DataError(f"the data has {known.count(name)} columns named {name!r}")
        return [place_of.get(name, 0) for name in names]

    def _frame(self, frame: Any) -> NDArray[Any]:
        labels, places = frame.columns.tolist(), None
        if labels != self._names:
            # The labels 0, 1, 2... mean "no names", unless the model's own names are such labels.
            is_unnamed = labels[:1] == [0] and labels == list(range(len(labels)))
            if is_unnamed and not are_integer_labels(self._names, len(labels)):
                self._check_shape(frame.shape)
            else:
                places = self._places(labels)
        if labels and (rows := self._whole_frame(frame, places)) is not None:
            return rows
        keys = labels if places is None else [labels[place] for place in places if labels]
        return self._each_column(lambda index: frame[keys[index]], len(frame))

    def _whole_frame(self, frame: Any, places: list[int] | None) -> NDArray[Any] | None:
        """Convert a whole frame to one array. Return None if its type could change a cell."""
        count, width = frame.shape
        is_small = self._all_numbers and count * width <= _SOME_ROWS * len(self._readers)
        if count <= _FEW_ROWS or is_small:
            with np.errstate(invalid="ignore"):  # pandas may cast a missing category to an integer
                cells: NDArray[Any] = frame.to_numpy()
            cells = cells if places is None else cells[:, places]
            if not self._all_numbers or cells.dtype.kind not in NUMERIC_KINDS:
                return self._few_rows(cells)
            return cells if cells.dtype.kind == "f" or _holds_numbers(frame) else None
        if not self._all_numbers:
            return None
        chosen = frame if places is None else frame.take(places, axis=1)
        return chosen.to_numpy() if _holds_numbers(chosen) else None

    def _few_rows(self, matrix: NDArray[Any]) -> Floats | None:
        """Encode a small array of objects. Return None to leave a hard case to `_each_column`."""
        if matrix.dtype != object or len(matrix) > _SOME_ROWS:
            return None
        given, encoded = matrix.T.tolist(), [[math.nan] * len(matrix)] * self._width
        for index, reader in self._readers.items():
            # In a text column, a float may be an integer category that pandas has rounded.
            encoded[index] = reader.encode_each(given[index], trust_floats=False)
        try:
            return np.array(encoded, dtype=np.float64).T
        except TypeError:
            return None

    def _each_column(self, cells_of: Callable[[int], Any], count: int) -> Floats:
        encoded = np.empty((self._width, count))
        for index in range(self._width):
            reader = self._readers.get(index)
            encoded[index] = reader.read(cells_of(index)) if reader else np.nan
        return encoded.T


def _holds_numbers(frame: Any) -> bool:
    return all(isinstance(each, np.dtype) and each.kind in "fiu" for each in frame.dtypes.tolist())
