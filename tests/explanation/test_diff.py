import json
import math
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.models import (
    PLAIN,
    make_feature,
    random_feature,
    random_tree,
    shape,
    stump,
    table_for,
    with_dates_and_lookups,
    with_leaves,
)
from treecompile.model import ColumnType, Draft, Feature, Formula, Head, Model, assemble
from treecompile.model.adjustments import Adjustment
from treecompile.model.expressions import column


def reordered(model):
    """The same function, with its columns and their text categories in reverse order."""
    draft, count = Draft.of(model.forest), len(model.features)
    texts = {at: x for at, x in enumerate(model.features) if x.type is ColumnType.TEXT}
    for node, codes in draft.categories.items():
        if feature := texts.get(draft.feature[node]):
            draft.categories[node] = [len(feature.categories) - 1 - code for code in codes]
    draft.feature = count - 1 - draft.feature
    features = [
        x.with_source(categories=x.categories[::-1]) if at in texts else x
        for at, x in enumerate(model.features)
    ]
    return replace(model, features=tuple(features[::-1]), forest=assemble([draft]))


def two_trees(seed, classes):
    rng = np.random.default_rng(seed)
    features = tuple(random_feature(rng, name, PLAIN) for name in "abcd")
    width = len(classes) or 1
    old, new = (
        Model(features, assemble([random_tree(rng, features, 9, width, shares=width > 1)]), base)
        for base in [(0.0,) * width] * 2
    )
    return replace(old, classes=classes), reordered(replace(new, classes=classes[::-1]))


def changes(old, new):
    return {(x.part, x.name, x.kind): (x.old, x.new) for x in tc.diff(old, new).changes}


def python_of(rule):
    return rule.replace(" AND ", " and ").replace(" (or missing)", "").replace(" = ", " == ")


@pytest.mark.parametrize("classes", [(), ("x", "y", "z")])
@pytest.mark.parametrize("seed", range(6))
def test_the_regions_hold_exactly_the_rows_that_change(seed, classes):
    old, new = two_trees(seed, classes)
    table = table_for(old, new)
    before, after = old.predict(table), new.predict(table)
    found = tc.diff(old, new, data=table)
    assert (found.same, found.rows) == (False, len(table))
    assert found.changed_rows.row.tolist() == (np.flatnonzero(before != after) + 1).tolist()
    in_regions = Counter()
    for region in found.regions:
        in_regions[region.old, region.new] += region.rows
    assert +in_regions == Counter(x for x in zip(before, after, strict=True) if x[0] != x[1])


def test_a_region_is_the_strip_between_two_thresholds():
    old, new = (stump([make_feature("age")], threshold) for threshold in (30, 35.5))
    assert tc.diff(old, new).regions == [("30 < age <= 35.5", 2, 1, None)]
    sliver = tc.diff(old, stump(old.features, math.nextafter(30, 31)))
    assert (sliver.same, len(sliver.regions)) == (False, 1)
    assert tc.diff(old, stump(old.features, 30, missing_left=True)).regions[0].rule == (
        "age is missing"
    )


@pytest.mark.parametrize("name", ["classification_tree", "binary_boosting", "calibrated_folds"])
def test_a_model_is_the_same_in_another_order_but_not_after_the_smallest_change(name):
    model = shape(name)
    other = reordered(model)
    found = tc.diff(model, other, data=table_for(model))
    assert (found.same, found.changed) == (True, 0)
    assert [each.part for each in found.changes] == ["order of inputs"]
    assert not tc.diff(model, with_leaves(other, lambda values: np.nextafter(values, 9))).same
    read = model.features[model.used_columns[0]].with_source(missing_tokens=("gone",))
    features = [read if x.name == read.name else x for x in model.features]
    assert not tc.diff(model, replace(model, features=tuple(features))).same


@pytest.mark.slow
def test_formulas_and_lookup_tables_are_compared():
    model = with_dates_and_lookups()
    assert tc.diff(model, replace(model, targets=("y",))).same
    risk = next(x for x in model.features if x.name == "risk")
    lookup = risk.source.expression
    table = replace(lookup.arguments[0], values=lookup.arguments[0].values + 1)
    edits = {
        "formula": lookup + 1.0,
        "bins or lookup table": replace(lookup, arguments=(table, *lookup.arguments[1:])),
    }
    rows = table_for(model)
    for part, formula in edits.items():
        features = [
            risk.with_source(expression=formula) if x is risk else x for x in model.features
        ]
        edited = replace(model, features=tuple(features))
        found = tc.diff(model, edited, data=rows)
        assert [(x.part, x.name) for x in found.changes] == [(part, "risk")]
        assert not found.same and found.changed and found.groups


def test_inputs_categories_classes_and_the_cutoff_are_listed(weather):
    outlook, humidity, _ = weather.features
    features = (
        outlook.with_source(categories=("overcast", "snowy", "sunny")),
        humidity.with_source(missing_tokens=("?", "-1")),
        make_feature("pressure"),
    )
    assert changes(weather, replace(weather, features=features).with_threshold(0.3)) == {
        ("cut-off", "yes", "changed"): (0.5, 0.3),
        ("inputs", None, "dropped"): (["wind"], None),
        ("inputs", None, "added"): (None, ["pressure"]),
        ("categories", "outlook", "dropped"): (["rainy"], None),
        ("categories", "outlook", "added"): (None, ["snowy"]),
        ("missing tokens", "humidity", "changed"): (["?"], ["-1", "?"]),
    }
    assert changes(weather, replace(weather, classes=("no", "maybe"))) == {
        ("classes", None, "dropped"): (["yes"], None),
        ("classes", None, "added"): (None, ["maybe"]),
    }
    numbers, booleans = (replace(weather, classes=x) for x in [(0, 1), (False, True)])
    assert changes(numbers, booleans) == {("type of the classes", None, "changed"): ("int", "bool")}
    ties = shape("ties_to_first")
    other = replace(ties, head=replace(ties.head, second_wins_tie=True))
    assert "rule for a tie" in str(tc.diff(ties, other))


def test_a_new_cutoff_does_not_hide_a_new_calibration():
    old, new = (
        replace(shape("ties_to_first"), head=Head(adjustments=(Adjustment("sigmoid", (row,)),)))
        for row in [(-1.0, 0.0), (-2.0, 0.0)]
    )
    assert {part for part, *_ in changes(old, new.with_threshold(0.3))} == {
        "cut-off",
        "calibration",
    }


def test_each_model_reads_a_file_by_its_own_rules(tmp_path):
    old = stump([make_feature("code")], 0.0)
    new = stump([make_feature("code", ColumnType.TEXT, ("-999", "7"))], [1])
    (path := tmp_path / "t.csv").write_text("id,code\n007,-999\n=1+1,7\n3,8\n")
    found = tc.diff(old, new, data=path, keep="id")
    with pytest.warns(UserWarning, match="formula"):
        lines = found.render("csv").decode().splitlines()
    assert lines == ["row,id,old_prediction,new_prediction", "1,007,1.0,2.0", "2,'=1+1,2.0,1.0"]
    assert "'code' does not mean the same" in found.notes[0]
    assert tc.diff(old, new, data=path, tolerance=1).changed == 0


def test_the_rules_find_a_planted_group_and_the_figures_are_the_librarys():
    ensemble = pytest.importorskip("sklearn.ensemble")
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 10, (3000, 3)), columns=["age", "debt", "noise"])
    y = X.debt > 6
    planted = (X.age < 2) & (X.debt < 3)
    fitted = [
        ensemble.RandomForestClassifier(5, max_features=None, random_state=0).fit(X, labels)
        for labels in (y, y | planted)
    ]
    old, new = map(tc.convert, fitted)
    found = tc.diff(old, new, data=X.assign(bad=y), label="bad")
    document = json.loads(found.render("json"))
    assert document["changed"] == (fitted[0].predict(X) != fitted[1].predict(X)).sum()
    assert document["flips"] == [
        {
            "old": False,
            "new": True,
            "rows": found.changed,
            "old_right": found.changed,
            "new_right": 0,
        }
    ]
    (group,) = found.groups
    assert X.eval(python_of(group.rule)).equals(planted)
    assert group.rows == group.changed == planted.sum()
    before, after = (each.predict_proba(X)[:, 1] for each in fitted)
    assert document["shift"]["mean"] == pytest.approx((after - before).mean())
    assert document["metrics"]["new"]["auc"] == pytest.approx(roc_auc_score(y, after))
    shift = next(each for each in found.importances if each.feature == "age")
    assert (shift.old, shift.new) == pytest.approx([x.feature_importances_[0] for x in fitted])


def test_one_row_that_flips_is_its_own_group(weather):
    row = pd.DataFrame({"outlook": ["overcast"], "humidity": [1], "id": [7]}, index=["first"])
    found = tc.diff(weather, weather.with_positive("no").with_threshold(0), data=row, keep="id")
    assert [(x.rule, x.changed, x.old, x.new) for x in found.groups] == [("always", 1, "yes", "no")]
    assert found.changed_rows.loc["first", ["row", "id"]].tolist() == [1, 7]


def test_labels_that_the_models_do_not_know_get_a_note():
    table = pd.DataFrame({"x": range(8), "y": [0] * 4 + [1] * 4, "count": [0, 1, 2, 3] * 2})
    model = tc.train(table, "y", features=["x"], max_depth=1)
    assert tc.diff(model, model, table).notes == []
    assert tc.diff(model, model, table, label="count").notes == [
        "the new model never predicts '2', '3', so it is wrong on 4 rows"
    ]


def test_a_shift_of_every_row_is_one_group():
    model = shape("regression_tree")
    found = tc.diff(model, replace(model, base=(model.base[0] + 0.1,)), data=table_for(model))
    assert found.groups == [("always", found.rows, found.rows, pytest.approx(0.1), None, None)]


def test_a_column_may_become_a_derived_feature():
    old = stump([make_feature("ratio")], 0.5)
    features = make_feature("debt"), Feature(Formula("ratio", column(0) / 10.0))
    new = Model(features, replace(old.forest, feature=np.array([1, -1, -1])), old.base)
    for pair in (old, new), (new, old):
        found = tc.diff(*pair, data={"ratio": [0.2, 0.7, 0.9], "debt": [2, 3, 9]})
        assert (found.same, found.changed) == (False, 1)
        assert ("formula", "ratio") in [(x.part, x.name) for x in found.changes]


def test_trees_without_a_split_are_compared():
    old = shape("one_leaf")
    found = tc.diff(old, with_leaves(old, lambda values: values + 1), data=table_for(old))
    assert [each.rule for each in (*found.regions, *found.groups)] == ["always"] * 2


def test_a_librarys_file_is_the_same_as_its_import_and_shares_trees_with_a_longer_one(cli):
    lightgbm = pytest.importorskip("lightgbm")
    rows = np.random.default_rng(0).random((200, 2))
    booster = lightgbm.train({"verbose": -1}, lightgbm.Dataset(rows, rows.sum(axis=1)), 5)
    booster.save_model("long.txt")
    booster.save_model("short.txt", num_iteration=3)
    tc.load("long.txt", feature_names=["a", "b"]).save("named.json")
    result = cli("diff", "long.txt", "named.json")
    assert (result.status, result.out.startswith("The models are the same")) == (0, True)
    pd.DataFrame(rows, columns=["a", "b"]).to_csv("t.csv", index_label="id")
    result = cli("diff", "short.txt", "long.txt", "--data", "t.csv", "--keep", "id", "-o", "x.csv")
    assert result.status == 1
    assert "Of the 5 trees of the new model, the old one has 3." in result.out
    written = pd.read_csv("x.csv")
    np.testing.assert_allclose(written.old_prediction, booster.predict(rows, num_iteration=3))
    assert written.id.tolist() == list(range(200))


def test_the_command_gives_every_form_and_reads_stdin(penguins, monkeypatch):
    old, new = tc.load("model.json"), tc.train("penguins.csv", "species", max_depth=2)
    new.save("new.json")
    table = tc.read_table("penguins.csv")
    flipped = np.flatnonzero(old.predict(table) != new.predict(table))
    given = "diff", "model.json", "new.json", "--data"
    result = penguins(*given, "penguins.csv", "-o", "changes.html")
    assert result.status == 1
    assert f"changes for {len(flipped)} of 344 rows" in result.out
    assert result.out == f"{tc.diff(old, new, data='penguins.csv')}\n"
    assert "<h2>Where the trees disagree</h2>" in Path("changes.html").read_text(encoding="utf-8")

    with Path("penguins.csv").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        result = penguins(*given, "-", "--json", "--keep", "island", "-o", "x.csv")
    document = json.loads(result.out)
    assert (document["rows"], document["changed"]) == (344, len(flipped))
    assert document["metrics"]["old"] == tc.evaluate(old, "penguins.csv").as_dict()
    assert pd.read_csv("x.csv").island.tolist() == table.island[flipped].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model.json -o x.csv", "needs --data"),
        ("model.json -o x.pdf", "use .html, .csv"),
        ("model.json -o model.json", "would overwrite an input"),
        ("model.json --keep id", "--keep names a column of --data"),
        ("model.json --tolerance 1", "is for a regression"),
        ("model.json --data penguins.csv --keep nothing", "no column 'nothing'"),
        ("model.json --data penguins.csv --label nothing", "no column 'nothing'"),
        ("regression.json --data penguins.csv", "the new one is for regression"),
        ("numbered.json --data penguins.csv", "name them with --classes"),
    ],
)
def test_bad_requests_name_their_cause(penguins, arguments, message):
    stump([make_feature("year")], 2008).save("regression.json")
    replace(tc.load("model.json"), classes=(0, 1, 2)).save("numbered.json")
    result = penguins("diff", "model.json", *arguments.split())
    assert (result.status, message in result.err) == (2, True), result.err


def test_names_stay_text_in_the_terminal_and_on_the_page(markup):
    found = tc.diff(markup, with_leaves(markup, lambda x: x[:, ::-1]), data=table_for(markup))
    page = found.render("html").decode()
    assert found.changed and "&lt;script&gt;" in page
    assert not any(text in page for text in ("<script", "<img", "</svg>", "\x1b"))
    assert "\x1b" not in str(found)
