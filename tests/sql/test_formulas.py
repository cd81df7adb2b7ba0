"""Derived features give NumPy's answers, or the engine fails."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.model.test_formulas import ROWS
from tests.support.models import make_feature, with_formulas
from tests.support.sql import EVERY, on, stairs
from treecompile.model import Feature, Formula
from treecompile.model.expressions import call, column
from treecompile.targets import TARGETS, generate, parse_options
from treecompile.targets.job import Job

A, B = column(0), column(1)
PAIRS = np.array(list(itertools.product([-2, -0.0, 0, 3, np.inf, -np.inf, np.nan], repeat=2)))


def model_of(expression):
    """Its prediction tells a missing value, each infinity and each sign apart."""
    ladder = stairs(make_feature("a"), [-math.inf, -1.0, 0.0, 1.0, 1e300])
    forest = replace(ladder.forest, feature=np.where(ladder.forest.is_leaf, -1, 2))
    features = (make_feature("a"), make_feature("b"), Feature(Formula("derived", expression)))
    return replace(ladder, features=features, forest=forest)


def check_rows(site, model, rows, texts=(), **options):
    types = dict.fromkeys(texts or (), "TEXT")
    parsed = parse_options(
        "sql", running=True, dialect=site.dialect, url=site.url, types=types, **options
    )
    job = Job(
        model, parsed, generate(model, replace(parsed, url=None)).source, rows, texts=dict(texts)
    )
    (outcome,) = TARGETS["sql"].run(job)
    answered = np.ones(len(rows), bool) if outcome.answered is None else outcome.answered
    assert answered.all() or site.engine in ("mysql", "sqlite")
    assert answered.mean() > 0.3
    np.testing.assert_array_equal(outcome.outputs[answered], model.scores(rows)[answered])


@on(*EVERY)
@pytest.mark.parametrize(("trees", "layout"), [(1, "readable"), (3, "speed")])
def test_every_operation(site, trees, layout):
    check_rows(site, with_formulas(trees), ROWS, optimize=layout)


@pytest.mark.slow
@pytest.mark.matrix
@on("sqlite", "duckdb", "postgres", "mysql", "clickhouse")
@pytest.mark.parametrize("form", ["query", "expression", "function"])
def test_each_form(site, form):
    if (site.engine, form) == ("sqlite", "function"):
        form = "view"
    site.check(with_formulas(2), form=form, reasons=form == "query")


@on(*EVERY)
@pytest.mark.parametrize(
    "expression",
    [
        A / B,
        A / (B * -2.5),
        call("fill", A - B, 0.5),
        call("minimum", A * B, B),
        A + call("divide", 1.0, 2.0),
    ],
    ids=["ratio", "negative_zero", "fill", "minimum", "constants"],
)
def test_zeros_infinities_and_nan(site, expression):
    check_rows(site, model_of(expression), PAIRS)


@on("duckdb", "postgres")
@pytest.mark.parametrize("type", ["INTEGER", "DECIMAL(12,2)"])
def test_a_type_without_negative_zero_is_not_given_one(site, type):
    model, rows = model_of(A / B), np.array([[3, -0.0], [3, 0.0], [-0.0, 3]])
    options = parse_options(
        "sql", running=True, dialect=site.dialect, url=site.url, types={"a": type, "b": type}
    )
    code = generate(model, replace(options, url=None)).source
    (outcome,) = TARGETS["sql"].run(Job(model, options, code, rows))
    assert outcome.answered.tolist() == [False, True, True]
    np.testing.assert_array_equal(outcome.outputs[1:], model.scores(rows)[1:])


@on("standard/sqlite", "duckdb", "postgres")
@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_dividing_by_a_constant_zero(site, zero):
    check_rows(site, model_of(A / zero), PAIRS)


@on(*[name for name in EVERY if name != "standard/postgres"])
def test_a_formula_reads_columns_of_text(site):
    texts = {"a": np.array(["3", "true", "", " -2 "]), "b": np.array(["1", "-4", "1", "1e1"])}
    rows = np.array([[3, 1], [1, -4], [np.nan, 1], [-2, 10]])
    check_rows(site, model_of(A / B), rows, texts)


@on("mysql")
def test_mariadb_fails_where_a_division_gives_infinity(site):
    with pytest.raises(tc.ExecutionError, match="derived divides by zero"), site.session() as run:
        run("CREATE TEMPORARY TABLE data AS SELECT 1e0 AS a, 0e0 AS b")
        run(site.build(model_of(A / B)))


def test_what_cannot_be_printed_is_refused_by_name():
    with pytest.raises(tc.UnsupportedError, match="'derived' needs infinity"):
        tc.build(model_of(call("fill", A, math.inf)), "sql", dialect="mysql")
    nested = A
    for _ in range(40):
        nested = call("minimum", nested, B)
    with pytest.raises(tc.UnsupportedError, match=r"'derived' is too long.*form='query'"):
        tc.build(model_of(nested), "sql", form="expression")
    assert tc.verify(model_of(nested), "sql", probes=50).ok
