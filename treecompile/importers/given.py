"""An import's `data` may be a file, a table, an array or a sparse matrix."""

import os
import sys
from typing import Any

import numpy as np

from .. import tables
from ..support.errors import OptionError
from ..support.frames import as_pandas


def read_given(data: Any) -> tuple[Any, Any]:
    """Return `data` as a pandas frame, and the caller's own object, which is None for a file.

    The frame of a sparse matrix has no columns, because it could be far too large.
    """
    import pandas as pd

    if isinstance(data, str | os.PathLike):
        return tables.read_table(data), None
    if is_sparse(data) and data.ndim == 2:
        return pd.DataFrame(index=range(data.shape[0])), data
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return pd.DataFrame(data, copy=False), data
    if isinstance(frame := as_pandas(data), pd.DataFrame):
        return frame, data
    raise OptionError(
        "data must be a pandas or Polars frame, an Arrow table, a 2-D array, a sparse matrix or "
        f"the path of a table, not a {type(data).__name__}",
        "data",
    )


def is_sparse(data: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


def has_column_names(data: Any) -> bool:
    return not (isinstance(data, np.ndarray) or is_sparse(data))


def is_columnar(data: Any) -> bool:
    """Say whether the data is a Polars frame or an Arrow table."""
    kind = type(data)
    return hasattr(kind, "select") and hasattr(kind, "shape") and not hasattr(kind, "iloc")
