"""Replacing a model in a running PostgreSQL."""

from dataclasses import replace

import pytest

import treecompile as tc
from tests.support.extensions import write_extension
from tests.support.models import make_feature
from tests.support.sql import numeric_stairs, stairs
from treecompile.model import Head, Link

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("extensions")]


def test_a_new_version_replaces_the_old_one(postgres, tmp_path):
    import psycopg

    server, connect = postgres

    def install(model, **options):
        server.install(write_extension(model, tmp_path, "postgres", name="risk", **options), "risk")

    def value(query, session=None):
        return (session or admin).execute(query).fetchone()[0]

    def answers():
        """In a session that has the first library loaded, and has cached its plans."""
        queries = "SELECT sum(score) FROM scored", "EXECUTE total", "SELECT 10 * wrapped(5)"
        return [value(query, reader) for query in queries]

    with connect() as admin, connect() as reader:
        install(numeric_stairs(9.0), outputs=["score"])
        admin.execute("""
            CREATE EXTENSION risk;
            CREATE TABLE loans AS SELECT 5 AS x FROM generate_series(1, 10);
            CREATE VIEW scored AS SELECT risk(x) AS score FROM loans;
            CREATE INDEX ON loans (risk(x));
            CREATE FUNCTION wrapped(x int) RETURNS float8 LANGUAGE plpgsql
                AS 'BEGIN RETURN risk(x); END';
        """)
        reader.execute("PREPARE total AS SELECT sum(risk(x)) FROM loans; SET enable_seqscan = off")
        first = value("SELECT extversion FROM pg_extension WHERE extname = 'risk'")
        assert answers() == [0, 0, 0]

        install(numeric_stairs(1.0, 2.0, 9.0))  # a version that is installed, but skipped
        install(numeric_stairs(1.0, 9.0), reasons=True)
        assert answers() == [0, 0, 0]
        admin.execute("ALTER EXTENSION risk UPDATE")
        assert answers() == [10, 10, 10]
        assert value("SELECT count(*) FROM loans WHERE risk(x) = 1", reader) == 10
        assert value("SELECT risk_rule(5)", reader) == "1 < x <= 9"
        assert value("SELECT to_regproc('risk_score')") is None

        admin.execute(f"ALTER EXTENSION risk UPDATE TO '{first}'")
        assert answers() == [0, 0, 0]

        # The view would pass x for y, or would change its type.
        classifier = replace(numeric_stairs(9.0), classes=("no", "yes"), head=Head(Link.SIGMOID))
        for other in stairs(make_feature("y"), [1.0]), classifier:
            install(other)
            with pytest.raises(psycopg.errors.DependentObjectsStillExist, match="view scored"):
                admin.execute("ALTER EXTENSION risk UPDATE")
            assert answers() == [0, 0, 0]
        admin.execute("DROP VIEW scored; DROP INDEX loans_risk_idx; ALTER EXTENSION risk UPDATE")
        assert value("SELECT risk(5)", reader) in classifier.classes


def test_parallel_workers_run_it_and_survive_a_bad_cell(postgres, tmp_path):
    import psycopg

    server, connect = postgres
    server.install(write_extension(numeric_stairs(500.0), tmp_path, "postgres"), "model")
    with connect() as session:
        session.execute("""
            CREATE SCHEMA ml; CREATE EXTENSION model SCHEMA ml;
            CREATE TABLE many AS SELECT x::text FROM generate_series(1, 2000) AS x; ANALYZE many;
            SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
            SET parallel_leader_participation = off;
        """)
        query = "SELECT sum(ml.model(x)) FROM many"
        assert "Workers Launched: 2" in str(session.execute(f"EXPLAIN ANALYZE {query}").fetchall())
        session.execute("INSERT INTO many VALUES ('12 kg')")
        with pytest.raises(psycopg.DataError, match="cannot read '12 kg' in column 'x'"):
            session.execute(query)
        assert session.execute(f"{query} WHERE x <> '12 kg'").fetchone() == (1500,)


def test_another_extension_of_that_name_is_not_replaced(postgres, tmp_path):
    server, _ = postgres
    foreign = next(server.data.parent.glob("root/**/extension")) / "cube.control"
    foreign.write_text("comment = 'theirs'\n")
    folder = write_extension(numeric_stairs(1.0), tmp_path, "postgres", name="cube")
    with pytest.raises(tc.ExecutionError, match="another extension is named cube"):
        server.install(folder, "cube")
    assert foreign.read_text() == "comment = 'theirs'\n"


def test_no_other_function_is_called_instead_of_the_model(postgres, tmp_path):
    import psycopg

    server, connect = postgres
    for name in "sqrt", "churn":
        folder = write_extension(numeric_stairs(1.0), tmp_path / name, "postgres", name=name)
        server.install(folder, name)
    with connect() as session:
        session.execute("CREATE FUNCTION churn(x int, y int = 0) RETURNS int RETURN 7")
        for name in "sqrt", "churn":
            with pytest.raises(psycopg.Error, match=rf"function {name}\(.*\) would be called"):
                session.execute(f"CREATE EXTENSION {name}")
        session.execute("DROP FUNCTION churn; CREATE FUNCTION churn() RETURNS int RETURN 7")
        session.execute("CREATE EXTENSION churn")
        assert session.execute("SELECT churn(4)").fetchone() == (1,)
