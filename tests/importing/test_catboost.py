import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.importing.checks import TARGETS, assert_predicts_alike, assert_verifies, table, target
from treecompile.model import ColumnType
from treecompile.model.hashing import category_hash

cb = pytest.importorskip("catboost")

SMALL = {
    "iterations": 6, "depth": 3, "thread_count": 1, "logging_level": "Silent",
    "allow_writing_files": False,
}  # fmt: skip
NAMED = {"cat_features": ["city", "store"], "iterations": 12}

REGRESSORS = {
    "squared": ("value", {}),
    "nan_max": ("value", {"nan_mode": "Max"}),
    "depthwise": ("value", {"grow_policy": "Depthwise"}),
    "lossguide": ("value", {"grow_policy": "Lossguide", "max_leaves": 6}),
    "no_splits": ("value", {"depth": 0}),
    "quantile": ("value", {"loss_function": "Quantile:alpha=0.3"}),
    "quantiles": ("value", {"loss_function": "MultiQuantile:alpha=0.4,0.5,0.6"}),
    "poisson": ("positive", {"loss_function": "Poisson"}),
    "tweedie": ("positive", {"loss_function": "Tweedie:variance_power=1.5"}),
    "uncertainty": ("value", {"loss_function": "RMSEWithUncertainty"}),
    "two_targets": ("pair", {"loss_function": "MultiRMSE"}),
    "one_hot": ("value", NAMED | {"one_hot_max_size": 10}),
    "counters": ("value", NAMED),
    "counter_only": ("value", NAMED | {"simple_ctr": ["Counter"]}),
    "mean": ("value", NAMED | {"simple_ctr": ["BinarizedTargetMeanValue:TargetBorderCount=3"]}),
    "borders": ("value", NAMED | {"simple_ctr": ["Borders:TargetBorderCount=3:Prior=-1:Prior=2"]}),
}
CLASSIFIERS = {
    "binary": ("yes_no", {}),
    "cross_entropy": ("share", {"loss_function": "CrossEntropy"}),
    "multiclass": ("words", {}),
    "one_versus_all": ("three", {"loss_function": "MultiClassOneVsAll"}),
    "named_order": ("words", {"class_names": ["mid", "low", "high"]}),
    "multi_label": ("flags", {"loss_function": "MultiLogloss"}),
    "default_categories": ("binary", NAMED),
    "buckets": ("three", NAMED | {"grow_policy": "Depthwise"}),
}
CASES = [*REGRESSORS, *CLASSIFIERS]


def frame_for(case):
    return table(categories="cat_features" in (REGRESSORS | CLASSIFIERS)[case][1])


@cache
def fit(case):
    kind, settings = (REGRESSORS | CLASSIFIERS)[case]
    wrapper = cb.CatBoostRegressor if case in REGRESSORS else cb.CatBoostClassifier
    return wrapper(**SMALL | settings).fit(frame_for(case), target(kind))


@pytest.mark.matrix
@pytest.mark.parametrize("language", TARGETS)
@pytest.mark.parametrize("case", CASES)
def test_wrappers_match(case, language):
    fitted, frame = fit(case), frame_for(case)
    model = tc.convert(fitted, data=frame)
    assert model.feature_names == list(frame.columns)
    assert_predicts_alike(model, fitted, frame)
    assert_verifies(model, fitted, language, frame)


@pytest.mark.parametrize("case", ["poisson", "multiclass", "one_hot", "buckets", "multi_label"])
def test_json_saved_with_its_pool_needs_no_data(case, tmp_path):
    fitted, frame = fit(case), frame_for(case)
    pool = cb.Pool(frame, cat_features=fitted.get_cat_feature_indices())
    fitted.save_model(path := tmp_path / "model.json", format="json", pool=pool)
    assert_predicts_alike(tc.load(path), fitted, frame)
    assert_verifies(tc.load(path), path, "python", frame)


@pytest.mark.slow
def test_binary_files(tmp_path):
    fitted, frame = fit("default_categories"), table(categories=True)
    fitted.save_model(path := tmp_path / "model.cbm")
    model = tc.load(path, data=frame)
    assert_predicts_alike(model, fitted, frame)
    assert_verifies(model, path, "python", frame)

    content = path.read_bytes()
    for damaged in content[:500], content[:8] + bytes(reversed(content[8:])):
        path.write_bytes(damaged)
        with pytest.raises(tc.ModelError, match=r"cut short|damaged"):
            tc.load(path, data=frame)


def test_a_moved_threshold_scale_and_bias():
    fitted = fit("binary").copy()
    fitted.set_probability_threshold(0.3)
    fitted.set_scale_and_bias(-1.5, [0.25])
    assert_predicts_alike(tc.convert(fitted), fitted, table())
    assert_verifies(tc.convert(fitted), fitted, "python")


@pytest.mark.parametrize("loss", ["MultiClass", "MultiClassOneVsAll"])
@pytest.mark.parametrize("declared", [{"classes_count": 5}, {"class_names": [4, 3, 2, 1, 0]}])
def test_classes_that_training_never_saw_keep_their_columns(loss, declared):
    fitted = cb.CatBoostClassifier(**SMALL, loss_function=loss, **declared)
    model = tc.convert(fitted.fit(table(), target("three") * 2))
    assert list(model.classes) == fitted.classes_.tolist()
    assert model.predict(table()).tolist() == fitted.predict(table()).ravel().tolist()
    np.testing.assert_allclose(
        model.predict_proba(table()), fitted.predict_proba(table()), atol=1e-12
    )
    assert_verifies(model, fitted, "python")


@pytest.mark.filterwarnings("ignore:Regression loss")
def test_plain_objects_rankers_and_sums_predict_raw_scores():
    plain = cb.CatBoost(SMALL | {"loss_function": "Poisson"}).fit(table(), target("positive"))
    ranker = cb.CatBoostRanker(**SMALL).fit(table(), target("share"), group_id=np.arange(400) // 20)
    counter = cb.CatBoostRanker(**SMALL, loss_function="Poisson")
    counter.fit(table(), target("positive"), group_id=np.arange(400) // 20)
    pairs = [("squared", "quantile"), ("squared", "squared"), ("poisson", "poisson")]
    sums = [cb.sum_models([fit(a), fit(b)], [0.3, 0.7]) for a, b in pairs]
    sums.append(cb.to_regressor(sums[-1]))
    for fitted in plain, ranker, counter, *sums:
        np.testing.assert_allclose(tc.convert(fitted).predict(table()), fitted.predict(table()))
        assert_verifies(tc.convert(fitted), fitted, "python")


def test_a_sum_of_classifiers_with_categories(tmp_path):
    frame, settings = table(categories=True), SMALL | NAMED | {"max_ctr_complexity": 2}
    other = cb.CatBoostClassifier(**settings).fit(frame, target("binary"))
    fitted = cb.to_classifier(cb.sum_models([fit("default_categories"), other], [0.4, 0.6]))
    assert_predicts_alike(tc.convert(fitted, data=frame), fitted, frame)
    fitted.save_model(path := tmp_path / "model.json", format="json")
    assert_predicts_alike(tc.load(path, data=frame), fitted, frame)


def test_an_object_that_was_loaded_from_another_format(tmp_path):
    for form in "coreml", "onnx":
        fit("nan_max").save_model(tmp_path / form, format=form)
    loaded = cb.CatBoostRegressor().load_model(tmp_path / "coreml", format="coreml")
    rows = table().to_numpy()
    np.testing.assert_allclose(tc.convert(loaded).predict(rows), loaded.predict(rows))
    with pytest.raises(tc.UnsupportedError, match="loaded from ONNX: import the ONNX file"):
        tc.convert(cb.CatBoostRegressor().load_model(tmp_path / "onnx", format="onnx"))


def test_names_come_from_the_table_in_the_types_that_it_has():
    frame = table(categories=True).assign(flag=target("binary") == 1)
    settings = SMALL | NAMED | {"cat_features": [1, 3, 6]}
    fitted = cb.CatBoostRegressor(**settings).fit(frame.to_numpy(), target())
    for data in frame, frame.astype({"flag": str, "store": float}):
        model = tc.convert(fitted, data=data)
        kinds = [model.features[index].type for index in (1, 3, 6)]
        assert kinds == [ColumnType.TEXT, ColumnType.NUMBER, ColumnType.BOOLEAN]
        np.testing.assert_allclose(model.predict(frame), fitted.predict(frame.to_numpy()))
    assert_verifies(model, fitted, "python", frame)


def test_small_whole_numbers_need_no_table():
    frame = table(categories=True).drop(columns="city")
    fitted = cb.CatBoostRegressor(**SMALL, cat_features=["store"]).fit(frame, target())
    model = tc.convert(fitted)
    assert set() < set(model.features[2].categories) <= {-3, 5, 70, 1000}
    assert_predicts_alike(model, fitted, frame)


def test_a_missing_category_is_an_unseen_one():
    frame = table(categories=True)
    model = tc.convert(fit("counters"), data=frame)
    wanted = fit("counters").predict(frame.assign(city="Atlantis"))
    np.testing.assert_allclose(model.predict(frame.assign(city=None)), wanted)


def test_the_hash_is_catboosts_at_every_length(tmp_path):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abc xyz"), size)) for size in range(200)] + ["größe", "日本"]
    pool = cb.Pool(pd.DataFrame({"c": texts * 2}), np.arange(404) % 2, cat_features=["c"])
    fitted = cb.CatBoostRegressor(**SMALL).fit(pool)
    fitted.save_model(tmp_path / "model.json", format="json", pool=pool)
    saved = json.loads((tmp_path / "model.json").read_bytes())["features_info"]["cat_features_hash"]
    assert {each["value"]: each["hash"] for each in saved} == {t: category_hash(t) for t in texts}


def test_an_infinite_border_is_refused_by_name():
    rows = np.c_[np.tile([-np.inf, 0, 1], 20)]
    with pytest.raises(tc.UnsupportedError, match="infinite border"):
        tc.convert(cb.CatBoostRegressor(**SMALL).fit(rows, np.isinf(rows[:, 0]) * 1.0))


def test_an_unfitted_model_is_refused():
    with pytest.raises(tc.ModelError, match="CatBoostClassifier is not fitted"):
        tc.convert(cb.CatBoostClassifier())


@pytest.mark.slow
def test_tuned_c_matches():
    fitted, frame = fit("default_categories"), table(categories=True)
    assert_verifies(tc.convert(fitted, data=frame), fitted, "c", frame, optimize="speed")


def test_verify_notices_a_model_that_is_not_the_librarys():
    assert not tc.verify(tc.convert(fit("squared")), "python", against=fit("quantile")).ok
