"""This module has the symbolic versions of NumPy, pandas, SciPy and scikit-learn functions."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.utils import validation

from ..folding.transforms import DOUBLE, LARGEST, float_type
from . import cleaning, dates, values
from .arrays import SymbolicArray
from .dummies import get_dummies
from .frames import SymbolicFrame
from .series import PandasTable, SymbolicSeries
from .symbolic import (
    ALL_ROWS,
    FUNCTIONS,
    REDUCTIONS,
    Symbolic,
    cells_of,
    refuse_function,
    row_of,
)
from .values import Value, refuse_across_rows


def as_array(given: Any, dtype: Any = None, **_: Any) -> SymbolicArray:
    if isinstance(given, list | tuple):  # its items are columns, so it must be transposed later
        array = SymbolicArray.of(np.array([cells_of(each) for each in given]))
    else:
        array = given if type(given) is SymbolicArray else SymbolicArray.of(cells_of(given))
    return array if dtype is None else array.astype(dtype, copy=False)


def _joined(
    function: Any, tables: Sequence[Any], *arguments: Any, **keywords: Any
) -> SymbolicArray:
    if not all(isinstance(each, Symbolic) for each in tables):
        refuse_across_rows("an array with an entry for each row")
    return SymbolicArray.of(function(list(map(cells_of, tables)), *arguments, **keywords))


def _filled(shape: Any, fill_value: Any, dtype: Any = DOUBLE) -> SymbolicArray:
    rows, *rest = shape if isinstance(shape, tuple | list) else (shape,)
    if rows is not ALL_ROWS:
        refuse_across_rows("the number of rows")
    return SymbolicArray(cells_of(np.full((1, *rest), fill_value, dtype)))


def _filled_like(table: Any, fill_value: Any, dtype: Any = None) -> SymbolicArray:
    return _filled(table.shape, fill_value, dtype or as_array(table).dtype)


def _where(*operands: Any) -> SymbolicArray:
    if len(operands) != 3:
        refuse_across_rows("picking rows")
    has_text = any(isinstance(each, str) for each in operands)
    if has_text and any(isinstance(each, int | float) for each in operands):
        # NumPy turns the number into text.
        operands = (operands[0], *np.array(operands[1:]).tolist())
    return SymbolicArray(row_of([])).combine(cleaning.where, *operands)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    choices = [*choicelist, default]
    are_texts = all(isinstance(each, str) for each in choices)
    *numbers, result = list[Any](range(len(choices)) if are_texts else choices)
    for flag, choice in reversed(list(zip(condlist, numbers, strict=True))):
        result = _where(flag, choice, result)
    return result.each(cleaning.map_keys, dict(enumerate(choices))) if are_texts else result


def _nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    array = as_array(x).each(cleaning.fill, nan)
    top = float(np.finfo(array.dtype).max) if array.dtype.kind == "f" else LARGEST
    if given := {k: x for k, x in ((math.inf, posinf), (-math.inf, neginf)) if x is not None}:
        array = array.each(cleaning.replace_keys, given)
    return array.clip(-top, top)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    return a.clip(min if a_min is None else a_min, max if a_max is None else a_max)


def _digitize(x: Any, bins: Any, right: bool = False) -> SymbolicArray:
    return as_array(x).each(
        values.by_edges, bins, lambda x: np.digitize(x, bins, right), "digitize"
    )


def _isin(element: Any, keys: Any, invert: bool = False) -> SymbolicArray:
    present = [key for key in keys if key == key]
    return as_array(element).each(values.by_keys, present, lambda x: x.isin(present) != invert)


def _reduction(name: str, table: Any, axis: Any = None, **keywords: Any) -> Any:
    if isinstance(table, PandasTable):
        return getattr(table, name.removeprefix("nan"))(axis, **keywords)
    return as_array(table).reduce(name.removeprefix("nan"), axis, skips="nan" in name, **keywords)


def _frame(
    data: Any = None, index: Any = None, columns: Any = None, dtype: Any = None, copy: Any = None
) -> Any:
    if data is None or isinstance(data, Mapping):
        frame = SymbolicFrame(row_of([]))
        data = data or dict.fromkeys(() if columns is None else columns, math.nan)
        for name, cells in data.items():
            frame[name] = cells
    elif type(data) is SymbolicSeries:
        frame = data.to_frame()
    elif type(data) is SymbolicFrame:
        frame = data.copy()
    else:
        frame = SymbolicFrame(cells_of(as_array(data)).reshape(1, -1).copy(), columns)
    frame = frame if columns is None else frame.reindex(columns=list(columns))
    return frame if dtype is None else frame.astype(dtype)


def _series(
    data: Any = math.nan, index: Any = None, dtype: Any = None, name: Any = None
) -> SymbolicSeries:
    series = SymbolicSeries(cells_of(data).reshape(1).copy(), name or getattr(data, "name", None))
    return series if dtype is None else series.astype(dtype)


def _concat(
    objs: Sequence[Any], *, axis: Any = 0, ignore_index: bool = False, **_: Any
) -> SymbolicFrame:
    if axis not in (1, "columns"):
        refuse_across_rows("adding rows")
    frames = [each.to_frame() if each.ndim == 1 else each for each in objs]
    names = None if ignore_index else [name for each in frames for name in each.columns]
    return SymbolicFrame(np.hstack(list(map(cells_of, frames))), names)


def _cut(x: Any, bins: Any, *arguments: Any, **keywords: Any) -> SymbolicSeries:
    if isinstance(bins, int) or keywords.get("retbins"):
        refuse_across_rows("cut with a number of bins")
    edges = [*bins.left, *bins.right] if isinstance(bins, pd.IntervalIndex) else bins

    def cut(cells: Any) -> Any:
        return pd.cut(cells, bins, *arguments, **keywords)

    def binned(value: Value) -> Value:
        result = values.by_edges(value, edges, lambda x: np.asarray(cut(x), object), "cut")
        dtype = cut(np.zeros(1)).dtype
        return replace(result, categories=dtype) if dtype == "category" else result

    return _series(x).each(binned)


def _to_numeric(table: Any, errors: str = "raise") -> Any:
    def convert(value: Value) -> Value:
        if not value.is_tabulated:
            return value
        return values.on_few_values(value, partial(pd.to_numeric, errors=errors))

    return table.each(convert)


def _check_array(array: Any, *_: Any, dtype: Any = "numeric", copy: bool = False, **__: Any) -> Any:
    result = as_array(array).copy() if copy else as_array(array)
    wanted = list(dtype) if isinstance(dtype, list | tuple) else [dtype]
    is_kept = wanted[0] in (None, "numeric") or result.dtype in wanted
    return result if is_kept else result.astype(wanted[0])


def _validate_data(_: Any, X: Any, *, skip_check_array: bool = False, **keywords: Any) -> Any:
    return X if skip_check_array else _check_array(X, **keywords)


def _yeo_johnson(x: Any, lmbda: float) -> SymbolicArray:
    def yeojohnson(cells: Any) -> Any:
        return stats.yeojohnson(cells.ravel(), lmbda).reshape(cells.shape)

    return as_array(x).each(
        lambda value: value.mapped(yeojohnson, float_type(value.dtype), is_inexact=True)
    )


def _delete(table: Any, positions: Any, axis: Any = None) -> SymbolicArray:
    return SymbolicArray(np.delete(as_array(table).cells, positions, axis))


_JOINS = (np.column_stack, np.concatenate, np.hstack, np.stack, np.vstack)
_FILLS = {np.zeros: 0, np.ones: 1, np.empty: math.nan}
_FILLS_LIKE = {np.zeros_like: 0, np.ones_like: 1, np.empty_like: 0}
_NAN_REDUCTIONS = ("nansum", "nanmean", "nanmin", "nanmax")


def _with_fill(make: Callable[..., SymbolicArray], fill: float) -> Callable[..., SymbolicArray]:
    return lambda shape, *arguments, **keywords: make(shape, fill, *arguments, **keywords)


FUNCTIONS |= {
    **{function: partial(_joined, function) for function in _JOINS},
    **{function: _with_fill(_filled, fill) for function, fill in _FILLS.items()},
    **{function: _with_fill(_filled_like, fill) for function, fill in _FILLS_LIKE.items()},
    **{getattr(np, name): partial(_reduction, name) for name in (*REDUCTIONS, *_NAN_REDUCTIONS)},
    **dict.fromkeys((np.asarray, np.asanyarray, np.ascontiguousarray), as_array),
    **dict.fromkeys((np.round, np.around), lambda a, decimals=0: a.round(decimals)),
    **dict.fromkeys((np.array, np.copy), lambda *given, **typed: as_array(*given, **typed).copy()),
    np.append: lambda a, b, axis=None: _joined(np.concatenate, [a, b], axis),
    np.clip: _clip,
    np.delete: _delete,
    np.digitize: _digitize,
    np.expand_dims: lambda a, axis: SymbolicArray(np.expand_dims(as_array(a).cells, axis)),
    np.full: _filled,
    np.full_like: _filled_like,
    np.isin: _isin,
    np.nan_to_num: _nan_to_num,
    np.ndim: lambda a: a.ndim,
    np.ravel: lambda a: as_array(a).ravel(),
    np.reshape: lambda a, shape: as_array(a).reshape(shape),
    np.select: _select,
    np.shape: lambda a: a.shape,
    np.transpose: lambda a: as_array(a).T,
    np.where: _where,
    pd.DataFrame: _frame,
    pd.Series: _series,
    pd.Categorical: lambda cells, categories=None, ordered=False: _series(cells).astype(
        pd.CategoricalDtype(categories, ordered)
    ),
    pd.concat: _concat,
    pd.cut: _cut,
    pd.get_dummies: get_dummies,
    pd.isna: lambda table: table.each(cleaning.is_missing),
    pd.notna: lambda table: ~table.each(cleaning.is_missing),
    pd.to_datetime: lambda table, **keywords: table.each(dates.to_datetime, **keywords),
    pd.to_numeric: _to_numeric,
    **{
        x: lambda *_, name=x.__name__, **__: refuse_function(name)
        for x in (pd.qcut, pd.factorize, pd.merge)
    },
    stats.boxcox: lambda x, lmbda: special.boxcox(as_array(x), lmbda),
    stats.yeojohnson: _yeo_johnson,
    validation.check_array: _check_array,
    validation.validate_data: _validate_data,
    len: lambda table: ALL_ROWS,
}


class ColumnStacker:
    """This is the proxy for np.c_."""

    def __getitem__(self, tables: Any) -> Any:
        parts = tables if type(tables) is tuple else (tables,)
        if not any(isinstance(each, Symbolic) for each in parts):
            return np.c_[tables]
        return _joined(np.column_stack, parts)
