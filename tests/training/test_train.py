"""What `tc.train` makes of tables and options."""

import pickle
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.model.json_writer import to_json
from treecompile.targets import TARGETS
from treecompile.training import Options, pruning_path, run_training
from treecompile.training.algorithms import cart
from treecompile.training.algorithms.c45_pruning import estimated_errors
from treecompile.training.data.dataset import prepare
from treecompile.training.selection import alpha, validation
from treecompile.training.selection.folds import make_folds

ALGORITHMS = [
    {"algorithm": "cart"},
    {"algorithm": "c45"},
    {"algorithm": "id3", "features": ["colour", "member"]},
    {"algorithm": "forest", "trees": 5},
]


@pytest.fixture
def frame():
    rng, count = np.random.default_rng(0), 300
    size = rng.uniform(0, 10, count).round(1)
    colour = rng.choice(["red", "green", "blue", "grey"], count)
    signal = size + 4 * np.isin(colour, ["red", "blue"]) + rng.normal(size=count)
    return pd.DataFrame(
        {
            "size": np.where(rng.random(count) < 0.1, np.nan, size),
            "noise": rng.normal(size=count),
            "colour": np.where(rng.random(count) < 0.1, None, colour),
            "member": rng.random(count) < 0.5,
            "verdict": np.where(signal > 8, "yes", "no"),
        }
    )


def test_ids_dates_text_and_unlabelled_rows_are_left_out_and_named(frame):
    frame["id"] = np.arange(len(frame))
    frame["when"] = pd.date_range("2020-01-01", periods=len(frame))
    frame["remark"] = [f"the customer rang {n} times about the late order" for n in frame.id]
    frame.loc[:6, "verdict"] = None
    model = tc.train(frame, label="verdict", max_depth=3)
    assert model.feature_names == ["size", "noise", "colour", "member"]
    assert model.source.notes == (
        "left out column 'id': row id",
        "left out column 'remark': free text",
        "left out column 'when': a date that did not help",
        "left out 7 rows without a label",
    )
    assert (model.targets, model.forest.stats.rows[0]) == (("verdict",), 293)


@pytest.mark.parametrize(
    ("labels", "options", "classes"),
    [
        ([0, 1, 2] * 4, {}, (0, 1, 2)),
        ([0.0, 1.0, np.nan] * 4, {}, (0, 1)),
        ([True, False] * 6, {}, (False, True)),
        (["b", 1] * 6, {}, ("1", "b")),
        ([0.5, 1.5] * 6, {}, ()),
        (list(range(12)), {}, ()),
        ([0, 1] * 6, {"task": "regression"}, ()),
        ([0, 1] * 6, {"criterion": "squared_error"}, ()),
        ([0.5, 1.5] * 6, {"categorical": "y"}, (0.5, 1.5)),
    ],
)
def test_the_label_decides_the_task(labels, options, classes):
    assert tc.train({"x": [1, 5, 3] * 4, "y": labels}, "y", **options).classes == classes


@pytest.mark.parametrize(("count", "task"), [(10, "classification"), (11, "regression")])
def test_many_whole_numbers_are_amounts(count, task):
    assert tc.train({"x": [1] * 200}, np.arange(200) % count, max_depth=1).task == task


@pytest.mark.parametrize("options", ALGORITHMS, ids=lambda options: options["algorithm"])
class TestEveryAlgorithm:
    def test_the_same_input_gives_the_same_bytes_after_a_round_trip(self, frame, options, tmp_path):
        tc.train(frame, "verdict", **options).save(tmp_path / "model.json")
        again = tc.train(frame, "verdict", **options)
        assert to_json(tc.load(tmp_path / "model.json")) == to_json(again)
        assert tc.evaluate(again, frame).accuracy > (frame.verdict == "no").mean() + 0.05

    def test_unseen_categories_follow_missing_values(self, frame, options):
        model = tc.train(frame, "verdict", **options)
        unseen, missing = (model.predict_proba(frame.assign(colour=x)) for x in ("mauve", None))
        assert model.feature_names.index("colour") in model.forest.used_features
        np.testing.assert_array_equal(unseen, missing)

    def test_each_node_holds_the_rows_of_its_children(self, frame, options):
        forest = tc.train(frame, "verdict", weight=np.arange(300) % 3 + 1, **options).forest
        for totals in forest.stats.rows, forest.stats.weight:
            below = totals[forest.splits + 1] + totals[forest.right[forest.splits]]
            np.testing.assert_allclose(totals[forest.splits], below)

    @pytest.mark.parametrize("count", [1, 2, 20])
    def test_nothing_to_learn_gives_one_leaf(self, options, count):
        frame = pd.DataFrame({"colour": "red", "member": True, "y": ["a", "b"] * 10})[:count]
        model = tc.train(frame, "y", **options)
        assert model.forest.n_leaves == model.forest.n_trees

    def test_generated_code_agrees(self, frame, options):
        assert tc.verify(tc.train(frame, "verdict", **options), "sql", data=frame).ok

    def test_tuning_takes_the_best_trial(self, frame, options):
        grid = {"max_depth": [0, 1, 2]}
        result = run_training(frame, "verdict", Options.parse(tune=grid, folds=3, **options))
        scores = {trial.settings["max_depth"]: trial.score for trial in result.trials}
        assert result.cross_validated.score == max(scores.values()) > scores[0]
        assert to_json(result.model) == to_json(
            tc.train(frame, "verdict", **options, **result.chosen)
        )


def test_missing_values_go_where_they_do_best():
    x = [1, 2, 3, 4, 5, 6, None, None]
    for missing_label in "low", "high":
        model = tc.train({"x": x}, ["low"] * 2 + ["high"] * 4 + [missing_label] * 2, max_depth=1)
        assert model.predict({"x": [None, 2, 3]}).tolist() == [missing_label, "low", "high"]


def test_a_weight_counts_as_that_many_rows(frame):
    times = np.arange(len(frame)) % 4
    weighted = tc.train(frame.assign(times=times), "verdict", weight="times", max_depth=4)
    repeated = tc.train(frame.loc[frame.index.repeat(times)], "verdict", max_depth=4)
    np.testing.assert_allclose(weighted.predict_proba(frame), repeated.predict_proba(frame))


@pytest.mark.parametrize(("given", "shares"), [("balanced", [0.5, 0.5]), ({"1": 12}, [0.2, 0.8])])
def test_class_weights(given, shares):
    model = tc.train({"x": [1] * 8}, [0, 0, 0, 1] * 2, class_weight=given)
    np.testing.assert_allclose(model.predict_proba({"x": [1]})[0], shares)


@pytest.mark.parametrize(("offset", "scale"), [(1e12, 1), (0, 1e-60), (0, 1e60)])
def test_the_units_of_labels_and_weights_change_no_split(offset, scale):
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=(400, 3)), rng.integers(1000, size=400), rng.uniform(1, 2, 400)
    plain = tc.train(X, y, weight=w, min_samples_leaf=3).forest
    moved = tc.train(X, y * scale + offset, weight=w * scale, min_samples_leaf=3).forest
    np.testing.assert_array_equal(plain.threshold, moved.threshold)


def test_growth_stops_at_a_low_enough_impurity(frame):
    forest = tc.train(frame.dropna(), "size", min_impurity=2.5).forest
    assert forest.stats.impurity[forest.is_leaf].max() <= 2.5
    assert forest.stats.impurity[forest.splits].min() > 2.5


def test_max_bins_cuts_only_at_quantiles():
    x = np.arange(100.0) / 2
    forest = tc.train({"x": x}, x**2, max_bins=4, ccp_alpha=0).forest
    assert sorted(forest.threshold[forest.splits]) == [12.25, 24.75, 37.25]


def test_ties_go_to_the_first_column_and_the_lowest_cut():
    x = np.arange(4.0) / 2
    for data in {"a": x, "b": -x}, {"a": ["p", "q", "q", "q"], "b": x}:
        assert tc.train(data, [0, 1, 1, 0], max_depth=1).forest.feature[0] == 0
    assert tc.train({"x": x}, [0, 1, 1, 0], max_depth=1).forest.threshold[0] == 0.25


@pytest.mark.parametrize("label", ["verdict", "size"])
def test_default_pruning_reports_its_alpha_and_true_score(frame, label):
    frame = frame.dropna(subset=label).drop(columns="colour").reset_index(drop=True)
    result = run_training(frame, label, Options.parse(folds=4))
    whole = tc.train(frame, label, ccp_alpha=0)
    assert 1 < result.model.forest.n_leaves < whole.forest.n_leaves / 3
    assert to_json(tc.train(frame, label, **result.chosen)) == to_json(result.model)

    path = pruning_path(whole)
    step = path.leaves.tolist().index(result.model.forest.n_leaves)
    alpha, predicted = np.sqrt(path.alphas[step] * path.alphas[step + 1]), frame[label].copy()
    alpha *= 0.8 / 0.75  # as each fold trains on less than four fifths of the rows
    for kept, held in make_folds(result.dataset, Options(folds=4)):
        predicted[held] = tc.train(frame.loc[kept], label, ccp_alpha=alpha).predict(frame.loc[held])
    if label == "size":
        expected = np.sqrt(np.mean((predicted - frame[label]) ** 2))
    else:
        expected = np.mean(predicted == frame[label])
    assert result.cross_validated.score == pytest.approx(expected)


@pytest.mark.parametrize(("n_classes", "share"), [(0, 0.5), (2, 1)])
def test_a_large_table_stops_growing_early_but_gives_the_same_tree(monkeypatch, n_classes, share):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    y = X[:, 0] * X[:, 1] + rng.normal(size=len(X))
    sizes = []

    def grow(*arguments, **keywords):
        sizes.append(len((draft := cart.grow_cart(*arguments, **keywords)).left))
        return draft

    monkeypatch.setattr(validation, "grow_cart", grow)
    monkeypatch.setattr(alpha, "grow_cart", grow)
    whole = to_json(tc.train(X, y > 0 if n_classes else y, folds=3))
    grown = sum(sizes)
    monkeypatch.setattr(validation, "MANY_ROWS", 1000)
    monkeypatch.setattr(alpha, "MANY_ROWS", 1000)
    assert to_json(tc.train(X, y > 0 if n_classes else y, folds=3)) == whole
    assert sum(sizes) - grown < share * grown


def test_default_pruning_is_not_fooled_by_a_column_of_many_categories():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    frame = pd.DataFrame({"shop": pd.Categorical(rng.integers(500, size=2000)), "x": x})
    assert tc.train(frame, x + 2 * rng.normal(size=2000) > 0).forest.used_features == [1]


def test_tuning_by_pruning_scores_as_separate_fits_do(frame):
    grid = {"max_depth": [2, None], "max_leaf_nodes": [3, 9], "min_samples_leaf": [1, 15]}
    options = Options.parse(tune=grid | {"min_samples_split": [2, 90]}, metric="f1", folds=3)
    folds = make_folds(prepare(frame, "verdict", None, options), options)
    trials = run_training(frame, "verdict", options).trials
    assert len(trials) == 16
    for trial in trials:
        is_yes, said_yes = frame.verdict == "yes", np.zeros(len(frame), dtype=bool)
        for kept, held in folds:
            model = tc.train(frame.loc[kept], "verdict", **trial.settings)
            said_yes[held] = model.predict(frame.loc[held]) == "yes"
        f1 = 2 * (is_yes & said_yes).sum() / (is_yes.sum() + said_yes.sum())
        assert trial.score == pytest.approx(f1)


def test_random_search_keeps_given_options_fixed(frame):
    options = Options.parse(tune=True, search="random", trials=5, max_depth=2, folds=3)
    result = run_training(frame, "verdict", options)
    assert len(result.trials) == 5
    assert "max_depth" not in result.chosen
    assert result.model.forest.depths.max() <= 2


def test_held_out_rows_are_not_trained_on():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 2)), np.arange(200) % 4 == 0
    result = run_training(X, y, Options.parse(ccp_alpha=0, test_size=0.2))
    assert result.model.forest.stats.rows[0] == 160
    assert [each["rows"] for each in result.held_out.by_class] == [30, 10]
    assert result.held_out.accuracy < 0.9


def test_a_forest_depends_on_its_seed_but_not_on_the_cores(frame, monkeypatch):
    monkeypatch.setattr("treecompile.training.algorithms.base.LEVEL_SAMPLES", 700)
    one, three, reseeded = (
        to_json(tc.train(frame, "verdict", algorithm="forest", trees=7, threads=threads, seed=seed))
        for threads, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert one == three != reseeded


def test_a_forest_beats_a_tree_and_tries_other_columns_when_stuck():
    rng = np.random.default_rng(0)
    X = np.hstack([rng.normal(size=(1000, 5)), np.zeros((1000, 4))])
    y = X.sum(axis=1) > 0
    forest = tc.train(X[:500], y[:500], algorithm="forest", trees=30, max_features=2)
    tree = tc.train(X[:500], y[:500])
    assert (forest.forest.n_trees, forest.divisor) == (30, 30)
    assert forest.forest.stats.impurity[forest.forest.is_leaf].max() == 0
    assert set(forest.forest.feature[forest.forest.roots]) == set(range(5))
    scores = [tc.evaluate(model, X[500:], y[500:]).accuracy for model in (forest, tree)]
    assert scores[0] > scores[1] + 0.04


@pytest.mark.parametrize("min_samples_leaf", [1, 7])
def test_a_forest_of_two_classes_finds_the_gains_of_the_general_search(min_samples_leaf):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4)).round(2)
    y = X.sum(axis=1) + rng.normal(size=3000) > 0
    X[rng.random(X.shape) < 0.1] = np.nan
    options = {"trees": 3, "max_depth": 4, "min_samples_leaf": min_samples_leaf}
    # Weights that are not whole take the general search, and the same random draws.
    counted, general = (
        tc.train(X, y, weight=weight, algorithm="forest", **options).forest.stats
        for weight in (None, np.full(3000, 0.3))
    )
    np.testing.assert_allclose(counted.gain, general.gain / 0.3, rtol=1e-6)


def test_a_forest_past_the_limit_is_refused_after_its_first_trees():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    with pytest.raises(tc.OptionError, match="fewer trees"):
        tc.train(X, X[:, 0], algorithm="forest", trees=50_000, threads=1)


@pytest.mark.slow
def test_a_forest_trains_in_a_script_with_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import numpy as np, treecompile as tc\n"
        "X = np.random.default_rng(0).normal(size=(40_000, 2))\n"
        "print(tc.train(X, X[:, 0] > 0, algorithm='forest', trees=4, threads=2).forest.n_trees)\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "4\n"


def test_c45_error_estimates():
    estimates = estimated_errors(np.array([[6.0, 0], [9, 5], [0, 0]]), 0.25)
    np.testing.assert_allclose(estimates, [1.2378, 6.7611, 0], atol=1e-4)


def test_c45_cuts_a_column_in_small_units(frame):
    plain = tc.train(frame, "verdict", algorithm="c45").forest
    small = tc.train(frame.assign(size=frame["size"] * 1e-9), "verdict", algorithm="c45").forest
    np.testing.assert_array_equal(plain.feature, small.feature)


def test_id3_gives_missing_values_a_branch_of_their_own():
    data = {"x": ["p", "q", "r", None] * 2, "y": ["a", "b", "c", "d"] * 2}
    model = tc.train(data, "y", algorithm="id3")
    assert model.predict(data).tolist() == data["y"]
    assert (model.forest.depths.max(), model.forest.stats.gain[0]) == (1, 2 * 8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_dept": 3}, "did you mean 'max_depth'"),
        ({"max_depth": -1}, "^max_depth must be a whole number, 0 or more, not -1"),
        ({"min_samples_leaf": 0.1}, "^min_samples_leaf must be a whole number"),
        ({"ccp_alpha": float("nan")}, "^ccp_alpha must be 'cv' or a number"),
        ({"algorithm": "c50"}, "must be cart, id3, c45, forest or boosted"),
        ({"test_size": 1}, "a share between 0 and 1"),
        ({"test_size": 0.9999}, "leaves none of the 300 rows"),
        ({"trees": 5}, "^trees is for algorithm='forest' or .*boosted., not cart"),
        (
            {"algorithm": "c45", "ccp_alpha": 0},
            "ccp_alpha is for algorithm='cart' or",
        ),
        ({"algorithm": "c45", "criterion": "gini"}, "^criterion is for"),
        ({"algorithm": "forest", "ccp_alpha": "cv"}, "for a single tree"),
        ({"algorithm": "forest", "max_features": 9}, "more than the 4 features"),
        ({"algorithm": "id3"}, "categorical='size', or use C4.5"),
        ({"algorithm": "id3", "task": "regression"}, "algorithm='id3' is for classification"),
        ({"metric": "f1"}, "no effect without tune=True"),
        ({"tune": {"seed": [1]}}, "cannot be tuned"),
        ({"tune": {"max_depth": [1]}, "max_depth": 2}, "both given and tuned"),
        ({"folds": 301}, "needs as many rows"),
        ({"task": "regression"}, "row 1 holds"),
        ({"label": "verdikt"}, "did you mean 'verdict'"),
        ({"label": None}, "needs a label"),
        ({"label": [1, 2]}, "each of the 300 rows"),
        ({"label": "noise", "task": "classification"}, "too many to be classes"),
        ({"label": np.full(300, np.inf)}, "inf"),
        ({"label": np.full(300, np.nan)}, "no row has a value"),
        ({"features": "verdict"}, "is the label"),
        ({"drop": ["size", "noise", "colour", "member"]}, "no column to learn from"),
        ({"drop": "size", "features": "size"}, "both dropped and asked for"),
        ({"weight": "noise"}, "weights must be 0 or more"),
        ({"weight": np.zeros(300)}, "all zero"),
        ({"class_weight": {"maybe": 2}}, "not a class"),
    ],
)
def test_refusals_name_the_cause(frame, options, message):
    with pytest.raises(tc.TreecompileError, match=message):
        tc.train(frame, **{"label": "verdict"} | options)


@pytest.mark.parametrize(
    "options",
    [{"max_depth": -1}, {"trees": 5}, {"metric": "f1"}, {"folds": 301}, {"tune": {"seed": [1]}}],
)
def test_an_error_carries_the_keyword_of_its_option(frame, options):
    with pytest.raises(tc.OptionError) as caught:
        tc.train(frame, "verdict", **options)
    assert [caught.value.option] == list(options)


@pytest.mark.parametrize("options", [{"algorithm": "c45"}, {"class_weight": "balanced"}])
def test_a_stray_word_in_the_label_is_no_class_unless_asked_for(options):
    rows = {"x": [1, 2, 3, 4, 5], "y": ["0", "1", "0", "1", "oops"]}
    with pytest.raises(tc.TreecompileError, match="row 5 has 'oops'"):
        tc.train(rows, label="y", **options)
    for asked in {"categorical": "y"}, {"task": "classification"}:
        assert tc.train(rows, label="y", **options, **asked).classes == ("0", "1", "oops")


def test_a_label_is_made_categorical_in_any_letter_case():
    rows = {"x": [1, 2, 3], "Grade": [1.5, 2.5, 4.0]}
    assert tc.train(rows, label="grade", categorical="grade").classes == (1.5, 2.5, 4.0)


@pytest.mark.slow
def test_many_classes_take_little_memory():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=5000), "code": rng.integers(99, size=5000)})
    labels = rng.integers(400, size=5000).astype(str)
    tracemalloc.start()
    tc.train(frame, labels, categorical="code", folds=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * (2 * 5000 * 400 * 8)  # a few copies of one whole tree's shares


def test_categories_that_no_split_reads_are_in_no_model_and_no_code(tmp_path):
    x = np.arange(400) % 2
    frame = pd.DataFrame({"x": x, "email": [f"user{n // 2}@example.org" for n in range(400)]})
    frame["account"] = 73_000_000 + np.arange(400) // 2
    model = tc.train(frame, x, categorical=["email", "account"])
    listing = replace(
        model,
        features=prepare(
            frame, x, None, Options.parse(categorical=["email", "account"]), None
        ).features,
    )
    assert len(listing.features[1].categories) == len(listing.features[2].categories) == 200
    texts = [str(pickle.dumps(model)), to_json(listing), *(tc.build(listing, x) for x in TARGETS)]
    assert [text for text in texts if "example.org" in text or "73000" in text] == []
    assert model.predict(frame).tolist() == x.tolist()
