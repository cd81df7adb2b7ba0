"""A Transform is written as a formula when a step combines it with other columns."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice, pairwise
from typing import Any

import numpy as np

from ...model import LookupTable
from ...model.expressions import Expression, Term, call, column, column_index, depth, parts
from ...model.operations import lookup
from ...support.arrays import Floats
from ...support.errors import UnsupportedError
from ...support.limits import MAX_FORMULA_DEPTH, MAX_OPERATIONS
from .tabulation import OTHER, TABULATED, Replace, distinct_inputs
from .transforms import (
    DOUBLE,
    SINGLE,
    ColumnOperation,
    DropZeros,
    FillMissing,
    Monotone,
    Preprocessing,
    Transform,
    is_nan,
    missing_forms,
    none_unlike_nan,
)


def subtract_from(values: Any, number: Any) -> Any:
    return number - values


def _truncated(x: Expression) -> Expression:
    return call("where", call("less", x, 0.0), 0.0 - call("floor", 0.0 - x), call("floor", x))


def _clipped(x: Expression, low: float, high: float) -> Expression:
    x = call("maximum", x, low) if low > -math.inf else x
    return call("minimum", x, high) if high < math.inf else x


_FORMULAS: dict[Any, Callable[..., Expression]] = {
    np.positive: lambda x: x,
    np.add: lambda x, number: x + number,
    np.subtract: lambda x, number: x - number,
    np.multiply: lambda x, number: x * number,
    np.divide: lambda x, number: x / number,
    subtract_from: lambda x, number: number - x,
    np.clip: _clipped,
    np.floor: lambda x: call("floor", x),
    np.trunc: _truncated,
}
_NEVER_ROUND = (np.clip, np.floor, np.trunc)


def derive(
    preprocessing: Preprocessing, formula: Expression, dtype: Any = DOUBLE, owner: object = None
) -> Transform:
    """Register a formula, and return a transform to which steps apply as they do to a column.

    Equal formulas get the same number, unless they have different owners.
    """
    n_terms = sum(1 for _ in islice(parts(formula), MAX_OPERATIONS + 1))
    if n_terms > MAX_OPERATIONS or depth(formula) > MAX_FORMULA_DEPTH:
        raise UnsupportedError(
            f"it computes a feature of over {MAX_OPERATIONS:,} terms or {MAX_FORMULA_DEPTH} "
            "levels: make that column before the pipeline"
        )
    number = len(preprocessing.names) + len(preprocessing.formulas)
    number = preprocessing.formulas.setdefault((formula, owner), number)
    return Transform(number, (), np.dtype(dtype))


def as_term(number: Any) -> Term:
    return call("missing") if is_nan(number) else float(number)


def rounded(formula: Expression, dtype: np.dtype[Any]) -> Expression:
    """Round the result of one arithmetic operation, as a type with fewer bits would."""
    if dtype.kind != "f" or dtype == DOUBLE:
        return formula
    if dtype != SINGLE:
        raise UnsupportedError(f"it combines columns in {dtype}: make them float64")
    return call("float32", formula)


def express(preprocessing: Preprocessing, transform: Transform) -> Expression:
    """Write a transform as a formula. Raise if it uses a function that formulas do not have."""
    if (position := transform.column - len(preprocessing.names)) < 0:
        formula = column(transform.column)
    else:
        formula, _ = next(islice(preprocessing.formulas, position, None))
    for index, operation in enumerate(transform.operations):
        rest = transform.starting_at(index)
        if rest.has(*TABULATED) and (inputs := distinct_inputs([rest])):
            if inputs.edges is None:
                return _lookup(preprocessing, formula, rest, inputs.keys)
            return _staircase(formula, rest, inputs.edges)
        formula = _applied(formula, operation)
    return formula


def _applied(formula: Expression, operation: ColumnOperation) -> Expression:
    if isinstance(operation, Monotone):
        if operation.function not in _FORMULAS:
            name = getattr(operation.function, "__name__", "such a function")
            raise UnsupportedError(
                f"it computes further with the result of {name}, which is exact only as the last "
                "thing done to a feature, apart from scaling and filling"
            )
        result = _FORMULAS[operation.function](formula, *map(float, operation.arguments))
        return result if operation.function in _NEVER_ROUND else rounded(result, operation.dtype)
    if isinstance(operation, DropZeros):
        return formula
    assert isinstance(operation, Replace | FillMissing)
    is_fill = isinstance(operation, FillMissing)
    results = operation.results if isinstance(operation, Replace) else [operation.value]
    if any(isinstance(each, str) for each in results):
        raise UnsupportedError("it computes with text")
    replaced = formula
    for index, special in enumerate(operation.specials):
        # Text in a numeric column is one of its missing tokens.
        if not (isinstance(special, str | None) or is_nan(special)):
            other = as_term(results[0 if is_fill else index])
            replaced = call("where", _matches(formula, special), other, replaced)
    return call("fill", replaced, as_term(results[0])) if is_fill else replaced


def _matches(formula: Expression, special: Any) -> Expression:
    """Test for a special number or span.

    The test avoids infinity, because some databases have no literal for it.
    """
    low, high = map(float, special if isinstance(special, tuple) else (special, special))
    if low == high and math.isfinite(low):
        return call("equal", formula, low)
    tests = [_at_most(formula, high)] if high < math.inf else []
    tests += [_above(formula, math.nextafter(low, -math.inf))] if low > -math.inf else []
    return reduce(lambda a, b: call("minimum", a, b), tests)


def _at_most(formula: Expression, end: float) -> Expression:
    return _shorter(formula, end, "less_equal", "less")


def _above(formula: Expression, end: float) -> Expression:
    return _shorter(formula, end, "greater", "greater_equal")


def _shorter(formula: Expression, end: float, with_end: str, with_next: str) -> Expression:
    """Write a comparison with `end` or with the next double, whichever has fewer digits."""
    ways = [(end, with_end), (math.nextafter(end, math.inf), with_next)]
    number, name = min(ways, key=lambda way: (math.isinf(way[0]), len(repr(abs(way[0])))))
    return call(name, formula, number + 0.0)


def _staircase(formula: Expression, rest: Transform, edges: Floats) -> Expression:
    """Write the operations in `rest`, whose result changes only at the edges, as comparisons."""
    cells = np.union1d(np.nextafter(edges, -np.inf), np.append(edges, np.inf))
    *answers, missing = _numbers(rest.apply(np.append(cells, np.nan)))
    changes = [at for at, (a, b) in enumerate(pairwise(answers)) if as_term(a) != as_term(b)]
    ends, heights = cells[changes].tolist(), [answers[at] for at in (*changes, -1)]
    if len(ends) == 1 and missing == 0 and sorted(heights) == [0, 1]:
        return (_above if heights[1] else _at_most)(formula, ends[0])
    result = as_term(heights[-1])
    if as_term(missing) != result or not ends:
        result = call("where", call("equal", formula, formula), result, as_term(missing))
    for end, height in zip(ends[::-1], heights[-2::-1], strict=True):
        result = call("where", _at_most(formula, end), as_term(height), result)
    assert isinstance(result, Expression)
    return result


def _lookup(
    preprocessing: Preprocessing, formula: Expression, rest: Transform, specials: Sequence[Any]
) -> Expression:
    """Write the operations in `rest`, which tell apart only the special values, as a lookup."""
    texts = [key for key in specials if isinstance(key, str)]
    numbers = [key for key in specials if isinstance(key, int | float) and math.isfinite(key)]
    codes = keys = list[Any](dict.fromkeys(texts or numbers))
    if texts:
        if (index := column_index(formula)) is None:
            raise UnsupportedError("it reads a number as text")
        known = preprocessing.texts.setdefault(index, {})
        codes = [known.setdefault(text, len(known)) for text in keys]
    forms = missing_forms(specials)
    answers = _numbers(rest.apply(np.array([*keys, *forms, OTHER], dtype=object)))
    if as_term(answers[len(keys)]) != as_term(answers[-2]):
        raise none_unlike_nan(preprocessing.name_of(rest.column))
    outputs = np.array([*answers[: len(keys)], *answers[-2:]])
    is_listed = (outputs != outputs[-1]) & ~(np.isnan(outputs) & np.isnan(outputs[-1]))
    is_listed[-2] |= not is_listed.any()  # a table needs a row
    rows = np.flatnonzero(is_listed)
    table = LookupTable(np.c_[np.append(codes, np.nan)[rows]], np.c_[outputs[[*rows, -1]]])
    return lookup(table, formula)


def _numbers(values: Any) -> list[float]:
    if not all(isinstance(each, int | float) for each in values.tolist()):
        raise UnsupportedError("it computes with text")
    return list(map(float, values))


def computed_columns(formula: Expression) -> Iterator[int]:
    """Yield the columns that a formula takes as numbers, and not only as the keys of a lookup."""
    terms = (term for x in parts(formula) if x.operation != "lookup" for term in x.arguments)
    return (index for index in map(column_index, (formula, *terms)) if index is not None)
