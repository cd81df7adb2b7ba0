"""Each kind of database, through its usual Python driver."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from ...support.errors import ToolError, import_extra
from ...support.names import table_parts
from .database import Database, Schema, is_query
from .urls import file_of

_CONNECT_SECONDS = 10


class SQLite(Database):
    dialect, quote_mark = "sqlite", "`"  # an unknown "name" would be a string

    def __init__(self, url: str) -> None:
        import sqlite3

        path = _database_file(url)
        address = f"{path.as_uri()}?mode=ro" if path else ":memory:"
        self.connection = sqlite3.connect(address, uri=True)
        self.connection.execute("BEGIN")
        self.name = f"SQLite {sqlite3.sqlite_version}"

    def schema(self, table: str) -> Schema:
        self.execute(f"SELECT * FROM {self.quote_table(table)} LIMIT 0")  # fails if it is absent
        name, run = table_parts(table)[-1:], self.connection.execute
        rows = run("SELECT name, type, pk FROM pragma_table_xinfo(?)", name).fetchall()
        return Schema.of(rows, run("SELECT strict FROM pragma_table_list(?)", name).fetchone()[0])

    def create_temporary(self, name: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        self.execute(f"CREATE TABLE temp.{name} ({columns})")
        slots = ", ".join("?" * len(rows[0]))
        self.connection.executemany(f"INSERT INTO temp.{name} VALUES ({slots})", rows)


class DuckDB(Database):
    dialect = "duckdb"

    def __init__(self, url: str) -> None:
        duckdb, path = import_extra("duckdb", "duckdb", "DuckDB"), _database_file(url)
        self.connection = duckdb.connect(str(path or ":memory:"), read_only=path is not None)
        self.connection.execute("SET enable_progress_bar = false")
        self.name = f"DuckDB {duckdb.__version__}"

    def execute(self, sql: str) -> Any:
        return self.connection.execute(sql)  # a cursor would be another session

    @contextmanager
    def stream(self, sql: str) -> Iterator[Any]:
        yield self.connection.sql(sql)

    def schema(self, table: str) -> Schema:
        rows = self.execute(f"DESCRIBE {self.quote_table(table)}").fetchall()
        own = {"BIT": "BITSTRING"}  # by its other name, so that it is not taken for a boolean
        return Schema.of([(row[0], own.get(row[1], row[1]), row[3] == "PRI") for row in rows])

    def create_temporary(self, name: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        import pandas as pd

        # A frame is by far the quickest way in, but it turns NaN into NULL; text keeps them apart.
        texts = [[None if cell is None else str(cell) for cell in row] for row in rows]
        self.connection.register("treecompile_rows", pd.DataFrame(texts, dtype=object))
        self.execute(f"CREATE TEMPORARY TABLE temp.main.{name} ({columns})")
        self.execute(f"INSERT INTO temp.main.{name} SELECT * FROM treecompile_rows")
        self.execute("SET enable_external_access = false")


class Postgres(Database):
    dialect = "postgres"
    # A domain stands for its base type. The driver returns an enum and a bit string as text.
    _COLUMNS = """
        SELECT attname, CASE
            WHEN typcategory IN ('E', 'V') THEN 'text'
            WHEN typtype = 'd' THEN format_type(typbasetype, typtypmod)
            ELSE format_type(atttypid, atttypmod) END,
          attnum IN (SELECT unnest(indkey) FROM pg_index WHERE indrelid = attrelid AND indisprimary)
        FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""

    def __init__(self, url: str) -> None:
        psycopg = import_extra("psycopg", "postgres", "PostgreSQL")
        address = re.sub(r"^[^:]*", "postgresql", url)
        self.connection = psycopg.connect(
            address, connect_timeout=_CONNECT_SECONDS, client_encoding="utf8"
        )
        self.connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        self.execute("SET LOCAL jit = off; SET LOCAL extra_float_digits = 1")  # for every digit
        version = self.connection.info.parameter_status("server_version")
        self.name = f"PostgreSQL {version.split()[0]}"

    def schema(self, table: str) -> Schema:
        rows = self.connection.execute(self._COLUMNS, [self.quote_table(table)]).fetchall()
        return Schema.of(rows)

    def create_temporary(self, name: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        self.execute("SET LOCAL search_path = pg_temp")  # so that no name finds a real table
        self.execute(f"CREATE TABLE pg_temp.{name} ({columns})")
        with self.connection.cursor().copy(f"COPY pg_temp.{name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def select(self, sql: str) -> Any:
        self.execute("SET TRANSACTION READ ONLY")
        return self.connection.execute(sql, prepare=True)  # which admits one statement only

    @contextmanager
    def stream(self, sql: str) -> Iterator[Any]:
        self.execute("SET TRANSACTION READ ONLY")
        with self.connection.cursor("treecompile") as cursor:
            yield cursor.execute(sql)

    def is_padded(self, column: Sequence[Any]) -> bool:
        return bool(column[1] == self.connection.adapters.types["bpchar"].oid)


class MySQL(Database):
    dialect, quote_mark = "mysql", "`"

    def __init__(self, url: str) -> None:
        self._driver = pymysql = import_extra("pymysql", "mysql", "MariaDB or MySQL")
        settings, path = _settings(url)
        bits = {pymysql.FIELD_TYPE.BIT: int.from_bytes}
        self.connection = pymysql.connect(
            **{"database": path or None, "charset": "utf8mb4"} | settings,
            connect_timeout=_CONNECT_SECONDS,
            conv=pymysql.converters.conversions | bits,
        )
        version = self.execute("SELECT VERSION()").fetchone()[0]
        self.name = f"{'MariaDB' if 'MariaDB' in version else 'MySQL'} {version.split('-')[0]}"
        self._is_read_only = False

    def schema(self, table: str) -> Schema:
        rows = self.execute(f"SHOW COLUMNS FROM {self.quote_table(table)}").fetchall()
        return Schema.of([(row[0], row[1], row[3] == "PRI") for row in rows])

    def create_temporary(self, name: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
        # The temporary table hides any real one of the same name, so no row can go there.
        self.execute(f"CREATE TEMPORARY TABLE {name} ({columns})")
        slots = ", ".join(["%s"] * len(rows[0]))
        insert = f"INSERT INTO {name.replace('%', '%%')} VALUES ({slots})"
        self.connection.cursor().executemany(insert, rows)

    def select(self, sql: str, kind: Any = None) -> Any:
        if not self._is_read_only:
            self.execute("SET SESSION TRANSACTION READ ONLY")
            self.execute("START TRANSACTION")
            self._is_read_only = True
        (cursor := self.connection.cursor(kind)).execute(sql)
        return cursor

    @contextmanager
    def stream(self, sql: str) -> Iterator[Any]:
        self.execute("SET SESSION net_write_timeout = 3600")  # a batch may be slow to score
        cursor = self.select(sql, self._driver.cursors.SSCursor)
        try:
            yield cursor
        finally:  # PyMySQL has no public way to stop, and would fetch every row that is left
            cursor._result.unbuffered_active = False


class Trino(Database):
    dialect = "trino"

    def __init__(self, url: str) -> None:
        trino = import_extra("trino", "trino", "Trino")
        settings, path = _settings(url)
        settings |= zip(("catalog", "schema"), filter(None, path.split("/")), strict=False)
        if password := settings.pop("password", None):
            login = trino.auth.BasicAuthentication(settings.get("user"), password)
            settings = {"auth": login, "http_scheme": "https"} | settings
        self.connection = trino.dbapi.connect(**settings)
        self.name = f"Trino {self.execute('SELECT version()').fetchall()[0][0]}"

    def schema(self, table: str) -> Schema:
        rows = self.execute(f"DESCRIBE {self.quote_table(table)}").fetchall()
        return Schema({row[0]: row[1] for row in rows})

    def select(self, sql: str) -> Any:
        if not is_query(sql):  # it takes one statement, and no query can write
            raise ValueError("the statement is not a query")
        return self.execute(sql)

    def is_padded(self, column: Sequence[Any]) -> bool:
        return bool(column[1].startswith("char"))


def _database_file(url: str) -> Path | None:
    if (path := file_of(url)) in ("", ":memory:"):
        return None
    if not Path(path).is_file():
        raise ToolError("there is no database file where the URL points", "url")
    return Path(path).resolve()


def _settings(url: str) -> tuple[dict[str, Any], str]:
    """Return the keywords that a URL gives a driver, and its path."""
    parts = urlsplit(url)
    texts = {"user": parts.username, "password": parts.password, "host": parts.hostname}
    settings: dict[str, Any] = {key: unquote(text) for key, text in texts.items() if text}
    settings |= {"port": parts.port} if parts.port else {}
    return settings | dict(parse_qsl(parts.query)), unquote(parts.path[1:])
