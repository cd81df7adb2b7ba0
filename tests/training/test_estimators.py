import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treecompile as tc

pytest.importorskip("sklearn")

from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from treecompile.estimators import TreeClassifier, TreeRegressor


@pytest.fixture(scope="module")
def penguins():
    frame = pd.read_csv(Path(__file__).parents[2] / "examples" / "penguins" / "penguins.csv")
    return frame.drop(columns="species"), frame.species


@pytest.mark.slow
@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
@pytest.mark.parametrize("options", [{"max_depth": 6}, {}], ids=["sized", "default"])
def test_the_checks_of_scikit_learn(kind, options):
    results = check_estimator(kind(**options), on_fail=None, on_skip=None)
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    if options:
        # It expects class weights to overrule leaves that are small enough to be pure.
        failed.pop("check_class_weight_classifiers", None)
    else:
        # Repeated rows fall into different folds, and a weighted row into one.
        failed.pop("check_sample_weight_equivalence_on_dense_data", None)
    assert len(results) > 40
    assert not failed


@pytest.mark.slow
@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_the_checks_of_scikit_learn_on_boosting(kind):
    results = check_estimator(kind(algorithm="boosted", trees=8), on_fail=None, on_skip=None)
    failed = {each["check_name"] for each in results if each["status"] == "failed"}
    # Weights are scaled to a mean of 1, so repeated rows weigh more against the ridge penalty.
    assert failed <= {"check_sample_weight_equivalence_on_dense_data"}
    assert len(results) > 40


def test_boosting_and_a_budget(penguins):
    X, y = penguins
    assert cross_val_score(TreeClassifier(algorithm="boosted", trees=9), X, y, cv=3).mean() > 0.9
    small = TreeClassifier(total_leaves=8).fit(X, y)
    assert small.model_.forest.n_leaves <= 8 and small.score(X, y) > 0.9
    assert small.feature_importances_.sum() == pytest.approx(1)


def test_text_and_missing_values_in_cross_validation_and_a_grid(penguins):
    X, y = penguins
    assert cross_val_score(TreeClassifier(algorithm="c45"), X, y, cv=3).mean() > 0.85
    best = GridSearchCV(TreeClassifier(), {"max_depth": [1, 3]}, cv=3).fit(X, y).best_estimator_
    assert (best.max_depth, best.model_.targets) == (3, ("species",))
    assert best.predict(X).tolist() == best.model_.predict(X).tolist()
    assert X.columns[best.feature_importances_.argmax()] == "flipper_length_mm"
    assert tc.verify(best.model_, "python", data=X).ok


def test_a_fitted_estimator_converts_to_its_own_model(penguins):
    fitted = TreeClassifier(max_depth=2).fit(*penguins)
    assert tc.convert(fitted) is fitted.model_


def test_a_regressor_in_a_pipeline():
    X = np.random.default_rng(0).normal(size=(200, 3))
    pipeline = make_pipeline(StandardScaler(), TreeRegressor()).fit(X, 3 * X[:, 1])
    assert pipeline.score(X, 3 * X[:, 1]) > 0.95


def test_a_column_that_is_left_out_has_no_importance(penguins):
    X, y = penguins
    X = X.assign(id=range(len(X)))
    assert TreeClassifier(max_depth=2).fit(X, y).feature_importances_[-1] == 0


def test_a_refusal_is_also_a_value_error(penguins):
    with pytest.raises(ValueError, match="max_depth") as caught:
        TreeClassifier(max_depth=-1).fit(*penguins)
    assert isinstance(caught.value, tc.TreecompileError)
    assert caught.value.option == "max_depth"


@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_parameters_survive_cloning_and_pickling(kind):
    unset = (
        "criterion max_depth max_leaf_nodes min_samples_split min_samples_leaf min_impurity "
        "min_impurity_decrease ccp_alpha confidence max_bins categorical categorical_splits "
        "class_weight trees max_features threads positive threshold learning_rate total_leaves "
        "max_flash"
    )
    defaults = {"algorithm": "cart", "cardinality_penalty": True, "seed": 0}
    assert kind().get_params() == dict.fromkeys(unset.split()) | defaults
    copy = pickle.loads(pickle.dumps(clone(kind(max_depth=3).set_params(seed=2))))
    assert repr(copy) == f"{kind.__name__}(max_depth=3, seed=2)"
    with pytest.raises(TypeError, match="depth"):
        kind(depth=3)


@pytest.mark.parametrize(("library", "make"), [("polars", "from_pandas"), ("pyarrow", "table")])
def test_polars_frames_and_arrow_tables_give_the_same_model(penguins, library, make):
    X, y = penguins
    convert = getattr(pytest.importorskip(library), make)
    fitted = TreeClassifier(max_depth=4).fit(convert(X), convert(y.to_frame())["species"])
    expected = TreeClassifier(max_depth=4).fit(X, y)
    assert fitted.feature_names_in_.tolist() == X.columns.tolist()
    np.testing.assert_array_equal(fitted.predict_proba(convert(X)), expected.predict_proba(X))
