import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.runtime.predictions import Predictions


@pytest.mark.parametrize(("n_classes", "positive"), [(2, None), (2, 1), (4, None), (4, 2)])
def test_class_scores_are_those_of_scikit_learn(n_classes, positive):
    metrics = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 2)), rng.integers(n_classes + 1, size=400).clip(max=n_classes - 1)
    model = tc.train(X[:200], y[:200], max_depth=5)  # its probabilities tie, and some are 0 or 1
    scores = tc.evaluate(model, X, y, positive=positive)
    predicted, probabilities = model.predict(X), model.predict_proba(X)
    assert scores.positive == (0 if (n_classes, positive) == (2, None) else positive)
    wanted = list(range(n_classes)) if scores.positive is None else [scores.positive]
    expected = metrics.precision_recall_fscore_support(
        y, predicted, labels=wanted, average="macro", zero_division=0
    )
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])
    pairs = [(y == each, probabilities[:, each]) for each in wanted]
    assert scores.auc == pytest.approx(np.mean([metrics.roc_auc_score(*x) for x in pairs]))
    assert scores.average_precision == pytest.approx(
        np.mean([metrics.average_precision_score(*x) for x in pairs])
    )
    assert scores.log_loss == pytest.approx(metrics.log_loss(y, probabilities))
    assert scores.accuracy == metrics.accuracy_score(y, predicted)
    assert scores.baseline == np.mean(y == n_classes - 1)
    assert scores.confusion == metrics.confusion_matrix(y, predicted).tolist()
    if curve := scores.curve:
        expected = np.array(metrics.roc_curve(*pairs[0], drop_intermediate=False))[:, 1:]
        found = [curve.false_positive_rate, curve.recall, curve.thresholds]
        np.testing.assert_allclose(found, expected)


def test_weighted_scores_are_those_of_scikit_learn():
    metrics, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(0)
    y, p, weights = rng.integers(2, size=99), rng.integers(1, 9, size=99) / 10, rng.random(99)
    found = Predictions(y, np.column_stack([1 - p, p]), (p > 0.5) * 1, weights, positive=1)
    scorers = metrics.roc_auc_score, metrics.average_precision_score, metrics.log_loss
    expected = [score(y, p, sample_weight=weights) for score in scorers]
    assert [found.auc, found.average_precision, found.log_loss] == pytest.approx(expected)


def test_a_model_that_finds_nothing_does_not_look_good(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "1,good\n" * 19 + "1,bad\n")
    assert cli("train", "t.csv", "--label", "y").status == 0
    result = cli("evaluate", "model.json", "t.csv", "--json")
    keys = "positive", "f1", "auc", "average_precision", "baseline"
    assert [json.loads(result.out)[key] for key in keys] == ["bad", 0, 0.5, 0.05, 0.95]
    assert "'good' for every one of these rows, so it finds none of the 1 that" in result.err
    result = cli("evaluate", "model.json", "t.csv", "--positive", "good")
    assert "0.9500  (of good)" in result.out
    assert "did you mean" in cli("evaluate", "model.json", "t.csv", "--positive", "god").err


def test_rows_of_one_class_have_no_auc():
    model = tc.train({"x": [0, 1], "y": ["a", "b"]}, "y", max_depth=1)
    scores = tc.evaluate(model, {"x": [0, 1], "y": ["a", "a"]})
    assert (scores.auc, scores.average_precision, scores.curve) == (None, None, None)
    assert "undefined" in str(scores)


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
