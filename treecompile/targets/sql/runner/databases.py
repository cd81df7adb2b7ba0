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
        self.database, self.connection, self.name = database, database.connection, database.name

    def query(self, sql: str) -> QueryResult:
        return QueryResult.of(self.database.select(sql))


class SQLite(DatabaseEngine):
    dialect_name = "sqlite"

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        name, slots = f"temp.{self.quote(table)}", ", ".join("?" * len(columns))
        self.connection.execute(f"CREATE TABLE {name} ({self.declare(columns)})")
        self.connection.executemany(f"INSERT INTO {name} VALUES ({slots})", rows_of(columns))


class DuckDB(DatabaseEngine):
    dialect_name = "duckdb"

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        import pandas as pd

        # A frame is by far the quickest way in, but it turns NaN into NULL; text keeps them apart.
        texts = [[None if cell is None else str(cell) for cell in each.cells] for each in columns]
        frame = pd.DataFrame({f"c{at}": each for at, each in enumerate(texts)}, dtype=object)
        name = f"temp.main.{self.quote(table)}"
        self.connection.execute(f"CREATE TEMPORARY TABLE {name} ({self.declare(columns)})")
        self.connection.register("treecompile_rows", frame)
        self.connection.execute(f"INSERT INTO {name} SELECT * FROM treecompile_rows")
        self.connection.execute("SET enable_external_access = false")


class Postgres(DatabaseEngine):
    dialect_name = "postgres"

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        name = f"pg_temp.{self.quote(table)}"
        self.database.execute("SET LOCAL search_path = pg_temp")  # so no name finds a real table
        self.database.execute(f"CREATE TABLE {name} ({self.declare(columns)})")
        with self.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in rows_of(columns):
                copy.write_row(row)

    def define_function(self, definition: str) -> str:
        self.connection.execute(f"CREATE FUNCTION pg_temp.{FUNCTION} {definition}", prepare=True)
        return f"pg_temp.{FUNCTION}"


class MySQL(DatabaseEngine):
    dialect_name = "mysql"
    has_temporary_functions = False

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        # The temporary table hides any real one of the same name, so no row can go there.
        name, slots = self.quote(table), ", ".join(["%s"] * len(columns))
        self.database.execute(f"CREATE TEMPORARY TABLE {name} ({self.declare(columns)})")
        insert = f"INSERT INTO {name.replace('%', '%%')} VALUES ({slots})"
        self.connection.cursor().executemany(insert, rows_of(columns))


class Trino(DatabaseEngine):
    """Trino has nothing temporary, so each statement carries the function and some rows."""

    dialect_name = "trino"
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
        room = DIALECTS[self.dialect_name].limits.bytes - len((start + end).encode())
        parts = [QueryResult.of(self.database.select(start + x + end)) for x in self._parts(room)]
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
