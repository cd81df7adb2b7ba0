"""SQL as expression objects. They hold no line breaks or parentheses: the writer adds those."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias


class DoubleStyle(Enum):
    """How a literal must be written, in its place, to be read as the right double."""

    TYPED = auto()  # a double wherever it stands
    OPERAND = auto()  # stands beside a double, which converts it
    SHORT = auto()  # the same, with no exponent if its digits are few
    SHORT_RESULT = auto()  # the same after THEN, where SQLite would leave 1 an integer


class Literal(NamedTuple):
    value: str | float | None
    style: DoubleStyle = DoubleStyle.TYPED
    comment: str = ""
    """A comment to print after the literal, if it is a leaf of a tree."""


class Identifier(NamedTuple):
    name: str
    is_quoted: bool = False
    table: "Identifier | None" = None


class Call(NamedTuple):
    function: str
    arguments: Sequence["Node"]


class Infix(NamedTuple):
    """An operator with any number of operands, which are combined from left to right."""

    operator: str
    operands: Sequence["Node"]


class Case(NamedTuple):
    branches: Sequence[tuple["Node", "Node"]]
    otherwise: "Node | None"
    subject: "Node | None" = None
    per_line: int = 0
    """How many branches share a line, however short or long. With 0, the writer decides."""
    is_compact: bool = False
    """Whether CASE and END share the lines of the branches."""


class InList(NamedTuple):
    value: "Node"
    operator: str
    members: Sequence["Node"]


class Cast(NamedTuple):
    value: "Node"
    type: str


class Pattern(NamedTuple):
    """A dialect's `str.format` pattern. The writer adds no parentheses around it or inside it."""

    text: str
    arguments: Mapping[str, "Node | list[Node]"]

    def without(self, *texts: str | None) -> "Node":
        """Return the pattern's argument if the pattern is one of `texts`, or else the pattern."""
        x = self.arguments.get("x")
        return x if self.text in texts and isinstance(x, Node) else self


Node: TypeAlias = Literal | Identifier | Call | Infix | Case | InList | Cast | Pattern

NULL = Literal(None)
_MOST_LISTS = 100
_LEVELS = 4


def apply(pattern: str | None, x: Node, **others: Node | list[Node]) -> Node:
    """Put `x` in a pattern. Where the dialect has no pattern, return `x` itself."""
    return Pattern(pattern, {"x": x, **others}) if pattern else x


def infix(operator: str, *operands: Node) -> Node:
    return Infix(operator, operands) if len(operands) > 1 else operands[0]


def case(
    branches: Iterable[tuple[Node, Node]], otherwise: Node | None = None, of: Node | None = None
) -> Node:
    listed = list(branches)
    return Case(listed, otherwise, of) if listed else otherwise or NULL


def compact(node: Node, per_line: int) -> Node:
    """Mark a CASE as a table of data, which is printed in few lines."""
    return node._replace(per_line=per_line, is_compact=True) if isinstance(node, Case) else node


def among(x: Node, members: Sequence[Node], is_in: bool = True, most: int | None = None) -> Node:
    """Build x IN (...) or x NOT IN (...). The list is split into pieces of `most` members."""
    if len(members) == 1:
        return infix("=" if is_in else "<>", x, members[0])
    size = most if most and len(members) <= most * _MOST_LISTS else len(members)
    pieces = (members[at : at + size] for at in range(0, len(members), size))
    lists = [InList(x, "IN" if is_in else "NOT IN", piece) for piece in pieces]
    return infix("OR" if is_in else "AND", *lists)


def search(tests: Sequence[Node], items: Sequence[Node], width: int = 4) -> Node:
    """Build nested CASEs that give the item of the first true test, or else the last item.

    Once a test holds, all later ones must hold too. The CASEs nest at most `_LEVELS` deep.
    """
    width = max(width, int(len(items) ** (1 / _LEVELS)) + 1)
    while len(items) > 1:
        groups = [(at, min(at + width, len(items)) - 1) for at in range(0, len(items), width)]
        items = [case(zip(tests[a:b], items[a:b], strict=True), items[b]) for a, b in groups]
        tests = [tests[last] for _, last in groups[:-1]]
    return items[0]


def short(value: float) -> Literal:
    return Literal(value, DoubleStyle.SHORT)


def walk(node: Node) -> Iterator[Node]:
    """Yield the node and every node within it, once for each time that it is printed."""
    pending: list[object] = [node]
    while pending:
        if isinstance(item := pending.pop(), Node):
            yield item
        if isinstance(item, tuple | list | dict) and not isinstance(item, Literal | Identifier):
            pending += item.values() if isinstance(item, dict) else item
