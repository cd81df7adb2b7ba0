"""Calibration, thresholds, target transforms and ensembles of models, against scikit-learn."""

import sqlite3
import warnings

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.sklearn_import import wrapped
from tests.sklearn_import.support import shuffled, tolerance
from tests.sklearn_import.wrapped import WRAPPED, calibrated, fitted_case, make, random_nesting
from tests.support.tools import program

BUILDS = [
    ("python", "readable"), ("python", "speed"), ("python", "size"), ("javascript", "readable"),
    ("javascript", "speed"), ("sql", "readable"), ("sql", "speed"), ("c", "readable"),
    ("c", "speed"), ("c", "size"),
]  # fmt: skip
SOME_QUICKLY = [
    pytest.param(name, marks=pytest.mark.slow if at % 3 else ()) for at, name in enumerate(WRAPPED)
]


def library_answers(fitted, data):
    """The labels, which are None for a regression, and the outputs."""
    with warnings.catch_warnings(action="ignore"):
        predicted = fitted.predict(data)
        if hasattr(fitted, "score_samples"):
            return predicted, np.c_[-fitted.score_samples(data), 1 + fitted.score_samples(data)]
        if hasattr(fitted, "predict_proba"):
            return predicted.ravel(), fitted.predict_proba(data)
    return None, predicted


def assert_answers(model, labels, outputs, wanted):
    wanted_labels, wanted_outputs = wanted
    # Where float32 sums meet a steep part of an isotonic curve, their rounding is magnified.
    is_steep = model.source.float32_sums and model.computation.curves
    close = 2e-3 if is_steep else tolerance(model)
    outputs = np.reshape(outputs, wanted_outputs.shape)
    np.testing.assert_allclose(outputs, wanted_outputs, rtol=close, atol=close)
    if wanted_labels is not None:
        is_clear = np.ones(len(outputs), dtype=bool)
        if model.source.float32_sums:
            rivals = np.sort(wanted_outputs, axis=1)[:, -2:]
            if model.head.threshold is not None:
                rivals[:, 0] = model.head.threshold
                rivals[:, 1] = wanted_outputs[:, model.head.threshold_class]
            is_clear = np.ptp(rivals, axis=1) > close
        assert np.array(labels)[is_clear].tolist() == wanted_labels[is_clear].tolist()


def assert_model_is_exact(fitted, data, tmp_path):
    tc.convert(fitted).save(tmp_path / "model.json")
    model, rows = tc.load(tmp_path / "model.json"), shuffled(data)
    outputs = model.predict_proba(rows) if model.classes else model.predict(rows)
    assert_answers(model, model.predict(rows), outputs, library_answers(fitted, rows))
    return model


@pytest.mark.matrix
@pytest.mark.parametrize("name", SOME_QUICKLY)
def test_the_model_and_its_python_and_sql_answer_as_the_library_does(name, tmp_path):
    fitted, data = fitted_case(name)
    model = assert_model_is_exact(fitted, data, tmp_path)
    wanted, module = library_answers(fitted, data), {}
    exec(tc.build(model, "python"), module)
    data = data.set_axis(model.column_names, axis=1)  # LightGBM replaces spaces
    rows = data.to_dict("records")
    outputs = list(map(module["predict_proba" if model.classes else "predict"], rows))
    assert_answers(model, list(map(module["predict"], rows)), outputs, wanted)

    with sqlite3.connect(":memory:") as connection:
        data.to_sql("data", connection)
        scored = pd.read_sql(tc.build(model, "sql", dialect="sqlite", table="data"), connection)
    connection.close()
    assert_answers(
        model,
        scored.filter(like="prediction").iloc[:, 0],
        scored[model.output_names].to_numpy(),
        wanted,
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", WRAPPED)
def test_each_target_and_layout_agrees_with_the_library_on_probes(name):
    program("cc"), program("node")
    fitted, data = fitted_case(name)
    model, at = tc.convert(fitted, data=data), list(WRAPPED).index(name)
    for target, layout in BUILDS[at % 5 :: 5]:
        # Single precision refuses derived features.
        is_double = target == "c" and len(model.features) > len(model.columns)
        options = {"optimize": layout, "precision": "double" if is_double else None}
        report = tc.verify(model, target, against=fitted, data=data, probes=300, **options)
        assert report.ok and report.reference.startswith("scikit-learn"), str(report)


@pytest.mark.parametrize("name", ["tied voting", "forests against the rest"])
def test_compiled_code_breaks_ties_as_the_library_does(name):
    program("cc")
    fitted, data = fitted_case(name)
    rows, fast = pd.concat([shuffled(data)] * 2), tc.compile(tc.convert(fitted))
    wanted = library_answers(fitted, rows)
    assert (np.ptp(np.sort(wanted[1])[:, -2:], axis=1) < 1e-12).any()
    assert_answers(fast.model, fast.predict(rows), fast.predict_proba(rows), wanted)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 20))]
)
def test_random_nestings(seed, tmp_path):
    assert_model_is_exact(*random_nesting(seed), tmp_path)


@pytest.mark.parametrize(
    ("name", "is_plain"),
    [
        ("prefit isotonic", False),
        ("one calibrator", False),
        ("threshold on a row", True),
        ("threshold of a forest", True),
        ("AdaBoost", True),
        ("isolation of a share", True),
    ],
)
def test_a_label_that_one_score_decides_has_a_cutoff(name, is_plain):
    model = tc.convert(fitted_case(name)[0])
    assert model.computation.cutoff and model.head.is_plain == is_plain


@pytest.mark.parametrize("name", ["bagged trees", "log target", "AdaBoost, three classes"])
def test_what_needs_no_members_has_none(name):
    assert tc.convert(fitted_case(name)[0]).head.is_plain


def test_rows_on_a_threshold_from_a_roc_curve_keep_their_label_despite_float32_sums():
    data, target = wrapped.training_data(2, is_raw=False)
    target = (target == "class 1").astype(int)
    booster = wrapped.frozen(make("XGB"), data, target)
    isotonic = calibrated(booster).fit(data, target)
    for member in booster, isotonic:
        for threshold in np.unique(member.predict_proba(data)[:, 1])[1:9].tolist():
            fitted = wrapped.FixedThresholdClassifier(member, threshold=threshold)
            try:
                model = tc.convert(fitted)
            except tc.UnsupportedError as error:  # this SciPy's flat parts are uneven
                assert member is isotonic and "lower the threshold by 1e-6" in str(error)
                model = tc.convert(fitted.set_params(threshold=threshold - 1e-6))
            assert model.predict(data).tolist() == fitted.predict(data).tolist()


def test_members_with_other_categories_and_lookups_share_the_columns():
    data, target = wrapped.training_data(2, is_raw=True)
    data = data.fillna({"city": "unknown"})
    data.loc[::60, "city"] = ["A", "B", "C", "X", "Y"]  # so each fold lacks some categories
    options = {"cat_features": ("city", "plan", "zone"), "max_ctr_complexity": 2, "iterations": 20}
    forest = wrapped.prepared(make("RandomForest"), 2)
    fitted = calibrated(wrapped.soft(make("CatBoost", **options), forest), cv=2).fit(data, target)
    model, rows = tc.convert(fitted, data=data), shuffled(data)
    assert model.lookup_tables and model.column_names == list(data)
    rows.loc[::7, "city"] = "never seen"
    wanted = library_answers(fitted, rows)
    assert_answers(model, model.predict(rows), model.predict_proba(rows), wanted)


def refusals():
    from sklearn import ensemble, linear_model, preprocessing
    from sklearn.multiclass import OneVsRestClassifier

    forest, bagging = make("RandomForest"), make("Bagging", estimator=make("GradientBoosting"))
    yield wrapped.soft(forest, linear_model.LogisticRegression()), 2, "LogisticRegression is not"
    yield ensemble.VotingClassifier([("a", forest)]), 2, 'use voting="soft"'
    yield make("AdaBoost", estimator=forest), 2, "each RandomForestClassifier predicts"
    yield OneVsRestClassifier(bagging), 3, "decision_function of BaggingClassifier of Gradient"
    yield ensemble.StackingClassifier([("a", forest)], cv=2), 2, "StackingClassifier is not"
    rare = [(np.arange(300)[::-1][:2], np.arange(300))]
    yield calibrated(forest, cv=rare), 3, "needs all 3 in ascending order"
    for inverse, reason in [
        (np.tan, "tan is not one of"),
        (lambda y: y * np.abs(y), "absolute is not one of"),
        (lambda y: y + np.exp(y), "uses its argument twice"),
        (lambda y: y - y.mean(), "inverse_func <lambda> cannot be compiled"),
        (lambda y: y * (2 if isinstance(y, np.ndarray) else 1), "does not compute what"),
    ]:
        functions = {"func": np.log, "inverse_func": inverse, "check_inverse": False}
        yield wrapped.transformed(wrapped.regressor("DecisionTree"), **functions), 0, reason
    bins = preprocessing.KBinsDiscretizer(encode="ordinal")
    yield wrapped.transformed(wrapped.regressor("DecisionTree"), bins), 0, "KBinsDiscretizer"


def test_what_cannot_be_exact_is_refused_by_name():
    for estimator, n_classes, message in refusals():
        with warnings.catch_warnings(action="ignore"):
            estimator.fit(*wrapped.training_data(n_classes, is_raw=False))
        with pytest.raises(tc.UnsupportedError, match=message):
            tc.convert(estimator)
    with pytest.raises(tc.ModelError, match="CalibratedClassifierCV is not fitted"):
        tc.convert(calibrated(make("RandomForest")))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["isotonic forest folds", "tuned and calibrated", "isolation"])
def test_a_skops_file_opens_without_trust(name, tmp_path):
    fitted, data = fitted_case(name)
    pytest.importorskip("skops.io").dump(fitted, tmp_path / "model.skops")
    assert tc.load(tmp_path / "model.skops").predict(data).tolist() == fitted.predict(data).tolist()
