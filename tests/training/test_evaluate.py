import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import treecompile as tc


@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_scores_are_those_of_scikit_learn(n_classes):
    metrics = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 2)), rng.integers(n_classes, size=200)
    model = tc.train(X, y, max_depth=2)
    scores, predicted = tc.evaluate(model, X, y), model.predict(X)
    expected = metrics.precision_recall_fscore_support(
        y, predicted, average="binary" if n_classes == 2 else "macro", zero_division=0
    )
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])
    assert scores.accuracy == metrics.accuracy_score(y, predicted)
    assert scores.confusion == metrics.confusion_matrix(y, predicted).tolist()


def test_value_scores():
    model = tc.train({"x": [0, 1], "y": [1.5, 3.5]}, "y", max_depth=1)
    scores = tc.evaluate(model, {"x": [0, 0, 1, 1], "y": [0.5, 2.5, 7.5, None]})
    assert scores.as_dict() == pytest.approx(
        {"rows": 3, "rmse": 6**0.5, "mae": 2, "r2": 1 - 18 / 26, "unlabelled": 1}
    )
    assert tc.evaluate(model, {"x": [0, 0], "y": [1.5, 1.5]}).r2 == 1


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        ([0, 1], ["0.0", "1.0"]),
        ([False, True], ["FALSE", "TRUE"]),
        (["False", "True"], [False, True]),
    ],
)
def test_labels_match_classes_by_value(trained, given):
    model = tc.train({"x": [0, 1]}, trained, max_depth=1)
    assert tc.evaluate(model, {"x": [0, 1]}, given).confusion == [[1, 0], [0, 1]]


def test_a_label_that_the_model_never_saw_is_an_error_of_the_model():
    model = tc.train({"x": [0, 1], "y": ["a", "b"]}, "y", max_depth=1)
    scores = tc.evaluate(model, pd.DataFrame({"x": [0, 1, 1, 1], "y": ["a", "b", "b", "c"]}))
    assert (scores.classes, scores.accuracy) == (["a", "b", "c"], 0.75)
    assert scores.confusion == [[1, 0, 0], [0, 2, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [0]}, "no column 'y'"),
        ({"x": [0], "y": [None]}, "no row has a value"),
        ({"x": [0], "y": ["z"]}, "not the model's classes"),
        (np.zeros((1, 1)), "no column names"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(tc.TreecompileError, match=message):
        tc.evaluate(tc.train({"x": [0, 1], "y": ["a", "b"]}, "y", max_depth=1), data)


def test_a_row_of_totals_is_left_out_of_the_scores_as_it_is_of_training(cli, tmp_path):
    (tmp_path / "t.csv").write_text("id,x,y\na,1,10.5\nb,2,20\nc,3,30\nTotal,6,60.5\n")
    assert cli("train", "t.csv", "--label", "y", "--max-depth", 3).status == 0
    result = cli("evaluate", "model.json", "t.csv", "--json")
    assert [json.loads(result.out)[key] for key in ("rows", "rmse")] == [3, 0]
    assert "holds totals" in result.err


@pytest.mark.parametrize("spelled", ["-999", "-999.0", "-$999"])
def test_a_label_that_equals_a_missing_number_is_missing(cli, tmp_path, spelled):
    (tmp_path / "t.csv").write_text(f"x,y\n1,1.5\n2,{spelled}\n3,4.5\n")
    assert cli("train", "t.csv", "--label", "y", "--max-depth", 3, "--missing", -999).status == 0
    scores = json.loads(cli("evaluate", "model.json", "t.csv", "--json", "--missing", -999).out)
    assert (scores["rows"], scores["unlabelled"], scores["rmse"]) == (2, 1, 0)


def test_decimal_labels_are_amounts():
    rows = {"x": [1, 2, 3, 4], "y": [Decimal("0.5"), Decimal("1.25"), None, Decimal(7)]}
    model = tc.train(rows, label="y", max_depth=3)
    assert model.predict({"x": [1, 2, 4]}).tolist() == [0.5, 1.25, 7]
    assert tc.evaluate(model, rows).rmse == 0


def test_wide_class_names_keep_the_columns_in_line():
    rows = {"x": [1, 2], "y": ["ab", "猫"]}
    lines = str(tc.evaluate(tc.train(rows, label="y", max_depth=1), rows)).splitlines()
    assert lines[-2:] == ["ab                 1   0", "猫                 0   1"]


def test_categories_that_the_model_lacks_are_told_of(cli, tmp_path):
    tc.train({"code": ["007", "010"], "y": ["a", "b"]}, label="y", max_depth=1).save("model.json")
    (tmp_path / "t.csv").write_text("code,y\n007,a\n10,b\n")
    assert "such as '10' in row 2" in cli("evaluate", "model.json", "t.csv").err
