"""Every split of a grown tree, against trying all splits one by one and against scikit-learn."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treecompile as tc
from treecompile.model.evaluate import find_leaves
from treecompile.model.inputs import encode
from treecompile.training import pruning_path
from treecompile.training.data.segments import Segments
from treecompile.training.search import order, splitter

SEEDS = st.integers(0, 2**32 - 1)
CASES = [("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 3), ("squared_error", 0)]


def cost(criterion, y, w):
    if criterion == "squared_error":
        return (w * (y - np.average(y, weights=w)) ** 2).sum()
    shares = np.bincount(y, w) / w.sum()
    shares = shares[shares > 0]
    return w.sum() * (1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares))


def possible_splits(column, is_category, is_one_hot):
    missing = np.isnan(column)
    values = np.unique(column[~missing])
    if not is_category:
        sides = [column <= value for value in values]
    else:
        sizes = [1] if is_one_hot else range(1, len(values) + 1)
        sides = [np.isin(column, chosen) for k in sizes for chosen in combinations(values, k)]
    return [missing, *sides, *(side | missing for side in sides)]


def rows_by_node(model, encoded):
    forest = model.forest
    leaves = find_leaves(forest, model.features, encoded)[:, 0]
    ends = np.arange(forest.n_nodes) + 2 * forest.leaf_counts - 1
    return [np.flatnonzero((node <= leaves) & (leaves < end)) for node, end in enumerate(ends)]


def labels(rng, signal, n_classes):
    noisy = signal + rng.normal(size=len(signal))
    return noisy.argsort().argsort() * n_classes // len(noisy) if n_classes else noisy


@pytest.mark.matrix
@pytest.mark.parametrize("is_large", [False, True], ids=["small", "as_if_large"])
@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@pytest.mark.parametrize("seed", range(4))
def test_each_split_is_the_best_there_is(monkeypatch, criterion, n_classes, seed, is_large):
    if is_large:
        monkeypatch.setattr(splitter, "_SMALL", 0)
        monkeypatch.setattr(order, "_BLOCK", 100)
        monkeypatch.setattr("treecompile.training.algorithms.base.LEVEL_SAMPLES", 30)
    rng, count = np.random.default_rng(seed), 90
    is_one_hot, min_leaf, is_weighted = seed >= 2, [1, 1, 4, 3][seed], seed % 2
    # With more than two classes, subsets are exhaustive only up to three categories.
    levels = 5 if is_one_hot or n_classes <= 2 else 2
    frame = pd.DataFrame(
        {
            "fine": rng.normal(size=count).round(1),
            "coarse": rng.integers(4, size=count).astype(float),
            "partly_missing": np.where(
                rng.random(count) < 0.3, np.nan, rng.integers(6, size=count)
            ),
            "kind": np.where(rng.random(count) < 0.2, np.nan, rng.integers(levels, size=count)),
        }
    )
    y = labels(
        rng, frame.fillna(2).to_numpy() @ [1, 0.5, 0.3, 0] + frame.kind.isin([1, 3]), n_classes
    )
    y, w = np.asarray(y), rng.uniform(0.1, 3, count) if is_weighted else np.ones(count)
    model = tc.train(
        frame,
        y,
        weight=w if is_weighted else None,
        criterion=criterion,
        categorical="kind",
        categorical_splits="one-hot" if is_one_hot else "subset",
        min_samples_leaf=min_leaf,
        cardinality_penalty=False,
    )
    encoded, stats = encode(model.columns, frame), model.forest.stats
    for node, rows in enumerate(rows_by_node(model, encoded)):
        whole = cost(criterion, y[rows], w[rows])
        gains = [
            whole - sum(cost(criterion, y[part], w[part]) for part in (rows[side], rows[~side]))
            for index in range(4)
            for side in possible_splits(encoded[rows, index], index == 3, is_one_hot)
            if min(side.sum(), (~side).sum()) >= min_leaf
        ]
        assert stats.rows[node] == len(rows) >= min_leaf
        assert stats.impurity[node] * stats.cover[node] == pytest.approx(whole, abs=1e-9)
        assert stats.gain[node] == pytest.approx(max(gains, default=0), abs=1e-9)
        assert model.forest.is_leaf[node] == (not gains or whole < 1e-12)


def peer(criterion, n_classes, **options):
    tree = pytest.importorskip("sklearn.tree")
    kind = tree.DecisionTreeClassifier if n_classes else tree.DecisionTreeRegressor
    return kind(criterion=criterion, random_state=0, **options)


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@given(
    seed=SEEDS,
    limits=st.sampled_from(
        [
            {"max_depth": 4},
            {"min_samples_split": 25},
            {"min_samples_leaf": 8},
            {"max_leaf_nodes": 9},
            {"min_impurity_decrease": 0.01},
            {"ccp_alpha": 0.012},
            {"max_leaf_nodes": 20, "max_depth": 5, "ccp_alpha": 0.006},
        ]
    ),
    is_weighted=st.booleans(),
)
def test_grows_the_tree_of_scikit_learn_but_for_ties(
    criterion, n_classes, seed, limits, is_weighted
):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 4)).astype(np.float32)
    y = labels(rng, X[:, 0] + X[:, 1] * X[:, 2], n_classes)
    w = rng.uniform(0.5, 2, len(y)) if is_weighted else None
    theirs = peer(criterion, n_classes, **limits).fit(X, y, sample_weight=w).tree_
    forest = tc.train(X, y, weight=w, criterion=criterion, **limits).forest

    their_cost = theirs.impurity * theirs.weighted_n_node_samples
    pending, has_tie, disputed = [(0, 0)], False, ([], [])
    while pending:
        ours, node = pending.pop()
        left, right = theirs.children_left[node], theirs.children_right[node]
        assert forest.stats.rows[ours] == theirs.n_node_samples[node]
        assert forest.stats.impurity[ours] == pytest.approx(theirs.impurity[node], abs=1e-9)
        gain = their_cost[node] - their_cost[left] - their_cost[right]
        if forest.is_leaf[ours] or left < 0:
            if not forest.is_leaf[ours]:
                disputed[0].append(forest.stats.gain[ours])
            # Rounding in weights can make scikit-learn split a pure node.
            if left >= 0 and theirs.impurity[node] > 1e-12:
                disputed[1].append(gain)
        elif forest.feature[ours] == theirs.feature[node] and np.isclose(
            forest.threshold[ours], theirs.threshold[node], rtol=1e-12
        ):
            pending += (ours + 1, left), (forest.right[ours], right)
        else:
            has_tie = True
            assert forest.stats.gain[ours] == pytest.approx(gain, rel=1e-9)
    # Past a tie, a budget of leaves may be spent elsewhere, and pruning may judge differently.
    if not (has_tie and limits.keys() & {"max_leaf_nodes", "ccp_alpha"}):
        assert not disputed[0] or "max_leaf_nodes" in limits
        assert sorted(disputed[0]) == pytest.approx(sorted(disputed[1]))


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
def test_a_large_table_gives_the_tree_of_scikit_learn(criterion, n_classes):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(70_000, 4)).astype(np.float32)
    X[:, 1], X[:, 2] = np.rint(X[:, 1] * 3), X[:, 2].round(2)
    y = labels(rng, X[:, 0] + X[:, 1] * X[:, 2] / 3, n_classes)
    X[rng.random(len(X)) < 0.1, 2] = np.nan
    theirs = peer(criterion, n_classes, max_depth=4).fit(X, y)
    model = tc.train(X, y, criterion=criterion, max_depth=4)
    if n_classes:
        np.testing.assert_allclose(model.predict_proba(X), theirs.predict_proba(X), atol=1e-12)
    else:
        np.testing.assert_allclose(model.predict(X), theirs.predict(X), atol=1e-9)


@pytest.mark.parametrize("n_ranks", [1, 5, 2**25, 2**31], ids=["one", "few", "groups", "wide"])
def test_samples_are_ordered_by_node_then_rank_however_many_bits_that_takes(n_ranks):
    rng = np.random.default_rng(0)
    nodes = Segments(rng.integers(1, 65, size=50))
    ranks = rng.integers(n_ranks, size=(3, nodes.ends[-1]), dtype=np.int32)
    found = order.SampleOrder.of(nodes, ranks)
    expected = np.array([np.lexsort((column, nodes.owner)) for column in ranks])
    np.testing.assert_array_equal(found.samples, expected)
    np.testing.assert_array_equal(found.ranks, np.take_along_axis(ranks, expected, axis=1))


@given(seed=SEEDS)
def test_the_pruning_path_is_that_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 1)).astype(np.float32)
    y = labels(rng, np.sin(3 * X[:, 0]), 0)
    theirs = peer("squared_error", 0).cost_complexity_pruning_path(X, y)
    path = pruning_path(tc.train(X, y, ccp_alpha=0))
    np.testing.assert_allclose(path.alphas, theirs.ccp_alphas, rtol=1e-6, atol=1e-13)
    np.testing.assert_allclose(path.impurities, theirs.impurities, rtol=1e-6, atol=1e-13)
    step = rng.integers(len(path.alphas))
    assert tc.train(X, y, ccp_alpha=path.alphas[step]).forest.n_leaves == path.leaves[step]


@pytest.mark.parametrize(
    ("values", "threshold"),
    [
        ([1.9, 3.0], 2.45),
        ([0.1, 0.2], 0.15),
        ([-0.1, 0.1], 0),
        ([1.1e-30, 1.2e-30], 1.15e-30),
        ([1.1e30, 1.2e30], 1.15e30),
        (np.array([1.9, 3.0], dtype=np.float32), 2.45),
        ([0.3, 0.1 + 0.2], 0.3),
        ([1e308, 1.5e308], 1.25e308),
        ([5, np.inf], 5),
    ],
)
def test_thresholds_have_no_float_noise(values, threshold):
    model = tc.train({"x": values}, ["a", "b"], max_depth=1)
    assert model.forest.threshold[0] == threshold


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=12), st.booleans())
def test_thresholds_separate_any_neighbours(values, is_single):
    with np.errstate(all="ignore"):
        values = np.array(values, dtype=np.float32 if is_single else np.float64)
        x = np.unique(np.concatenate([values, np.nextafter(values, np.inf)]))[:, None]
    y = np.arange(len(x)) % 2
    assert tc.train(x, y, ccp_alpha=0).predict(x).tolist() == y.tolist()


@pytest.mark.parametrize("scale", [1, 0.37, 1e9], ids=["counted", "hashed", "wide"])
def test_each_way_of_ranking_keeps_values_apart(scale):
    x = np.random.default_rng(0).integers(-20, 20, size=6000).astype(float)
    x[::50], x[1] = np.nan, 0.5 if scale == 0.37 else 0
    y = np.nan_to_num(x, nan=99)
    model = tc.train({"x": x * scale}, y, task="regression", ccp_alpha=0)
    assert (model.predict({"x": x * scale}) == y).all()
