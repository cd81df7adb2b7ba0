"""These functions map, replace, fill, cast and choose among symbolic cells."""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...model.expressions import Expression, call
from ...support.errors import UnsupportedError
from ..folding import tabulation
from ..folding.transforms import DOUBLE, LARGEST, OBJECT, FillMissing, Monotone, is_nan, plain
from . import dates
from .values import (
    FLAG,
    Value,
    by_edges,
    by_keys,
    common_type,
    first_value,
    on_few_values,
    refuse,
    retabulate,
    term,
)


def map_keys(value: Value, mapping: Any, na_action: Any = None) -> Value:
    # A defaultdict grows when it is read.
    return by_keys(value, mapping.keys(), lambda cells: cells.map(copy.copy(mapping), na_action))


def is_missing(value: Value) -> Value:
    return by_keys(value.retyped(DOUBLE) if value.dtype.kind in "mM" else value, [], pd.isna)


def replace_keys(value: Value, mapping: Mapping[Any, Any]) -> Value:
    mapping = {plain(key): plain(result) for key, result in mapping.items()}
    last = value.transform.operations[-1:]
    if last and isinstance(last[0], FillMissing) and last[0].refuses_infinity:
        mapping = {key: x for key, x in mapping.items() if key not in (math.inf, -math.inf)}
    coded = {k for k, x in mapping.items() if isinstance(k, str) and isinstance(x, int | float)}
    if any(not is_nan(mapping[key]) for key in coded) and not value.is_tabulated:
        # Text becomes numbers. That is a lookup, if no other text is left for the next step.
        if value.source_cells is None:
            refuse("it replaces text with numbers: give the training table as data, or use map")
        given = value.transform.apply(np.array(value.source_cells.unique(), dtype=object))
        if not coded & (texts := {each for each in given if isinstance(each, str)}):
            mapping = {key: result for key, result in mapping.items() if key not in coded}
        elif texts <= mapping.keys():
            return map_keys(value, mapping)
    infinite = {k: x for k, x in mapping.items() if k in (math.inf, -math.inf) and not is_nan(x)}
    if infinite and not value.is_tabulated:  # infinity can be missing, but it cannot be a category
        formula = result = term(value)
        for key, other in mapping.items():
            test = call("equal", formula, term(key))
            if key in infinite:
                test = call("greater" if key > 0 else "less", formula, math.copysign(LARGEST, key))
            flag = term(is_missing(value)) if is_nan(key) else test
            result = call("where", flag, term(other), result)
        assert isinstance(result, Expression)
        return value.with_formula(result, value.dtype)

    def replaced(cells: Any) -> Any:
        return np.array([mapping.get(plain(each), each) for each in cells], dtype=object)

    result_value = by_keys(value, mapping, replaced)
    is_widened = value.dtype.kind != "f" and not result_value.is_tabulated
    return result_value.retyped(DOUBLE) if is_widened else result_value


def fill(value: Value, other: Any) -> Value:
    if dates.is_dated(other):
        value = value if dates.is_dated(value) else dates.to_datetime(value)
    elif not isinstance(other, Value) and is_nan(other := plain(other)):
        return value
    if found := retabulate(_filled, value, other, only_selects=isinstance(other, Value)):
        return found
    if isinstance(other, Value) or value.dtype.kind in "mM":
        formula = call("fill", term(value), dates.as_term(other))
        return value.with_formula(formula, value.dtype)
    if isinstance(other, float) and value.dtype.kind == "f":
        other = value.dtype.type(other).item()
    dtype = DOUBLE if isinstance(other, float) and value.dtype.kind in "iu" else value.dtype
    return value.becomes(value.transform.then(FillMissing((math.nan,), other), dtype))


def _filled(cells: Any, other: Any) -> Any:
    return _choose(pd.isna(cells), other, cells)


def _choose(flags: Any, chosen: Any, other: Any) -> Any:
    """Act as np.where, but let text and numbers mix, as pandas does."""
    if any(np.asarray(each).dtype.kind in "OU" for each in (chosen, other)):
        chosen, other = np.asarray(chosen, dtype=object), np.asarray(other, dtype=object)
    return np.where(flags, chosen, other)


def where(flag: Any, chosen: Any, other: Any) -> Any:
    if not isinstance(flag, Value):
        return chosen if flag else other
    if found := retabulate(_choose, flag, chosen, other, only_selects=flag.is_tabulated):
        return found
    if not first_value(chosen, other):
        if flag.dtype == FLAG:  # it has only two values, so nothing lies below the edge
            return by_edges(flag, [0.5], lambda x: _choose(x > 0.5, chosen, other), "where")
        return by_edges(flag, [0], lambda x: _choose(x, chosen, other), "where")
    if found := _as_clip(flag, chosen, other, 1) or _as_clip(flag, other, chosen, 0):
        return found
    if any(isinstance(each, str) for each in (chosen, other)):
        refuse("it chooses text by conditions on several columns: use np.select, or numbers")
    dated = [x.dtype for x in (chosen, other) if isinstance(x, Value) and x.dtype.kind in "mM"]
    if dated:
        formula = call("where", *map(dates.as_term, (flag, chosen, other)))
        return flag.with_formula(formula, dated[0])
    dtype = common_type(*(x if isinstance(x, Value) else plain(x) for x in (chosen, other)))
    formula = call("where", term(flag), term(chosen, dtype), term(other, dtype))
    return flag.with_formula(formula, dtype)


def _as_clip(flag: Value, number: Any, value: Any, when: int) -> Value | None:
    """Fold a choice that caps a value, as in `where(x > 9, 9, x)`, or makes one end missing."""
    if not (isinstance(value, Value) and isinstance(number := plain(number), int | float)):
        return None
    *_, test = flag.transform.operations or [None]
    is_of_value = flag.transform.before(-1) == replace(value.transform, dtype=DOUBLE)
    if not (is_of_value and isinstance(test, tabulation.Staircase) and len(test.ends) == 1):
        return None
    at_low, _, at_missing = test.apply(np.array([-math.inf, math.inf, math.nan])) == when
    below, above = test.ends[0], math.nextafter(test.ends[0], math.inf)
    if flag.dtype != FLAG or value.dtype.itemsize < DOUBLE.itemsize:
        return None
    kept = (above, math.inf) if at_low else (-math.inf, below)
    if is_nan(number):
        return value.becomes(tabulation.within(value.transform, *kept, "where")).retyped(DOUBLE)
    if at_missing or number not in (below, above):
        return None
    ends = (number, math.inf) if at_low else (-math.inf, number)
    return value.mapped(np.clip, common_type(value, number), *ends)


def astype(value: Value, wanted: Any) -> Value:
    if isinstance(wanted := pd.api.types.pandas_dtype(wanted), pd.CategoricalDtype):
        if wanted.categories is not None:
            value = map_keys(value, {each: each for each in wanted.categories})
        is_known = wanted.categories is None and value.categories is not None
        return value if is_known else replace(value, categories=wanted)
    if wanted == OBJECT:
        return replace(value, categories=None)
    if wanted.kind == "M":
        return dates.to_datetime(value)
    if value.dtype.kind in "mM":
        refuse(f"it casts dates to {wanted}: use .dt.days or a part such as .dt.year")
    if wanted.kind in "OU":
        return _as_text(value)
    dtype = np.dtype(wanted.type)
    if dtype == FLAG:
        return by_edges(value, [0], lambda cells: cells.astype(bool), "astype")
    if value.dtype == OBJECT and value.is_tabulated:
        value = on_few_values(value, lambda cells: cells.astype(DOUBLE))
    if dtype.kind == "f":
        is_exact = dtype == DOUBLE or dtype == value.dtype or value.dtype == FLAG
        return value.retyped(dtype) if is_exact else value.mapped(np.positive, dtype)
    if dtype != np.int64 and not np.can_cast(value.dtype, dtype):
        _check_range(value, dtype)
    return value.retyped(dtype) if value.is_whole else value.mapped(np.trunc, dtype)


def as_flag(value: Value, if_missing: bool) -> Value:
    return value if value.dtype == FLAG else astype(fill(value, if_missing), bool)


def _check_range(value: Value, dtype: np.dtype[Any]) -> None:
    limits = np.iinfo(dtype)

    def check(cells: Any) -> Any:
        if ((cells < limits.min) | (cells > limits.max)).any():
            raise UnsupportedError(f"it casts numbers to {dtype}, which cannot hold them")
        return cells

    on_few_values(value, check, f"it casts to {dtype}, where large numbers wrap around: use int64")


def _as_text(value: Value) -> Value:
    """Generated code matches a whole number with its text, so only missing cells can change."""
    if value.is_tabulated and (value.dtype.kind != "f" or value.categories is not None):
        return on_few_values(value, lambda cells: cells.astype(str))
    source = value.source_cells
    is_float = source is not None and source.dtype.kind == "f"
    if is_float or value.transform.has(Monotone, *tabulation.TABULATED):
        refuse("it writes numbers as text, which depends on their type: encode the numbers instead")
    missing = pd.Series([math.nan], dtype=object).astype(str)[0]
    return fill(value, missing).retyped(DOUBLE)
