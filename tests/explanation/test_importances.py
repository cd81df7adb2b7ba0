import numpy as np
import pytest

import treecompile as tc
from tests.support.models import chain, shape
from treecompile.explanation import importances


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("DecisionTreeClassifier", {}),
        ("DecisionTreeClassifier", {"criterion": "entropy", "class_weight": "balanced"}),
        ("DecisionTreeRegressor", {"ccp_alpha": 0.005}),
        ("RandomForestClassifier", {"n_estimators": 8}),
        ("RandomForestRegressor", {"n_estimators": 20, "max_samples": 3}),  # some trees are a leaf
        ("ExtraTreesRegressor", {"n_estimators": 8, "max_depth": 4}),
        ("GradientBoostingClassifier", {"n_estimators": 8}),
        ("GradientBoostingRegressor", {"n_estimators": 8, "subsample": 0.6}),
    ],
)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_importances_equal_scikit_learns(name, settings, is_weighted):
    module = pytest.importorskip("sklearn.tree" if "Decision" in name else "sklearn.ensemble")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 5))
    y = np.digitize(X[:, 0] + X[:, 1] * X[:, 2], [-0.5, 0.5])
    weights = rng.random(300) + 0.1 if is_weighted else None
    fitted = getattr(module, name)(random_state=0, **settings).fit(X, y, sample_weight=weights)
    ours = importances(tc.convert(fitted))
    np.testing.assert_allclose(ours, fitted.feature_importances_, atol=1e-12)


def test_importances_are_shares_of_the_gain(weather):
    assert importances(weather).tolist() == [0.75, 0.25, 0]


def test_without_gains_splits_are_counted_and_that_is_said():
    assert importances(chain(5)).tolist() == [0.6, 0.4]
    assert "share of the splits" in tc.show(chain(5))


def test_a_model_without_splits_has_no_importances():
    assert not importances(shape("only_one_leaf_trees")).any()
