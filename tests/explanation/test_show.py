import json
import re

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.golden import assert_current
from tests.support.models import SHAPES, chain, random_model, shape
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.reasons import rule_texts
from treecompile.analysis.regions import Regions
from treecompile.explanation.formatting import number, percent
from treecompile.model.cells import decode_column
from treecompile.support.wording import aligned


def rule_lines(text):
    return re.findall(r"^Rule ([\d-]+): IF (.*) THEN ", text, re.MULTILINE)


def test_the_look_of_the_text(weather):
    row = {"outlook": "sunny", "humidity": None, "wind": 3}
    parts = [tc.show(weather), tc.show(weather, rules=True), str(tc.explain(weather, row)), ""]
    assert_current("tests/golden/explanation/weather.txt", "\n".join(parts))


def test_a_multiway_split_is_siblings_on_one_level(weather):
    lines = tc.show(weather, max_depth=1).splitlines()
    assert [line for line in lines if "─" in line] == [
        "├─ outlook = sunny → no (60%)  [5 rows, 3 leaves not shown]",
        "├─ outlook = overcast → yes (100%)  [4 rows, rule 4]",
        "└─ outlook = rainy (or unseen or missing) → yes (60%)  [5 rows, rule 5]",
    ]
    assert lines[-1].startswith("Cut at depth 1: 3 more leaves are not shown")
    assert [ids for ids, _ in rule_lines(tc.show(weather, rules=True, max_depth=1))] == [
        "1-3", "4", "5",
    ]  # fmt: skip


def test_a_big_tree_is_cut_and_says_so():
    model = random_model(0, trees=1, leaves=2100)
    text = tc.show(model)
    hidden = int(re.search(r"largest branches: ([\d,]+) more", text)[1].replace(",", ""))
    assert text.count("\n") < 250
    assert hidden + len(re.findall(r"rule \d+\]", text)) == 2100
    assert "Cut to the 2,000 of 2,100 rules with the most support" in tc.show(model, rules=True)
    listed = rule_lines(tc.show(model, rules=True, full=True))
    assert listed == [(str(id_), text) for id_, text in enumerate(rule_texts(model), 1)]


def test_a_deep_tree_is_cut_unless_asked_for_in_full():
    assert "Cut at depth 20" in tc.show(chain(1000))
    assert "rule 1001]" in tc.show(chain(1000), full=True)


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_of_model_is_shown_and_explained(name):
    model = shape(name)
    last = model.forest.n_trees
    assert "all rows" in tc.show(model, tree=last)
    document = json.loads(tc.show(model, rules=True, tree=last, json=True))
    assert document["rules"][-1]["id"] == document["leaves"] == model.forest.n_leaves
    rows = probe_rows(Regions(model.forest, model.features), 20)
    table = {
        f.name: decode_column(f.column, x) for f, x in zip(model.features, rows.T, strict=True)
    }
    explanation = tc.explain(model, table, row=2)
    assert np.array_equal(explanation.prediction, model.predict(table)[1])
    text = str(explanation)
    assert (f"Rule {explanation.rule_id}: {explanation.rule}" in text) == (last == 1)
    assert all(step.condition in text for step in explanation.path)
    if explanation.contributions is not None:
        total = np.sum([explanation.baseline, *explanation.contributions.values()], axis=0)
        np.testing.assert_allclose(total, explanation.scores, atol=1e-9)


def test_names_cannot_control_the_terminal(markup):
    row = ["x", 1, 2]
    for text in tc.show(markup), tc.show(markup, rules=True), str(tc.explain(markup, row)):
        assert text.replace("\n", "").isprintable()
        assert "\\x1b[2J" in text


def test_one_row_can_be_given_in_any_form(weather):
    row = {"outlook": "foggy", "humidity": 60, "wind": 1}
    forms = [row, pd.Series(row), pd.DataFrame([row]), list(row.values())]
    for explanation in (tc.explain(weather, form) for form in forms):
        assert (explanation.rule_id, explanation.values["outlook"]) == (5, "(unseen)")
        assert explanation.contributions["outlook"][1] == pytest.approx(3 / 5 - 9 / 14)


def test_the_commands_agree_with_each_other_and_with_generated_code(penguins):
    summary = json.loads(penguins("show", "model.json", "--json").out)
    assert (summary["task"], summary["trees"]) == ("classification", 1)
    assert list(summary["importances"]) == summary["features"]
    assert sum(summary["importances"].values()) == pytest.approx(1)

    rules = dict(rule_lines(penguins("show", "model.json", "--rules").out))
    module = {}
    exec(penguins("build", "model.json", "--target", "python", "--reasons").out, module)
    table = pd.read_csv("penguins.csv")
    for row in 1, 4, 200, 344:
        out = penguins("explain", "model.json", "penguins.csv", "--row", row, "--json").out
        fired = json.loads(out)["rule_id"], json.loads(out)["rule"]
        assert module["explain"](table.iloc[row - 1].to_dict()) == fired
        assert rules[str(fired[0])] == fired[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("show model.json --tree 2", "there is no tree 2: the model has 1 tree"),
        ("show model.json --max-depth -1", "--max-depth must be a whole number, 0 or more"),
        ("explain model.json penguins.csv", "344 rows: choose one with --row"),
        ("explain model.json penguins.csv --row 0", "--row must be a whole number, 1 or more"),
        ("explain model.json penguins.csv --row 345", "there is no row 345"),
        ("plot model.json -o tree.gif", "use .svg, .png, .pdf or .dot"),
        ("plot model.json -o model.json", "would overwrite an input"),
        ("plot model.json --kind importances -o chart.dot", "DOT is for trees"),
        ("plot model.json --kind confusion", "needs --data"),
        ("plot model.json --kind steps --data penguins.csv", "is for a regression model"),
        ("report model.json --data penguins.csv --label specie", "did you mean 'species'"),
        ("report model.json --label species", "--data, which was not given"),
    ],
)
def test_bad_requests_name_their_cause(penguins, tmp_path, arguments, message):
    result = penguins(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "penguins.csv"]


def test_a_share_is_never_rounded_to_0_or_100_percent():
    shares = [0, 0.004, 0.005, 0.5, 0.995, 0.999, 1]
    assert list(map(percent, shares)) == ["0%", "<1%", "<1%", "50%", ">99%", ">99%", "100%"]
    assert list(map(number, [-0.0, 1234567.8, 0.012345, 1e-9, 100])) == [
        "0", "1,234,568", "0.01235", "1e-09", "100",
    ]  # fmt: skip


def test_columns_line_up_after_wide_characters():
    assert aligned([["日本", "1"], ["abcde", "22"]], right=[1]) == ["日本    1", "abcde  22"]
