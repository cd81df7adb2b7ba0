"""Choosing the engine that runs a dialect."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from ....support.errors import ExecutionError, OptionError, ToolError
from ....support.options import named
from ....tables import databases
from ..dialect import SqlDialect
from ..live_table import check_dialect
from .databases import DatabaseEngine, TrinoEngine
from .embedded import ClickHouse, Spark, ZetaSQL
from .engine import Engine

_EMBEDDED: dict[str, Callable[[], Engine]] = {
    "clickhouse": ClickHouse,
    "spark": Spark,
    "bigquery": ZetaSQL,
}
_IN_MEMORY = {"standard": "sqlite://", "sqlite": "sqlite://", "duckdb": "duckdb://"}


@contextmanager
def connect(dialect: SqlDialect, url: str | None) -> Iterator[Engine]:
    """Open an engine, or raise a ToolError. A failure within the block is an ExecutionError."""
    engine: Engine
    with ExitStack() as stack:
        if url := url or _IN_MEMORY.get(dialect.name):
            check_dialect(dialect.name, url)
            database = stack.enter_context(databases.connect(url))
            engine = (TrinoEngine if database.dialect == "trino" else DatabaseEngine)(database)
        elif dialect.name in _EMBEDDED:
            with databases.translating(None, ToolError, f"cannot start {dialect.engines}"):
                engine = stack.enter_context(closing(_EMBEDDED[dialect.name]()))
        else:
            raise _out_of_reach(dialect)
        with databases.translating(url, ExecutionError, f"{engine.name} refused the SQL"):
            yield engine


def _out_of_reach(dialect: SqlDialect) -> Exception:
    if not dialect.was_run:
        return ToolError(
            f"verify cannot run {dialect.engines}: run the SQL there yourself, and compare "
            "its answers with those of `treecompile predict`"
        )
    example = f"{dialect.name.replace('postgres', 'postgresql')}://user@host/database"
    return OptionError(f"this dialect runs on a server: add {named('url', example)}", "url")
