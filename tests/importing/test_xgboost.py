import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.importing.checks import TARGETS, assert_predicts_alike, assert_verifies, table, target
from treecompile.model import ColumnType
from treecompile.model.json_writer import to_json

xgb = pytest.importorskip("xgboost")
pytest.importorskip("sklearn")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

VERSION = tuple(map(int, xgb.__version__.split(".")[:2]))
SMALL = {"n_estimators": 5, "max_depth": 3, "n_jobs": 1, "enable_categorical": True}
VECTOR = {"multi_strategy": "multi_output_tree"}

REGRESSORS = {
    "squared": ("value", {}),
    "exact": ("value", {"tree_method": "exact", "enable_categorical": False}),
    "pruned": ("value", {"tree_method": "exact", "gamma": 40, "enable_categorical": False}),
    "lossguide": ("value", {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 12}),
    "one_leaf": ("value", {"gamma": 1e9}),
    "squared_log": ("positive", {"objective": "reg:squaredlogerror"}),
    "huber": ("value", {"objective": "reg:pseudohubererror"}),
    "absolute": ("value", {"objective": "reg:absoluteerror"}),
    "logistic": ("share", {"objective": "reg:logistic"}),
    "binary_objective": ("binary", {"objective": "binary:logistic"}),
    "poisson": ("positive", {"objective": "count:poisson"}),
    "gamma": ("positive", {"objective": "reg:gamma"}),
    "tweedie": ("positive", {"objective": "reg:tweedie"}),
    "cox": ("positive", {"objective": "survival:cox"}),
    "quantile": ("value", {"objective": "reg:quantileerror", "quantile_alpha": 0.3}),
    "quantiles": ("value", {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55]}),
    "two_targets": ("pair", {}),
    "vector_leaves": ("pair", VECTOR),
    "dart": ("value", {"booster": "dart", "rate_drop": 0.5}),
    "number_is_missing": ("value", {"missing": 0.1}),
    "zero_is_missing": ("value", {"missing": 0}),
}
if VERSION >= (3, 4):
    REGRESSORS["expectiles"] = (
        "value",
        {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.5, 0.8]},
    )
CLASSIFIERS = {
    "binary": ("binary", {}),
    "base_score": ("binary", {"base_score": 0.2, "n_estimators": 1, "max_depth": 1}),
    "raw": ("binary", {"objective": "binary:logitraw"}),
    "hinge": ("binary", {"objective": "binary:hinge"}),
    "softprob": ("three", {}),
    "softmax": ("three", {"objective": "multi:softmax"}),
    "parallel": ("three", {"num_parallel_tree": 2, "subsample": 0.7}),
    "vector_classes": ("three", VECTOR),
    "dart_classes": ("three", {"booster": "dart", "rate_drop": 0.5}),
    "multi_label": ("flags", {}),
}
CASES = [*REGRESSORS, *CLASSIFIERS, "forest", "ranker"]
NAMED = ["binary", "softprob", "dart", "zero_is_missing", *["vector_leaves"] * (VERSION >= (3, 4))]


@cache
def fit(case, categories=False):
    frame = table(categories)
    if case == "forest":
        return xgb.XGBRFClassifier(**SMALL).fit(frame, target("three"))
    if case == "ranker":
        return xgb.XGBRanker(**SMALL).fit(frame, target("three"), qid=np.arange(400) // 20)
    kind, settings = (REGRESSORS | CLASSIFIERS)[case]
    wrapper = xgb.XGBRegressor if case in REGRESSORS else xgb.XGBClassifier
    return wrapper(**SMALL | settings).fit(frame, target(kind))


@pytest.mark.matrix
@pytest.mark.parametrize("language", TARGETS)
@pytest.mark.parametrize(
    ("case", "categories"), [(case, False) for case in CASES] + [(case, True) for case in NAMED]
)
def test_wrappers_match(case, categories, language):
    fitted, frame = fit(case, categories), table(categories)
    model = tc.convert(fitted)
    assert model.feature_names == list(frame.columns)
    assert_predicts_alike(model, fitted, frame)
    assert_verifies(model, fitted, language, frame)


@pytest.mark.parametrize("case", CASES)
def test_json_and_ubjson_hold_the_same_model_as_the_object(case, tmp_path):
    fitted = fit(case)
    missing = fitted.missing
    for name in "model.json", "model.ubj":
        fitted.save_model(tmp_path / name)
        assert to_json(tc.load(tmp_path / name, missing_value=missing)) == to_json(
            tc.convert(fitted)
        )


@pytest.mark.parametrize("language", TARGETS)
@pytest.mark.parametrize("case", ["binary", "softmax", "hinge", "raw", "dart", "multi_label"])
def test_bare_boosters_and_their_files_match(case, language, tmp_path):
    booster = fit(case, categories=True).get_booster()
    booster.save_model(path := tmp_path / "saved.json")
    assert to_json(tc.load(path)) == to_json(tc.convert(booster))
    assert_verifies(tc.load(path), path, language, table(categories=True))


@pytest.mark.parametrize("language", TARGETS)
def test_survival_times(language):
    times = target("positive")
    matrix = xgb.DMatrix(table(), label_lower_bound=times, label_upper_bound=times + 1)
    booster = xgb.train({"objective": "survival:aft", "max_depth": 3, "nthread": 1}, matrix, 4)
    np.testing.assert_allclose(tc.convert(booster).predict(table()), booster.predict(matrix), 1e-5)
    assert_verifies(tc.convert(booster), booster, language)


@pytest.mark.parametrize("language", TARGETS)
def test_bare_codes_are_rounded_and_cut_as_xgboost_does(language):
    rows = table().to_numpy()
    fitted = xgb.XGBRegressor(**SMALL, feature_types=list("qqqc")).fit(rows, target())
    model = tc.convert(fitted)
    rows = np.tile(rows[:40], (8, 1))
    rows[:, 3] = np.repeat([-0.5, -1e-50, 0.9, 2.99999999, 3.5, 99, 2**24, np.nan], 40)
    assert_predicts_alike(model, fitted, rows)
    assert_verifies(model, fitted, language, rows)
    assert "only codes for the categories of 'f3'" in model.source.notes[0]


@pytest.mark.parametrize("wrapper", [xgb.XGBClassifier, xgb.XGBRegressor])
@pytest.mark.parametrize("objective", ["multi:softprob", "multi:softmax"])
def test_two_classes_with_a_score_each(wrapper, objective):
    fitted = wrapper(**SMALL, objective=objective, num_class=2).fit(table(), target("binary"))
    assert tc.convert(fitted).classes == (0, 1)
    assert_verifies(tc.convert(fitted), fitted, "python")


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@pytest.mark.parametrize("count", [200, 1200])
def test_many_small_trees_in_sql(count, dialect):
    pytest.importorskip("duckdb")
    fitted = xgb.XGBRegressor(n_estimators=count, max_depth=1, n_jobs=1).fit(table(), target())
    report = tc.verify(tc.convert(fitted), "sql", against=fitted, dialect=dialect, probes=500)
    assert report.ok, str(report)


def test_categories_are_known_by_name_and_an_unseen_one_is_missing():
    model = tc.convert(fit("binary", categories=True))
    assert (model.features[1].type, model.features[3].categories) == (
        ColumnType.TEXT,
        (-3, 5, 70, 1000),
    )
    frame = table(categories=True)
    unseen = model.predict_proba(frame.assign(city="Atlantis", store=6))
    assert np.array_equal(unseen, model.predict_proba(frame.assign(city=None, store=np.nan)))


def test_names_outside_ascii_are_right_or_refused():
    names = ["größe", "日本", "a", "zz"]
    frame = pd.DataFrame({"c": pd.Categorical(names * 30)})
    fitted = xgb.XGBRegressor(**SMALL).fit(frame, np.arange(120) % 4)
    if VERSION < (3, 4):
        with pytest.raises(tc.UnsupportedError, match="cut short the category names of 'c'"):
            tc.convert(fitted)
    model = tc.convert(fitted, data=frame.astype(str) if VERSION < (3, 4) else None)
    assert sorted(model.features[0].categories) == sorted(names)
    assert_predicts_alike(model, fitted, frame)
    assert_verifies(model, fitted, "python")


def test_early_stopping_follows_the_object_or_what_wrote_the_file(tmp_path):
    frame, labels = table(), target("three")
    settings = {"n_estimators": 60, "learning_rate": 1, "early_stopping_rounds": 3}
    fitted = xgb.XGBClassifier(**SMALL | settings, num_parallel_tree=2)
    fitted.fit(frame[:200], labels[:200], eval_set=[(frame[200:], labels[200:])], verbose=False)
    booster = fitted.get_booster()
    best, every = 6 * (fitted.best_iteration + 1), 6 * booster.num_boosted_rounds()
    assert best < every
    fitted.save_model(wrapped := tmp_path / "wrapper.json")
    booster.save_model(bare := tmp_path / "booster.json")

    for source, count in (fitted, best), (booster, every), (wrapped, best), (bare, every):
        read = tc.load if source in (wrapped, bare) else tc.convert
        model = read(source)
        assert model.forest.n_trees == count
        assert ("rounds='all'" if count == best else "rounds='best'") in model.source.notes[0]
        assert_verifies(model, source, "python")
        assert read(source, rounds="best").forest.n_trees == best
        assert read(source, rounds="all").forest.n_trees == every
    assert_predicts_alike(tc.load(wrapped), fitted, frame)


def edited(tmp_path, change):
    document = json.loads(fit("squared").get_booster().save_raw("json"))
    change(document, document["learner"]["gradient_booster"]["model"]["trees"][0])
    (tmp_path / "edited.json").write_text(json.dumps(document))
    return tmp_path / "edited.json"


def test_the_training_table_restores_names_that_an_old_file_lacks(tmp_path):
    frame = table(categories=True).astype({"city": str, "store": int})
    typed = frame.astype({"city": "category", "store": "category"})
    fitted = xgb.XGBRegressor(**SMALL).fit(typed, target())
    document = json.loads(fitted.get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"].pop("cats", None)
    (path := tmp_path / "old.json").write_text(json.dumps(document))
    for data, unknown in (None, "'city', 'store'"), (frame, "'city':"):
        with pytest.raises(
            tc.UnsupportedError, match=f"only codes for the categories of {unknown}"
        ):
            tc.load(path, data=data)
    codes = typed.assign(city=typed["city"].cat.codes, store=typed["store"].cat.codes)
    for options in {"data": codes}, {"category_columns": []}:
        predicted = tc.load(path, **options).predict(codes)
        np.testing.assert_allclose(predicted, fitted.predict(typed), atol=1e-5)
    for options in {"data": typed}, {"data": frame, "category_columns": ["city", "store"]}:
        model = tc.load(path, **options)
        assert_predicts_alike(model, fitted, typed)
        assert_verifies(model, path, "python", frame)
    with pytest.raises(tc.DataError, match="fewer categories of 'city'"):
        tc.load(path, data=frame[:1], category_columns=["city"])


def test_a_new_harmless_key_is_no_reason_to_refuse(tmp_path):
    def add_keys(document, tree):
        document["novelty"] = document["learner"]["novelty"] = tree["novelty"] = {"a": [1]}

    assert to_json(tc.load(edited(tmp_path, add_keys))) == to_json(tc.convert(fit("squared")))


def test_no_number_is_below_minus_infinity(tmp_path):
    path = edited(tmp_path, lambda _, tree: tree["split_conditions"].__setitem__(0, -np.inf))
    assert_verifies(tc.load(path), path, "python")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, _: d["learner"]["objective"].update(name="reg:novel"), "'reg:novel' is unknown"),
        (lambda _, tree: tree["split_type"].__setitem__(0, 2), "split type 2 is unknown"),
        (lambda d, _: d.update(version=[4, 0, 0]), "XGBoost 4.0.0, which is too new"),
    ],
)
def test_what_is_unknown_is_refused_by_name(tmp_path, change, message):
    with pytest.raises(tc.TreecompileError, match=message):
        tc.load(edited(tmp_path, change))


def test_other_objects_are_refused_by_name(tmp_path):
    class Shifted(xgb.XGBRegressor):
        def predict(self, rows):
            return super().predict(rows) + 1

    linear = xgb.XGBRegressor(booster="gblinear", n_estimators=2).fit(table(), target())
    for source, message in [
        (linear, "'gblinear' is not made of trees"),
        (xgb.XGBRegressor(), "XGBRegressor is not fitted"),
        (xgb.DMatrix(table()), "DMatrix is not a model"),
        (Shifted(), "Shifted replaces XGBoost's own way to predict"),
    ]:
        with pytest.raises(tc.TreecompileError, match=message):
            tc.convert(source)
    for form in "json", "text":
        fit("squared").get_booster().dump_model(tmp_path / "dump", dump_format=form)
        with pytest.raises(tc.UnsupportedError, match="dump lacks the base score"):
            tc.load(tmp_path / "dump")


@pytest.mark.slow
def test_tuned_c_matches():
    fitted, frame = fit("softprob", categories=True), table(categories=True)
    assert_verifies(tc.convert(fitted, data=frame), fitted, "c", frame, optimize="speed")


def test_verify_notices_a_model_that_is_not_the_librarys():
    report = tc.verify(tc.convert(fit("squared")), "python", against=fit("huber"))
    assert not report.ok
    assert f"XGBoost {xgb.__version__}" in str(report)
