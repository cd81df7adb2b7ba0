"""The user's data is kept in two forms: as treecompile reads it, and as its table holds it.

The right answers come from the first form. The code and the source library get the second, so a
fault in our reader cannot cancel itself out.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import Model
from ..model.inputs import Data
from ..runtime import read_for_model
from ..support.arrays import Floats
from ..support.errors import DataError
from ..support.frames import as_array, named_columns
from ..support.names import restore_names
from ..support.signatures import START_BYTES, FileKind, identify_file
from .libraries.reference import dense, encode_all


@dataclass(frozen=True, eq=False)
class GivenData:
    rows: Floats
    """These are the encoded rows."""
    cells: dict[str, NDArray[Any]]
    """This has the cells, as Python objects, of each of the model's columns that is in the data."""
    source: Data | None = None
    """This is the caller's own object, or the path of the table."""

    @classmethod
    def of(
        cls, model: Model, data: Data, saved: Mapping[str, Any] | None = None, path: Any = None
    ) -> "GivenData":
        """Read a path or a table. If `data` was read from `path`, `saved` has the file's cells."""
        if isinstance(data, str | os.PathLike):
            path, data = data, read_for_model(model, data, saved=(saved := {}))
        table = dense(data)
        rows = encode_all(model, table)
        if not len(rows):
            raise DataError("the data has no rows")
        columns = saved or _columns(model, table)
        cells = {name: _objects(each)[: len(rows)] for name, each in columns.items()}
        return cls(rows, cells, path if saved else data)

    def for_library(self) -> Data | None:
        """Return the data with its own types, or None for a file without types, such as a CSV."""
        import pandas as pd

        if not isinstance(self.source, str | os.PathLike):
            return self.source
        if not Path(self.source).is_file():
            return None
        with Path(self.source).open("rb") as file:
            is_parquet = identify_file(file.read(START_BYTES)) is FileKind.PARQUET
        return pd.read_parquet(self.source) if is_parquet else None


def _columns(model: Model, table: Data) -> dict[str, Any]:
    names = model.column_names
    if (named := named_columns(table)) is None:
        is_masked = any(isinstance(x, np.ma.MaskedArray) for x in (table, table[0]))
        matrix = (np.ma.array if is_masked else np.array)(table, dtype=object)
        return dict(zip(names, matrix.T, strict=True))
    labels, cells_at, _ = named
    label_of = {str(label): label for label in labels}
    found = dict(zip(names, restore_names(names, label_of), strict=True))
    if label_of.keys().isdisjoint(found.values()) and len(labels) == len(names):
        found = dict(zip(names, label_of, strict=True))
    return {name: cells_at(label_of[its]) for name, its in found.items() if its in label_of}


def _objects(cells: Any) -> NDArray[Any]:
    """Return the cells as Python's own scalars, with None for the missing values of pandas."""
    cells = as_array(cells)
    objects = np.fromiter(cells.tolist(), object, len(cells))
    if set(map(type, objects)) <= {float, int, bool, str, type(None)}:
        return objects
    return np.fromiter(map(_plain, objects), object, len(objects))


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.datetime64):
        return cell.astype("M8[us]").item()
    if type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    return cell.item() if isinstance(cell, np.generic) else cell
