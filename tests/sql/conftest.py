import pytest

from tests.support.databases import AbsentError, mariadb_server, postgres_server
from tests.support.sql import Site
from tests.support.tools import program

_MODULES = {"duckdb": "duckdb", "clickhouse": "chdb", "spark": "pyspark"}


def _serve(server):
    try:
        with server() as url:
            yield url
    except AbsentError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def postgres_url():
    yield from _serve(postgres_server)


@pytest.fixture(scope="session")
def mysql_url():
    yield from _serve(mariadb_server)


@pytest.fixture
def site(request, monkeypatch):
    dialect, engine = request.param.split("/")[0], request.param.split("/")[-1]
    if engine in _MODULES:
        pytest.importorskip(_MODULES[engine])
    if engine == "spark":
        program("java")
        # The tests end before Java's optimising compiler could earn back what it costs.
        options = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"
        monkeypatch.setenv("JAVA_TOOL_OPTIONS", options)
    if engine in ("postgres", "mysql"):
        return Site(dialect, engine, request.getfixturevalue(f"{engine}_url"))
    return Site(dialect, engine, "duckdb://" if engine == "duckdb" else None)
