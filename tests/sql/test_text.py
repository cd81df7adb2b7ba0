"""What a reviewer sees: how long the SQL is, its names and its literals."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.golden import ROOT
from tests.support.sql import numeric_stairs, on
from treecompile.support.doubles import through_float32
from treecompile.targets.sql.dialects import DIALECTS

PENGUINS = tc.load(ROOT / "examples/penguins/model.json")


@cache
def trained(classes, depth):
    """A tree on noisy labels, so that its leaves are mixed and none is like another."""
    rng, count = np.random.default_rng(classes), 4000
    table = pd.DataFrame({f"monthly_amount_{at}": rng.normal(size=count) for at in range(4)})
    table["region"] = rng.choice([f"region {at}" for at in range(9)], count)
    table["is_member"] = rng.random(count) < 0.5
    signal = table.iloc[:, :4].sum(axis=1) + table["is_member"] + rng.normal(size=count)
    signal += table["region"].str[-1].astype(int) % 2
    label = pd.qcut(signal, classes, labels=False).map("grade {}".format) if classes else signal
    return tc.train(table.assign(y=label), label="y", max_depth=depth, ccp_alpha=0)


@pytest.mark.matrix
@pytest.mark.parametrize("dialect", DIALECTS)
def test_one_tree_stays_within_its_budget_of_lines(dialect):
    sizes = (0, 6), (2, 1), (2, 4), (2, 6), (3, 3), (3, 5), (5, 4), (10, 6)
    for model in PENGUINS, *(trained(*each) for each in sizes):
        inputs, leaves = len(model.used_columns), model.forest.n_leaves
        for form in "query", "view":
            lines = tc.build(model, "sql", dialect=dialect, form=form).count("\n")
            assert lines <= 20 + 4 * inputs + 2.6 * leaves, (len(model.classes), leaves, form)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_tree_is_written_once_in_the_users_names(dialect):
    sql = tc.build(PENGUINS, "sql", dialect=dialect, reasons=False).lower()
    assert sql.count("206.5") == 1 and re.search(r"flipper_length_mm(_value)?\W > '?206\.5", sql)
    assert ("_value" in sql) == (dialect == "clickhouse")  # where an alias would hide the column
    if DIALECTS[dialect].functions.max_arguments:
        function = tc.build(PENGUINS, "sql", dialect=dialect, form="function").lower()
        assert re.findall(r"(?m)^  [\"`@](\w+)", function)[:6] == list(PENGUINS.column_names)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_prediction_alone_is_little_more_than_the_case(dialect):
    case, inputs = 13, len(PENGUINS.used_columns)
    query = tc.build(PENGUINS, "sql", dialect=dialect, outputs="prediction", keep="id")
    expression = tc.build(PENGUINS, "sql", dialect=dialect, form="expression")
    for sql, most in (query, case + 2 * inputs + 10), (expression, case + inputs + 5):
        assert re.search(r"42\.35\S* THEN N?'Adelie'", sql)
        assert len(re.findall(r"(?m)^(?! *--).", sql)) <= most


def test_one_comment_explains_the_long_thresholds_of_a_float32_source():
    model = numeric_stairs(*through_float32(np.array([0.25, 2.45])), float32=True)
    assert tc.build(model, "sql").count("rounds its inputs to float32") == 1
    assert "rounds" not in tc.build(PENGUINS, "sql")


@on("duckdb", "postgres", "mysql")
@pytest.mark.parametrize(("kind", "unit"), [("INTEGER", 1), ("DECIMAL(9, 2)", 100)])
def test_a_column_of_fixed_places_gets_short_thresholds(site, kind, unit):
    edges = np.array([-7, -1, 0, 3, 245]) / unit
    thresholds = np.unique([through_float32(edges), np.nextafter(edges - 1 / unit, -np.inf)])
    model = numeric_stairs(*thresholds, float32=True)
    assert not re.search(r"\d\.\d{4}|float32", site.build(model, types={"x": kind}))
    cells = (np.r_[-10:6, 242:248] / unit).tolist()
    scored = site.score(model, kind, cells, types={"x": kind})
    assert scored == model.predict({"x": cells}).tolist()
