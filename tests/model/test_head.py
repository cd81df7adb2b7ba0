"""Thresholds, raw scores, and heads with members or adjustments, on models made by hand."""

import json
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.models import PLAIN, every_target_function, random_model, shape, with_leaves
from tests.support.tools import program
from treecompile.model import Head, Link
from treecompile.model.adjustments import Adjustment
from treecompile.model.intervals import Interval

PLAINLY = {"names": PLAIN, "numeric": True, "n_features": 3}
BOOSTER = random_model(1, 6, classes=2, link=Link.SIGMOID, **PLAINLY)
FOREST = random_model(2, 5, scores=2, classes=2, vector=True, averaged=True, **PLAINLY)
TREE = random_model(5, 1, 30, scores=2, classes=2, vector=True, **PLAINLY)
COMPOUND = ["calibrated_folds", "calibrated_classes", "transformed_median"]


def rows_for(model):
    values = np.random.default_rng(0).normal(0, 3, (400, len(model.columns)))
    return pd.DataFrame(values, columns=model.column_names)


@pytest.mark.parametrize("model", [BOOSTER, FOREST, TREE], ids=["booster", "forest", "tree"])
def test_a_threshold_is_a_probability_in_every_command(model, cli):
    rows = rows_for(model)
    second = model.predict_proba(rows)[:, 1]
    threshold = float(np.sort(second)[100])  # a row on the threshold gets the second class
    wanted = np.array(model.classes)[(second >= threshold).astype(int)].tolist()
    assert wanted != model.predict(rows).tolist()
    assert model.with_threshold(threshold).predict(rows).tolist() == wanted
    assert next(tc.predict(model, rows, threshold=threshold))["prediction"].tolist() == wanted
    assert tc.evaluate(model, rows, wanted, threshold=threshold).accuracy == 1

    model.save("model.json")
    rows.assign(label=wanted).to_csv("rows.csv", index=False)
    flag = "--threshold", repr(threshold)
    cli("predict", "model.json", "rows.csv", *flag, "-o", "scored.csv")
    assert pd.read_csv("scored.csv")["prediction"].tolist() == wanted
    scores = cli("evaluate", "model.json", "rows.csv", "--label", "label", "--json", *flag)
    assert json.loads(scores.out)["accuracy"] == 1
    cli("import", "model.json", *flag, "-o", "saved.json")
    assert tc.load("saved.json").predict(rows).tolist() == wanted
    assert f"probability is at least {threshold:.6g}" in cli("show", "saved.json").out

    cli("build", "model.json", "--target", "python", *flag, "-o", "model.py")
    module = runpy.run_path("model.py")
    assert list(map(module["predict"], rows.to_dict("records"))) == wanted
    assert cli("verify", "model.json", "--code", "model.py").status == 0  # the file records it
    assert cli("verify", "model.json", "--code", "model.py", "--threshold", 0.99).status == 1


@pytest.mark.slow
@pytest.mark.parametrize("leaves", ["counts", "doubles", "whole votes"])
def test_packed_c_compares_a_forest_with_its_threshold_exactly(leaves):
    program("cc")
    change = {
        "counts": lambda shares: np.c_[7 - (count := np.rint(shares[:, 1] * 7)), count] / 7,
        "doubles": lambda shares: shares,
        "whole votes": np.rint,
    }[leaves]
    model = with_leaves(FOREST, change)
    rows = rows_for(model).astype("f4").astype("f8")
    threshold = float(np.sort(model.predict_proba(rows)[:, 1])[200])
    for each in threshold, float(np.nextafter(threshold, 1)):
        report = tc.verify(model, "c", optimize="size", threshold=each, data=rows, probes=100)
        assert report.ok and not report.near_ties, str(report)


def test_a_threshold_needs_two_classes_and_a_probability():
    with pytest.raises(tc.OptionError, match="two classes, and this one has 3 classes"):
        tc.build(shape("forest"), "python", threshold=0.5)
    with pytest.raises(tc.OptionError, match="two classes, and this one has none"):
        shape("poisson").with_threshold(0.5)
    for wrong in 30, -0.1, float("nan"), "0.5":
        with pytest.raises(tc.OptionError, match="must be a probability"):
            BOOSTER.with_threshold(wrong)


def edited(model, tmp_path, change):
    model.save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    change(document["head"])
    path.write_text(json.dumps(document))
    return tc.load(path)


def test_a_cutoff_is_shown_as_a_probability_or_else_refused(tmp_path):
    moved = edited(BOOSTER, tmp_path, lambda head: head.update(cutoff=0.5))
    assert "where its probability is above 0.622459 (a score above 0.5)" in str(tc.show(moved))
    with pytest.raises(tc.ModelError, match="give 'threshold', which is a probability"):
        edited(TREE, tmp_path, lambda head: head.update(cutoff=0.3))
    rows, tree = rows_for(TREE), edited(TREE, tmp_path, lambda head: head.update(threshold=0.3))
    is_second = tree.predict(rows) == TREE.classes[1]
    assert is_second.tolist() == (TREE.predict_proba(rows)[:, 1] >= 0.3).tolist()


def calibration(head):
    return head["members"][0]["head"]["adjustments"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda head: head["members"].pop(), "do not share out the scores"),
        (lambda head: head.update(combination="median"), "do not suit"),
        (lambda head: head.update(combination="stacked"), "unknown combination"),
        (lambda head: head["members"][1].update(weight=-2), "add up to zero"),
        (lambda head: head["members"][1].update(divisor=0), "divisor is out of range"),
        (lambda head: head["members"][2].update(name="fold_1"), "one name"),
        (lambda head: head["members"][0]["head"].update(threshold=0.3), "no effect"),
        (lambda head: calibration(head).update(function="exp"), "classifier cannot have"),
        (lambda head: calibration(head).update(function="beta"), "unknown function"),
        (lambda head: calibration(head).update(parameters=[[1, 1, 0, 1]]), "out of range"),
        (lambda head: calibration(head).update(parameters=[]), "too few"),
        (lambda head: calibration(head).update(parameters=[["1", 2]]), "must hold"),
    ],
)
def test_a_damaged_head_is_refused(change, message, tmp_path):
    with pytest.raises(tc.ModelError, match=message):
        edited(shape("calibrated_folds"), tmp_path, change)


def test_a_falling_calibration_gets_no_cutoff():
    falling = Head(adjustments=(Adjustment("sigmoid", ((2.0, 0.0),)),))
    model, rows = replace(BOOSTER, head=falling), rows_for(BOOSTER)
    assert model.computation.cutoff is None
    is_second = model.predict(rows) == model.classes[1]
    assert is_second.tolist() == (model.predict_score(rows) < 0).tolist()


@pytest.mark.parametrize("name", [*COMPOUND, "softplus", "quantiles", "extreme_classes"])
def test_the_range_of_outputs_holds_them_and_is_narrow(name):
    model, rng = shape(name), np.random.default_rng(0)
    scores = rng.normal(0, 2, (300, model.n_scores))
    low, high = model.computation.output_range(Interval.around(scores, 1e-7), 1e-15)
    outputs = model.outputs(scores + rng.uniform(-1e-7, 1e-7, scores.shape))
    assert ((low <= outputs) & (outputs <= high)).all() and (high - low).max() < 1e-3


def test_every_function_of_a_target_is_computed_alike_on_every_target():
    program("cc"), program("node")
    model = every_target_function()
    assert np.isnan(model.predict(rows_for(model))).any()
    builds = [{"target": "python"}, {"target": "javascript"}]
    for options in [*builds, {"target": "c", "optimize": "size"}]:
        report = tc.verify(model, probes=200, **options)
        assert report.ok, str(report)


@pytest.mark.matrix
@pytest.mark.parametrize("target", ["python", "javascript", "sql", "c"])
@pytest.mark.parametrize("name", ["one_boosted_tree", "calibrated_folds"])
def test_the_raw_score_is_an_output_on_request(name, target, tmp_path):
    if target == "c":
        program("cc")
    model, options = shape(name), {"outputs": "score", "optimize": "readable"}
    assert "predict_score" not in tc.build(model, target).lower().replace("tscore", "t_score")
    report = tc.verify(model, target, probes=100, **options)
    assert report.ok, str(report)
    shifted = replace(model, base=tuple(score + 1 for score in model.base))
    (path := tmp_path / "model.txt").write_text(tc.build(shifted, target, **options))
    assert "scores [" in str(tc.verify(model, target, code=path, probes=100, **options))


@pytest.mark.slow
def test_predict_writes_the_outputs_that_are_asked_for(cli):
    rows = rows_for(BOOSTER)
    BOOSTER.save("model.json")
    rows.to_csv("rows.csv", index=False)
    asked = "--outputs", "score", "--outputs", "prediction"
    cli("predict", "model.json", "rows.csv", *asked, "-o", "scored.csv")
    scored, second = pd.read_csv("scored.csv"), BOOSTER.predict_proba(rows)[:, 1]
    assert list(scored) == ["score", "prediction"]
    np.testing.assert_allclose(scored["score"], np.log(second / (1 - second)), atol=1e-9)
    assert list(next(tc.predict(FOREST, rows_for(FOREST), outputs="score"))) == [
        f"score_{label}" for label in FOREST.classes
    ]
    assert (
        "did you mean 'score'" in cli("predict", "model.json", "rows.csv", "--outputs", "scor").err
    )
    program("cc")
    assert tc.compile(BOOSTER).predict_score(rows).tolist() == BOOSTER.predict_score(rows).tolist()
