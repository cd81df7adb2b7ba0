"""Printing expressions and tests in a language with infix operators, where missing is NaN."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..lowering.conditions import OPPOSITE, Comparison, SplitTest
from ..lowering.derivation import Derivation, Dictionary
from ..lowering.program import Program
from ..model.expressions import Expression, Term

C_LIKE = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "negate": "-{}",
    "append_digit": "{} * {} + {}",
    **{operator: f"{{}} {operator} {{}}" for operator in ("<", "<=", ">", ">=", "==", "!=")},
    "or": "{} || {}",
    "and": "{} && {}",
    "not": "!({})",
    "if": "{} ? {} : {}",
    "item": "{}[{}]",
    "true": "true",
    "false": "false",
}
"""A language adds a pattern for each other primitive that it meets, and for "is_present"."""

_BY_PRECEDENCE = [
    "if",
    "or",
    "< <= > >= == is_missing",
    "add subtract append_digit",
    "multiply divide",
    "negate",
]
_PRECEDENCE = {name: at for at, names in enumerate(_BY_PRECEDENCE) for name in names.split()}
_ATOM = len(_BY_PRECEDENCE)
_INEQUALITIES = {"<=", ">", "<", ">="}
_is_call = re.compile(r"[\w.:]+\(.*\)").fullmatch


@dataclass(frozen=True)
class Syntax:
    patterns: Mapping[str, str]
    """Each operation has a `str.format` pattern. "vector" gets its items as one argument."""
    literal: Callable[[Any], str] = repr

    def expression(self, term: Term, names: Mapping[str | int, str] | None = None) -> str:
        """`names` renames variables, and gives the text of each column by its position."""
        return self._print(term, names or {})[0]

    def for_formulas(
        self, derivation: Derivation, prefix: str, search: Callable[[Dictionary], str]
    ) -> "Syntax":
        """Add patterns for the functions, whose names get a `prefix`, and the dictionaries."""
        calls = {
            name: f"{prefix}{name}({', '.join(['{}'] * len(function.parameters))})"
            for name, function in derivation.functions.items()
        }
        searches = {name: search(each) for name, each in derivation.dictionaries.items()}
        return self.changed(**calls, **searches)

    def changed(self, **patterns: str) -> "Syntax":
        return replace(self, patterns={**self.patterns, **patterns})

    def test(
        self,
        test: SplitTest,
        value: str,
        membership: Callable[[SplitTest, str], str],
        is_terse: bool = False,
    ) -> str:
        """`membership` prints IN and NOT_IN, and must treat NaN as a value that is in no set.

        A terse test lets NaN pass by negating the opposite comparison, which is quicker.
        """
        _, comparison, threshold, _, missing = test
        patterns = self.patterns
        if not missing and comparison in _INEQUALITIES:  # most tests, so it comes first
            return " ".join((value, comparison, self.literal(threshold)))
        if comparison is Comparison.ALWAYS:
            return patterns["is_present" if missing is False else "true"].format(value)
        if comparison is Comparison.NEVER:
            return patterns["is_missing" if missing else "false"].format(value)
        if comparison is Comparison.NOT_IN:
            text = membership(test, value)
            is_present = patterns["is_present"].format(value)
            return patterns["and"].format(text, is_present) if missing is False else text
        if comparison is Comparison.IN:
            text = membership(test, value)
        elif missing and is_terse:
            return patterns["not"].format(
                f"{value} {OPPOSITE[comparison]} {self.literal(threshold)}"
            )
        else:
            text = f"{value} {comparison} {self.literal(threshold)}"
        return (
            patterns["or"].format(text, patterns["is_missing"].format(value)) if missing else text
        )

    def tests(
        self, program: Program, variables: Mapping[int, str], is_terse: bool = False
    ) -> list[str]:
        """Print each test of `program.rules`, for a language that compares categories as they are.

        A set of one is tested by "==" or "!=". A larger set is tested by "in" or "not in", whose
        patterns can use `value` and `members`.
        """
        members = [list(map(self.literal, each)) for each in program.set_members]

        def membership(test: SplitTest, value: str) -> str:
            first, *others = listed = members[test.set]
            if not others:
                operator = "==" if test.comparison is Comparison.IN else "!="
                return self.patterns[operator].format(value, first)
            pattern = self.patterns[test.comparison]
            return pattern.format(value=value, members=", ".join(listed))

        return [
            self.test(x, variables[x.feature], membership, is_terse) for x in program.rules.tests
        ]

    def _print(self, term: Term, names: Mapping[str | int, str]) -> tuple[str, int]:
        """Return the text, and how tightly it binds."""
        if isinstance(term, float):
            return self.literal(term), _ATOM
        if not isinstance(term, Expression):
            return str(term), _ATOM
        if term.operation in ("variable", "column"):
            (key,) = term.arguments
            assert isinstance(key, str | int)
            return names.get(key, str(key)), _ATOM
        pattern = self.patterns[term.operation]
        match term.operation, term.arguments:
            case "divide", (_, float(divisor)) if divisor:  # it needs no guard against zero
                pattern = self.patterns.get("divide_by_constant", pattern)
        own = _ATOM if _is_call(pattern) else _PRECEDENCE.get(term.operation, _ATOM)
        texts: list[str] = []
        for text, precedence in (self._print(each, names) for each in term.arguments):
            # Floating-point arithmetic is not associative, so only a left operand may stay bare.
            is_left_operand = not texts and len(term.arguments) == 2
            is_bare = own == _ATOM or precedence > own or (precedence == own and is_left_operand)
            texts.append(text if is_bare else f"({text})")
        return pattern.format(*([", ".join(texts)] if term.operation == "vector" else texts)), own
