"""One cell of a column in SQL: the forms that readers start from, and the checks on its type."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model import Column
from .column_types import DeclaredType
from .dialect import SqlDialect
from .nodes import Call, Case, Cast, Literal, Node, Pattern, apply


class Check(NamedTuple):
    """A type check: the statement must fail with the message on a row where the test holds."""

    test: Node
    message: Node


class Cell:
    """The SQL `x` for a cell, with its text. A reader adds the type checks that it needs."""

    def __init__(self, column: Column, x: Node, type: DeclaredType, dialect: SqlDialect) -> None:
        self.column, self.x, self.type = column, x, type
        self.dialect, self.rules = dialect, dialect.reading
        self.is_trusted = type.is_enforced or (bool(type.sql) and self.rules.enforces_types)
        """Whether the engine holds every cell to the declared type."""
        self.text = dialect.to_text(x)
        self.trimmed = apply(dialect.operations.trim, self.text)
        self.word = apply(self.rules.lower, self.trimmed)
        self.checks: list[Check] = []

    def filled(self, pattern: str) -> Node:
        """Put the cell in a pattern of `ReadingRules`."""
        return apply(pattern, self.x, text=self.text, word=self.word)

    def double(self, pattern: str | None) -> Node:
        return self.filled(pattern) if pattern else Cast(self.x, self.dialect.types.double)

    def exact(self, text: Node) -> Node:
        return apply(self.dialect.operations.exact, text)

    def check(self, test: str | Node, problem: str) -> None:
        test = self.filled(test) if isinstance(test, str) else test
        self.checks.append(Check(test, Literal(f"$ {self.column.name} {problem}")))

    def message(self, problem: str) -> Node:
        return self.dialect.message(f"{self.column.name} {problem} ", self.text)


def guard(checks: Sequence[Check], dialect: SqlDialect) -> Node:
    """Build a value that is NULL if the row passes every check, and otherwise raises an error."""
    if dialect.reading.fails_in_branch:
        return Case([(test, dialect.failure(x)) for test, x in checks], None, per_line=1)
    return dialect.failure(Case(checks, None, per_line=1))


def has_pattern(check: Check, pattern: str | None) -> bool:
    return isinstance(check.test, Pattern) and check.test.text == pattern


def with_shortcut(checks: Sequence[Check], dialect: SqlDialect) -> list[Check]:
    """Reorder the checks so that only SQLite runs those that look for text among numbers."""
    rules = dialect.reading
    for_text = [each for each in checks if has_pattern(each, rules.is_text)]
    if not rules.is_not_sqlite or not for_text:
        return list(checks)
    skip = Check(
        Pattern(rules.is_not_sqlite, {}),
        Literal(None, comment="only SQLite needs the checks below"),
    )
    others = (each for each in checks if not has_pattern(each, rules.is_text))
    return [*others, skip, *for_text]


def nullified(value: Node, missing: Sequence[Node]) -> Node:
    for each in missing:
        value = Call("NULLIF", [value, each])
    return value
