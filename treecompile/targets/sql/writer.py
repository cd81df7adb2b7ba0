"""Printing expression objects as text, with the parentheses and line breaks that they need."""

from collections.abc import Sequence

from .dialect import SqlDialect
from .literals import format_double, format_string, quote
from .nodes import Call, Case, Cast, Identifier, Infix, InList, Literal, Node, Pattern

_LINE_WIDTH = 94
_ALIAS_WIDTH = 30  # the room that a column needs for END and its name
_PRECEDENCE = {"OR": 1, "AND": 2, "+": 4, "-": 4, "*": 5, "/": 5}
_COMPARISON = 3


class SqlWriter:
    """Prints nodes. Lines after the first start at `margin`, so no text is indented later."""

    def __init__(self, dialect: SqlDialect) -> None:
        self.dialect = dialect
        self.names: dict[Identifier, str] = {}
        """Every identifier that has been printed."""
        self.has_exponents = False
        self._printed: dict[int | tuple[int, str], str] = {}  # by id, as many splits share a test
        self._alive: list[Node] = []  # so that no id is used again

    def write(self, node: Node, margin: str = "") -> str:
        if type(node) is Literal:
            return self._literal(node)
        if type(node) is Identifier:
            return self.names.get(node) or self._identifier(node)
        if type(node) is Case and node.per_line == 1:
            return self._case(node, margin)
        if not (text := self._printed.get(id(node)) or self._printed.get((id(node), margin))):
            text = self._infix(node, margin) if type(node) is Infix else self._other(node, margin)
            self._printed[(id(node), margin) if "\n" in text else id(node)] = text
            self._alive.append(node)
        return text

    def listed(self, nodes: Sequence[Node], margin: str) -> str:
        return fill_list([self.write(node, margin) for node in nodes], margin)

    def column(self, value: Node, name: Identifier, margin: str) -> str:
        alias = quote(name.name, self.dialect) if name.is_quoted else name.name
        return f"{self.write(value, margin)} AS {alias}"

    def _other(self, node: Node, margin: str) -> str:
        inner = margin + "  "
        match node:
            case Case():
                return self._case(node, margin)
            case InList(value, operator, members):
                return f"{self.write(value, margin)} {operator} ({self.listed(members, inner)})"
            case Call(function, (first, second)):
                return f"{function}({self.write(first, inner)}, {self.write(second, inner)})"
            case Call(function, arguments):
                return f"{function}({self.listed(arguments, inner)})"
            case Cast(value, type):
                return f"CAST({self.write(value, margin)} AS {type})"
        assert isinstance(node, Pattern)
        own = inner if "\n" in node.text else margin
        texts = {
            key: self.listed(each, inner) if isinstance(each, list) else self.write(each, own)
            for key, each in node.arguments.items()
        }
        return f"\n{margin}".join(node.text.splitlines()).format_map(texts)

    def _literal(self, node: Literal) -> str:
        value = node.value
        if isinstance(value, float):
            text = format_double(value, node.style, self.dialect)
            self.has_exponents = self.has_exponents or text.endswith("e0")
            return text
        if isinstance(value, str):
            return format_string(value, self.dialect)
        if isinstance(value, bool):
            return self.dialect.literals.booleans[value]
        return "NULL" if value is None else str(value)

    def _identifier(self, node: Identifier) -> str:
        name = quote(node.name, self.dialect) if node.is_quoted else node.name
        self.names[node] = f"{self.write(node.table)}.{name}" if node.table else name
        return self.names[node]

    def _infix(self, node: Infix, margin: str) -> str:
        operator = node.operator
        texts: list[str] = []
        own = _PRECEDENCE.get(operator, _COMPARISON)
        for operand in node.operands:
            text = self.write(operand, margin)
            if type(operand) is Infix:
                # Floating-point arithmetic is not associative, so its grouping must be kept.
                other = _PRECEDENCE.get(operand.operator, _COMPARISON)
                if other < own or (other == own >= _COMPARISON and texts):
                    text = f"({text})"
            texts.append(text)
        if operator not in ("+", "OR", "AND"):
            return (", " if operator == "," else f" {operator} ").join(texts)
        return _fill(texts, f" {operator} ", f"\n{margin}{operator} ")

    def _case(self, node: Case, margin: str) -> str:
        width = _LINE_WIDTH * (2 if len(node.branches) == 1 else 1)  # one choice is easy to follow
        inner, test_margin, lines = margin + "  ", margin + "    ", []
        for test, result in node.branches:
            when, then = self.write(test, test_margin), self._result(result, inner)
            is_long = not node.per_line and len(when) + len(then) > width
            separator = f"\n{inner}  " if is_long and type(result) is not Case else " "
            lines.append(f"WHEN {when}{separator}THEN {then}")
        if node.otherwise:
            lines.append(f"ELSE {self._result(node.otherwise, inner)}")
        opening = f"CASE {self.write(node.subject, margin)}" if node.subject else "CASE"
        if node.is_compact and not node.per_line:
            return _fill([opening, *lines, "END".ljust(_ALIAS_WIDTH)], " ", f"\n{inner}").rstrip()
        if (count := node.per_line) and node.is_compact:
            lines = [" ".join(lines[at : at + count]) for at in range(0, len(lines), count)]
            return f"{opening} " + f"\n{inner}".join(lines) + " END"
        if not count:
            line = " ".join([opening, *lines, "END"])
            if len(line) <= width and "\n" not in line:
                return line
        return f"\n{inner}".join([opening, *lines]) + f"\n{margin}END"

    def _result(self, node: Node, margin: str) -> str:
        if type(node) is not Literal:
            return self.write(node, margin)
        return f"{self._literal(node)}  -- {node.comment}" if node.comment else self._literal(node)


def fill_list(items: Sequence[str], margin: str) -> str:
    return _fill(items, ", ", f",\n{margin}")


def _fill(items: Sequence[str], separator: str, line_break: str) -> str:
    """Put as many items on each line as fit. An item of several lines shares none of them."""
    if len(line := separator.join(items)) <= _LINE_WIDTH and "\n" not in line:
        return line
    pieces, width = list[str](), 0
    for item in items:
        length = _LINE_WIDTH if "\n" in item else len(item)
        is_full = width + length > _LINE_WIDTH
        pieces += line_break if is_full else separator, item
        width = (0 if is_full else width) + length + len(separator)
    return "".join(pieces[1:])
