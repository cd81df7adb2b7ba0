"""Shortcuts past `encode` for the inputs whose scoring would take less time than it does."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import Kind, Model
from ..model.inputs import Data, encode, encode_column

_FEW_ROWS = 32
_FEW_CELLS = 128  # read one by one in the time that it takes to ask for a frame's types
_NUMERIC = "fiub"


class RowReader:
    """Gives the rows as `encode` would, though perhaps in another numeric type or memory order."""

    def __init__(self, model: Model) -> None:
        self._features = model.features
        self._names = model.feature_names
        self._used = model.forest.used_features
        self._is_numeric = all(feature.kind is Kind.NUMBER for feature in model.features)
        self._row_shape = (len(model.features),)

    def read(self, data: Data) -> NDArray[Any]:
        if type(data) is np.ndarray:
            matrix = data if data.shape[1:] == self._row_shape else None
        else:
            matrix = self._from_frame(data) if hasattr(data, "iloc") and data.ndim == 2 else None
        if matrix is not None:
            if self._is_numeric and matrix.dtype.kind in _NUMERIC:
                return matrix
            if len(matrix) <= _FEW_ROWS and (rows := self._cell_by_cell(matrix)) is not None:
                return rows
        return encode(self._features, data, self._used)

    def _from_frame(self, frame: Any) -> NDArray[Any] | None:
        """A DataFrame's cells in the model's order, if they are few or are all plain numbers."""
        columns = frame.columns.tolist()
        places = None
        if columns != self._names:
            place_of = {name: place for place, name in enumerate(columns)}
            if len(place_of) < len(columns) or not place_of.keys() >= set(self._names):
                return None
            places = [place_of[name] for name in self._names]
        if self._is_numeric and len(frame) * len(columns) > _FEW_CELLS:
            chosen = frame if places is None else frame.take(places, axis=1)
            if all(isinstance(each, np.dtype) and each.kind in "fiu" for each in chosen.dtypes):
                return np.asarray(chosen.to_numpy())
        if len(frame) > _FEW_ROWS:
            return None
        # Left to choose a common type, pandas casts a missing category to an integer.
        cells: NDArray[Any] = frame.to_numpy(dtype=object)
        return cells if places is None else cells[:, places]

    def _cell_by_cell(self, matrix: NDArray[Any]) -> NDArray[Any] | None:
        """None if some cell is more than a plain number, a known category or an empty one."""
        if matrix.dtype != object:
            return None
        rows = matrix.tolist()
        for index, codes in enumerate(self._codes):
            for row in rows:
                cell = row[index]
                if cell is None or (type(cell) is float and cell != cell):
                    row[index] = np.nan
                elif codes is not None and type(cell) is str and cell in codes:
                    row[index] = codes[cell]
                elif codes is not None or not _is_plain_number(cell):
                    return None
        return np.array(rows, dtype=np.float64).reshape(matrix.shape)

    @cached_property
    def _codes(self) -> list[dict[Any, float] | None]:
        """For each feature that is not numeric, how its own categories are encoded."""
        return [
            None
            if each.kind is Kind.NUMBER
            else dict(
                zip(each.categories, encode_column(each, each.categories).tolist(), strict=True)
            )
            for each in self._features
        ]


def _is_plain_number(cell: object) -> bool:
    return type(cell) in (float, bool) or (type(cell) is int and cell.bit_length() <= 64)
