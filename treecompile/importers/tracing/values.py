"""A Value is one symbolic cell. The functions here tabulate real functions of Values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NoReturn

import numpy as np
import pandas as pd

from ...model.expressions import Expression, Term
from ..folding import tabulation
from ..folding.formulas import as_term, derive, express
from ..folding.transforms import (
    DOUBLE,
    OBJECT,
    Encode,
    FillMissing,
    Monotone,
    Preprocessing,
    Transform,
    float_type,
    plain,
)

FLAG = np.dtype(np.bool_)


class Untraceable(BaseException):
    """The reason why a step is refused. It passes through `except Exception` in the step's code."""


def refuse(reason: str) -> NoReturn:
    raise Untraceable(reason)


def refuse_across_rows(name: str) -> NoReturn:
    refuse(f"{name} looks across rows: compute what it needs in fit, or before the pipeline")


def refuse_branching() -> NoReturn:
    refuse("it branches on a value in Python: use np.where, np.select, map or pd.cut")


@dataclass(eq=False)
class Scope:
    """The state of one run of a step."""

    preprocessing: Preprocessing
    cells: Sequence[Any]
    """The cells in `data` of each of the user's columns, or None."""
    guesses_types: bool = False
    """Whether we may guess a column's pandas type, because the step's results ignore it."""
    questions: int = 0
    """The number of questions about all rows, such as `X.isna().any()`, that the step has asked."""
    flipped_question: int | None = None
    """The number of the question that gets the unusual answer in this run."""
    applied_to: Literal["cell", "row"] | None = None
    """The argument of the function that `apply` or `map` is running now, if any.

    A cell is a Python number. A row holds Python's or NumPy's, depending on all its columns.
    """

    def is_usual(self) -> bool:
        """Count a question about all rows, and say whether it gets the answer for valid input."""
        self.questions += 1
        return self.questions - 1 != self.flipped_question


@dataclass(frozen=True, eq=False)
class Value:
    scope: Scope = field(repr=False)
    transform: Transform
    categories: Any = None
    """The pandas type, if the step has made it a category."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.transform.dtype

    @property
    def source_cells(self) -> Any:
        """The cells in `data`, if the value still has their type."""
        kept = (tabulation.Replace, FillMissing)
        is_kept = all(isinstance(each, kept) for each in self.transform.operations)
        cells = self.scope.cells[self.transform.column :][:1]
        return cells[0] if is_kept and cells and self.dtype in (DOUBLE, OBJECT) else None

    @property
    def is_tabulated(self) -> bool:
        """Whether it has only a few possible values."""
        return self.transform.has(*tabulation.TABULATED)

    @property
    def is_whole(self) -> bool:
        """Whether it is always whole. A column of integers may hold fractions in a later table."""
        is_column = self.transform.column < len(self.scope.cells) and not self.is_tabulated
        return self.dtype.kind == "b" or (self.dtype.kind in "iu" and not is_column)

    @property
    def pandas_type(self) -> Any:
        if self.categories is not None or self.source_cells is not None:
            return self.categories or self.source_cells.dtype
        is_known = self.dtype != DOUBLE or self.transform.has(Monotone, *tabulation.TABULATED)
        if is_known or self.transform.column >= len(self.scope.cells) or self.scope.guesses_types:
            return self.dtype
        return refuse("it depends on the types of its columns: give the training table as data")

    def becomes(self, transform: Transform) -> "Value":
        """Return a value that is computed from this one, and record that its column is read."""
        if self.transform.column < len(self.scope.cells) and not self.is_tabulated:
            self.scope.preprocessing.read.add(self.transform.column)
        return Value(self.scope, transform)

    def retyped(self, dtype: Any) -> "Value":
        return self.becomes(replace(self.transform, dtype=np.dtype(dtype)))

    def mapped(self, function: Any, dtype: Any, *numbers: Any, is_inexact: bool = False) -> "Value":
        """Apply a monotone function. Whole numbers are computed as doubles, which hold them."""
        held = float_type(dtype)
        operation = Monotone(function, held, tuple(map(held.type, numbers)), is_inexact)
        return self.becomes(self.transform.then(operation, dtype))

    def with_formula(self, formula: Expression, dtype: Any) -> "Value":
        return Value(self.scope, derive(self.scope.preprocessing, formula, dtype))


_SCOPE: ContextVar[Scope] = ContextVar("scope")


@contextmanager
def current_scope(scope: Scope) -> Iterator[None]:
    token = _SCOPE.set(scope)
    try:
        yield
    finally:
        _SCOPE.reset(token)


def scope_of_run() -> Scope:
    return _SCOPE.get()


def is_tracing() -> bool:
    """Say whether this thread is tracing a step."""
    return _SCOPE.get(None) is not None


def as_value(cell: Any) -> Value:
    """Return a cell of a symbolic table as a Value, even if it is a constant."""
    return cell if isinstance(cell, Value) else Value(scope_of_run(), tabulation.constant(cell))


def first_value(*operands: Any) -> Value | None:
    return next((each for each in operands if isinstance(each, Value)), None)


def term(operand: Any, dtype: Any = DOUBLE) -> Term:
    """Return an operand for a formula. A constant is rounded if the result is a narrow float."""
    if isinstance(operand := simplest(operand), Value):
        return express(operand.scope.preprocessing, operand.becomes(operand.transform).transform)
    if not isinstance(number := plain(operand), int | float):
        refuse(f"it computes with {number!r}, which is not a number")
    return as_term(np.dtype(dtype).type(number) if np.dtype(dtype).kind == "f" else number)


def common_type(*operands: Any) -> np.dtype[Any]:
    kinds = [each.dtype if isinstance(each, Value) else each for each in operands]
    if not all(isinstance(each, np.dtype | int | float | np.number | np.bool_) for each in kinds):
        return OBJECT
    return np.result_type(*kinds)


def simplest(operand: Any) -> Any:
    """Return a constant in place of a Value that is the same on every row."""
    first = operand.transform.operations[:1] if isinstance(operand, Value) else ()
    if not (first and isinstance(first[0], Encode) and not first[0].codes):
        return operand
    return operand.transform.apply(np.zeros(1)).astype(operand.dtype)[0]


def retabulate(
    function: Callable[..., Any], *operands: Any, only_selects: bool = False
) -> Value | None:
    """Tabulate a function of tabulated values of one column. Return None for other operands."""
    operands = tuple(map(simplest, operands))
    if not (values := [each for each in operands if isinstance(each, Value)]):
        return as_value(np.ravel(function(*(np.array([each]) for each in operands)))[0])

    def on_arrays(*arrays: Any) -> Any:
        given = iter(arrays)
        return function(*(next(given) if isinstance(x, Value) else x for x in operands))

    name = getattr(function, "__name__", "a step")
    found = tabulation.retabulate(
        [each.transform for each in values], on_arrays, name, only_selects
    )
    return None if found is None else values[0].becomes(found)


def on_few_values(value: Value, function: Callable[[Any], Any], reason: str = "") -> Value:
    """Apply any function of a pandas column to a tabulated value. Refuse any other value."""
    return retabulate(lambda cells: function(pd.Series(cells)), value) or refuse(reason)


def by_keys(value: Value, keys: Any, function: Callable[[Any], Any]) -> Value:
    """Apply a function of a pandas column that treats all cells alike, apart from the keys."""

    def on_array(cells: Any) -> Any:
        return function(pd.Series(cells, dtype=cells.dtype))

    if found := retabulate(on_array, value):
        return found
    keys = list(map(plain, keys))
    if value.dtype.kind in "mM" or not all(isinstance(key, str | int | float) for key in keys):
        refuse("it looks up something other than text, booleans and numbers")
    if value.dtype.kind == "f":  # pandas compares in the column's own type
        keys += [value.dtype.type(key).item() for key in keys if isinstance(key, float)]
    return value.becomes(tabulation.tabulate_keys(value.transform, keys, on_array))


def by_edges(value: Value, edges: Any, function: Callable[[Any], Any], name: str) -> Value:
    """Apply a function of an array of numbers that can change its result only at these edges."""
    if value.dtype.kind in "mM":
        refuse(f"it calls {name} on dates: take a number from them first")
    found = retabulate(function, value)
    return found or value.becomes(tabulation.tabulate_bins(value.transform, edges, function, name))
