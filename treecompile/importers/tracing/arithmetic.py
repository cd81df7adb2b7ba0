"""NumPy's ufuncs are traced here. One column with constants folds, and several make a formula."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from ...model.expressions import Expression, call, parts
from ...support.errors import UnsupportedError
from ..folding.formulas import rounded, subtract_from
from ..folding.tabulation import within
from ..folding.transforms import DOUBLE, LARGEST, float_type, is_nan, plain
from . import dates
from .cleaning import fill, is_missing
from .values import (
    FLAG,
    Value,
    by_edges,
    by_keys,
    common_type,
    first_value,
    refuse,
    retabulate,
    simplest,
    term,
)

_ALL, _POSITIVE = (-math.inf, math.inf), (0.0, math.inf)
_DOMAINS = {
    **dict.fromkeys(("log", "log2", "log10", "sqrt", "boxcox"), _POSITIVE),
    **dict.fromkeys(("log1p", "boxcox1p"), (-1.0, math.inf)),
    **dict.fromkeys(("arcsin", "arccos", "arctanh"), (-1.0, 1.0)),
    **dict.fromkeys(("exp", "exp2", "expm1", "cbrt", "expit"), _ALL),
    **dict.fromkeys(("tanh", "sinh", "arctan", "arcsinh"), _ALL),
    "logit": (0.0, 1.0),
}
"""The domain of each monotone function. The function gives NaN outside that closed range."""
_ROUNDINGS = ("floor", "ceil", "trunc", "rint", "sign")
_ARITHMETIC = ("add", "subtract", "multiply", "divide")
_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_LOGIC = {"and": "minimum", "or": "maximum"}
_PAIRWISE_FROM = 8  # from this many terms, the order in which NumPy adds depends on memory layout


def apply(ufunc: Any, *operands: Any) -> Any:
    """Trace a ufunc on single cells, each of which is a Value or a constant."""
    operands = tuple(map(simplest, operands))
    if (value := first_value(*operands)) is None:
        return ufunc(*operands)
    if any(map(dates.is_dated, operands)):
        return dates.apply(ufunc, *operands)
    if value.scope.applied_to and ufunc in (np.add, np.invert) and common_type(*operands) == FLAG:
        # Python takes booleans as whole numbers here, but NumPy takes + as "or" and ~ as "not".
        refuse("it uses + or ~ on booleans inside apply or map: compute with whole columns")
    if found := retabulate(ufunc, *operands):
        return found
    if (name := ufunc.__name__) in _COMPARISONS:
        return _compare(ufunc, value, *operands)
    if name.startswith(("logical_", "bitwise_", "invert")):
        return _logic(name.rpartition("_")[2], value, *operands)
    if common_type(*operands).kind == "O" and not all(map(_may_be_number, operands)):
        refuse(f"it calls {name} on text: make that column before the pipeline")
    if name in ("isnan", "isinf", "isfinite"):
        return _classify(ufunc, value)
    samples = (np.ones(1, _number_type(x)) if isinstance(x, Value) else x for x in operands)
    dtype = ufunc(*samples).dtype
    if dtype == FLAG and name in ("add", "multiply"):
        return _logic("or" if name == "add" else "and", value, *operands)
    if dtype.kind in "iu" and dtype != np.int64 and name not in ("minimum", "maximum"):
        refuse(f"it computes in {dtype}, where large numbers wrap around: use int64 or float64")
    return _fold(ufunc, dtype, value, *operands) or _formula(ufunc, dtype, value, *operands)


def _may_be_number(operand: Any) -> bool:
    return isinstance(operand, Value) or isinstance(plain(operand), int | float)


def _number_type(value: Value) -> np.dtype[Any]:
    return DOUBLE if value.dtype.kind == "O" else value.dtype


def _fold(ufunc: Any, dtype: np.dtype[Any], value: Value, *operands: Any) -> Value | None:
    """Return the result if it is a monotone function of one value, or else None."""
    name, numbers = ufunc.__name__, [each for each in operands if not isinstance(each, Value)]
    if len(numbers) < len(operands) - 1 or any(map(is_nan, numbers)):
        return None
    number, is_first = numbers[0] if numbers else 1, operands[0] is value
    if name in ("minimum", "maximum"):
        ends = (number, math.inf) if name == "maximum" else (-math.inf, number)
        return value.mapped(np.clip, dtype, *ends)
    if not math.isfinite(number):
        return None
    if name in _DOMAINS and is_first:
        return monotone(value, ufunc, dtype, _DOMAINS[name], *numbers)
    match name:
        case "positive":
            return value
        case "negative" if dtype.kind != "f":  # a whole number has no negative zero
            return value.mapped(subtract_from, dtype, 0)
        case "negative":
            return value.mapped(np.multiply, dtype, -1)
        case "subtract" if not is_first:
            return value.mapped(subtract_from, dtype, number)
        case "add" | "subtract":
            return value.mapped(ufunc, dtype, number)
        case "multiply" | "divide" if number and (is_first or name == "multiply"):
            return value.mapped(ufunc, dtype, number)
        case "floor_divide" if number and is_first:
            if dtype.kind == "i" and value.is_whole:
                return value.mapped(np.divide, DOUBLE, number).mapped(np.floor, dtype)
            # Far beyond this range, the remainder that NumPy takes first is NaN.
            finite = value.becomes(within(value.transform, -LARGEST, LARGEST, "//"))
            return finite.mapped(ufunc, dtype, number)
        case "power" if is_first and number % 1:
            if number != 0.5:  # any other power takes minus infinity as it takes infinity
                x = term(value)
                is_lowest = call("less", x, -LARGEST)
                value = value.with_formula(call("where", is_lowest, _absolute(x), x), value.dtype)
            return monotone(value, _power, dtype, _POSITIVE, number)
        case "power" if is_first and number > 0 and number % 2:
            return monotone(value, _power, dtype, _ALL, number)
    return value.mapped(ufunc, dtype) if name in _ROUNDINGS else None


def _power(values: Any, exponents: Any) -> Any:
    """NumPy computes some powers in another way when it is given one exponent for all."""
    values, exponents = np.broadcast_arrays(values, exponents)
    results = np.empty_like(values)
    for exponent in np.unique(exponents):
        results[exponents == exponent] = values[exponents == exponent] ** exponent.item()
    return results


_power.__name__ = "power"


def monotone(
    value: Value, function: Any, dtype: Any, domain: tuple[float, float], *numbers: Any
) -> Value:
    inside = value.becomes(within(value.transform, *domain, function.__name__))
    return inside.mapped(function, dtype, *numbers, is_inexact=function is not np.sqrt)


def _formula(ufunc: Any, dtype: np.dtype[Any], value: Value, *operands: Any) -> Value:
    name = ufunc.__name__
    if name == "square" or (name == "power" and operands[1] == 2):
        name, operands = "multiply", (value, value)
    elif name == "reciprocal" or (name == "power" and operands[1] == -1):
        name, operands = "divide", (1.0, value)
    elif name in ("absolute", "fabs"):
        return value.with_formula(_absolute(term(value)), dtype)
    elif name in ("fmin", "fmax"):
        return extreme(np.minimum if name == "fmin" else np.maximum, operands)  # type: ignore[no-any-return]
    if name not in (*_ARITHMETIC, "minimum", "maximum"):
        tabulated = (dates.as_tabulated(x) if isinstance(x, Value) else x for x in operands)
        if value.dtype.itemsize == DOUBLE.itemsize and (found := retabulate(ufunc, *tabulated)):
            return found
        refuse(f"it calls {name}, which is neither monotone nor one of + - * /, minimum, maximum")
    left, right = (term(each, dtype) for each in operands)
    is_by_integer = name == "divide" and common_type(operands[1]).kind == "i"
    if is_by_integer and any(each.operation == "multiply" for each in parts(right)):
        right = call("add", right, 0.0)  # a product of doubles can be -0, which flips the infinity
    formula = call(name, left, right)
    return value.with_formula(rounded(formula, dtype) if name in _ARITHMETIC else formula, dtype)


def _absolute(x: Any) -> Expression:
    return call("maximum", x, 0.0 - x)


def _classify(ufunc: Any, value: Value) -> Value:
    if ufunc is np.isnan:
        return is_missing(value)
    test = "greater" if ufunc is np.isinf else "less_equal"
    with suppress(UnsupportedError):  # a formula is better, because infinity is no category
        return value.with_formula(call(test, _absolute(term(value)), LARGEST), FLAG)
    return by_edges(value, [], ufunc, ufunc.__name__)


def _compare(ufunc: Any, value: Value, left: Any, right: Any) -> Value:
    name = ufunc.__name__
    if isinstance(left, Value) and isinstance(right, Value):
        is_text = [x.source_cells is not None and x.pandas_type.kind == "O" for x in (left, right)]
        if any(is_text):
            refuse("it compares two columns of text")
        flag = call(name.removeprefix("not_"), term(left), term(right))
        return value.with_formula(1.0 - flag if name == "not_equal" else flag, FLAG)
    other = right if left is value else left

    def compare(cells: Any) -> Any:
        return ufunc(cells, other) if left is value else ufunc(other, cells)

    if name in ("equal", "not_equal") and other not in (math.inf, -math.inf):
        is_python_float = isinstance(other, float) and not isinstance(other, np.number)
        if value.dtype.kind == "f" and is_python_float:  # NumPy rounds it to the column's type
            other = value.dtype.type(other).item()
        return by_keys(value, [other], lambda cells: compare(cells.to_numpy()))
    if not _may_be_number(other):
        refuse("it compares text by its order, which an unseen category does not have")
    return by_edges(value, [other], compare, name)


def _logic(name: str, value: Value, *operands: Any) -> Value:
    flags = list(map(_flag, operands))
    if name in ("not", "invert"):
        return flags[0].mapped(subtract_from, FLAG, 1)  # type: ignore[no-any-return]
    if name == "xor":
        return apply(np.not_equal, *flags)  # type: ignore[no-any-return]
    if name not in _LOGIC:
        refuse(f"it calls {name}, which works on bits")
    return value.with_formula(call(_LOGIC[name], *map(term, flags)), FLAG)


def _flag(operand: Any) -> Any:
    """pandas applies logic only to booleans, so a column of unknown type must hold those."""
    if not isinstance(operand, Value):
        return bool(operand)
    is_column = operand.transform.column < len(operand.scope.cells) and operand.dtype == DOUBLE
    if operand.dtype != FLAG and not (is_column and not operand.transform.operations):
        refuse("it applies & | or ~ to numbers: compare them with 0 first")
    return operand


def clip(value: Any, low: Any = None, high: Any = None) -> Any:
    for ufunc, end in (np.maximum, low), (np.minimum, high):
        if isinstance(end, Value):
            value = apply(ufunc, value, fill(end, value))  # pandas ignores a missing limit
        elif not is_nan(plain(end)):
            value = apply(ufunc, value, end)
    return value


def round_to(value: Value, decimals: int = 0) -> Value:
    def round(cells: Any) -> Any:
        # Rounding scales by a power of ten first, which overflows only where it changes nothing.
        return np.where(np.isinf(result := np.round(cells, decimals)), cells, result)

    return value if value.is_whole and decimals >= 0 else value.mapped(round, _number_type(value))


def builtin_round(value: Value, decimals: int) -> Value:
    """Python rounds the exact value, and NumPy a product: 0.15 gives 0.1 and 0.2 respectively."""
    if not (value.scope.applied_to and decimals):
        return round_to(value, decimals)
    if value.scope.applied_to == "row":
        refuse("it calls round on a cell of a row: call .round on the result of apply instead")

    def round(cells: Any) -> Any:
        return np.vectorize(lambda cell: float(cell).__round__(decimals), [float])(cells)

    return value.mapped(round, DOUBLE)


def total(cells: Sequence[Any], skips_missing: bool) -> Any:
    """Add the cells of a row."""
    are_whole = common_type(*cells).kind in "biu"
    if len(cells) >= _PAIRWISE_FROM and not are_whole:
        refuse(
            f"it sums {len(cells)} columns of floats, and NumPy's order for that varies: write "
            "the sum with +"
        )
    dtype = np.dtype(np.int64) if are_whole else common_type(*cells)
    may_be_missing = [skips_missing and each.dtype != FLAG for each in cells]
    terms = [fill(x, 0) if skips else x for x, skips in zip(cells, may_be_missing, strict=True)]
    return reduce(lambda a, b: apply(np.add, a, b), [each.retyped(dtype) for each in terms])


def mean(cells: Sequence[Any], skips_missing: bool) -> Any:
    if not skips_missing:
        return apply(np.divide, total(cells, False), len(cells))
    count = reduce(Expression.__add__, (call("equal", x, x) for x in map(term, cells)))
    added = total(cells, True)
    return apply(np.divide, added, added.with_formula(count, float_type(added.dtype)))


def extreme(ufunc: Any, cells: Sequence[Any], skips_missing: bool = True) -> Any:
    """Take the minimum or the maximum of a row."""
    if skips_missing and common_type(*cells) != FLAG:
        # Any cell that is present can stand in for those that are missing.
        present = reduce(lambda a, b: fill(a, b) if isinstance(a, Value) else a, cells)
        cells = [present, *(fill(x, present) if isinstance(x, Value) else x for x in cells[1:])]
    return reduce(lambda a, b: apply(ufunc, a, b), cells)
