"""A session with an engine, in which `verify` runs SQL. Nothing that it creates outlasts it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..column_types import TypeFamily
from ..dialect import SqlDialect
from ..literals import quote

FUNCTION = "treecompile_verified"
"""The name under which a function is created, whatever its own name is."""


class LoadedColumn(NamedTuple):
    name: str
    family: TypeFamily
    cells: list[Any]
    """The cells, with None for NULL."""
    sql: str = ""
    """The column's type. If it is empty, the widest type of the family is used."""


class QueryResult(NamedTuple):
    names: list[str]
    rows: list[Sequence[Any]]


class Engine(ABC):
    dialect: SqlDialect
    """The engine's own dialect, also when the code that it runs is in `standard`."""
    name: str

    @abstractmethod
    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        """Make a temporary table."""

    @abstractmethod
    def query(self, sql: str) -> QueryResult: ...

    def define_function(self, definition: str) -> str:
        """Make a temporary function from all that follows its name, and say how to call it."""
        self.query(f"CREATE TEMPORARY FUNCTION {FUNCTION} {definition}")
        return FUNCTION

    def close(self) -> None:  # noqa: B027
        """Free what an engine in this process holds."""

    def quote(self, name: str) -> str:
        return quote(name, self.dialect)

    def type_of(self, column: LoadedColumn) -> str:
        return column.sql or self.dialect.types.widest(column.family)

    def declare(self, columns: Sequence[LoadedColumn], pattern: str = "{}") -> str:
        return ", ".join(f"{self.quote(x.name)} {pattern.format(self.type_of(x))}" for x in columns)


def rows_of(columns: Sequence[LoadedColumn]) -> list[tuple[Any, ...]]:
    return list(zip(*(column.cells for column in columns), strict=True))
