"""What every kind of database offers: read-only queries, a table's columns, temporary tables."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

from ...support.names import table_parts

_IS_QUERY = re.compile(r"(?is)(?:[\s(]+|--[^\n]*|/\*.*?\*/)*+(SELECT|WITH|VALUES|TABLE|FROM)\b")


class Schema(NamedTuple):
    types: dict[str, str]
    """Each column's type, as the database names it."""
    key: tuple[str, ...] = ()
    """The columns of the primary key."""
    is_strict: bool = False
    """Whether it is a STRICT table of SQLite."""

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], is_strict: bool = False) -> "Schema":
        """Make a schema from rows of a column's name, its type, and whether it is in the key."""
        key = tuple(name for name, _, is_key in rows if is_key)
        return cls({name: type for name, type, _ in rows}, key, is_strict)


class Database(ABC):
    """A connection that never commits. With snapshots, all its queries see the same one."""

    dialect: ClassVar[str]
    quote_mark: ClassVar[str] = '"'
    name: str
    """The engine and its version."""
    connection: Any

    @abstractmethod
    def __init__(self, url: str) -> None: ...

    @abstractmethod
    def schema(self, table: str) -> Schema: ...

    def execute(self, sql: str) -> Any:
        """Run one of our own statements, and give its cursor."""
        (cursor := self.connection.cursor()).execute(sql)
        return cursor

    def create_temporary(self, name: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        """Make and fill a temporary table, before any query. `name` and `columns` are SQL."""
        raise NotImplementedError

    def select(self, sql: str) -> Any:
        """Run a query that must change nothing, and give its cursor."""
        return self.execute(sql)

    @contextmanager
    def stream(self, sql: str) -> Iterator[Any]:
        """Run a query as `select` does, but leave its rows in the database until fetched."""
        yield self.select(sql)

    def is_padded(self, column: Sequence[Any]) -> bool:
        """Return whether a column of a cursor's description is a CHAR(n), which pads its cells."""
        return False

    def quote(self, name: str) -> str:
        mark = self.quote_mark
        return mark + name.replace(mark, mark * 2) + mark

    def quote_table(self, table: str) -> str:
        return ".".join(map(self.quote, table_parts(table)))


def is_query(sql: str) -> bool:
    return bool(_IS_QUERY.match(sql))
