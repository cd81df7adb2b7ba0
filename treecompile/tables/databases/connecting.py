"""Opening the database that a URL names, and explaining its failures."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...support.errors import OptionError, ToolError, TreecompileError
from .database import Database
from .drivers import DuckDB, MySQL, Postgres, SQLite, Trino
from .urls import describe_error, scheme_of

_KINDS: dict[str | None, type[Database]] = {
    "postgresql": Postgres,
    "postgres": Postgres,
    "mysql": MySQL,
    "mariadb": MySQL,
    "sqlite": SQLite,
    "duckdb": DuckDB,
    "trino": Trino,
}


def database_kind(url: str) -> type[Database]:
    if (kind := _KINDS.get(scheme_of(url))) is None:
        schemes = "postgresql://, mysql://, trino://, sqlite:// or duckdb://"
        raise OptionError(f"a database's URL must begin with {schemes}", "url")
    return kind


@contextmanager
def connect(url: str) -> Iterator[Database]:
    with translating(url, ToolError, "cannot open the database"):
        database = database_kind(url)(url)
    try:
        yield database
    finally:
        with suppress(Exception):
            database.connection.close()


@contextmanager
def translating(url: str | None, kind: type[TreecompileError], problem: str) -> Iterator[None]:
    """Turn a driver's exception into ours. It is not chained, because it could show the URL."""
    try:
        yield
    except TreecompileError:
        raise
    except Exception as error:
        if str(error) == "Query interrupted":  # as DuckDB reports Ctrl-C
            raise KeyboardInterrupt from None
        raise kind(f"{problem}: {describe_error(error, url)}") from None
