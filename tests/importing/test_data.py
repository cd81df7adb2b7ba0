"""What an import learns from `data`, how it checks itself on it, and what it assumes without it."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.importing.checks import SAMPLES, assert_predicts_alike, table, target

xgboost = pytest.importorskip("xgboost")
lightgbm = pytest.importorskip("lightgbm")
pytest.importorskip("sklearn")

from scipy import sparse  # noqa: E402
from sklearn.compose import make_column_transformer  # noqa: E402
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor  # noqa: E402
from sklearn.impute import SimpleImputer  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler  # noqa: E402
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor  # noqa: E402


def booster(**settings):
    return xgboost.XGBRegressor(n_estimators=8, n_jobs=1, enable_categorical=True, **settings)


def silently(fitted, **options):
    with warnings.catch_warnings(action="error"):
        return tc.convert(fitted, **options)


def test_the_thresholds_of_xgboost_show_the_float_width():
    doubles = table() + 40
    fitted = make_pipeline(StandardScaler(), booster()).fit(doubles, target())
    assert_predicts_alike(silently(fitted), fitted, doubles)
    fitted.fit(singles := doubles.astype("f4"), target())
    with pytest.warns(tc.AssumptionWarning, match="thresholds show .* float32"):
        assert_predicts_alike(tc.convert(fitted), fitted, singles)
    for frame in singles, doubles:  # the data decides, whatever the fitting saw
        assert_predicts_alike(silently(fitted, data=frame), fitted, frame)


def test_the_thresholds_of_xgboost_show_float16():
    halves = (table() + 7).astype("f2")
    fitted = make_pipeline(StandardScaler(), booster()).fit(halves, target())
    with pytest.warns(tc.AssumptionWarning, match="thresholds show .* float16"):
        assert_predicts_alike(tc.convert(fitted), fitted, halves)


def test_a_form_of_missing_words_that_nothing_shows_is_a_warning():
    words = pd.DataFrame({"town": pd.Series(["a", "b", np.nan] * 9, dtype=object)})
    fitted = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeRegressor())
    fitted.fit(words, [0, 1, 9] * 9)
    with pytest.warns(tc.AssumptionWarning, match="empty text in 'town' to be missing"):
        tc.convert(fitted)
    silently(fitted, data=words)
    with pytest.raises(tc.UnsupportedError, match="town=None"):
        tc.convert(fitted, data=words.where(words.notna(), None))
    silently(fitted.fit(words.fillna("c"), [0, 1, 9] * 9))


WORD_STEPS = {
    "one-hot": lambda: [OneHotEncoder(handle_unknown="ignore")],
    "strict": lambda: [OneHotEncoder(drop="first")],
    "imputed": lambda: [
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(handle_unknown="ignore"),
    ],
    "sum of one column's flags": lambda: [
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        FunctionTransformer(lambda x: x[:, 2:3] + 2 * x[:, -2:-1] + 4 * x[:, -1:]),
    ],
    "formula of two columns": lambda: [
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        FunctionTransformer(lambda x: 4 * x[:, -1:] + x[:, :1] * x[:, 2:3]),
    ],
}


@pytest.mark.matrix
@pytest.mark.parametrize("steps", WORD_STEPS)
@pytest.mark.parametrize(
    "cells",
    [
        ["a", "b"],
        ["a", "b", None],
        ["a", "b", np.nan],
        ["a", "b", ""],
        ["a", "b", "", None],
        ["a", "b", "", np.nan],
        ["a", "b", None, np.nan],
        [False, True, None],
        [1, 5, None],
        [1, 5, np.nan],
    ],
    ids=repr,
)
def test_each_form_of_a_missing_cell_agrees_or_is_named(steps, cells):
    def frame(towns):
        return pd.DataFrame(
            {"plan": np.resize(["u", "v"], len(towns)), "town": towns}, dtype=object
        )

    training = frame([cell for cell in cells for _ in range(4)])
    fitted = make_pipeline(*WORD_STEPS[steps](), DecisionTreeRegressor(random_state=0))
    fitted.fit(training, np.repeat(np.arange(len(cells)) ** 2, 4))
    try:
        model = tc.convert(fitted)
    except tc.UnsupportedError as error:
        assert "tells None from NaN in column 'town'" in str(error)
        assert None in cells and (np.nan in cells or steps == "imputed")
        return
    assert_predicts_alike(model, fitted, training)
    for form in [None, np.nan, ""] if "a" in cells else [None, np.nan]:
        rows = frame([cells[0], form, form])
        try:
            wanted = fitted.predict(rows)
        except (TypeError, ValueError):
            continue
        if not np.allclose(model.predict(rows), wanted):
            assert any("'town' to be missing" in note for note in model.source.notes)
            with pytest.raises(tc.UnsupportedError, match=f"town={form!r}"):
                tc.convert(fitted, data=rows)


def test_data_that_the_library_refuses_as_it_is_is_not_checked_in_silence():
    words = pd.DataFrame({"town": ["a", "b", "c"] * 9})
    fitted = booster().fit(words.astype("category"), [0, 1, 9] * 9)
    with pytest.warns(tc.AssumptionWarning, match="refuses the data as it is"):
        model = tc.convert(fitted, data=words)
    assert "treecompile's reading" in str(tc.verify(model, "python", against=fitted, data=words))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("kept", [[], ["select", "count"]])
def test_probes_of_a_formula_have_the_type_of_its_columns(dtype, kept):
    frame = table().fillna(0).astype(dtype)
    ratio = FunctionTransformer(lambda x: x[kept].assign(ratio=x["select"] / (x["count"] + 1)))
    fitted = make_pipeline(ratio, booster()).fit(frame, target())
    model = tc.convert(fitted, data=frame)
    assert tc.verify(model, "python", against=fitted, data=frame).ok


def test_a_width_that_nothing_shows_is_a_warning():
    fitted = make_pipeline(StandardScaler(), DecisionTreeRegressor()).fit(table(), target())
    with pytest.warns(tc.AssumptionWarning, match="to be float64") as caught:
        tc.convert(fitted)
    assert caught[0].filename == __file__
    silently(fitted, data=table())
    silently(make_pipeline(SimpleImputer(), *fitted).fit(table(), target()))


@pytest.mark.parametrize("missing", [np.nan, 3.0])
def test_xgboost_on_a_sparse_matrix(missing):
    matrix = sparse.csr_matrix(table().assign(flag=table()["count"] > 4).to_numpy(float))
    fitted = booster(missing=missing).fit(matrix, target())
    model = silently(fitted, data=matrix)
    np.testing.assert_allclose(model.predict(matrix.toarray()), fitted.predict(matrix), atol=1e-5)
    assert tc.verify(model, "python", against=fitted, data=matrix).ok
    assert not tc.verify(tc.convert(fitted), "python", against=fitted, data=matrix).ok


def test_flags_that_are_one_or_absent_suggest_a_sparse_matrix():
    matrix = sparse.csr_matrix((table() > 0).to_numpy(float))
    with pytest.warns(tc.AssumptionWarning, match="sparse matrix.*missing_value=0"):
        tc.convert(booster().fit(matrix, target()))


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("lowest", [-3, 0.5, 1000])
def test_any_numbers_may_have_come_in_a_sparse_matrix(method, lowest, tmp_path):
    rng = np.random.default_rng(0)
    rows = (lowest + 6 * rng.random((300, 4))) * (rng.random((300, 4)) < 0.5)
    matrix, values = sparse.csr_matrix(rows), np.sin(rows).sum(axis=1)
    fitted = xgboost.XGBRegressor(n_estimators=8, n_jobs=1, tree_method=method).fit(matrix, values)
    named = xgboost.DMatrix(matrix, values, feature_names=list("abcd"))
    xgboost.train({"tree_method": method, "nthread": 1}, named).save_model(tmp_path / "named.json")
    with pytest.warns(tc.AssumptionWarning, match="sparse matrix.*missing_value=0"):
        assert_predicts_alike(tc.convert(fitted), fitted, rows)
    with pytest.warns(tc.AssumptionWarning, match="sparse matrix"):
        tc.load(tmp_path / "named.json")
    assert_predicts_alike(silently(fitted, missing_value=np.nan), fitted, rows)
    absent = silently(fitted, missing_value=0)
    np.testing.assert_allclose(absent.predict(rows), fitted.predict(matrix), atol=1e-5)
    silently(fitted.fit(rows, values))


def test_sparsity_that_a_frame_or_a_step_shows_needs_no_warning():
    silently(booster().fit(table(), target()))
    cities = table(categories=True)[["city"]].to_numpy()
    fitted = make_pipeline(OneHotEncoder(), booster()).fit(cities, target())
    assert_predicts_alike(silently(fitted), fitted, cities)


def test_a_difference_is_refused_with_its_row():
    matrix = sparse.csr_matrix(table().fillna(0).to_numpy())
    fitted = booster().fit(matrix, target())
    matrix.data[matrix.indptr[5] : matrix.indptr[6]] = 0  # a stored zero is not absent
    message = r"differs from XGBoost .* on 1 row .*\n  row 6: f0=0.0, .*\n  XGBoost .*\n  the model"
    with pytest.raises(tc.UnsupportedError, match=message) as caught:
        tc.convert(fitted, data=matrix)
    assert caught.value.option == "data"


@pytest.mark.parametrize("kind", ["pandas", "polars", "csr"])
def test_every_block_of_a_large_table_is_checked(kind, monkeypatch):
    monkeypatch.setattr("treecompile.verification.imports._BLOCK_CELLS", 600)
    frame = table().fillna(0).astype("f4")
    polars = pytest.importorskip("polars")
    data = {"pandas": frame, "polars": polars.from_pandas(frame), "csr": sparse.coo_array(frame)}[
        kind
    ]
    fitted = make_pipeline(StandardScaler(with_mean=False), booster()).fit(data, target())
    silently(fitted, data=data)
    honest = fitted.predict
    # A wrong answer in the last of three blocks, which has 100 rows.
    monkeypatch.setattr(type(fitted), "predict", lambda _, x: honest(x) + (x.shape[0] == 100))
    with pytest.raises(tc.UnsupportedError, match="row 301: "):
        tc.convert(fitted, data=data)


def test_none_beside_nan_is_found_on_the_data():
    frame = pd.DataFrame({"city": np.resize(np.array(["Oslo", np.nan], object), 20)}, dtype=object)
    steps = SimpleImputer(strategy="constant"), OneHotEncoder(handle_unknown="ignore", drop="first")
    fitted = make_pipeline(*steps, DecisionTreeRegressor()).fit(frame, frame["city"].isna())
    frame.loc[7, "city"] = None
    with pytest.raises(tc.UnsupportedError, match="row 8: city=None"):
        tc.convert(fitted, data=frame)


def test_rows_that_were_not_checked_are_a_warning():
    fitted = GradientBoostingRegressor(n_estimators=2).fit(table().fillna(0), target())
    count = table()["select"].isna().sum()
    with pytest.warns(tc.AssumptionWarning, match=f"refuses {count} of the data's 400 rows"):
        tc.convert(fitted, data=table())
    with pytest.warns(tc.AssumptionWarning, match="not checked on the data"):
        tc.load(SAMPLES / "xgboost-1.2-logistic.bin", data=np.zeros((3, 2)))


@pytest.mark.parametrize("size", [1, 2, 4])
def test_unsigned_categories_keep_their_values(size, tmp_path):
    """XGBoost saves them as signed numbers, with the next type."""
    signed = pd.DataFrame({"zip": pd.Categorical(np.resize([-3, -2, 5], 99).astype(f"i{size}"))})
    fitted = booster().fit(signed, np.resize([4, 0, 2], 99))
    document = json.loads(fitted.get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["cats"]["enc"][0]["type"] += 1
    (tmp_path / "model.json").write_text(json.dumps(document))
    predicted = tc.load(tmp_path / "model.json").predict(np.asarray(signed, int) % 256**size)
    np.testing.assert_allclose(predicted, fitted.predict(signed), atol=1e-5)


def test_lightgbm_rounds_an_array_of_large_integers():
    rows = 2**26 + np.arange(400)[:, None]
    fitted = lightgbm.LGBMRegressor(n_estimators=3, n_jobs=1, verbose=-1).fit(rows * 1.0, target())
    assert (fitted.predict(rows) != fitted.predict(rows * 1.0)).any()
    for data in rows, rows * 1.0:
        assert_predicts_alike(tc.convert(fitted, data=data), fitted, data)


def test_a_bin_between_two_infinities():
    rows = np.resize([-np.inf, np.inf, np.nan], (300, 1))
    with warnings.catch_warnings(action="ignore"):
        fitted = HistGradientBoostingRegressor(max_iter=3).fit(rows, np.resize([0, 1, 5], 300))
    assert np.isnan(fitted._bin_mapper.bin_thresholds_[0]).any()
    assert_predicts_alike(tc.convert(fitted), fitted, np.append(rows, [[0]], axis=0))


def test_words_that_pandas_reads_as_missing(cli, tmp_path):
    words = np.resize(["Gd", "NA", "Po", "None", "Po"], 60)
    pd.DataFrame({"pool": words, "area": np.resize(["NA", "3"], 60)}).to_csv("a.csv", index=False)
    frame = pd.read_csv("a.csv")
    steps = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["pool"]))
    prices = frame["pool"].isna() * 5.0
    fitted = make_pipeline(steps, DecisionTreeRegressor()).fit(frame, prices)
    tc.convert(fitted).save("model.json")
    result = cli("predict", "model.json", "a.csv")
    assert list(map(float, result.out.split()[1:])) == prices.tolist()
    assert "read 'NA' among words as missing" in result.err
    # In memory it is a word like any other, as it is to the pipeline.
    assert_predicts_alike(tc.convert(fitted), fitted, frame.assign(pool=words))

    model = tc.convert(fitted, data="a.csv")
    exec(tc.build(model, "python"), code := {})
    assert [code["predict"]({"pool": word}) for word in words] == prices.tolist()
    assert tc.verify(model, "python", against=fitted, data="a.csv").ok


@pytest.mark.parametrize(
    "options",
    [
        {"classes": ["yes", "no"]},
        {"classes": ["Yes", "never"]},
        {"feature_names": ["count", "select", "it's x", "unit price"]},
        {"feature_names": ["select", "a", "b", "c"]},
    ],
)
def test_names_cannot_be_reordered(options):
    fitted = DecisionTreeClassifier(max_depth=2).fit(table(), target("yes_no"))
    with pytest.raises(tc.OptionError, match="renames and cannot reorder"):
        tc.convert(fitted, **options)


def test_numbered_classes_may_shift_but_not_swap(cli):
    path = SAMPLES / "lightgbm-4.7-binary.txt"
    assert tc.load(path, classes=[1, 2]).classes == (1, 2)
    assert "cannot reorder" in cli("show", path, "--classes", "1,0").err
    assert "cannot reorder" in cli("show", path, "--feature-names", "age,unit price,city").err


@pytest.mark.parametrize("is_pipeline", [True, False])
def test_a_saved_model_is_verified_though_it_lacks_unused_categories(is_pipeline, tmp_path):
    frame = table(categories=True)[["count", "city", "store"]]
    steps = make_column_transformer((OneHotEncoder(), ["city", "store"]), remainder="passthrough")
    fitted = make_pipeline(steps, booster()) if is_pipeline else booster()
    tc.convert(fitted.fit(frame, frame["count"] > 3)).save(tmp_path / "model.json")
    model = tc.load(tmp_path / "model.json")
    assert not model.columns[1].categories
    assert tc.verify(model, "python", against=fitted).ok
