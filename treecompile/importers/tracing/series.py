"""A SymbolicSeries stands for a pandas Series. PandasTable has what it shares with a frame."""

import math
from collections.abc import Callable, Mapping
from functools import partial, partialmethod
from typing import Any, Self

import numpy as np
import pandas as pd

from ..documents import parse_version
from ..folding.transforms import is_nan
from . import arithmetic, cleaning, dates, values
from .arrays import SymbolicArray
from .cell_functions import call_on_cells, with_arguments
from .masked import MaskedRows, as_mask, for_rows
from .symbolic import (
    ALL_ROWS,
    FUNCTIONS,
    REDUCTIONS,
    Cells,
    Symbolic,
    cells_of,
    vector_of,
)
from .values import Value, as_value, refuse, refuse_across_rows

_COPIES_ON_WRITE = parse_version(pd.__version__) >= (3,)
ABSENT: Any = object()


class PandasTable(Symbolic):
    index = ALL_ROWS
    empty = False

    def aligned(self, operand: Any) -> Cells:
        # pandas turns NumPy's scalars into Python's, so they do not widen a float32 column.
        is_number = isinstance(operand, np.generic) and operand.dtype.kind in "iuf"
        return cells_of(operand.item() if is_number else operand)

    def _done(self, result: Self, inplace: bool) -> Any:
        """Return a method's result, or with `inplace`, store it in this table."""
        if not inplace:
            return result
        self.updated(result)
        return None

    def to_numpy(self, dtype: Any = None, copy: bool = False) -> SymbolicArray:
        array = SymbolicArray.of(self.cells)
        return array if dtype is None else array.astype(dtype)

    @property
    def values(self) -> SymbolicArray:
        return self.to_numpy()

    def pipe(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        return function(self, *arguments, **keywords)

    def infer_objects(self, copy: Any = None) -> Self:
        return self

    def reset_index(self, drop: bool = False, inplace: bool = False) -> Any:
        return self._done(self.copy(), inplace) if drop else refuse_across_rows("the index")

    def isna(self) -> Self:
        return self.each(cleaning.is_missing)

    def notna(self) -> Any:
        return ~self.isna()

    isnull, notnull = isna, notna

    def abs(self) -> Any:
        return abs(self)

    def isin(self, keys: Any) -> Self:
        keys = list(keys)
        if any(key is None for key in keys) and not any(map(is_nan, keys)):
            refuse("it gives None to isin, which matches a missing cell of some types: use isna")
        return self.each(values.by_keys, keys, lambda cells: cells.isin(keys))

    def _by_column(self, function: Callable[..., Any], argument: Any) -> Self:
        """A frame takes a mapping as an argument for each of some of its columns."""
        return self.combine(lambda cell, own: function(as_value(cell), own), self, argument)

    def astype(self, dtype: Any, copy: Any = None) -> Self:
        if isinstance(dtype, Mapping):
            return self._by_column(cleaning.astype, dtype)
        return self.each(cleaning.astype, dtype)

    def fillna(self, value: Any, *, inplace: bool = False) -> Any:
        return self._done(self._by_column(cleaning.fill, value), inplace)

    def replace(self, to_replace: Any, value: Any = ABSENT, *, inplace: bool = False) -> Any:
        return self._done(self._replaced(to_replace, value), inplace)

    def _replaced(self, old: Any, new: Any) -> Self:
        if new is not ABSENT:
            keys = list(old) if pd.api.types.is_list_like(old) else [old]
            results = new if pd.api.types.is_list_like(new) else [new] * len(keys)
            old = dict(zip(keys, results, strict=True))
        return self.each(cleaning.replace_keys, dict(old))

    def where(self, cond: Any, other: Any = math.nan, *, inplace: bool = False) -> Any:
        cond, other = (each(self) if callable(each) else each for each in (cond, other))
        return self._done(self.combine(cleaning.where, cond, self, other), inplace)

    def mask(self, cond: Any, other: Any = math.nan, *, inplace: bool = False) -> Any:
        cond, other = (each(self) if callable(each) else each for each in (cond, other))
        return self._done(self.combine(cleaning.where, cond, other, self), inplace)

    def clip(
        self, lower: Any = None, upper: Any = None, *, axis: Any = 1, inplace: bool = False
    ) -> Any:
        ends = (self._along(each, axis) for each in (lower, upper))
        return self._done(self.combine(arithmetic.clip, self, *ends), inplace)

    def _along(self, operand: Any, axis: Any) -> Any:
        """With `axis=0`, a frame repeats a single column to match each of its own."""
        return operand

    def _operate(self, ufunc: Any, other: Any, axis: Any = 1, fill_value: Any = None) -> Any:
        result = ufunc(self, other := self._along(other, axis))
        if fill_value is None:
            return result
        filled = ufunc(self.fillna(fill_value), other.fillna(fill_value))
        return filled.mask(self.isna() & other.isna())

    def map(self, mapping: Any, na_action: Any = None) -> Self:
        if not callable(mapping):
            return self.each(cleaning.map_keys, mapping, na_action)
        result = self.each(_on_each_cell, mapping)
        return result.where(self.notna()) if na_action else result


_OPERATORS = {
    "add": np.add,
    "sub": np.subtract,
    "subtract": np.subtract,
    "pow": np.power,
    "mul": np.multiply,
    "multiply": np.multiply,
    "floordiv": np.floor_divide,
    **dict.fromkeys(("div", "divide", "truediv"), np.divide),
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
for _name, _ufunc in _OPERATORS.items():
    setattr(PandasTable, _name, partialmethod(PandasTable._operate, _ufunc))


def _on_each_cell(value: Value, function: Callable[..., Any]) -> Any:
    if value.is_tabulated:
        return values.on_few_values(value, lambda cells: cells.map(function))
    if found := dates.on_each_number(value, function):
        return found
    # pandas gives the function Python's floats, which are doubles.
    cell = value.retyped(float) if value.dtype.kind == "f" else value
    return only_cell(call_on_cells(function, SymbolicSeries(vector_of(cell)), "cell"))


def only_cell(given: Any) -> Any:
    if (cells := cells_of(given)).size != 1:
        refuse_across_rows("an array with an entry for each row")
    return cells.flat[0]


class SymbolicSeries(PandasTable):
    real = pd.Series

    def __init__(self, cells: Cells, name: Any = None, is_view: bool = False) -> None:
        self.cells, self.name, self._is_view = cells, name, is_view

    def like(self, cells: Cells) -> "SymbolicSeries":
        return SymbolicSeries(cells, self.name)

    def combine(self, function: Callable[..., Any], *operands: Any) -> Self:
        result = super().combine(function, *operands)
        if function is not cleaning.where and any(
            type(x) is SymbolicSeries and x.name != self.name for x in operands
        ):
            result.name = None
        return result

    def _done(self, result: Self, inplace: bool) -> Any:
        if inplace and self._is_view and not _COPIES_ON_WRITE:
            refuse("it changes a frame through one of its columns: assign the column instead")
        return super()._done(result, inplace)

    @property
    def dtype(self) -> Any:
        return as_value(self.cells[0]).pandas_type

    @property
    def loc(self) -> Self:
        return self

    iloc = loc

    def __getitem__(self, key: Any) -> Any:
        return self if (mask := as_mask(key)) is True else MaskedRows(mask, self)

    def __setitem__(self, mask: Any, given: Any) -> None:
        self.mask(as_mask(mask), for_rows(mask, given), inplace=True)

    def rename(self, name: Any) -> "SymbolicSeries":
        return SymbolicSeries(self.cells, name)

    def to_frame(self, name: Any = None) -> Any:
        return FUNCTIONS[pd.DataFrame]({name or self.name or 0: self})

    def apply(self, function: Any, args: Any = (), **keywords: Any) -> Any:
        if isinstance(function, np.ufunc):  # pandas gives this the whole column
            return function(self, *args, **keywords)
        return self.map(with_arguments(function, args, keywords))

    def between(self, left: Any, right: Any, inclusive: str = "both") -> Any:
        above = self >= left if inclusive in ("both", "left") else self > left
        return above & (self <= right if inclusive in ("both", "right") else self < right)

    def combine_first(self, other: "SymbolicSeries") -> Any:
        return self.fillna(other)

    @property
    def dt(self) -> Any:
        def part(name: str) -> Any:
            if name == "isocalendar":
                parts = dates.iso_calendar(as_value(self.cells[0]))
                return lambda: FUNCTIONS[pd.DataFrame](
                    {key: SymbolicSeries(vector_of(each)) for key, each in parts.items()}
                )
            result = self.each(dates.part, name)
            is_method = name in ("total_seconds", "normalize", "day_name", "month_name")
            return (lambda: result) if is_method else result

        return _Accessor(part)

    @property
    def str(self) -> Any:
        def call(name: Any, *arguments: Any, **keywords: Any) -> SymbolicSeries:
            reason = f"it calls .str.{name}, which could turn unseen text into anything: use map"
            return self.each(
                values.on_few_values, lambda x: getattr(x.str, name)(*arguments, **keywords), reason
            )

        return _Accessor(lambda name: partial(call, name))

    @property
    def cat(self) -> Any:
        def attribute(name: Any) -> Any:
            if name == "add_categories":
                return lambda _: self
            if name != "codes" or (known := getattr(self.dtype, "categories", None)) is None:
                refuse_across_rows(f".cat.{name}")
            codes = self.map({category: code for code, category in enumerate(known)})
            return codes.fillna(-1).astype(np.int64)

        return _Accessor(attribute)

    def reduce(self, name: Any, axis: Any = None) -> Any:
        return self.reduce_rows(name, None, True)


for _name in REDUCTIONS:
    setattr(SymbolicSeries, _name, partialmethod(SymbolicSeries.reduce, _name))


class _Accessor:
    def __init__(self, attribute: Callable[[str], Any]) -> None:
        self._attribute = attribute

    def __getattr__(self, name: str) -> Any:
        return self._attribute(name)

    def __getitem__(self, key: Any) -> Any:
        return self._attribute("__getitem__")(key)
