"""A SymbolicArray stands for a NumPy array while a step is traced."""

from functools import partialmethod
from typing import Any, Self

import numpy as np

from . import cleaning, values
from .masked import MaskedRows, as_mask, for_rows
from .symbolic import ALL_ROWS, REDUCTIONS, Cells, Symbolic, is_all_rows, row_of, vector_of
from .values import Value, refuse_across_rows


class SymbolicArray(Symbolic):
    real = np.ndarray

    def __init__(self, cells: Cells) -> None:
        self.cells = cells

    @classmethod
    def of(cls, cells: Cells) -> "SymbolicArray":
        """Make a new array, which has one type throughout."""
        dtype = SymbolicArray(cells).dtype
        typed = [
            x.retyped(dtype) if isinstance(x, Value) and x.dtype != dtype else x for x in cells.flat
        ]
        return cls(cells.copy() if dtype.kind not in "biuf" else row_of(typed).reshape(cells.shape))

    def like(self, cells: Cells) -> "SymbolicArray":
        return SymbolicArray(cells)

    def updated(self, result: Symbolic) -> Self:
        self[...] = result
        return self

    @property
    def dtype(self) -> np.dtype[Any]:
        return values.common_type(*self.cells.flat)

    @property
    def T(self) -> "SymbolicArray":  # noqa: N802
        return SymbolicArray(self.cells.T)

    def transpose(self) -> "SymbolicArray":
        return self.T

    def _columns(self, key: Any) -> tuple[Any, tuple[Any, ...]]:
        """Split a key into a mask of its rows, and the same key for all rows."""
        rows, *rest = key if type(key) is tuple else (key,)
        self.checked_cells()
        if isinstance(rows, Symbolic):
            return as_mask(rows), (slice(None), *rest)
        if not is_all_rows(rows) or any(isinstance(each, Symbolic) for each in rest):
            refuse_across_rows("picking rows")
        return True, (rows if rows is Ellipsis else slice(None), *rest)

    def __getitem__(self, key: Any) -> Any:
        mask, columns = self._columns(key)
        whole = SymbolicArray(self.cells[columns])
        return whole if mask is True else MaskedRows(mask, whole)

    def __setitem__(self, key: Any, given: Any) -> None:
        mask, columns = self._columns(key)
        given = for_rows(mask, given)
        old, dtype = SymbolicArray(self.cells[columns]), self.dtype
        if isinstance(mask, Symbolic) and mask.ndim < old.ndim:
            mask = SymbolicArray(mask.cells[:, None])
        new = old.combine(cleaning.where, mask, given, old)
        self.cells[columns] = (new if dtype.kind == "O" else new.astype(dtype)).cells

    def astype(self, dtype: Any, copy: bool = True) -> "SymbolicArray":
        return self.each(cleaning.astype, dtype) if copy or self.dtype != dtype else self

    def clip(self, min: Any = None, max: Any = None) -> Any:
        raised = self if min is None else np.maximum(self, min)
        return raised if max is None else np.minimum(raised, max)

    def reshape(self, *shape: Any) -> "SymbolicArray":
        sizes = shape[0] if isinstance(shape[0], tuple | list) else shape
        return SymbolicArray(
            self.cells.reshape([1 if each is ALL_ROWS else each for each in sizes])
        )

    def ravel(self) -> "SymbolicArray":
        return SymbolicArray(self.cells.ravel())

    def flatten(self) -> "SymbolicArray":
        return SymbolicArray(self.cells.flatten())

    def squeeze(self, axis: Any = None) -> "SymbolicArray":
        return self.ravel() if self.cells.size == 1 else self

    def reduce(
        self, name: str, axis: Any = None, keepdims: bool = False, skips: bool = False
    ) -> Any:
        if not isinstance(result := self.reduce_rows(name, axis, skips), Value):
            return result
        return SymbolicArray(row_of([result]) if keepdims else vector_of(result))


for _name in REDUCTIONS:
    setattr(SymbolicArray, _name, partialmethod(SymbolicArray.reduce, _name))
