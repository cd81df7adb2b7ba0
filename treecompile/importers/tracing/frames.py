"""A SymbolicFrame stands for a pandas DataFrame. pandas itself handles its column labels."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partialmethod
from typing import Any, Self

import numpy as np
import pandas as pd

from . import cleaning
from .arrays import SymbolicArray
from .cell_functions import call_on_cells, with_arguments
from .masked import MaskedRows, as_mask, for_rows
from .series import ABSENT, PandasTable, SymbolicSeries, only_cell
from .symbolic import REDUCTIONS, Cells, Symbolic, cells_of, row_of, vector_of
from .values import Value, as_value, refuse, refuse_across_rows


class SymbolicFrame(PandasTable):
    real = pd.DataFrame

    def __init__(self, cells: Cells, columns: Any = None) -> None:
        self.cells = cells
        self.columns = range(cells.shape[1]) if columns is None else columns

    @property
    def columns(self) -> Any:
        return self._columns

    @columns.setter
    def columns(self, names: Any) -> None:
        self._columns = pd.Index(names)
        if len(self._columns) != self.cells.shape[1]:
            raise ValueError("the number of names is not the number of columns")

    def like(self, cells: Cells) -> "SymbolicFrame":
        return SymbolicFrame(cells, self.columns)

    def updated(self, result: Any) -> Self:
        self.cells, self.columns = result.cells, result.columns
        return self

    def aligned(self, operand: Any) -> Cells:
        if type(operand) is SymbolicSeries:
            refuse_across_rows("matching a column's rows with a frame's columns")
        if isinstance(operand, Mapping | pd.Series | pd.DataFrame):
            if set(operand.keys()) != set(self.columns):
                refuse("it combines tables that have different columns")
            return row_of([only_cell(operand[name]) for name in self.columns])
        return super().aligned(operand)

    def _along(self, operand: Any, axis: Any) -> Any:
        is_column = isinstance(operand, Symbolic) and operand.ndim == 1 and axis in (0, "index")
        return self.like(np.tile(operand.cells, self.cells.shape)) if is_column else operand

    def _by_column(self, function: Callable[..., Any], argument: Any) -> Self:
        if not isinstance(argument, Mapping | pd.Series) or isinstance(argument, Symbolic):
            return super()._by_column(function, argument)
        result = self.copy()
        for at, name in enumerate(self.columns):
            if name in argument:
                own = argument[name]
                own = only_cell(own) if isinstance(own, Symbolic) else own
                result.cells[0, at] = function(as_value(self.cells[0, at]), own)
        return result

    def _replaced(self, old: Any, new: Any) -> Self:
        if isinstance(old, Mapping) and new is not ABSENT:
            old = {name: dict.fromkeys(np.ravel(keys).tolist(), new) for name, keys in old.items()}
            new = ABSENT
        if new is ABSENT and any(isinstance(each, Mapping) for each in old.values()):
            return self._by_column(cleaning.replace_keys, old)
        return super()._replaced(old, new)

    def _positions(self) -> pd.DataFrame:
        """Return a real frame with the same columns, each of which holds its own position."""
        return pd.DataFrame([np.arange(len(self.columns))], columns=self.columns)

    def _taken(self, positions: Any) -> Any:
        if positions.ndim == 1:
            return SymbolicSeries(
                self.cells[:, positions.to_numpy()[0]].copy(), positions.name, True
            )
        return SymbolicFrame(self.cells[:, positions.to_numpy(int)[0]], positions.columns)

    def _relabel(self, method: str, *arguments: Any, inplace: bool = False, **keywords: Any) -> Any:
        positions = getattr(self._positions(), method)(*arguments, **keywords)
        if len(positions) != 1 or keywords.get("index") is not None:
            refuse_across_rows(method)
        return self._done(self._taken(positions), inplace)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, Symbolic | slice) or np.asarray(key).dtype == bool:
            refuse_across_rows("picking rows")
        return self._taken(self._positions()[key])

    def __setitem__(self, key: Any, given: Any) -> None:
        if type(key) is SymbolicFrame:
            self.mask(key, given, inplace=True)
            return
        names = list(key) if pd.api.types.is_list_like(key) else [key]
        cells = cells_of(given)
        if cells.ndim and cells.shape[0] != 1 and len(names) == 1:
            refuse_across_rows("an array with an entry for each row")
        for name, cell in zip(names, np.broadcast_to(cells, (1, len(names)))[0], strict=True):
            if name in self.columns:
                self.cells = self.cells.copy()
                self.cells[0, self.columns.get_loc(name)] = cell
            else:
                self.insert(len(self.columns), name, SymbolicArray(vector_of(cell)))

    def __delitem__(self, name: Any) -> None:
        self._relabel("drop", columns=name, inplace=True)

    def __getattr__(self, name: str) -> Any:
        is_column = name in vars(self).get("_columns", ()) and not hasattr(pd.DataFrame, name)
        return self[name] if is_column else super().__getattr__(name)

    def __setattr__(self, name: str, given: Any) -> None:
        if isinstance(given, Symbolic) and name in self.columns:
            self[name] = given
        else:
            super().__setattr__(name, given)

    def __iter__(self) -> Iterator[Any]:
        yield from self.columns

    def __contains__(self, name: Any) -> bool:
        return name in self.columns

    def keys(self) -> Any:
        return self.columns

    def items(self) -> Iterator[tuple[Any, SymbolicSeries]]:
        return ((name, self[name]) for name in self.columns)

    def get(self, name: Any, default: Any = None) -> Any:
        return self[name] if name in self.columns else default

    def pop(self, name: Any) -> Any:
        column = self[name]
        del self[name]
        return column

    def insert(self, loc: int, column: Any, value: Any) -> None:
        cells, names = list(self.cells[0]), self.columns.insert(loc, column)
        cells.insert(loc, only_cell(value))
        self.updated(SymbolicFrame(row_of(cells), names))

    def assign(self, **columns: Any) -> Self:
        result = self.copy()
        for name, given in columns.items():
            result[name] = given(result) if callable(given) else given
        return result

    def reindex(self, *, columns: Any, fill_value: Any = math.nan) -> Any:
        return self.assign(**{name: fill_value for name in columns if name not in self})[columns]

    @property
    def dtypes(self) -> Any:
        return pd.Series([as_value(x).pandas_type for x in self.cells[0]], self.columns, object)

    def select_dtypes(self, include: Any = None, exclude: Any = None) -> Any:
        typed = pd.DataFrame({name: pd.Series(dtype=each) for name, each in self.dtypes.items()})
        return self[list(typed.select_dtypes(include, exclude))]

    @property
    def loc(self) -> "_Indexer":
        return _Indexer(self, "loc")

    @property
    def iloc(self) -> "_Indexer":
        return _Indexer(self, "iloc")

    def squeeze(self, axis: Any = None) -> Any:
        return self.iloc[:, 0] if self.cells.size == 1 else self

    def apply(self, function: Any, axis: Any = 0, args: Any = (), **keywords: Any) -> Any:
        if axis in (0, "index"):
            results = [function(column, *args, **keywords) for _, column in self.items()]
            if not any(isinstance(each, Symbolic) for each in results):
                return pd.Series(results, self.columns)
            return self.like(row_of(list(map(only_cell, results))))
        # A frame of one row answers to the same names as the row itself does.
        result = call_on_cells(with_arguments(function, args, keywords), self.copy(), "row")
        return SymbolicSeries(vector_of(only_cell(result)))

    def agg(self, functions: Any, axis: Any = 0) -> Any:
        names = [getattr(each, "__name__", each) for each in np.ravel(functions).tolist()]
        if others := [name for name in names if name not in REDUCTIONS]:
            refuse(f"it takes the {others[0]} of a row, which has no exact equivalent")
        result = SymbolicFrame(row_of([self.reduce(name, axis).cells[0] for name in names]), names)
        return result if np.ndim(functions) else result[names[0]]

    aggregate = agg

    def reduce(self, name: str, axis: Any = 0, skipna: bool = True) -> Any:
        if isinstance(result := self.reduce_rows(name, axis, skipna), Value):
            return SymbolicSeries(vector_of(result))
        return pd.Series(result, self.columns) if np.ndim(result) else result


for _name in ("drop", "rename", "filter", "add_prefix", "add_suffix", "set_axis"):
    setattr(SymbolicFrame, _name, partialmethod(SymbolicFrame._relabel, _name))
for _name in REDUCTIONS:
    setattr(SymbolicFrame, _name, partialmethod(SymbolicFrame.reduce, _name))


class _Indexer:
    """This is `loc` or `iloc`. A step may select rows only to assign to them."""

    def __init__(self, frame: SymbolicFrame, kind: str) -> None:
        self._frame, self._kind = frame, kind

    def __getitem__(self, key: Any) -> Any:
        rows, columns = key if type(key) is tuple else (key, slice(None))
        whole = self._frame._taken(getattr(self._frame._positions(), self._kind)[:, columns])
        return whole if (mask := as_mask(rows)) is True else MaskedRows(mask, whole)

    def __setitem__(self, key: Any, given: Any) -> None:
        frame, (rows, columns) = self._frame, key if type(key) is tuple else (key, slice(None))
        if self._kind == "loc" and isinstance(columns, str | list):
            new = [name for name in np.ravel(columns).tolist() if name not in frame]
            frame[new] = math.nan
        old, mask, given = self[:, columns], as_mask(rows), for_rows(rows, given)
        result = old.combine(cleaning.where, old._along(mask, 0), old._along(given, 0), old)
        frame[old.name if old.ndim == 1 else list(old.columns)] = result
