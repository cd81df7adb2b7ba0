"""The one reader of cells in Python: it encodes the cells of a column as doubles."""

import math
from collections.abc import Hashable
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Ints
from ..support.errors import DataError
from ..support.frames import as_array
from ..support.wording import plain_number
from .columns import UNSEEN, Column, ColumnType
from .dates import as_datetimes, encode_date, encode_dates, parse_date
from .grammar import BOOLEAN_VALUES, parse_number
from .hashing import category_hash, unnamed_category

_FEW_CELLS = 650  # up to here, encoding each cell is faster than finding the distinct ones
NUMERIC_KINDS = "fiub"  # NumPy's letters for floats, integers and booleans
_ONE_TYPE = ("boolean", "integer", "floating", "date")  # answers of pandas' infer_dtype
_REFUSED = object()  # takes the place of a cell's encoding; NumPy raises TypeError for it


def encode_column(column: Column, cells: Any) -> Floats:
    """Encode a series, an array or a list of one column's cells."""
    return np.asarray(CellReader(column).read(cells), np.float64)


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


class CellReader:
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
        elif (text := cell_text(cell)) not in self._codes and (
            text in self._padded or isinstance(cell, bytes)  # It has the wrong type.
        ):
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
        if self.is_number and cells.dtype.kind in NUMERIC_KINDS:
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
        if isinstance(cell, bytes):
            return f"column {name!r} holds bytes: decode them, or cast them to text"
        if (text := cell_text(cell)) not in self._padded:
            return f"column {name!r} has a cell with more than one value"
        return (
            f"column {name!r} holds the number {text}, but its category is the text "
            f"{self._padded[text]!r}: read the column as text, as tc.read_table does"
        )
