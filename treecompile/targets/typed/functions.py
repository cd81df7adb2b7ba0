"""A generated function and its statements, in the form that each language's template prints."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple


class Statement(NamedTuple):
    kind: Literal["do", "if", "return", "number", "vector", "map", "sorted"]
    """The last four kinds declare `name`. A return inside an if statement also closes it."""
    text: Any
    """A vector has a list of expressions. A map has the expression for one `item` of `source`."""
    level: int = 0
    """The number of if statements around it."""
    comment: str = ""
    name: str = ""
    source: str = ""
    item: str = ""


class TypedFunction(NamedTuple):
    name: str
    kind: Literal["derive", "sum", "value", "leaf", "formula"]
    """This decides the signature. A tree returns a leaf's "value", or the number of a "leaf"."""
    statements: list[Statement]
    summary: str = ""
    parameters: Sequence[str] = ()
    """Only a formula has parameters of its own, which are doubles."""
    group: int = 0
    """Above 0, this is the number of the nested Java class that holds the function."""
