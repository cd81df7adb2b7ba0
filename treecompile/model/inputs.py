"""The one reader of cells in Python: it encodes the caller's rows as a matrix of doubles."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Ints
from ..support.errors import DataError, suggestion
from ..support.frames import as_array, named_columns
from ..support.names import are_integer_labels, restore_names
from ..support.wording import plain_number
from .columns import UNSEEN, Column, ColumnType
from .dates import as_datetimes, encode_date, encode_dates, parse_date
from .grammar import BOOLEAN_VALUES, parse_number
from .hashing import category_hash, unnamed_category

Data = Any
"""A pandas, Polars or Arrow table, a mapping of columns or rows with field names, read by name;
or a 2-D array or a list of plain rows, read by position."""

# Reading a whole frame is faster than asking for each needed column up to _FEW_ROWS rows, or up to
# _SOME_ROWS if all its columns are needed and are numbers.
_FEW_ROWS, _SOME_ROWS = 32, 128
_FEW_CELLS = 650  # up to here, encoding each cell is faster than finding the distinct ones
_NUMERIC = "fiub"  # NumPy's letters for floats, integers and booleans
_ONE_TYPE = ("boolean", "integer", "floating", "date")  # answers of pandas' infer_dtype
_REFUSED = object()  # takes the place of a cell's encoding; NumPy raises TypeError for it


def encode(columns: Sequence[Column], data: Data, needed: Iterable[int] | None = None) -> Floats:
    """Encode rows as Column describes. A column outside `needed` may be absent or invalid."""
    return RowReader(columns, needed).encode(data)


def encode_column(column: Column, cells: Any) -> Floats:
    """Encode a series, an array or a list of one column's cells."""
    return np.asarray(_CellReader(column).read(cells), np.float64)


def decode_column(column: Column, encoded: Floats) -> NDArray[Any]:
    """Return cells that encode to these values: numbers, or text with None for missing."""
    if column.type is ColumnType.NUMBER:
        return encoded
    if column.type is ColumnType.DATE:
        texts = np.datetime_as_string(as_datetimes(encoded)).astype(object)
        texts[np.isnan(encoded)] = None
        return texts
    unseen = "unseen"
    while unseen in column.categories or unseen in column.missing_texts:
        unseen += "!"
    cells = np.array([*column.categories, None, unseen], dtype=object)
    return cells.take(np.where(np.isnan(encoded), len(column.categories), encoded).astype(int))


def cell_text(cell: Any) -> str:
    """Return the text that is matched with categories. Equal numbers have the same text."""
    if isinstance(cell, str | Integral) or not _is_number(cell):
        return str(cell)
    return str(int(cell)) if math.isfinite(cell) and cell == int(cell) else plain_number(cell)


def factorize(name: str, cells: Any) -> tuple[Ints, list[Any]]:
    """Return each cell's index among the distinct values (-1 for a null), and those values."""
    import pandas as pd

    with suppress(TypeError, NotImplementedError):  # cells that cannot be hashed are checked below
        position, found = pd.factorize(cells)
        infer = pd.api.types.infer_dtype
        if cells.dtype != object or infer(found) == "string" or infer(cells) in _ONE_TYPE:
            return position, found.tolist()
    # pandas takes True, 1 and Decimal("1.0") for one value, so mixed cells are compared by repr.
    keys = [None if _is_null(cell) else repr(cell) for cell in cells]
    distinct = [cell for key, cell in dict(zip(keys, cells, strict=True)).items() if key]
    if not all(isinstance(cell, Hashable) for cell in distinct):
        raise DataError(f"column {name!r} has a cell with more than one value")
    return pd.factorize(np.array(keys, dtype=object))[0], distinct


def _is_number(cell: object) -> bool:
    """NumPy makes its timedelta a kind of integer, but a duration is not a number."""
    return isinstance(cell, float | int | Decimal | Real) and not isinstance(cell, np.timedelta64)


def _is_null(cell: Any) -> bool:
    if cell is None or isinstance(cell, str | int):
        return cell is None
    if isinstance(cell, float | np.generic | Decimal):
        return cell.is_nan() if isinstance(cell, Decimal) else bool(cell != cell)
    # These are pandas.NA, pandas.NaT and numpy.ma.masked. Comparing names avoids importing pandas.
    return type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _plain_dates(cells: Any) -> Floats | None:
    """Encode an array of valid dates in UTC or with no time zone. Return None for other cells."""
    cells = cells if type(cells) is np.ndarray else as_array(cells)
    if cells.dtype.kind != "M" or str(getattr(cells, "tz", None)) not in ("None", "UTC"):
        return None
    if not isinstance(held := getattr(cells.dtype, "base", None), np.dtype):  # Arrow holds them
        return None
    encoded = encode_dates(np.asarray(cells, held))
    return None if np.isinf(encoded).any() else encoded


class _CellReader:
    """Encodes the cells of one column. `_encode` is the definition, and the rest is for speed."""

    _last: tuple[Any, Floats] = None, np.empty(0)
    """The categories of a pandas column, and their encoding. The next call often has the same."""

    def __init__(self, column: Column) -> None:
        self._column = column
        self.is_number = column.type is ColumnType.NUMBER
        codes: dict[str, float] = {text: code for code, text in enumerate(column.categories)}
        if column.type is ColumnType.BOOLEAN:
            codes = {text: BOOLEAN_VALUES.get(text.lower(), UNSEEN) for text in codes}
        codes |= dict.fromkeys(column.missing_texts, math.nan)
        if column.is_trimmed:  # no trimmed cell can match text that has spaces around it
            codes = {text: code for text, code in codes.items() if text == text.strip(" ")}
        self._codes = codes

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_last"}

    @cached_property
    def _padded(self) -> dict[str, str]:
        """A map from the text of a number to the zero-padded category, such as "007", for it."""
        padded = self._column.padded_codes.values() if self._column.type is ColumnType.TEXT else ()
        return {cell_text(parse(text)): text for text in padded for parse in (float, Decimal)}

    def _encode(self, cell: Any) -> object:
        """Encode one cell, or return _REFUSED."""
        if isinstance(cell, str):
            text = cell.strip(" ") if self._column.is_trimmed else cell
        elif _is_null(cell):
            return math.nan
        elif self.is_number:
            try:
                return float(cell) if _is_number(cell) or isinstance(cell, np.bool_) else _REFUSED
            except OverflowError:
                return _REFUSED
        elif self._column.type is ColumnType.DATE:
            return _REFUSED if (date := encode_date(cell)) is None else date
        elif not isinstance(cell, Hashable):
            return _REFUSED
        elif (text := cell_text(cell)) not in self._codes and text in self._padded:
            return self._codes.get(str(cell), _REFUSED)

        if self._column.hashed and text not in self._codes:
            text = unnamed_category(category_hash(text))
        if text in self._codes or self._column.type is ColumnType.TEXT:
            return self._codes.get(text, UNSEEN)
        if self._column.is_ordered:
            parse = parse_number if self.is_number else parse_date
            return _REFUSED if (value := parse(text)) is None else value
        may_be_boolean = isinstance(cell, str) or cell in (0, 1)
        return BOOLEAN_VALUES.get(text.lower(), UNSEEN) if may_be_boolean else UNSEEN

    def encode_each(self, cells: list[Any], trust_floats: bool = True) -> list[Any]:
        """`_encode` each cell in place, without the cost of a call for the usual ones."""
        codes, is_number = self._codes, self.is_number
        for at, cell in enumerate(cells):
            if (kind := type(cell)) is str and cell in codes:
                cells[at] = codes[cell]
            elif is_number and (kind is float or (kind is int and cell.bit_length() <= 64)):
                continue
            else:
                is_trusted = trust_floats or kind is not float or cell != cell
                cells[at] = self._encode(cell) if is_trusted else _REFUSED
        return cells

    def read(self, cells: Any) -> NDArray[Any]:
        """Encode the cells. An array of numbers keeps its own type, which saves a copy."""
        if self._column.type is ColumnType.DATE and (dates := _plain_dates(cells)) is not None:
            return dates
        cells = as_array(cells)
        if self.is_number and cells.dtype.kind in _NUMERIC:
            is_plain = isinstance(cells, np.ndarray)
            return np.asarray(cells if is_plain else cells.to_numpy(np.float64, na_value=np.nan))
        position: Any
        categories, count = getattr(cells, "categories", None), len(cells)
        if categories is not None and (last := self._last)[0] is categories:
            return np.asarray(last[1].take(cells.codes))
        if is_listed := categories is not None and len(categories) <= _FEW_CELLS + count:
            position, distinct = cells.codes, categories.tolist()
        elif count <= _FEW_CELLS or (self.is_number and isinstance(cells[0], Decimal)):
            position, distinct = slice(-1), cells.tolist()
            with suppress(KeyError, TypeError):  # usually each cell is a known text
                return np.fromiter(map(self._codes.__getitem__, distinct), np.float64, count)
        else:
            position, distinct = factorize(self._column.name, cells)
        values = self.encode_each(distinct)
        values.append(math.nan)  # a null has the position -1
        try:
            encoded = np.fromiter(values, np.float64, len(values))
            if is_listed:
                self._last = categories, encoded
            return encoded[position] if type(position) is slice else encoded.take(position)
        except TypeError:
            by_row = np.array(values, dtype=object)[position].tolist()
        if _REFUSED not in by_row:  # it was a category that no row holds
            return np.array(by_row, dtype=np.float64)
        row = by_row.index(_REFUSED)
        raise DataError(self._refusal(row + 1, cells[row : row + 1].tolist()[0]))

    def _refusal(self, row: int, cell: object) -> str:
        name = self._column.name
        if self.is_number:
            return f"column {name!r} is numeric, but row {row} holds {cell!r}"
        if self._column.type is ColumnType.DATE:
            return (
                f"column {name!r} holds dates, but row {row} holds {cell!r}: give a date value, or "
                "text such as 2024-03-01 or 2024-03-01 09:30, with no time zone or in UTC"
            )
        if (text := cell_text(cell)) not in self._padded:
            return f"column {name!r} has a cell with more than one value"
        return (
            f"column {name!r} holds the number {text}, but its category is the text "
            f"{self._padded[text]!r}: read the column as text, as tc.read_table does"
        )


class RowReader:
    """Encodes rows for one list of columns. It keeps its lookup tables from call to call."""

    def __init__(self, columns: Sequence[Column], needed: Iterable[int] | None = None) -> None:
        self._names = [column.name for column in columns]
        self._width = len(columns)
        self._all_numbers = all(column.type is ColumnType.NUMBER for column in columns)
        indices = range(len(columns)) if needed is None else needed
        self._readers = {index: _CellReader(columns[index]) for index in indices}

    def encode(self, data: Data) -> Floats:
        return np.asarray(self.read(data), dtype=np.float64)

    def read(self, data: Data) -> NDArray[Any]:
        """Do as `encode`, but let an array of numbers keep its own type, which saves a copy."""
        if type(data) is np.ndarray and data.ndim == 2 and data.shape[1] == self._width:
            if self._all_numbers and data.dtype.kind in _NUMERIC:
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
            if not self._all_numbers or cells.dtype.kind not in _NUMERIC:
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
