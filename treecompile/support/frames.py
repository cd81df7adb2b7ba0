"""Getting columns out of any kind of table. Polars and Arrow data is read through narwhals."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from .errors import DataError

_FEW_ROWS = 100  # up to here, Python lists are made faster than arrays
_FEW_TEXTS = 5000  # up to here, Python strings are made faster than the distinct ones are found


def as_pandas(data: Any) -> Any:
    """Convert a Polars or Arrow table or column to pandas. Other data is left as it is."""
    if (wrapped := _as_narwhals(data)) is None:
        return data
    import pandas as pd

    if not hasattr(wrapped, "columns"):
        return pd.Series(_converted(wrapped, keep_type=True), name=wrapped.name or None)
    return pd.DataFrame({x.name: _converted(x, keep_type=True) for x in wrapped.iter_columns()})


def as_frame(data: Any) -> Any:
    """Convert any table in memory to a pandas frame."""
    import pandas as pd

    data = as_pandas(data)
    try:
        return data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, copy=False)
    except (TypeError, ValueError) as error:
        raise DataError(
            f"the data ({type(data).__name__}) is not a table of rows and columns: give a frame, "
            "a list of rows, or a mapping of columns that are all of one length"
        ) from error


def as_array(cells: Any) -> Any:
    """Convert one column's cells to a plain NumPy array or a pandas array."""
    if hasattr(type(cells), "iloc"):
        is_plain = isinstance(cells.dtype, np.dtype) and cells.dtype.kind not in "mM"
        return cells.values if is_plain else cells.array
    if isinstance(cells, np.ma.MaskedArray):
        held = cells.data if cells.dtype.kind == "f" else as_array(cells.data).astype(object)
        return np.where(cells.mask, np.nan, held)
    if isinstance(cells, np.ndarray):  # tolist() can turn NumPy's dates into plain integers
        return np.fromiter(cells, object) if cells.dtype.kind in "mM" else cells
    if hasattr(cells, "factorize"):  # a pandas array or index
        return cells
    wrapped = None if isinstance(cells, list) else _as_narwhals(cells)
    return np.fromiter(cells, object) if wrapped is None else _converted(wrapped)


def named_columns(data: Any) -> tuple[Sequence[Any], Callable[[Any], Any], int] | None:
    """Return the column labels, a function from a label to its cells, and the number of rows.

    The result is None if the data does not name its columns.
    """
    if isinstance(data, Mapping):
        is_column = (hasattr(x, "__len__") and not isinstance(x, str) for x in data.values())
        if not all(is_column) or len(lengths := set(map(len, data.values()))) != 1:
            raise DataError(
                "a mapping must hold a list of cells for each column, all of one length"
            )
        return list(data), data.__getitem__, lengths.pop()
    frame = _as_narwhals(data)
    if fields := getattr(getattr(frame, "dtype", None), "fields", None):  # a column of structs
        return [x.name for x in fields], lambda x: _converted(frame.struct.field(x)), len(frame)
    if hasattr(frame, "columns"):
        if len(frame) <= _FEW_ROWS:
            return frame.columns, frame.to_dict(as_series=False).__getitem__, len(frame)
        return frame.columns, lambda name: _converted(frame.get_column(name)), len(frame)
    if hasattr(data, "columns"):
        return list(data.columns), data.__getitem__, len(data)
    if isinstance(data, np.ndarray) and data.dtype.names and data.ndim == 1:
        return data.dtype.names, data.__getitem__, len(data)
    if not isinstance(data, Sequence) or not any(records := list(map(_as_record, data))):
        return None

    def cells_at(label: Any) -> list[Any]:
        if lacking := [row for row, record in enumerate(records, 1) if label not in record]:
            raise DataError(f"row {lacking[0]} has no field {label!r}, though other rows have")
        return [record[label] for record in records]

    return list(dict.fromkeys(chain.from_iterable(records))), cells_at, len(records)


def _as_record(row: Any) -> Mapping[Any, Any]:
    """Return a row's cells by their field names, or an empty mapping if it has no names."""
    if isinstance(row, np.void | np.ma.mvoid):
        return {name: row[name] for name in row.dtype.names or ()}
    if names := getattr(row, "_fields", None) or getattr(row, "__fields__", None):
        return dict(zip(names, row, strict=True))  # a namedtuple, or a SQLAlchemy or Spark row
    is_unnamed = hasattr(row, "iloc") and list(row.index) == list(range(len(row)))
    return dict(row) if hasattr(row, "keys") and not is_unnamed else {}


def _as_narwhals(data: Any) -> Any:
    """Wrap a Polars or Arrow table or column in narwhals. Return None for other data."""
    if _is_instance(data, "scipy.sparse", "sparray", "spmatrix"):
        raise DataError(
            "a sparse matrix cannot be read, because an absent entry is zero to some libraries and "
            "missing to others: pass a dense array, such as data.toarray() if it is zero "
            "(scikit-learn, LightGBM), or one with NaN there if it is missing (XGBoost)"
        )
    if _is_instance(data, "pyarrow", "Array", "ChunkedArray"):
        data = sys.modules["pyarrow"].chunked_array(data)
    elif _is_instance(data, "pyarrow", "RecordBatch", "Table"):
        data = sys.modules["pyarrow"].table(data)
        if len(set(data.column_names)) < data.num_columns:
            raise DataError("the Arrow table has several columns of one name: rename them")
    elif _is_instance(data, "polars", "LazyFrame"):
        data = data.collect()
    elif not _is_instance(data, "polars", "DataFrame", "Series"):
        return None
    import narwhals as nw

    return nw.from_native(data, allow_series=True)


def _converted(column: Any, keep_type: bool = False) -> Any:
    """Convert a narwhals series to a NumPy or pandas array that holds the same values.

    Without `keep_type`, text becomes strings or categories, whichever is faster to read.
    """
    import narwhals as nw
    import pandas as pd

    dtype = column.dtype
    is_whole = dtype == nw.Boolean or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128))
    if dtype.is_float() or (is_whole and not column.null_count()):
        return column.to_numpy()
    column = column.alias("cells")  # Polars takes a name such as "^a$" for a pattern
    if is_whole:  # with nulls, NumPy would hold these as floats, and long integers lose digits
        masked = pd.arrays.IntegerArray if dtype.is_integer() else pd.arrays.BooleanArray
        filled = column.fill_null(0 if dtype.is_integer() else False)
        return masked(filled.to_numpy(), column.is_null().to_numpy())
    if column.implementation.is_pyarrow():
        with suppress(ValueError):  # pandas refuses a dictionary that lists a null
            return column.to_native().to_pandas().array
    elif dtype in (nw.String, nw.Categorical, nw.Enum):
        if (dtype == nw.String) if keep_type else (len(column) <= _FEW_TEXTS):
            return column.to_numpy()
        known = dtype.categories if dtype == nw.Enum else sorted(column.unique().drop_nulls())
        codes = column.cast(nw.Enum(known)).to_native().to_physical().cast(int).fill_null(-1)
        return pd.Categorical.from_codes(codes.to_numpy(), pd.Index(known))
    elif dtype == nw.Datetime and not dtype.time_zone:
        return pd.array(column.to_numpy())
    return np.fromiter(column.to_list(), dtype=object, count=len(column))


def _is_instance(data: object, module: str, *classes: str) -> bool:
    """Do as `isinstance`, but import nothing: a library that is not loaded has made no data."""
    return any(isinstance(data, getattr(sys.modules.get(module), name, ())) for name in classes)
