"""A model whose splits test a formula over the user's columns."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.explanation.formatting import formulas
from treecompile.explanation.pictures.steps import step_line
from treecompile.model import Column, Draft, Feature, Formula, Model, Stats, assemble
from treecompile.model.expressions import call, column

DEBT, INCOME = column(0), column(1)
TABLE = pd.DataFrame(
    {"debt": [500, 900, 100, None], "income": [1999, 999, 99, 50], "age": [30, 30, 60, 60]}
).assign(rate=[1.0, 5.0, 3.0, 3.0])


@pytest.fixture(scope="module")
def loans():
    """The rate is 1 if burden <= 0.5. Otherwise it is 5 if age <= 40, and 3 if not."""
    draft = Draft(
        left=np.array([1, -1, 3, -1, -1]),
        right=np.array([2, -1, 4, -1, -1]),
        feature=np.array([4, 0, 2, 0, 0]),
        threshold=np.array([0.5, 0, 40, 0, 0]),
        missing_left=np.zeros(5, dtype=bool),
        values=np.array([[0.0], [1], [0], [5], [3]]),
        stats=Stats(rows=np.array([4.0, 2, 2, 1, 1]), gain=np.array([9.0, 0, 1, 0, 0])),
    )
    columns = map(Column, ["debt", "income", "age", "net worth"])
    features = tuple(map(Feature, [*columns, Formula("burden", DEBT / (INCOME + 1.0))]))
    return Model(features, assemble([draft]), (0.0,), targets=("rate",))


def test_show_says_how_a_derived_feature_is_computed(loans):
    text = " ".join(tc.show(loans).split())
    for expected in (
        "reads 3 of 4 inputs",
        "burden derived go with high values 90.0%",
        "income number passed to derived features 0.0% net worth number not read",
        "Derived features burden = debt / (income + 1)",
        "├─ burden <= 0.5 → 1",
    ):
        assert expected in text
    document = json.loads(tc.show(loans, json=True))
    assert list(document["inputs"]) == ["debt", "income", "age", "net worth"]
    assert list(document["importances"]) == document["features"] == [*document["inputs"], "burden"]
    assert document["derived_features"] == {"burden": "debt / (income + 1)"}


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (DEBT - INCOME - 0.5, "debt - income - 0.5"),
        (DEBT + (INCOME + 1.0), "debt + (income + 1)"),
        ((DEBT - INCOME) * -2.0, "(debt - income) * -2"),
        (DEBT / (INCOME * 12.0) + column(3), 'debt / (income * 12) + "net worth"'),
        (call("fill", DEBT + 1.0, 0.0) * 2.0, "fill(debt + 1, 0) * 2"),
    ],
)
def test_a_formula_keeps_the_parentheses_that_matter(loans, expression, text):
    model = replace(loans, features=(*loans.features[:4], Feature(Formula("x", expression))))
    assert formulas(model) == {"x": text}


def test_explain_gives_a_derived_features_value_and_shares_out_its_contribution(loans):
    explanation = tc.explain(loans, [900, 999, 30, 0])
    assert explanation.values == {"debt": "900", "income": "999", "age": "30", "burden": "0.9"}
    assert explanation.rule == "burden > 0.5 (or missing) AND age <= 40"
    shares = {"debt": [0.75], "income": [0.75], "age": [1], "net worth": [0]}
    assert explanation.contributions == shares
    assert "burden = debt / (income + 1) = 0.9" in str(explanation)
    assert tc.explain(loans, TABLE, row=4).values["burden"] == "(missing)"


def test_the_step_line_follows_a_derived_feature_or_a_column_of_its_formula(loans):
    rows = TABLE.to_numpy()
    edges, heights = step_line(loans, 4, rows, 0, 1)
    assert (edges.tolist(), heights.tolist()) == ([0, 0.5, 1], [1, 4])
    edges, heights = step_line(loans, 0, rows, 0, 2000)
    expected = [loans.predict(TABLE.assign(debt=debt)).mean() for debt in edges[1:]]
    assert heights.tolist() == expected
    assert len(set(expected)) > 2


def test_pictures_and_the_report_name_the_derived_feature(loans):
    for kind in "tree", "importances", "steps":
        assert b">burden" in tc.plot(loans, kind=kind, data=TABLE).render()
    page = tc.report(loans, data=TABLE)
    assert "<dd>burden = debt / (income + 1)</dd>" in page
    assert "Prediction along burden" in page
    assert page.ok


def test_the_command_explains_a_row_of_a_file(loans, cli):
    loans.save("model.json")
    Path("loans.csv").write_text(TABLE.to_csv(index=False))
    result = cli("explain", "model.json", "loans.csv", "--row", "2")
    assert result.out == f"{tc.explain(loans, TABLE, row=2)}\n"
