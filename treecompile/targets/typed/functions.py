"""The form in which the templates get a generated function. Each prints them all in one loop."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple


class Line(NamedTuple):
    kind: Literal["do", "if", "return", "number", "vector", "map", "sorted"]
    """The last four declare `name`. A return above level 0 also closes its if statement."""
    text: Any
    """A vector has a list of expressions. A map has the expression for one `item` of `source`."""
    level: int = 0
    note: str = ""
    name: str = ""
    source: str = ""
    item: str = ""


class Function(NamedTuple):
    name: str
    kind: Literal["derive", "sum", "value", "leaf", "formula"]
    """This decides the signature. A tree returns a leaf's "value", or the number of a "leaf"."""
    lines: list[Line]
    summary: str = ""
    parameters: Sequence[str] = ()
    """Only a formula has parameters of its own, which are doubles."""
    group: int = 0
    """Above 0, this is the number of the nested Java class that holds the function."""
