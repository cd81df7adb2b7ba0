import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.model.evaluate import find_leaves
from treecompile.training import Options, run_training
from treecompile.training.search.gradients import L2
from treecompile.training.selection import flash

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins" / "penguins.csv"


def table(seed, rows=300, classes=0):
    """Numbers and categories, with missing values that carry some of the signal."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"a": rng.integers(20, size=rows) * 1.5, "b": rng.integers(9, size=rows) - 4.0}
    )
    X["c"] = rng.choice(list("pqrs"), size=rows)
    X["a"] = X.a.mask(rng.random(rows) < 0.15)
    y = np.sin(X.a.fillna(8) / 5) + (X.b > 0) * X.c.isin(["p", "s"]) + rng.normal(0, 0.3, rows)
    return X, pd.qcut(y, classes, labels=False).to_numpy() if classes else y.to_numpy()


def boost(X, y, **options):
    return tc.train(X, y, algorithm="boosted", **options)


def leaves_of(model, X):
    return find_leaves(model.forest, model.features, model.reader.read(X))


def slopes(model, scores, y, weights):
    """The negative gradients and the hessians, by the textbook."""
    outputs = model.outputs(scores)[:, -model.n_scores :]
    wanted = y[:, None] == np.arange(model.n_scores) if model.n_scores > 1 else y[:, None]
    hessians = outputs * (1 - outputs) if model.classes else np.ones_like(outputs)
    return (wanted - outputs) * weights[:, None], hessians * weights[:, None]


def every_split(X):
    for name in "ab":
        for value in X[name].dropna().unique():
            yield (X[name] <= value).to_numpy()
            yield ~(X[name] > value).to_numpy()
    for count in 1, 2:
        for chosen in itertools.combinations("pqrs", count):
            yield X.c.isin(chosen).to_numpy()


@pytest.mark.matrix
@pytest.mark.parametrize(("seed", "classes"), list(enumerate([0, 2, 3, 0, 2, 4])))
def test_every_tree_is_a_newton_step_on_the_best_splits(seed, classes):
    X, y = table(seed, classes=classes)
    given = np.random.default_rng(seed).uniform(0.5, 4, len(y)) if seed > 2 else None
    weights = np.ones(len(y)) if given is None else given / given.mean()
    model = boost(X, y, weight=given, trees=4, max_leaf_nodes=5, learning_rate=0.5)
    forest, scores = model.forest, np.tile(model.base, (len(y), 1))
    assert forest.leaf_counts[forest.roots].tolist() == [5] * 4
    for tree, leaves in enumerate(leaves_of(model, X).T):
        g, h = slopes(model, scores, y, weights)

        def score(rows, g=g, h=h):
            return (g[rows].sum(axis=0) ** 2 / (h[rows].sum(axis=0) + L2)).sum()

        for node in range(forest.starts[tree], forest.starts[tree + 1]):
            rows = (leaves >= node) & (leaves < node + 2 * forest.leaf_counts[node] - 1)
            assert forest.stats.rows[node] == rows.sum()
            assert forest.stats.cover[node] == pytest.approx(
                rows.sum() if given is None else given[rows].sum()
            )
            if forest.is_leaf[node]:
                step = 0.5 * g[rows].sum(axis=0) / (h[rows].sum(axis=0) + L2)
                value = forest.leaf_values[forest.leaves_before[node]]
                np.testing.assert_allclose(value, step, atol=0.0051)
                scores[rows] += value
                continue
            left = rows & (leaves < forest.right[node])
            gain = score(left) + score(rows & ~left) - score(rows)
            assert forest.stats.gain[node] == pytest.approx(gain, rel=1e-3)
            best = max(score(rows & each) + score(rows & ~each) for each in every_split(X))
            # Categories are sorted by a smoothed step, which may miss the very best subset.
            assert gain > 0.85 * (best - score(rows))
    np.testing.assert_allclose(model.scores(model.reader.read(X)), scores, atol=1e-12)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_it_beats_a_tree_with_no_options_and_the_generated_code_agrees(classes):
    (X, y), (new_X, new_y) = table(0, 250, classes), table(1, 1000, classes)
    model = boost(X, y, max_leaf_nodes=4, learning_rate=0.15)
    ours, tree = (tc.evaluate(each, new_X, new_y) for each in (model, tc.train(X, y)))
    assert ours.log_loss < tree.log_loss if classes else ours.rmse < tree.rmse
    module = {}
    exec(tc.build(model, "python"), module)
    new_X.loc[:9, "c"] = "unseen"
    answers = [module["predict"](row) for row in new_X.to_dict("records")]
    np.testing.assert_allclose(answers, model.predict(new_X), rtol=1e-9, atol=1e-12)


@pytest.mark.slow
def test_early_stopping_keeps_few_trees_on_noise_and_the_choice_can_be_passed_again():
    X, y = table(0, 200)
    noise = np.random.default_rng(0).permutation(y)
    assert boost(X, noise).forest.n_trees < 15
    found = run_training(X, y, Options.parse(algorithm="boosted"))
    assert found.model.forest.n_trees > 30
    assert found.cross_validated.score == pytest.approx(0.36, abs=0.05)  # the noise is 0.3
    again = boost(X, y, **found.chosen)
    np.testing.assert_array_equal(again.forest.leaf_values, found.model.forest.leaf_values)
    assert not np.array_equal(boost(X, y, seed=1, **found.chosen).predict(X), again.predict(X))


def test_a_sketch_of_many_classes_is_about_as_accurate_as_all_of_them(monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(16, size=800)
    X = (y[:, None] >> np.arange(4) & 1) + rng.normal(0, 0.1, (800, 4))

    def probability_of_the_label():
        model = boost(X[:500], y[:500], task="classification", trees=40, learning_rate=0.15)
        return model.predict_proba(X[500:])[np.arange(300), y[500:]].mean()

    sketched = probability_of_the_label()
    monkeypatch.setattr("treecompile.training.algorithms.boosting._MANY_CLASSES", 16)
    assert 0 < abs(probability_of_the_label() - sketched) < 0.05 and sketched > 0.8


def test_a_very_rare_class_does_not_make_the_steps_overshoot():
    x = (np.arange(50_000) < 400).astype(float)
    y = (x > 0) & (np.arange(50_000) % 2 == 0)
    model = boost(x[:, None], y, trees=12, learning_rate=0.5)
    np.testing.assert_allclose(model.predict_proba([[0.0], [1.0]])[:, 1], [0, 0.5], atol=0.01)


def test_the_limits_of_a_tree():
    X, y = table(2)
    forest = boost(X, y, trees=5, max_depth=3, min_samples_leaf=25).forest
    assert (forest.n_trees, forest.depths.max()) == (5, 3)
    assert 25 <= forest.stats.rows.min() < 35
    assert max(map(len, boost(X, y, trees=9).forest.category_sets)) > 1
    assert (
        max(map(len, boost(X, y, trees=9, categorical_splits="one-hot").forest.category_sets)) == 1
    )
    assert len(np.unique(boost(X[["b"]], y, trees=9, max_bins=3).predict(X))) == 3


def test_many_categories_are_used_only_where_they_carry_signal():
    rng = np.random.default_rng(0)
    shop, x = rng.zipf(1.25, 9000) % 5000, rng.normal(size=9000)
    X = pd.DataFrame({"shop": shop.astype(str), "x": x, "noise": rng.integers(300, size=9000)})
    y = 3.0 * (shop % 2) + x + rng.normal(size=9000)
    model = boost(X, y, trees=6, max_leaf_nodes=4, learning_rate=0.6, categorical=["shop", "noise"])
    assert X.shop.nunique() > 1500 and model.forest.used_features == [0, 1]
    common = pd.DataFrame({"shop": ["1", "2"], "x": 0.0, "noise": 0})
    np.testing.assert_allclose(model.predict(common), [3, 0], atol=0.5)
    assert model.forest.stats.rows[leaves_of(model, X)[:, 0]].min() > 0
    counts = np.bincount(leaves_of(model, X).ravel(), minlength=model.forest.n_nodes)
    assert (counts == model.forest.stats.rows)[model.forest.is_leaf].all()


@pytest.mark.parametrize("scale", [1e-120, 1e-130, 1e90])
def test_the_unit_of_the_label_changes_nothing(scale):
    X, y = table(3)
    plain, scaled = (boost(X, y * each, trees=3).predict(X) for each in (1, scale))
    np.testing.assert_allclose(scaled / scale, plain, atol=1e-9)


@pytest.mark.parametrize("algorithm", ["boosted", "cart", "forest"])
def test_a_label_whose_squares_would_underflow_is_refused(algorithm):
    X, y = table(3)
    with pytest.raises(tc.DataError, match="too little to compute with: multiply"):
        tc.train(X, y * 1e-160, algorithm=algorithm)


@pytest.mark.parametrize(
    "options", [{}, {"total_leaves": 1}, {"max_flash": 4000, "trees": 9}, {"trees": 3}]
)
@pytest.mark.parametrize("labels", [[2.5], [0.1] * 3, ["a", "b"], ["a"] * 7 + ["b", "c"]])
def test_tiny_tables(labels, options):
    X = np.arange(len(labels), dtype=float)[:, None]
    model = boost(X, labels, **options)
    assert model.predict(X)[0] == labels[0]
    assert model.forest.n_leaves <= options.get("total_leaves", 2000)


@pytest.mark.parametrize(("leaves", "classes"), [(2, 0), (7, 2), (24, 3)])
def test_a_budget_of_leaves_holds(leaves, classes):
    model = tc.train(*table(4, classes=classes), total_leaves=leaves)
    assert leaves / 2 < model.forest.n_leaves <= leaves


def test_a_budget_chooses_the_size_that_the_label_needs():
    X = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, 6))).add_prefix("x")
    added = tc.train(X, X.sum(axis=1) + 0.5, total_leaves=12)
    assert (added.forest.n_trees, added.forest.depths.max()) == (6, 1)
    joint = tc.train(X, X.x0 * X.x1 * X.x2 + 0.5, total_leaves=12)
    assert joint.forest.depths.max() == 3


@pytest.mark.slow
@pytest.mark.parametrize(("classes", "options"), [(0, {}), (2, {"threshold": "f1"}), (3, {})])
def test_build_accepts_what_train_fits_into_flash(classes, options):
    X, y = table(5, 500, classes)
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(y.argsort().argsort() // 2, "D")
    with pytest.raises(tc.OptionError, match="one small tree and its code take") as refusal:
        tc.train(X, y, max_flash=100, **options)
    least = int(re.search(r"take ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    for budget in least, least + 1200:
        model = tc.train(X, y, max_flash=budget, learning_rate=0.5, **options)
        tc.build(model, "c", optimize="size", max_flash=budget)
    assert model.forest.n_trees > 3 and "'day': a date, which" in model.source.notes[0]


def test_a_generous_flash_budget_measures_only_the_trees_that_early_stopping_reaches(monkeypatch):
    measured = []
    monkeypatch.setattr(flash, "flash_of", lambda x: measured.append(x.forest.n_trees) or 2000)
    model = tc.train(*table(5, 200), max_flash="64K", max_leaf_nodes=4, learning_rate=0.5)
    assert max(measured) <= max(16, model.forest.n_trees) < 100


def test_train_says_what_the_budget_cost(cli):
    result = cli("train", PENGUINS, "--label", "body_mass_g", "--total-leaves", "4")
    assert "budget    uses 4 of 4 leaves; without a budget" in result.err
    cost = re.search(r"it costs (\S+) in RMSE: (\S+) with it, (\S+) without", result.err)
    lost, within, without = map(float, cost.groups())
    assert lost == pytest.approx(within - without, abs=0.02) and 270 < without < within - 10
    assert f"RMSE {cost[2]}" in result.err


def test_tuning_stops_early_in_each_trial():
    options = Options.parse(algorithm="boosted", tune={"max_depth": [1, 2]}, learning_rate=0.5)
    found = run_training(*table(6), options)
    assert [trial.settings["max_depth"] for trial in found.trials] == [2, 1]
    assert found.model.forest.n_trees == found.chosen["trees"] < 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "cart", "total_leaves": 8}, "total_leaves is for algorithm='boosted'"),
        ({"algorithm": "boosted", "learning_rate": 0}, "must be above 0 and at most 1"),
        ({"algorithm": "boosted", "ccp_alpha": 0.1}, "ccp_alpha is for .* not boosted"),
        ({"total_leaves": 0}, "total_leaves must be a whole number, 1 or more"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(tc.OptionError, match=message):
        tc.train(*table(0), **options)


def test_bins_follow_the_long_tail_of_a_column_that_is_mostly_zero():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(20_000) < 0.9, 0, rng.exponential(size=20_000))
    answers = boost({"x": x}, x, trees=30, learning_rate=0.5).predict({"x": x})
    assert len(np.unique(answers)) > 60  # plain quantiles would leave these rows 26 bins
    assert np.mean((answers - x) ** 2) < 0.005 * x.var()
