from functools import cache

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.importing.checks import (
    CITIES,
    TARGETS,
    assert_predicts_alike,
    assert_verifies,
    table,
    target,
)
from treecompile.model import ColumnType
from treecompile.model.json_writer import to_json

lgb = pytest.importorskip("lightgbm")
pytest.importorskip("sklearn")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SMALL = {
    "n_estimators": 5, "num_leaves": 10, "min_child_samples": 5, "min_data_per_group": 5,
    "cat_smooth": 1, "n_jobs": 1, "verbose": -1,
}  # fmt: skip
FOREST = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}


def squared_error(labels, scores):
    return scores - labels, np.ones_like(scores)


REGRESSORS = {
    "squared": ("value", {}),
    "zero_as_missing": ("value", {"zero_as_missing": True}),
    "no_missing": ("value", {"use_missing": False}),
    "one_leaf": ("value", {"min_child_samples": 1000}),
    "sqrt": ("value", {"reg_sqrt": True}),
    "dart": ("value", {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0}),
    "forest": ("value", FOREST),
    "custom": ("value", {"objective": squared_error}),
    "binary_objective": ("binary", {"objective": "binary"}),
    **{
        name: ("value", {"objective": name}) for name in ("l1", "huber", "fair", "quantile", "mape")
    },
    **{name: ("positive", {"objective": name}) for name in ("poisson", "gamma", "tweedie")},
    **{name: ("share", {"objective": name}) for name in ("cross_entropy", "cross_entropy_lambda")},
}
CLASSIFIERS = {
    "binary": ("yes_no", {}),
    "steep": ("binary", {"sigmoid": 2.5}),
    "multiclass": ("words", {}),
    "one_versus_all": ("three", {"objective": "multiclassova", "sigmoid": 0.7}),
    "binary_forest": ("binary", FOREST),
    "multiclass_forest": ("three", FOREST),
}
CASES = [*REGRESSORS, *CLASSIFIERS, "ranker"]


@cache
def fit(case):
    frame = table(categories=True)
    if case == "ranker":
        return lgb.LGBMRanker(**SMALL).fit(frame, target("three"), group=[20] * 20)
    kind, settings = (REGRESSORS | CLASSIFIERS)[case]
    wrapper = lgb.LGBMRegressor if case in REGRESSORS else lgb.LGBMClassifier
    return wrapper(**SMALL | settings).fit(frame, target(kind))


def regressor(frame, labels=None, categorical_feature="auto", **settings):
    labels = target() if labels is None else labels
    fitted = lgb.LGBMRegressor(**SMALL | settings)
    return fitted.fit(frame, labels, categorical_feature=categorical_feature)


@pytest.mark.matrix
@pytest.mark.parametrize("language", TARGETS)
@pytest.mark.parametrize("case", CASES)
def test_wrappers_match(case, language):
    fitted, frame = fit(case), table(categories=True)
    model = tc.convert(fitted, data=frame)
    assert model.feature_names == list(frame.columns)
    assert_predicts_alike(model, fitted, frame)
    assert_verifies(model, fitted, language, frame)


@pytest.mark.parametrize("language", TARGETS)
@pytest.mark.parametrize("case", ["squared", "binary", "multiclass_forest", "custom"])
def test_boosters_and_their_files_match(case, language, tmp_path):
    booster = fit(case).booster_
    booster.save_model(path := tmp_path / "model.txt")
    assert to_json(tc.load(path)) == to_json(tc.convert(booster))
    assert_verifies(tc.load(path), path, language)


@pytest.mark.parametrize("ending", ["\r\n", "  \n", "\t\r\n"])
def test_other_line_ends_change_nothing(tmp_path, ending):
    text = fit("binary").booster_.model_to_string()
    (path := tmp_path / "model.txt").write_bytes(text.replace("\n", ending).encode())
    assert to_json(tc.load(path)) == to_json(tc.convert(fit("binary").booster_))
    assert_verifies(tc.load(path), path, "python")


@pytest.mark.parametrize("settings", [{}, {"zero_as_missing": True}, {"use_missing": False}])
def test_numbers_next_to_zero_are_zero(settings):
    fitted = regressor(table().to_numpy(), **settings)
    edge = float(np.float32(1e-35))
    near = [0.0, -0.0, 1e-300, -1e-300, edge, -edge, edge * 1.01, -edge * 1.01, np.nan]
    rows = np.tile(table().to_numpy()[:50], (len(near), 1))
    rows[:, 2] = np.repeat(near, 50)
    assert_predicts_alike(tc.convert(fitted), fitted, rows)


@pytest.mark.parametrize("language", TARGETS)
def test_a_hundred_bare_codes_where_only_zero_differs(language):
    rng = np.random.default_rng(1)
    codes = np.arange(2000.0)[:, None] % 100
    labels = np.where(codes[:, 0] == 0, 50, rng.normal(size=100)[codes[:, 0].astype(int)])
    fitted = regressor(codes, labels, categorical_feature=[0])
    rows = np.array([0, np.nan, -0.5, -1, -7, 0.9, 31.5, 32, 99, 100, 1e12, np.inf])[:, None]
    model = tc.convert(fitted)
    assert model.predict(rows)[0] > model.predict(rows)[1] + 10
    assert_predicts_alike(model, fitted, rows)
    assert_verifies(model, fitted, language, rows)


def odd_categories():
    frame = table(categories=True)
    return {
        "ordered": frame.assign(city=frame["city"].cat.as_ordered()),
        "ordered_numbers": frame.assign(store=frame["store"].cat.as_ordered()),
        "booleans": frame.assign(store=pd.Categorical(frame["store"].isin([5, 70]))),
        "fractions": frame.assign(store=frame["store"].cat.rename_categories(lambda x: x / 4)),
        "not_ascii": frame.assign(city=frame["city"].cat.rename_categories(lambda x: f"é{x}日")),
        "missing": frame.assign(city=frame["city"].where(frame["count"] > 1)),
        "constant": frame.assign(store=pd.Categorical(["one"] * len(frame))),
        "constant_ordered": frame.assign(
            **{"unit price": 0.0, "city": pd.Categorical(["one"] * len(frame), ordered=True)}
        ),
        "never_seen": frame.assign(city=frame["city"].cat.set_categories([*CITIES, "Rome"])),
    }


@pytest.mark.matrix
@pytest.mark.parametrize("zero_as_missing", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", odd_categories())
def test_every_kind_of_pandas_category(case, zero_as_missing):
    frame = odd_categories()[case]
    fitted = regressor(frame, zero_as_missing=zero_as_missing)
    model = tc.convert(fitted, feature_names=frame.columns)
    assert_predicts_alike(model, fitted, frame)
    assert_verifies(model, fitted, "python")
    assert_verifies(tc.convert(fitted, data=frame), fitted, "python", frame)


def test_declared_codes_beside_pandas_categories():
    frame = table(categories=True)
    fitted = regressor(frame, categorical_feature=["city", "count"])
    model = tc.convert(fitted, feature_names=frame.columns)
    assert model.features[5].spans
    assert_predicts_alike(model, fitted, frame)
    assert_verifies(model, fitted, "python", frame)


def test_a_list_of_categories_that_fits_two_columns_is_not_guessed_at():
    rng = np.random.default_rng(2)
    sizes = pd.Categorical(rng.choice(["S", "M", "L"], 400), ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"children": rng.integers(3, size=400), "shirt size": sizes})
    fitted = regressor(frame, frame["children"] + 2.0 * sizes.codes)
    with pytest.raises(tc.UnsupportedError, match=r"'children', 'shirt_size'.*category_columns"):
        tc.convert(fitted)
    for options in {"data": frame}, {"category_columns": ["shirt size"]}:
        model = tc.convert(fitted, feature_names=frame.columns, **options)
        assert [feature.type for feature in model.features] == [ColumnType.NUMBER, ColumnType.TEXT]
        assert_predicts_alike(model, fitted, frame)
    with pytest.raises(tc.OptionError, match="does not fit"):
        tc.convert(fitted, category_columns=frame.columns)


@pytest.mark.parametrize("category", ["city", "store", "sold"])
def test_booleans_in_the_training_file_are_not_taken_for_categories(category, tmp_path):
    whole = table(categories=True).assign(sold=pd.Categorical(target() > 0))
    frame = pd.DataFrame({"is new": whole["unit price"] > 0, category: whole[category]})
    frame["shop"] = whole["store"]
    fitted = regressor(frame)
    frame.to_csv(path := tmp_path / "train.csv", index=False)
    for data in path, frame.astype({"is new": object}):
        model = tc.convert(fitted, data=data)
        assert [bool(feature.categories) for feature in model.features] == [False, True, True]
        assert_predicts_alike(model, fitted, frame)


def test_early_stopping_keeps_the_best_rounds():
    frame, labels = table().to_numpy(), target()
    train, held = lgb.Dataset(frame[:200], labels[:200]), lgb.Dataset(frame[200:], labels[200:])
    booster = lgb.train(
        {"learning_rate": 1, "verbose": -1, "num_threads": 1, "early_stopping_round": 3},
        train,
        valid_sets=[held],
        keep_training_booster=True,
    )
    assert tc.convert(booster).forest.n_trees == booster.best_iteration < booster.num_trees()
    assert_predicts_alike(tc.convert(booster), booster, frame)


def test_the_training_frame_is_scored_though_lightgbm_forgot_its_spaces():
    fitted, frame = fit("multiclass"), table(categories=True)
    model = tc.convert(fitted)
    assert model.feature_names[0] == "unit_price"
    assert_predicts_alike(model, fitted, frame)
    assert np.array_equal(model.predict(frame.iloc[:, ::-1]), fitted.predict(frame))
    assert_verifies(model, fitted, "python", frame)


def test_a_model_without_names_takes_a_frame_of_its_width_in_order():
    fitted = regressor(table().to_numpy())
    assert_predicts_alike(tc.convert(fitted), fitted, table())
    with pytest.raises(tc.DataError, match="no column 'Column_0'"):
        tc.convert(fitted).predict(table().assign(label=0))


def test_one_column_never_stands_for_two_features():
    model = tc.convert(regressor(table().to_numpy()), feature_names=["a b", "a_b", "c", "d"])
    with pytest.raises(tc.DataError, match="no column 'a_b'"):
        model.predict({"a b": [1], "c": [1], "d": [1]})


def test_a_booster_that_kept_its_data_knows_the_real_names():
    data = lgb.Dataset(table(), target(), free_raw_data=False)
    booster = lgb.train({"verbose": -1, "num_threads": 1}, data, 2, keep_training_booster=True)
    assert tc.convert(booster).feature_names == list(table().columns)


def test_what_cannot_be_exact_is_refused_by_name(tmp_path):
    with pytest.raises(tc.UnsupportedError, match=r"linear leaves.*linear_tree=False"):
        tc.convert(regressor(table(), linear_tree=True))
    with pytest.raises(tc.UnsupportedError, match="pred_early_stop"):
        tc.convert(regressor(table(), pred_early_stop=True))
    with pytest.raises(tc.ModelError, match="LGBMClassifier is not fitted"):
        tc.convert(lgb.LGBMClassifier())
    text = fit("squared").booster_.model_to_string()
    for content, message in [
        (text.replace("objective=regression", "objective=novel"), "'novel' is unknown"),
        (text.replace("version=v4", "version=v5"), "format 'v5'.*upgrade"),
        (pd.Series(fit("squared").booster_.dump_model()).to_json(), "JSON dump"),
    ]:
        (tmp_path / "model").write_text(content)
        with pytest.raises(tc.TreecompileError, match=message):
            tc.load(tmp_path / "model")


@pytest.mark.slow
def test_tuned_c_matches():
    fitted, frame = fit("zero_as_missing"), table(categories=True)
    assert_verifies(tc.convert(fitted, data=frame), fitted, "c", frame, optimize="speed")


def test_verify_notices_a_model_that_is_not_the_librarys():
    assert not tc.verify(tc.convert(fit("squared")), "python", against=fit("dart")).ok
