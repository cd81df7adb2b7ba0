"""Small expressions, which define derived features and the head. NumPy evaluates them here.

A target prints only the *primitive* operations. operations.py defines the others by those.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .lookups import LookupTable


@dataclass(frozen=True)
class Expression:
    """An operation on arguments. Python's arithmetic operators build larger expressions."""

    operation: str
    arguments: tuple["Term", ...] = ()

    def __add__(self, other: "Term") -> "Expression":
        return call("add", self, other)

    def __radd__(self, other: float) -> "Expression":
        return call("add", other, self)

    def __sub__(self, other: "Term") -> "Expression":
        return call("subtract", self, other)

    def __rsub__(self, other: float) -> "Expression":
        return call("subtract", other, self)

    def __mul__(self, other: "Term") -> "Expression":
        return call("multiply", self, other)

    def __rmul__(self, other: float) -> "Expression":
        return call("multiply", other, self)

    def __truediv__(self, other: "Term") -> "Expression":
        return call("divide", self, other)

    def __rtruediv__(self, other: float) -> "Expression":
        return call("divide", other, self)

    def __neg__(self) -> "Expression":
        return call("negate", self)


Term = Expression | float | int | str | LookupTable
"""A float is a constant, an int is a position, and a str is the name of a variable."""


def call(operation: str, *arguments: Term) -> Expression:
    return Expression(operation, arguments)


def variable(name: str) -> Expression:
    return call("variable", name)


def column(index: int) -> Expression:
    """Make the expression for the encoded value of one of the model's columns."""
    return call("column", index)


def column_index(term: object) -> int | None:
    """If the term is a column, return its position. Otherwise return None."""
    match term:
        case Expression("column", (int(index),)):
            return index
    return None


# In NumPy, a number has the shape (rows, 1) and a vector has the shape (rows, length).
PRIMITIVES: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "negate": np.negative,
    "abs": np.abs,
    "floor": np.floor,
    "exp": np.exp,
    "log": np.log,
    "log1p": np.log1p,
    # A missing value is NaN, which fails every comparison.
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "is_missing": np.isnan,
    "or": np.logical_or,
    "if": np.where,
    "vector": lambda *numbers: np.hstack(numbers),
    "item": lambda vector, position: vector[:, position, None],
    "sorted": lambda vector: np.sort(vector, axis=1),
    "total": lambda vector: vector.sum(axis=1, keepdims=True),
    "highest": lambda vector: vector.max(axis=1, keepdims=True),
    "argmax": lambda vector: vector.argmax(axis=1, keepdims=True),  # the first, in a tie
}
"""The primitives in NumPy. `evaluate` itself handles "variable", "column" and "map".

The arguments of "map" are a vector, a name for its item, and an expression of that item.
"""


def evaluate(
    term: Term,
    variables: Mapping[str | int, Any],
    primitives: Mapping[str, Callable[..., Any]] = PRIMITIVES,
) -> Any:
    """Compute a term. `variables` holds each variable by name, and each column by position."""
    if not isinstance(term, Expression):
        return term
    match term.operation, term.arguments:
        case "variable" | "column", (str() | int() as key,):
            return variables[key]
        case "map", (vector, str() as item, body):
            items = evaluate(vector, variables, primitives)
            return evaluate(body, {**variables, item: items}, primitives)
    arguments = [evaluate(each, variables, primitives) for each in term.arguments]
    with np.errstate(all="ignore"):
        return primitives[term.operation](*arguments)


def depth(term: Term) -> int:
    """Return how deeply the expressions of a term nest."""
    return 1 + max(map(depth, term.arguments), default=0) if isinstance(term, Expression) else 0


def parts(term: Term) -> Iterator[Expression]:
    """Yield the expression and every expression within it."""
    if isinstance(term, Expression):
        yield term
        for argument in term.arguments:
            yield from parts(argument)
