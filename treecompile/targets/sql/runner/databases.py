"""The engines that a URL names. A session makes its temporary objects, and then is read-only."""

import json
import math
from collections.abc import Iterator, Sequence

from ....support.errors import ToolError
from ....tables.databases import Database
from ..column_types import TypeFamily
from ..dialects import DIALECTS
from ..literals import format_string
from .engine import FUNCTION, Engine, LoadedColumn, QueryResult, rows_of


class DatabaseEngine(Engine):
    def __init__(self, database: Database) -> None:
        self.database, self.name = database, database.name
        self.dialect = DIALECTS[database.dialect]

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        self.database.create_temporary(self.quote(table), self.declare(columns), rows_of(columns))

    def define_function(self, definition: str) -> str:
        if self.dialect.name != "postgres":
            return super().define_function(definition)
        statement = f"CREATE FUNCTION pg_temp.{FUNCTION} {definition}"
        self.database.connection.execute(statement, prepare=True)  # which admits one statement only
        return f"pg_temp.{FUNCTION}"

    def query(self, sql: str) -> QueryResult:
        cursor = self.database.select(sql)
        return QueryResult([column[0] for column in cursor.description or ()], cursor.fetchall())


class TrinoEngine(DatabaseEngine):
    """Trino has nothing temporary, so each statement carries the function and some rows."""

    _function = ""
    _table = ""
    _columns: Sequence[LoadedColumn] = ()

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        self._table, self._columns = table, columns

    def define_function(self, definition: str) -> str:
        self._function = f"WITH FUNCTION {FUNCTION} {definition}\n"
        return FUNCTION

    def query(self, sql: str) -> QueryResult:
        if not self._columns:
            return super().query(self._function + sql)
        # JSON cannot be cast to a date, so a date travels as text.
        held = (
            "VARCHAR" if x.family is TypeFamily.DATE else self.type_of(x) for x in self._columns
        )
        names = ", ".join(self.quote(column.name) for column in self._columns)
        casts = ", ".join(f"CAST({self.quote(x.name)} AS {self.type_of(x)})" for x in self._columns)
        start = (
            f"{self._function}WITH {self.quote(self._table)} ({names}) AS "
            f"(SELECT {casts} FROM UNNEST(CAST(json_parse("
        )
        end = f") AS ARRAY(ROW({', '.join(held)})))) AS cells ({names}))\nSELECT * FROM ({sql}\n)"
        room = self.dialect.limits.bytes - len((start + end).encode())
        parts = list(map(super().query, (start + x + end for x in self._parts(room))))
        return QueryResult(parts[0].names, [row for part in parts for row in part.rows])

    def _parts(self, room: float) -> Iterator[str]:
        """Yield the rows as JSON literals that each fit in `room` characters."""
        texts, size = list[str](), 0
        for row in rows_of(self._columns):
            text = json.dumps(list(map(_json_cell, row)), separators=(",", ":"), default=str)
            if (length := len(text) + text.count("'") + 5) > room:
                raise ToolError("the SQL leaves no room in Trino's statement for rows to check")
            if (size := size + length) > room:
                yield _json_array(texts)
                texts, size = [], length
            texts.append(text)
        yield _json_array(texts)


def _json_cell(cell: object) -> object:
    """Write infinity, NaN and zero as text. JSON lacks them or their sign, but Trino reads it."""
    is_special = isinstance(cell, float) and not (cell and math.isfinite(cell))
    return json.dumps(cell) if is_special else cell


def _json_array(texts: list[str]) -> str:
    return format_string(f"[{','.join(texts)}]", DIALECTS["trino"])
