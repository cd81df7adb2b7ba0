"""`register`, on DuckDB and on a Spark with separate executors."""

import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest

import treecompile as tc
from tests.support import models
from tests.support.databases import QUICK_JAVA
from tests.support.golden import ROOT
from tests.support.sql import full_trees, numeric_stairs
from tests.support.tools import program


@pytest.fixture
def connection(monkeypatch):
    monkeypatch.setenv("CC", "cc -O0")
    return pytest.importorskip("duckdb").connect(config={"threads": 2})


def test_every_output_is_the_library_s(connection):
    lightgbm = pytest.importorskip("lightgbm")
    frame = tc.read_table(ROOT / "examples/penguins/penguins.csv").sample(
        5000, replace=True, random_state=0
    )
    X = frame.drop(columns="species").astype({"island": "category", "sex": "category"})
    fitted = lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1).fit(X, frame["species"])
    fast = tc.compile(tc.convert(fitted))
    fast.register(connection, output="probability_Adelie")
    fast.register(connection)
    fast.register(connection, "share", "probability_Gentoo")
    fast.register(connection, name="margin", output="score_Chinstrap")
    for rows in X, X.astype({"island": object, "sex": object}):  # as ENUM, and as text
        connection.register("rows", rows)
        calls = ", ".join(f"{name}({', '.join(X)})" for name in ("model", "share", "margin"))
        labels, shares, scores = zip(
            *connection.sql(f"SELECT {calls} FROM rows").fetchall(), strict=True
        )
        assert list(labels) == fitted.predict(X).tolist()
        np.testing.assert_allclose(shares, fitted.predict_proba(X)[:, 2], rtol=1e-12)
        np.testing.assert_allclose(scores, fitted.predict(X, raw_score=True)[:, 1], rtol=1e-12)


@pytest.mark.parametrize("shape", ["ties_to_first", "ties_to_second", "moved_cutoff"])
def test_a_label_keeps_its_type(connection, shape):
    model = models.shape(shape)
    tc.compile(model, "readable").register(connection)
    nulls = [None] * len(model.columns)
    (label,) = connection.execute(f"SELECT model({', '.join('?' * len(nulls))})", nulls).fetchone()
    assert repr(label) == repr(model.predict([nulls]).item())


def test_a_call_passes_every_column_or_those_that_are_read(connection):
    model = full_trees(1, 2, n_features=4)
    tc.compile(model).register(connection)
    rows = np.random.default_rng(0).normal(size=(50, 4))
    connection.register("rows", dict(zip(model.column_names, rows.T.copy(), strict=True)))
    read = [model.column_names[at] for at in model.used_columns]
    every = [name if name in read else "'never read'" for name in model.column_names]
    for arguments in every, read:
        found = connection.sql(f"SELECT model({', '.join(arguments)}) FROM rows").fetchall()
        assert [each for (each,) in found] == model.predict(rows).tolist()
    with pytest.raises(Exception, match=r"got 3 arguments, but takes \(f0, f1, f2, f3\), or only"):
        connection.sql("SELECT model(1, 2, 3)").fetchall()


def test_a_decimal_is_read_as_its_nearest_double(connection):
    cells = [Decimal(int(x)).scaleb(-9) for x in np.random.default_rng(0).integers(2**62, size=40)]
    edges = np.array(sorted(map(float, cells)))
    model = numeric_stairs(*np.union1d(edges, np.nextafter(edges, 0)).tolist())
    tc.compile(model).register(connection)
    found = connection.execute("SELECT model(x) FROM unnest(?) AS t(x)", [cells]).fetchall()
    assert [each for (each,) in found] == model.predict([[float(x)] for x in cells]).tolist()


def test_refusals(connection):
    fast = tc.compile(numeric_stairs(1.0))
    with pytest.raises(tc.OptionError, match="not str: for SQLite and PostgreSQL"):
        fast.register("duckdb://")
    with pytest.raises(tc.OptionError, match="did you mean 'prediction'"):
        fast.register(connection, output="predict")
    with pytest.raises(tc.OptionError, match="identifier"):
        fast.register(connection, name="a b")
    connection.execute("CREATE TEMP MACRO risk(x) AS 0")
    for name in "Sqrt", "risk":
        with pytest.raises(tc.OptionError, match="has another function named"):
            fast.register(connection, name)
    fast.register(connection)
    for cell in "[1]", "{'a': 1}", "'7'::BLOB", "INTERVAL 1 DAY", "current_date":
        with pytest.raises(Exception, match="DataError: column 'x'"):
            connection.sql(f"SELECT model({cell})").fetchall()


@pytest.mark.slow
def test_spark_executors_need_no_compiler_and_no_shared_disk(tmp_path, monkeypatch):
    pytest.importorskip("pyspark")
    program("java")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", " ".join(QUICK_JAVA))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    script = ROOT / "tests/extension/spark_cluster.py"
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=400
    )
    assert done.stdout.endswith("all is right\n"), done.stderr[-3000:]
