"""Turning the caller's rows into the matrix of doubles that the evaluator and the C code take."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats, Ints
from .errors import DataError, suggestion
from .features import BOOLEAN_VALUES, UNSEEN, Feature, Kind
from .names import restore_names

Data = Any
"""A DataFrame or a mapping of columns, by name; or a 2-D array or list of rows, by position."""


def encode(features: Sequence[Feature], data: Data, needed: Iterable[int] | None = None) -> Floats:
    """Encode rows as Feature describes. Features outside `needed` are not looked at."""
    indices = range(len(features)) if needed is None else needed
    if isinstance(data, Mapping) or (hasattr(data, "columns") and not _is_unnamed(data)):
        keys = _keys_by_name(data)
        names = [feature.name for feature in features]
        if not keys.keys() >= set(names):
            names = restore_names(names, data if isinstance(data, Mapping) else data.columns)
        columns = {index: data[_only_key(keys, names[index])] for index in indices}
        count = _common_length(data) if isinstance(data, Mapping) else len(data)
    else:
        matrix = _matrix(data, len(features))
        if matrix.dtype.kind in "fiub" and all(each.kind is Kind.NUMBER for each in features):
            return np.ascontiguousarray(matrix, dtype=np.float64)
        columns = {index: matrix[:, index] for index in indices}
        count = len(matrix)
    encoded = np.full((len(features), count), np.nan)
    for index, column in columns.items():
        encoded[index] = encode_column(features[index], column)
    return encoded.T


def encode_column(feature: Feature, column: Any) -> Floats:
    """Encode a Series, an array or a list of one feature's cells."""
    if not hasattr(column, "dtype"):
        column = np.array(column, dtype=object)
    if feature.kind is Kind.NUMBER and getattr(column.dtype, "kind", "O") in "fiub":
        if isinstance(column, np.ndarray):
            return column.astype(np.float64, copy=False)
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))

    position, distinct = factorize(feature.name, column)
    codes = {category: code for code, category in enumerate(feature.categories)}
    values = [_encode_cell(feature, codes, cell) for cell in distinct]
    if None in values:
        stray = values.index(None)
        raise DataError(
            f"column {feature.name!r} is numeric, but row {np.argmax(position == stray) + 1} "
            f"holds {distinct[stray]!r}"
        )
    return np.array([*values, np.nan], dtype=np.float64)[position]


def factorize(name: str, column: Any) -> tuple[Ints, list[Any]]:
    """Each cell's place among the column's distinct values, or -1 if it is null; and those."""
    import pandas as pd

    try:
        position, distinct = pd.factorize(column)
    except TypeError as error:
        raise DataError(f"column {name!r} holds more than one value a cell") from error
    return position, distinct.tolist()


def decode_column(feature: Feature, encoded: Floats) -> NDArray[Any]:
    """Cells that encode to these values: numbers, or objects with None where they are missing."""
    if feature.kind is Kind.NUMBER:
        return encoded
    unseen = "unseen"
    while unseen in feature.categories or unseen in feature.missing_texts:
        unseen += "!"
    cells = np.array([*feature.categories, None, unseen], dtype=object)
    return cells[np.where(np.isnan(encoded), len(feature.categories), feature.codes(encoded))]


def cell_text(cell: object) -> str:
    """The text by which a cell of any type is matched with categories."""
    text = str(float(cell) if isinstance(cell, np.floating) else cell)
    # pandas turns whole numbers into floats as soon as one of them is missing.
    return text if isinstance(cell, str) else text.removesuffix(".0")


def _encode_cell(feature: Feature, codes: Mapping[Any, int], cell: object) -> float | None:
    """The encoding of a cell that is not null, or None if a number is needed and it is none."""
    if isinstance(cell, str):
        text = cell.strip(" ") if feature.trim or feature.kind is not Kind.TEXT else cell
    elif feature.kind is Kind.NUMBER:
        return _as_number(cell)
    elif (text := cell_text(cell)) in feature.lookalikes:
        raise DataError(
            f"column {feature.name!r} holds the number {text}, but its category is the text "
            f"{feature.lookalikes[text]!r}: read the column as text, as tc.read_table does"
        )

    if text in feature.missing_texts or (not text and text not in codes):
        return math.nan
    if feature.kind is Kind.TEXT:
        return codes.get(text, UNSEEN)
    if feature.kind is Kind.BOOLEAN:
        return BOOLEAN_VALUES.get(text.lower(), UNSEEN)
    return _as_number({"false": 0, "true": 1}.get(text.lower(), text))


def _as_number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return None


def _is_unnamed(frame: Any) -> bool:
    return list(frame.columns) == list(range(len(frame.columns))) and len(frame.columns) > 0


def _keys_by_name(data: Any) -> dict[str, list[Any]]:
    keys: dict[str, list[Any]] = {}
    for key in data if isinstance(data, Mapping) else data.columns:
        keys.setdefault(str(key), []).append(key)
    return keys


def _only_key(keys: Mapping[str, list[Any]], name: str) -> Any:
    if name not in keys:
        raise DataError(f"the data has no column {name!r}: {suggestion(name, keys)}")
    if len(keys[name]) > 1:
        raise DataError(f"the data has {len(keys[name])} columns named {name!r}")
    return keys[name][0]


def _common_length(columns: Mapping[Any, Any]) -> int:
    lengths = {
        None if isinstance(column, str) or not hasattr(column, "__len__") else len(column)
        for column in columns.values()
    }
    length = lengths.pop() if len(lengths) == 1 else None
    if length is None:
        raise DataError("a mapping must hold a list of cells for each column, all of one length")
    return length


def _matrix(data: Any, width: int) -> NDArray[Any]:
    matrix = np.asarray(data, dtype=None if hasattr(data, "shape") else object)
    if matrix.ndim != 2 or matrix.shape[1] != width:
        raise DataError(f"expected rows of {width} features, but the shape is {matrix.shape}")
    return matrix
