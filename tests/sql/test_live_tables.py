"""Real tables: `build --url`, `verify --from-table`, and a URL in place of a file."""

import gc
import io
import sqlite3
import sys
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.golden import ROOT
from tests.support.models import make_feature
from tests.support.sql import numeric_stairs, on, stairs
from treecompile.model import ColumnType
from treecompile.tables.databases import connect, public_name, reading
from treecompile.targets.sql.runner import real_rows

LIVE = "sqlite", "duckdb", "postgres", "mysql", "mysql-oracle", "trino"


class Live:
    """A database that keeps its tables, as the user's own does."""

    def __init__(self, site, folder):
        self.engine, self.path = site.engine, folder / "bank.db"
        self.is_file = site.engine in ("sqlite", "duckdb")
        self.url = f"{site.engine}:///{self.path}" if self.is_file else site.url
        self.key = "" if site.engine == "trino" else "PRIMARY KEY"

    def run(self, *statements):
        """The rows of the last statement."""
        if self.is_file:
            driver = sqlite3 if self.engine == "sqlite" else pytest.importorskip("duckdb")
            with closing(driver.connect(self.path)) as connection:
                rows = [connection.execute(sql).fetchall() for sql in statements][-1]
                connection.commit()
            return rows
        with connect(self.url) as database:
            cursors = map(database.execute, statements)
            rows = [each.fetchall() if each.description else [] for each in cursors][-1]
            database.connection.commit()
        return list(map(tuple, rows))

    def create(self, columns, rows, ending=""):
        values = ", ".join(f"({at}, {row})" for at, row in enumerate(rows))
        self.run(
            "DROP TABLE IF EXISTS loans",
            f"CREATE TABLE loans (id INTEGER {self.key}, {columns}) {ending}",
            f"INSERT INTO loans VALUES {values}",
        )

    def verify(self, model, **options):
        options = {"url": self.url, "table": "loans", "from_table": True, "probes": 100} | options
        return tc.verify(model, "sql", **options)


@pytest.fixture
def live(site, tmp_path):
    yield (database := Live(site, tmp_path))
    database.run("DROP TABLE IF EXISTS loans")


@pytest.fixture
def loans(live):
    """A table of awkward types, and a model that was trained on what the driver returns."""
    rng = np.random.default_rng(0)
    rate, debt = rng.integers(1, 9, (2, 120)) / 10
    grade, branch, late = (rng.choice(x, 120) for x in (["ab", "abcdef"], [1, 7, 9], [0, 1]))
    amount = rate + debt + (grade == "ab") + (branch == 7) + late
    cells = zip(rate, debt, grade, branch, late, amount, strict=True)
    real = "FLOAT" if live.engine == "mysql" else "REAL"
    live.create(
        f"rate {real}, debt VARCHAR(9), grade CHAR(6), branch DECIMAL(5, 2), late DECIMAL(3, 2), "
        "amount DECIMAL(9, 2), opened DATE",
        ["{}, '{}', '{}', {}, {}, {:.2f}, NULL".format(*row) for row in cells],
    )
    names = ["rate", "debt", "grade", "branch", "late", "amount"]
    frame = pd.DataFrame(
        live.run(f"SELECT {', '.join(names)} FROM loans ORDER BY id"), columns=names
    )
    typed = frame.astype({"debt": float, "amount": float, "late": bool})
    model = tc.train(typed, "amount", max_depth=7, categorical=["branch"])
    assert len(model.used_columns) == 5
    return model, model.predict(frame).tolist()


@on(*LIVE)
def test_build_takes_the_dialect_types_and_key_from_the_table(live, loans, cli):
    model, right = loans
    model.save("model.json")
    build = "build", "model.json", "--target", "sql", "--table", "loans", "-o", "model.sql"
    keep = [] if live.key else ["--keep", "id"]
    assert cli(*build, *keep, "--url", live.url).status == 0
    sql = (live.path.parent / "model.sql").read_text()
    assert f"--dialect {live.engine}" in sql and "://" not in sql
    assert sorted(live.run(sql)) == list(enumerate(right))
    assert cli(*build, *keep, "--url", live.url, "--check").status == 0
    assert cli("build", "model.json", "-o", "model.sql", "--check").status == 0
    done = cli("verify", "model.json", "--code", "model.sql", "--url", live.url, "--from-table")
    assert done.status == 0 and "from 'loans': all 120 rows" in done.out, done


@on(*LIVE)
def test_real_rows_in_every_form_and_from_a_long_table(live, loans, monkeypatch):
    for form in "view", "expression", *["function"] * (live.engine != "sqlite"):
        report = live.verify(loans[0], form=form)
        assert report.ok and report.data_rows == 120, str(report)
    monkeypatch.setattr(real_rows, "MOST_ROWS", 50)
    report = live.verify(loans[0], reasons=True)
    assert report.ok and "the first 50 rows" in str(report), str(report)


@on("postgres", "mysql")
def test_real_rows_find_what_probes_cannot(live, tmp_path):
    """The file was built for a column of doubles, but the table has float32."""
    live.create("x FLOAT4", ["0.05", "0.1", "0.2"])
    model, path = numeric_stairs(0.1), tmp_path / "model.sql"
    types = {"x": "DOUBLE"}
    path.write_text(tc.build(model, "sql", dialect=live.engine, table="loans", types=types))
    assert live.verify(model, code=path, from_table=False).ok
    report = live.verify(model, code=path)
    assert report.differences == 1 and "table row 2: x=0.1" in str(report)
    assert live.verify(model).ok


@on("sqlite")
def test_what_real_rows_are_reported_for(live):
    rates = np.linspace(0.05, 0.3, 40)
    model = tc.train({"rate": rates, "late": rates > 0.2}, "late", max_depth=1)
    live.create("rate REAL", rates * 100)
    report = live.verify(model)
    assert report.ok and "'rate'" in report.notes[-1] and "0.3" in report.notes[-1]
    live.create("rate REAL", ["0.1", "'12 kg'"])
    assert "on the rows of 'loans'" in live.verify(model).failure
    live.run("DELETE FROM loans")
    with pytest.raises(tc.DataError, match="no rows"):
        live.verify(model)
    with pytest.raises(tc.OptionError, match="from_table needs url"):
        tc.verify(model, "sql", from_table=True)


@on("sqlite")
def test_only_a_strict_table_needs_no_check(live):
    model = numeric_stairs(0.5)
    for ending, is_checked in ("", True), ("STRICT", False):
        live.create("X REAL", ["0.25", "0.75", "NULL"], ending)
        sql = tc.build(model, "sql", url=live.url, table="loans")
        assert ("holds text" in sql) == is_checked
        assert live.run(sql) == [(0, 0), (1, 1), (2, -1)]
        assert live.verify(model, dialect="standard").ok
    assert "`x`" in tc.build(model, "sql", url=live.url, table="loans", keep=["x"]).split("--")[-1]


@on("sqlite")
def test_a_file_keeps_its_dialect_on_a_live_table(live, tmp_path):
    live.create("x REAL", [1])
    (path := tmp_path / "model.sql").write_text(
        tc.build(numeric_stairs(0.5), "sql", table="main.loans")
    )
    assert live.verify(numeric_stairs(0.5), code=path, table=None).ok


@on("postgres", "mysql")
def test_a_stream_that_is_abandoned_ends_quietly(live, monkeypatch, recwarn):
    live.create("y INTEGER", range(5000))
    gc.collect()
    recwarn.clear()
    monkeypatch.setattr(sys, "unraisablehook", (failures := []).append)
    with pytest.raises(tc.DataError, match="no column 'x'"):
        next(tc.predict(numeric_stairs(0.5), live.url, table="loans"))
    gc.collect()
    assert not failures and not recwarn.list


@on("postgres")
def test_enums_domains_and_bit_strings(live):
    live.run("CREATE TYPE level AS ENUM ('1', '7')", "CREATE DOMAIN price AS NUMERIC(5, 2)")
    codes = stairs(make_feature("x", ColumnType.TEXT, ("1", "7")), [[0], [1]])
    flag = stairs(make_feature("x", ColumnType.BOOLEAN, ("no", "yes")), [[0], [1]])
    for type, cells in ("level", ["'1'", "'7'"]), ("price", [1, 7]), ("BIT(1)", ["B'0'", "B'1'"]):
        live.create(f"x {type}", cells)
        sql = tc.build(flag if "BIT" in type else codes, "sql", url=live.url, table="public.loans")
        assert live.run(sql) == [(0, 0), (1, 1)]


@on("sqlite", "duckdb", "postgres", "mysql", "trino")
def test_a_table_that_does_not_fit_is_named(live):
    live.create("xs DOUBLE PRECISION, day DATE", ["1, NULL"])
    by_day = stairs(make_feature("day"), [0.5])
    for model, options, message in [
        (numeric_stairs(0.5), {"table": "absent"}, "cannot find the columns of 'absent'"),
        (numeric_stairs(0.5), {}, "no column 'x': did you mean 'xs'"),
        (stairs(make_feature("xs"), [0.5]), {"keep": ["di"]}, "no column 'di'"),
        (numeric_stairs(0.5), {"dialect": "spark"}, "dialect='spark' is not for"),
        *[(by_day, {}, "(?i)'day' is a number column, which date")] * (live.engine != "sqlite"),
    ]:
        with pytest.raises(tc.TreecompileError, match=message):
            tc.build(model, "sql", **{"url": live.url, "table": "loans"} | options)


@on(*LIVE)
def test_commands_read_a_table_or_a_query(live, loans, cli):
    model, right = loans
    model.save("model.json")
    done = cli("predict", "model.json", live.url, "--table", "loans", "--keep", "id")
    scored = pd.read_csv(io.StringIO(done.out), float_precision="round_trip")
    assert scored.sort_values("id").prediction.tolist() == right, done
    query = "SELECT * FROM loans WHERE id < 30 ORDER BY id DESC"
    batches = tc.predict(model, live.url, query=query)
    assert pd.concat(batches).prediction.tolist() == right[29::-1]

    train = "train", live.url, "--table", "loans", "--label", "amount", "--max-depth", 5
    assert cli(*train, "-o", "again.json").status == 0
    assert cli("evaluate", "again.json", live.url, "--query", query).status == 0
    assert live.verify(tc.load("again.json")).ok
    data = "--data", live.url, "--table", "loans"
    assert cli("verify", "again.json", "--target", "python", *data, "--probes", 50).status == 0


@on("sqlite", "duckdb", "postgres", "mysql")
def test_a_model_learns_from_the_dates_of_a_table_and_runs_on_them(live):
    days = pd.date_range("2024-01-01", periods=280)
    live.create(
        "opened DATE, busy VARCHAR(3)",
        [f"'{day:%Y-%m-%d}', '{'yes' if day.day_of_week == 6 else 'no'}'" for day in days],
    )
    model = tc.train(live.url, "busy", table="loans", threshold="f1")
    assert model.feature_names == ["opened", "weekday(opened)"]
    scores = tc.evaluate(model, live.url, table="loans")
    assert (scores.positive, scores.confusion) == ("yes", [[240, 0], [0, 40]])
    query = tc.build(model, "sql", url=live.url, table="loans", outputs=["prediction"])
    assert sorted(live.run(query)) == [(at, "yes" if at % 7 == 6 else "no") for at in range(280)]


@on("sqlite", "duckdb", "postgres", "mysql", "trino")
def test_cells_arrive_whole_from_batch_to_batch(live, cli, monkeypatch):
    pytest.importorskip("pyarrow")
    monkeypatch.setattr(reading, "_BATCH_CELLS", 1)
    rows = (
        ["1, 1.5, NULL, NULL"]
        + ["NULL, NULL, NULL, NULL"] * 999
        + [
            f"{2**62 + 1}, 2.50, '007', TRUE",
            "1, 1234.5, '', FALSE",
        ]
    )
    live.create("big BIGINT, x DECIMAL(9, 2), code VARCHAR(9), flag BOOLEAN", rows)
    numeric_stairs(3.0).save("model.json")
    keep = "--keep", "big", "--keep", "x", "--keep", "code"
    query = "--query", "SELECT * FROM loans ORDER BY id"
    done = cli("predict", "model.json", live.url, *query, *keep, "-o", "scored.parquet")
    assert done.status == 0, done.err
    scored = pytest.importorskip("pyarrow.parquet").read_table("scored.parquet").to_pylist()
    assert [tuple(row.values()) for row in scored[999:]] == [
        (None, None, None, -1),
        (2**62 + 1, Decimal("2.5"), "007", 0),
        (1, Decimal("1234.5"), "", 1),
    ]
    frame = tc.read_table(live.url, query=query[1])
    assert frame.x.tolist()[-2:] == [2.5, 1234.5] and frame.code[1000] == "007"


@on("sqlite", "duckdb", "postgres", "mysql", "trino")
def test_reading_never_changes_the_database(live, cli):
    live.create("x INTEGER", [1])
    for query in (
        "DELETE FROM loans",
        "SELECT 1; DELETE FROM loans",
        "SELECT 1; COMMIT; DELETE FROM loans; COMMIT",
        "WITH gone AS (DELETE FROM loans RETURNING x) SELECT * FROM gone",
        "WITH one AS (SELECT 1) DELETE FROM loans",
    ):
        with pytest.raises(tc.TreecompileError):
            tc.read_table(live.url, query=query)
    if live.is_file:
        numeric_stairs(3.0).save("model.json")
        for arguments in ("predict", live.url), ("build", "--target", "sql", "--url", live.url):
            done = cli(
                arguments[0], "model.json", *arguments[1:], "--table", "loans", "-o", live.path
            )
            assert "would overwrite an input" in done.err
    assert live.run("SELECT * FROM loans") == [(0, 1)]


@pytest.mark.parametrize("url", ["mysql://me:hunter2@/db", "mysql://me@/db?password=hunter2"])
def test_a_url_in_the_wrong_place_is_quoted_without_its_password(url, cli):
    model = ROOT / "examples/penguins/model.json"
    for arguments in (
        [url],
        ["verify", model, url],
        ["verify", model, "--probes", url],
        ["verify", model, "--code", url],
        ["build", model, "--target", "sql", "-o", url],
        ["predict", model, f"jdbc:{url}", "--table", "loans"],
    ):
        done = cli(*arguments)
        assert done.status == 2 and "hunter2" not in done.out + done.err, done.err


def test_the_name_of_a_database_does_not_depend_on_its_password():
    """Masking a word that equals the password would give the password away."""
    assert public_name("postgresql://me:postgres@db/postgres") == "postgresql://db/postgres"
    assert "ter2" not in public_name("postgresql://db/bank?password=hun@ter2")


@on("duckdb", "postgres")
def test_real_rows_are_matched_by_a_kept_array(live):
    live.create("x FLOAT8, tags INT[]", ["0, ARRAY[1]", "1, ARRAY[2]"])
    assert live.verify(numeric_stairs(0.5), keep=["tags"]).data_rows == 2


@on("duckdb")
def test_check_notices_a_changed_type_with_the_options_from_the_record(live, cli):
    live.create("x INTEGER", ["1"])
    numeric_stairs(0.5).save(live.path.with_name("model.json"))
    build = "build", "model.json", "--url", live.url, "-o", "model.sql"
    assert cli(*build, "--target", "sql", "--table", "loans").status == 0
    assert cli(*build, "--check").status == 0
    live.create("x DOUBLE", ["1"])
    assert cli(*build, "--check").status == 1
    assert cli(*build, "--check", "--types", "x=INTEGER").status == 0


@on("duckdb")
def test_a_bit_string_of_duckdb_is_not_taken_for_a_boolean(live):
    live.create("x BIT", ["'0'", "'1'"])
    with pytest.raises(tc.DataError, match="BITSTRING, which the model cannot read"):
        tc.build(numeric_stairs(0.5), "sql", url=live.url, table="loans")


@on("postgres")
def test_no_password_reaches_a_message_or_a_file(live, cli):
    live.create("x FLOAT8, y TEXT", [f"{x}, '{'ab'[x > 10]}'" for x in range(20)])
    url = live.url.replace("tester@", "tester:hunter2@")  # this server takes any password
    results = [
        cli("train", url, "--table", "loans", "--label", "y", "--max-depth", 1),
        cli("build", "model.json", "--target", "sql", "--url", url, "--table", "loans"),
        cli("report", "model.json", "--data", url, "--url", url, "--table", "loans", "-o", "-"),
        cli("predict", "model.json", url, "--table", "absent"),
        cli("predict", "model.json", url, "--query", "SELECT 'a' AS x"),
        cli("predict", "model.json", url),
        cli("show", url),
        cli("build", "model.json", "--target", "c", "--url", url),
    ]
    assert [each.status for each in results] == [0, 0, 0, 2, 2, 2, 2, 2]
    assert "hunter2" not in str(results) + (live.path.parent / "model.json").read_text()


@on("postgres")
def test_kept_json_is_still_json(live, cli):
    live.create("x REAL, j JSONB", ["""1, '{"é": [true, null]}'"""])
    numeric_stairs(0.5).save("model.json")
    predict = "predict", "model.json", live.url, "--table", "loans", "--keep", "j"
    assert cli(*predict, "-o", "out.parquet").status == 0
    assert pd.read_parquet("out.parquet")["j"].tolist() == ['{"é": [true, null]}']


@on("duckdb")
def test_a_kept_type_that_parquet_lacks_is_refused(live, cli):
    live.create("x REAL, span INTERVAL", ["1, INTERVAL 1 DAY"])
    numeric_stairs(0.5).save("model.json")
    predict = "predict", "model.json", live.url, "--table", "loans", "--keep", "span"
    done = cli(*predict, "-o", "out.parquet")
    assert done.status == 2 and "cast it to text" in done.err
