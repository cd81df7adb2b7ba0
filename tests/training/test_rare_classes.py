"""The positive class, the threshold, weighted shares, and what training remarks on."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.training import Options, run_training
from treecompile.training.selection.folds import make_folds
from treecompile.training.selection.scoring import choose_threshold, predictions_of

ALGORITHMS = [
    {},
    {"algorithm": "c45"},
    {"algorithm": "forest", "trees": 5, "min_samples_leaf": 20},
    {"algorithm": "boosted", "trees": 5, "max_depth": 2, "learning_rate": 0.3},
]


def loans(count, seed=0):
    """About 6% are bad, and no group of rows is mostly bad."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((count, 3)).round(2), columns=["rate", "debt", "noise"])
    risk = 0.005 + 0.12 * (frame.rate > 0.7) + 0.2 * (frame.rate > 0.7) * (frame.debt > 0.7)
    return frame.assign(y=np.where(rng.random(count) < risk, "bad", "good"))


@pytest.fixture
def table(tmp_path):
    loans(1500).to_csv(tmp_path / "loans.csv", index=False)
    return "loans.csv"


def test_train_names_the_rare_class_and_says_that_it_is_never_found(cli, table):
    said, bad = cli("train", table, "--label", "y").err, (loans(1500).y == "bad").sum()
    assert f"positive  bad ({bad} rows, {bad / 1500:.1%})" in said
    assert f"baseline {1 - bad / 1500:.4f} (always good)" in said
    assert f"predicts 'good' for every training row, so it finds none of the {bad} that" in said
    assert "--threshold f1" in said
    assert tc.evaluate(tc.load("model.json"), loans(5000, 1)).auc > 0.8


def test_the_alpha_and_the_criterion_that_are_printed_give_the_same_tree():
    found = run_training(loans(1500), "y", Options())
    assert found.chosen["criterion"] == "entropy"
    again = tc.train(loans(1500), "y", **found.chosen)
    np.testing.assert_array_equal(again.forest.leaf_values, found.model.forest.leaf_values)
    assert "criterion" not in run_training(loans(300), "y", Options(class_weight="balanced")).chosen


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_cross_validated_outputs_are_those_of_trees_that_never_saw_the_row(n_classes):
    rng = np.random.default_rng(0)
    X = rng.random((200, 2))
    y = X[:, 0] + rng.normal(0, 0.1, 200)
    y = (y.clip(0, 0.99) * n_classes).astype(int) if n_classes else y
    options = Options(folds=5, max_depth=1, ccp_alpha="cv")
    found = run_training(X, y, options)
    for train, test in make_folds(found.dataset, options):
        model = tc.train(X[train], y[train], max_depth=1)
        expected = model.predict_proba(X[test]) if n_classes else model.predict(X[test])[:, None]
        np.testing.assert_allclose(found.cross_validated.predictions.outputs[test], expected)


@pytest.mark.parametrize("metric", ["auc", "average_precision", "log_loss", "f1", None])
def test_tuning_maximises_the_metric_of_the_positive_class(metric):
    options = Options.parse(tune={"max_depth": [0, 1]}, metric=metric, threshold=0.1, folds=3)
    found = run_training(loans(1500), "y", options)
    assert found.chosen == {"max_depth": 1}
    assert found.cross_validated.metric == (metric or "auc")
    assert found.cross_validated.score == pytest.approx(found.trials[0].score)


@pytest.mark.parametrize("options", ALGORITHMS)
@pytest.mark.parametrize("rule", ["f1", "balanced"])
def test_a_chosen_threshold_is_the_best_on_held_out_rows(options, rule):
    metrics = pytest.importorskip("sklearn.metrics")
    found = run_training(loans(800), "y", Options.parse(threshold=rule, folds=3, **options))
    held_out = found.cross_validated.predictions
    is_bad, risks = held_out.labels == 0, held_out.outputs[:, 0]
    score = metrics.f1_score if rule == "f1" else metrics.balanced_accuracy_score
    tried = np.unique(risks)[:: len(np.unique(risks)) // 10 + 1]
    best = max(score(is_bad, risks >= each) for each in tried)
    assert score(is_bad, risks >= found.model.head.threshold) >= best


def test_a_row_has_no_say_in_the_threshold_that_it_is_scored_at():
    dataset = run_training(loans(300), "y", Options(max_depth=0)).dataset
    rows, risks = np.arange(300), np.where(dataset.labels == 0, 0.9, 0.1)
    risks[lone := dataset.labels.argmin()] = 0.2  # only its own label shows that 0.2 is bad
    outputs = np.column_stack([risks, 1 - risks])
    assert choose_threshold(dataset, rows, outputs, "f1") < 0.2
    predicted = predictions_of(dataset, rows, outputs, "f1").predicted
    assert np.flatnonzero(predicted != dataset.labels).tolist() == [lone]


def test_sql_states_the_threshold():
    sql = tc.build(tc.train(loans(300), "y", max_depth=2, threshold=0.1), "sql")
    assert "-- The prediction is bad where its probability is at least 0.1.\n" in sql


def test_evaluate_says_when_a_threshold_would_be_for_the_other_class(cli, table):
    replace(tc.train(table, "y", max_depth=1), positive_class=None).save("model.json")
    said = cli("evaluate", "model.json", table).err
    assert "--threshold would be for 'good': pass --positive bad with it" in said
    for flags in ["--positive", "bad"], ["--threshold", 0.9]:
        assert "would be for" not in cli("evaluate", "model.json", table, *flags).err


def test_percentages_are_said_to_be_fractions(cli, tmp_path):
    frame = loans(300)
    frame.assign(rate=frame.rate.map("{:.0%}".format)).to_csv(tmp_path / "t.csv", index=False)
    cli("train", "t.csv", "--label", "y", "--max-depth", 2, "--threshold", 0.1)
    assert "number, 7% is 0.07" in cli("show", "model.json").out
    for target in "sql", "python", "javascript", "java", "go", "rust", "csharp":
        code = str(tc.build(tc.load("model.json"), target))
        assert "Give 7 percent as 0.07 in: rate.\n" in code
    assert cli("build", "model.json", "--target", "c", "-o", "model.c").status == 0
    assert "Give 7 percent as 0.07 in: rate.\n" in (tmp_path / "model.h").read_text()


@pytest.mark.parametrize("class_weight", [None, "balanced", "balanced_subsample"])
def test_an_imported_forest_says_whether_it_was_weighted(cli, class_weight):
    forest = pytest.importorskip("sklearn.ensemble").RandomForestClassifier
    frame = loans(300)
    fitted = forest(2, max_depth=1, class_weight=class_weight).fit(frame[["rate"]], frame.y)
    tc.convert(fitted).save("model.json")
    shown = cli("show", "model.json", "--tree", 1).out
    assert ("% weighted)" in shown) == ("on weighted rows" in shown) == bool(class_weight)


@pytest.mark.parametrize("options", ALGORITHMS)
def test_the_model_and_its_code_keep_the_threshold(tmp_path, options):
    frame = loans(800)
    tc.train(frame, "y", threshold=0.1, **options).save(tmp_path / "model.json")
    model, code = tc.load(tmp_path / "model.json"), {}
    risks = model.predict_proba(frame)[:, 0]
    expected = np.where(risks >= 0.1, "bad", "good").tolist()
    exec(tc.build(model, "python"), code)
    assert [code["predict"](row) for row in frame.to_dict("records")] == expected
    assert model.predict(frame).tolist() == expected
    # A later threshold is for the same class.
    assert (model.with_threshold(0.05).predict(frame) == "bad").tolist() == list(risks >= 0.05)


def test_the_positive_class_can_be_chosen(cli, table):
    said = cli("train", table, "--label", "y", "--positive", "good", "--threshold", 0.9).err
    assert "threshold good where its probability is at least 0.9\n" in said
    assert json.loads(cli("evaluate", "model.json", table, "--json").out)["positive"] == "good"


def test_an_estimator_predicts_with_its_threshold():
    pytest.importorskip("sklearn")
    from treecompile.estimators import TreeClassifier

    X = loans(800).drop(columns="y")
    fitted = TreeClassifier(threshold=0.1, max_depth=2).fit(X, loans(800).y)
    assert (fitted.predict(X) == "bad").tolist() == list(fitted.predict_proba(X)[:, 0] >= 0.1)
    assert set(fitted.predict(X)) == {"bad", "good"}


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("abc", {"threshold": 0.5}, "is for two classes, and this label has 3"),
        ("aba", {"threshold": 2}, "a probability from 0 to 1, 'f1' or 'balanced'"),
        ("aba", {"positive": "c"}, "'c', which is not a class"),
        ("aba", {"positive": "a", "task": "regression"}, "is for classification"),
        ("aba", {"threshold": "f1", "class_weight": {"b": 0}}, "more rows of each class"),
        ("aba", {"threshold": "f1", "test_size": 0.7}, "needs at least 2 rows"),
        ("aaa", {"tune": True, "metric": "auc"}, "two classes"),
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(tc.TreecompileError, match=message):
        tc.train({"x": [1, 2, 3]}, list(labels), **options)


@pytest.mark.parametrize("flags", [["--class-weight", "balanced"], ["--weight", "w"]])
@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_a_weighted_share_has_the_observed_rate_beside_it(cli, tmp_path, flags, algorithm):
    rows = ["a,Yes,9"] * 8 + ["a,No,1"] * 32 + ["b,Yes,9"] * 2 + ["b,No,1"] * 58
    (tmp_path / "t.csv").write_text("\n".join(["x,y,w", *rows]))
    options = ["--features", "x", "--max-depth", 1, "--algorithm", algorithm, *flags]
    assert "weighted" in cli("train", "t.csv", "--label", "y", *options).err
    assert "Yes (69% weighted, 20.0% observed)" in cli("show", "model.json").out
    assert "confidence 76.3% weighted, 96.7% observed" in cli("show", "model.json", "--rules").out


def test_observed_rates_of_several_classes_in_a_forest():
    frame = {"x": [0] * 20 + [1] * 20, "y": list("a" * 15 + "b" * 5 + "c" * 20)}
    model = tc.train(frame, "y", algorithm="forest", trees=3, class_weight={"b": 100})
    assert sorted(model.forest.stats.observed[model.forest.is_leaf]) == [0.25] * 3 + [1] * 3


@pytest.mark.parametrize(
    "leak",
    [
        lambda bad, noise: bad * (1 + noise),
        lambda bad, noise: np.where(bad, noise, np.nan),
        lambda bad, noise: np.where(bad, "written off", np.where(noise < 0.5, "paid", "current")),
    ],
)
def test_a_column_that_gives_the_label_away_is_named(leak):
    frame = loans(3000)
    frame["later"] = leak(frame.y == "bad", frame.noise)
    (note,) = tc.train(frame, "y", max_depth=2).source.notes
    assert note.startswith("column 'later' alone gives the label away")


def test_a_column_that_gives_an_amount_away_is_named_and_a_strong_one_is_not():
    frame = loans(3000).drop(columns="y")
    amount = frame.rate + 0.2 * frame.debt
    assert tc.train(frame, amount, max_depth=2).source.notes == ()
    (note,) = tc.train(frame.assign(tax=amount / 5), amount, max_depth=2).source.notes
    assert note.startswith("column 'tax' alone")


@pytest.mark.parametrize(
    ("lowest", "highest", "extra", "is_token"),
    [(2, 1500, -200, True), (-2, 45, -200, True), (0, 90, 999, True), (-30, 40, -31, False),
     (0, 98, 99, False), (500, 900, 0, False), (-20, 40, -99.9, True), (0, 90, 999.9, True)],
)  # fmt: skip
def test_a_number_that_looks_like_a_missing_token_is_pointed_out(lowest, highest, extra, is_token):
    frame = loans(400)
    frame["sensor"] = np.where(frame.debt < 0.1, extra, lowest + frame.noise * (highest - lowest))

    def hints(**options):
        notes = tc.train(frame, "y", max_depth=1, **options).source.notes
        return [note for note in notes if "('sensor'): if it means missing" in note]

    assert [hint.split()[0] for hint in hints()] == [str(extra)] * is_token
    assert hints(missing=[str(extra)]) == []


def test_many_categories_are_penalised_whatever_sets_the_size():
    rng = np.random.default_rng(0)
    frame = {"state": rng.integers(50, size=400).astype(str), "x": (x := rng.random(400))}
    labels = rng.random(400) < 0.35 + 0.3 * x

    def root(**options):
        model = tc.train(frame, labels, categorical="state", max_depth=4, **options)
        return model.feature_names[model.forest.feature[0]]

    assert (root(), root(cardinality_penalty=False)) == ("x", "state")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_one_row_is_too_little_evidence_of_a_leak():
    (note,) = tc.train({"x": ["a"], "y": [1.5]}, "y").source.notes
    assert note == "the model has no split, so it predicts the same value for every row"


def test_boosting_on_one_class_is_sure_of_it(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,y,w\n1,a,1\n2,a,2\n3,a,1\n")
    assert cli("train", "t.csv", "--label", "y", "--weight", "w", "--total-leaves", 4).status == 0
    assert tc.load("model.json").predict_proba({"x": [1]}).tolist() == [[1]]
    assert "boosted trees, on weighted rows" in cli("show", "model.json").out


def test_progress_names_the_folds_that_grow_together():
    said = []
    run_training(loans(200), "y", Options(), progress=said.append)
    assert said[:2] == ["folds 1 to 10 of 10: starting", "folds 1 to 10 of 10: 10 splits so far"]
