"""Printing expressions with gofmt's spacing, and so that Go cannot fuse two operations into one."""

from collections.abc import Mapping

from ...model.expressions import Expression, Term
from ..syntax import Syntax

_SUM, _PRODUCT, _UNARY = 4, 5, 6
_OPERATORS = {
    "or": ("||", 1),
    **{symbol: (symbol, 3) for symbol in ("<", "<=", ">", ">=", "==")},
    "add": ("+", _SUM),
    "subtract": ("-", _SUM),
    "divide": ("/", _PRODUCT),
    "multiply": ("*", _PRODUCT),
}


class GoSyntax(Syntax):
    """gofmt drops the spaces around tight operators, and around more of them at a greater depth.

    On arm64, Go computes a * b + c with one rounding. A conversion of each product forbids that.
    """

    def expression(self, term: Term, names: Mapping[str | int, str] | None = None) -> str:
        return self._spaced(term, names or {}, 1)

    def _spaced(self, term: Term, names: Mapping[str | int, str], depth: int) -> str:
        if not isinstance(term, Expression) or term.operation in ("variable", "column", "item"):
            return super().expression(term, names)
        operation, arguments = term.operation, term.arguments
        if operation == "negate":
            text = self._spaced(arguments[0], names, depth)
            if _precedence(arguments[0]) < _UNARY or text.startswith("-"):
                text = f"({self._spaced(arguments[0], names, max(depth - 1, 1))})"
            return f"-{text}"
        if operation not in _OPERATORS:
            inner = depth + (len(arguments) > 1)
            texts = (self._spaced(each, names, inner) for each in arguments)
            return self.patterns[operation].format(*texts)

        (symbol, own), (left, right) = _OPERATORS[operation], arguments
        if _precedence(left) < own:
            first = f"({self._spaced(left, names, depth)})"
        else:
            first = self._spaced(left, names, depth + (_precedence(left) != own))
        if _precedence(right) <= own:
            second = f"({self._spaced(right, names, depth)})"
        else:
            second = self._spaced(right, names, depth + 1)
        found = self._operators_in(term)
        if "- -" in found or (depth == 1 and {_SUM, _PRODUCT} <= found):
            is_spaced = own < _PRODUCT
        else:
            is_spaced = depth == 1 or own < _SUM
        text = f"{first} {symbol} {second}" if is_spaced else f"{first}{symbol}{second}"
        return f"float64({text})" if operation == "multiply" else text

    def _operators_in(self, term: Expression) -> set[int | str]:
        """Return the precedences outside parentheses, and "- -" if two minus signs meet."""
        own, (left, right) = _OPERATORS[term.operation][1], term.arguments
        found: set[int | str] = {own}
        if isinstance(left, Expression) and own <= _precedence(left) < _UNARY:
            found |= self._operators_in(left)
        if isinstance(right, Expression) and own < _precedence(right) < _UNARY:
            found |= self._operators_in(right)
        is_negative = self.literal(right)[0] == "-" if isinstance(right, float) else _negates(right)
        return found | {"- -"} if term.operation == "subtract" and is_negative else found


def _negates(term: Term) -> bool:
    return isinstance(term, Expression) and term.operation == "negate"


def _precedence(term: Term) -> int:
    """Return how tightly a term binds as an operand. A product is inside its conversion."""
    if isinstance(term, Expression) and term.operation in _OPERATORS.keys() - {"multiply"}:
        return _OPERATORS[term.operation][1]
    return _UNARY
