"""The reference TreeSHAP, against Shapley's definition and against the libraries."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.support.models import random_model, shape, with_formulas
from treecompile.analysis.contributions import contributions
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.reasons import baseline
from treecompile.analysis.regions import Regions
from treecompile.model import Formula, Stats
from treecompile.model.features import feature_values
from treecompile.model.inputs import encode


def probes(model, count):
    rows = probe_rows(Regions(model.forest, model.features), 500)
    return rows[np.random.default_rng(0).integers(len(rows), size=count)]


def shapley_by_definition(model, row):
    """Average each player's gain over every coalition, with no quadrature and no shared code."""
    forest, cover = model.forest, model.forest.stats.cover

    def columns(index):
        source = model.features[index].source
        return frozenset(source.columns if isinstance(source, Formula) else {index})

    values = [
        feature_values(model.features, x, row[None]).item() for x in range(len(model.features))
    ]

    def goes_left(node):
        feature, value = model.features[forest.feature[node]], values[forest.feature[node]]
        if math.isnan(value):
            return forest.missing_left[node]
        if forest.category_set[node] < 0:
            return value <= forest.threshold[node]
        return (
            value in feature.category_values[list(forest.category_sets[forest.category_set[node]])]
        )

    def expected(node, known):
        if forest.is_leaf[node]:
            return forest.leaf_values[forest.leaves_before[node]], cover[node]
        left, left_cover = expected(node + 1, known)
        right, right_cover = expected(forest.right[node], known)
        total = left_cover + right_cover
        if columns(forest.feature[node]) in known:
            return left if goes_left(node) else right, total
        share = left_cover / total if total else 0.5
        return share * left + (1 - share) * right, total

    players = list({columns(index) for index in forest.used_features})
    coalitions = [frozenset(x) for n in range(len(players) + 1) for x in combinations(players, n)]
    worth = {
        known: forest.add_by_tree(
            model.base, np.array([expected(x, known)[0] for x in forest.roots])
        )
        for known in coalitions
    }
    found = np.zeros((len(model.columns), model.n_scores))
    for player in players:
        for known in (x for x in coalitions if player not in x):
            weight = 1 / (len(players) * math.comb(len(players) - 1, len(known)))
            found[list(player)] += weight * (worth[known | {player}] - worth[known]) / len(player)
    return found / model.divisor


def with_empty_leaves(model, seed):
    rows = model.forest.stats.rows * (
        np.random.default_rng(seed).random(model.forest.n_nodes) < 0.5
    )
    return replace(model, forest=replace(model.forest, stats=Stats(rows=rows)))


@pytest.mark.parametrize("seed", range(18))
def test_values_are_shapleys_on_tiny_random_trees(seed):
    kind = [{}, {"scores": 2}, {"scores": 3, "vector": True, "averaged": True}][seed % 3]
    model = random_model(seed, trees=2, leaves=1 + seed, n_features=1 + seed % 5, **kind)
    model = with_empty_leaves(model, seed) if seed % 2 else model
    rows = probes(model, 5)
    wanted = [shapley_by_definition(model, row) for row in rows]
    np.testing.assert_allclose(contributions(model, rows), wanted, atol=1e-13)


def test_features_of_the_same_columns_are_one_player_whose_columns_share_equally():
    model = with_formulas(2)
    rows = probes(model, 3)
    wanted = [shapley_by_definition(model, row) for row in rows]
    np.testing.assert_allclose(contributions(model, rows), wanted, atol=1e-13)


def test_a_row_gets_the_same_values_in_any_block():
    model = shape("deep_forest")
    rows = probes(model, 80)
    together = contributions(model, rows)
    np.testing.assert_allclose(contributions(model, rows[-1:]), together[-1:], atol=1e-13)
    np.testing.assert_allclose(baseline(model) + together.sum(axis=1), model.scores(rows))


def table(classes):
    rng = np.random.default_rng(classes)
    frame = pd.DataFrame(rng.normal(size=(300, 5)).round(2), columns=list("abcde"))
    frame["kind"] = pd.Categorical(rng.choice(list("uvwxyz"), 300))
    signal = frame.a + frame.b * frame.c + frame.kind.cat.codes % 3
    frame.loc[rng.random(300) < 0.2, "a"] = np.nan
    frame.loc[rng.random(300) < 0.1, "kind"] = np.nan
    return frame, signal.round().astype(int) % classes if classes else signal


def assert_same(fitted, frame, theirs, atol):
    """Libraries give (rows, scores, columns + 1), and the last entry is the baseline."""
    model = tc.convert(fitted, data=frame)
    theirs = np.reshape(theirs, (len(frame), model.n_scores, -1)).transpose(0, 2, 1)
    ours = contributions(model, encode(model.columns, frame, model.used_columns))
    np.testing.assert_allclose(ours, theirs[:, :-1], atol=atol)
    np.testing.assert_allclose(baseline(model), theirs[0, -1], atol=atol)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_values_equal_xgboosts(classes):
    xgboost = pytest.importorskip("xgboost")
    frame, y = table(classes)
    kind = xgboost.XGBClassifier if classes else xgboost.XGBRegressor
    fitted = kind(n_estimators=5, max_depth=7, enable_categorical=True, n_jobs=1).fit(frame, y)
    matrix = xgboost.DMatrix(frame, enable_categorical=True)
    assert_same(fitted, frame, fitted.get_booster().predict(matrix, pred_contribs=True), 1e-5)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_values_equal_lightgbms(classes):
    lightgbm = pytest.importorskip("lightgbm")
    frame, y = table(classes)
    kind = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    small = {"min_child_samples": 3, "min_data_per_group": 5, "verbose": -1, "n_jobs": 1}
    fitted = kind(n_estimators=5, **small).fit(frame, y)
    assert_same(fitted, frame, fitted.predict(frame, pred_contrib=True), 1e-12)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_values_equal_catboosts(classes):
    catboost = pytest.importorskip("catboost")
    frame, y = table(classes)
    frame = frame.assign(kind=frame.kind.astype(object).fillna("none"))
    kind = catboost.CatBoostClassifier if classes else catboost.CatBoostRegressor
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    fitted = kind(iterations=8, depth=5, cat_features=["kind"], **quiet).fit(frame, y)
    pool = catboost.Pool(frame, cat_features=["kind"])
    assert_same(fitted, frame, fitted.get_feature_importance(pool, type="ShapValues"), 1e-9)


def test_values_equal_xgboosts_where_a_sparse_matrix_leaves_out_zeros():
    """Zero then goes its own way at a split, so the import copies the subtree that it takes."""
    xgboost, sparse = pytest.importorskip("xgboost"), pytest.importorskip("scipy.sparse")
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    frame, y = table(0)
    frame = frame[["a", "b", "c"]].round().assign(same=list("xy") * 150)
    parts = [("filled", SimpleImputer(strategy="constant", fill_value=2), list("abc"))]
    steps = ColumnTransformer(
        [*parts, ("one", OneHotEncoder(drop="first"), ["same"])], sparse_threshold=1
    )
    trees = xgboost.XGBRegressor(n_estimators=4, max_depth=5, n_jobs=1)
    fitted = make_pipeline(steps, trees).fit(frame, y)
    matrix = steps.transform(frame)
    assert sparse.issparse(matrix)
    theirs = trees.get_booster().predict(xgboost.DMatrix(matrix), pred_contribs=True)
    assert_same(fitted, frame, theirs, 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("RandomForestClassifier", 3),
        ("ExtraTreesRegressor", 0),
        ("GradientBoostingClassifier", 2),
        ("HistGradientBoostingClassifier", 3),
    ],
)
def test_values_equal_those_of_shap_for_scikit_learn(name, classes):
    shap, ensemble = pytest.importorskip("shap"), pytest.importorskip("sklearn.ensemble")
    frame, y = table(classes)
    frame = frame.drop(columns="kind")
    frame = frame.fillna(0) if name.startswith("Gradient") else frame
    size = {"max_iter" if name.startswith("Hist") else "n_estimators": 5}
    fitted = getattr(ensemble, name)(random_state=0, **size).fit(frame, y)
    explainer = shap.TreeExplainer(fitted)
    values = explainer.shap_values(frame).reshape(len(frame), 5, -1).transpose(0, 2, 1)
    start = np.broadcast_to(np.reshape(explainer.expected_value, (-1, 1)), (*values.shape[:2], 1))
    assert_same(fitted, frame, np.concatenate([values, start], axis=2), 1e-9)
