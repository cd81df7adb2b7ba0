"""Every kind of model, in every form, run on the engines."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

import treecompile as tc
from tests.support.golden import ROOT, assert_current
from tests.support.models import (
    PLAIN,
    SHAPES,
    every_target_function,
    make_feature,
    random_model,
    random_tree,
    shape,
    with_leaves,
)
from tests.support.sql import EVERY, RELATIONAL, STANDARD, numeric_stairs, on
from tests.support.strategies import models
from treecompile.model import ColumnType, Head, Link, Model, assemble
from treecompile.model.adjustments import Adjustment

SMALL = [name for name in SHAPES if name[0] not in "12" and name != "deep_forest"]
WITH_FUNCTIONS = ["duckdb", "postgres", "mysql", "clickhouse"]


@pytest.mark.matrix
@on(*RELATIONAL, "clickhouse", quick=["sqlite"])
@pytest.mark.parametrize("name", SMALL)
def test_every_shape(site, name):
    site.check(shape(name))


@on("spark")
@pytest.mark.parametrize(
    "name",
    [
        *("classification_tree", "forest", "extreme_classes", "ties_to_second", "tied_votes"),
        *("poisson", "quantiles", "expectiles"),
    ],
)
def test_each_link_on_spark(site, name):
    site.check(shape(name))


@on(*EVERY, quick=["sqlite"])
@pytest.mark.parametrize(("name", "layout"), [("regression_tree", "speed"), ("hinge", "readable")])
def test_the_other_layout(site, name, layout):
    site.check(shape(name), optimize=layout)


@on(*EVERY[:-1], quick=["sqlite"])
@pytest.mark.parametrize("scale", [1.0, 1e9])
def test_short_literals_of_unlike_sizes_in_one_case(site, scale):
    """An engine may give such literals one decimal type, before they become doubles."""
    values = [0.1234567891, 99999.3 * scale, 0.3, -0.7, 1.1]
    model = with_leaves(numeric_stairs(1.0, 2.0, 3.0), lambda _: np.array(values)[:, None])
    column = "FLOAT8" if site.engine == "postgres" else "DOUBLE"
    assert site.score(model, column, [1, 2, 3, 4]) == values[1:]


def test_exp_has_guards_only_where_a_score_could_be_too_large():
    assert "1 / (1 + EXP(-score)) AS" in tc.build(shape("binary_boosting"), "sql", keep=[])
    assert "WHEN -score > 700" in tc.build(shape("extreme_scores"), "sql", keep=[])


@given(models())
def test_random_models(model):
    for dialect in "standard", "sqlite":
        report = tc.verify(model, "sql", dialect=dialect, probes=200)
        assert report.ok, str(report)


@on(*RELATIONAL, "clickhouse", quick=["sqlite"])
@pytest.mark.parametrize("name", ["classification_tree", "binary_boosting", "tied_votes"])
def test_reasons(site, name):
    site.check(shape(name), reasons=True, method="path")


@on(*RELATIONAL, "clickhouse", "trino", "bigquery", "spark", quick=["sqlite"])
def test_shap_and_top_reasons(site):
    model = random_model(3, trees=6, leaves=5, scores=3, classes=3, link=Link.SOFTMAX, n_features=4)
    site.check(model, reasons=True, top=2)


@on("spark")
@pytest.mark.parametrize("form", ["expression", "function"])
def test_one_value_on_spark(site, form):
    """Spark is slow to plan a large expression, so this model is small."""
    site.check(tc.load(ROOT / "examples/penguins/model.json"), form=form)


@on(*STANDARD, quick=["sqlite"])
def test_standard_expression(site):
    site.check(tc.load(ROOT / "examples/penguins/model.json"), form="expression")
    votes = random_model(0, 3, 4, scores=3, classes=3, vector=True, numeric=True)
    site.check(votes, form="expression")
    with pytest.raises(tc.UnsupportedError, match="name your engine"):
        site.build(shape("tied_votes"), form="expression")


@on("sqlite", "duckdb", "postgres", "mysql", "clickhouse", quick=["sqlite"])
@pytest.mark.parametrize("name", ["classification_tree", "tied_votes"])
def test_expression(site, name):
    site.check(shape(name), form="expression")


@on("sqlite", "duckdb", "postgres", "mysql", "clickhouse")
def test_view(site):
    site.check(shape("ties_to_first"), form="view", table="my schema.my table", keep=["id"])


@on(*WITH_FUNCTIONS)
@pytest.mark.parametrize("name", ["classification_tree", "ties_to_second", "softplus"])
def test_function(site, name):
    site.check(shape(name), form="function")


@on("sqlite", "postgres")
@pytest.mark.parametrize("name", ["classification_tree", "tied_votes", "ties_to_first"])
def test_keep_names_the_output_of_an_expression_or_a_function(site, name):
    model = shape(name)
    form = "function" if site.engine == "postgres" else "expression"
    site.check(model, form=form, keep=[model.output_names[1]])


@on(*STANDARD, "duckdb", "mysql", "clickhouse", quick=["sqlite"])
@pytest.mark.parametrize("count", [61, 62, 150, 300])
def test_many_categories(site, count):
    rng = np.random.default_rng(count)
    spans = tuple((k, float(np.nextafter(k + 1, 0))) for k in range(count))
    features = (
        make_feature("city", ColumnType.TEXT, tuple(f"c{k}" for k in range(count))),
        make_feature("code", categories=tuple(range(count)), spans=spans),
    )
    forest = assemble([random_tree(rng, features, 5) for _ in range(2)])
    site.check(Model(features, forest, base=(0.0,)), probes=1500)


@on("standard/sqlite", "postgres")
def test_more_classes_than_one_comparison_takes(site):
    model = random_model(0, 150, 3, scores=150, link=Link.SOFTMAX, numeric=True)
    site.check(replace(model, classes=tuple(range(150))), probes=50)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("standard", {}),
        ("duckdb", {"dialect": "duckdb", "form": "view", "keep": ["id"], "table": "bank.loans"}),
        ("postgres", {"dialect": "postgres", "form": "function"}),
    ],
)
def test_the_look_of_the_output(name, options):
    model = random_model(3, trees=2, leaves=4, classes=2, link=Link.SIGMOID, names=PLAIN)
    assert_current(f"tests/golden/sql/{name}.sql", tc.build(model, "sql", **options))


@on(*RELATIONAL, "clickhouse", quick=["sqlite"])
def test_each_inverse_of_a_target(site):
    site.check(every_target_function())


@on("sqlite", "postgres", quick=["sqlite"])
@pytest.mark.parametrize("name", ["calibrated_folds", "softmax_with_threshold"])
def test_members_in_one_expression_and_with_reasons(site, name):
    site.check(shape(name), form="expression")
    site.check(shape(name), reasons=True, method="path", top=2, outputs=["score", "prediction"])


def test_an_expression_that_would_repeat_its_trees_too_often_is_refused():
    knots = tuple(np.tile(np.linspace(0.1, 0.9, 400), 2).tolist())
    head = Head(Link.SIGMOID, adjustments=(Adjustment("isotonic", (knots,)),))
    model = replace(shape("binary_boosting"), head=head)
    with pytest.raises(tc.UnsupportedError, match="repeat its trees too often"):
        tc.build(model, "sql", dialect="sqlite", form="expression", outputs=model.output_names[1])
    assert tc.build(
        model, "sql", dialect="sqlite", form="expression"
    )  # the label needs only the cutoff
