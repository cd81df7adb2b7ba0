"""What every importer records about the user's columns, and the tables that `data` accepts."""

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.importing.checks import SAMPLES, table, target

LIBRARIES = ["xgboost", "lightgbm", "catboost"]
LIGHTGBM = SAMPLES / "lightgbm-4.7-binary.txt"


def fit(library, frame):
    module = pytest.importorskip(library)
    if library == "xgboost":
        estimator = module.XGBRegressor(n_estimators=3, enable_categorical=True)
    elif library == "lightgbm":
        estimator = module.LGBMRegressor(n_estimators=3, n_jobs=1, verbose=-1)
    else:
        estimator = module.CatBoostRegressor(
            iterations=3,
            verbose=0,
            thread_count=1,
            allow_writing_files=False,
            one_hot_max_size=9,
            cat_features=list(frame.select_dtypes("category")),
        )
    return estimator.fit(frame, target())


def float32_columns(model):
    return [column.name for column in model.columns if column.float32]


def labelled_with_integers():
    return table()[["unit price", "it's x", "count"]].set_axis([2, 0, 1], axis=1)


@pytest.mark.parametrize("library", LIBRARIES)
def test_integer_labels_become_the_names(library):
    frame = labelled_with_integers()
    fitted = fit(library, frame)
    model = tc.convert(fitted)
    assert model.column_names == ["2", "0", "1"]
    np.testing.assert_allclose(model.predict(frame[[0, 1, 2]]), fitted.predict(frame), atol=1e-5)


def test_scikit_learn_gets_integer_labels_from_the_data():
    frame = labelled_with_integers()
    fitted = pytest.importorskip("sklearn.tree").DecisionTreeRegressor().fit(frame, target())
    assert tc.convert(fitted).column_names == ["x0", "x1", "x2"]
    assert tc.convert(fitted, data=frame).column_names == ["2", "0", "1"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_category_that_is_matched_by_name_is_not_rounded(library):
    frame = table(categories=True)[["count", "city", "store"]]
    model = tc.convert(fit(library, frame), data=frame)
    assert float32_columns(model) == ([] if library == "lightgbm" else ["count"])


def test_a_pipeline_rounds_only_the_columns_that_it_does_not_compute_with():
    pytest.importorskip("sklearn")
    from sklearn import compose, ensemble, pipeline, preprocessing, tree

    frame = table().drop(columns="select")
    steps = compose.make_column_transformer(
        (preprocessing.MinMaxScaler(), ["unit price"]),
        (preprocessing.OrdinalEncoder(), ["count"]),
        remainder="passthrough",
    )
    fitted = pipeline.make_pipeline(steps, tree.DecisionTreeRegressor(max_depth=3))
    assert float32_columns(tc.convert(fitted.fit(frame, target()))) == ["it's x"]

    final = ensemble.HistGradientBoostingRegressor(max_iter=2)
    fitted = pipeline.make_pipeline(preprocessing.MinMaxScaler(), final)
    assert float32_columns(tc.convert(fitted.fit(frame, target()))) == []
    assert float32_columns(tc.convert(fitted.fit(frame.astype("f4"), target()))) == list(frame)


@pytest.mark.parametrize(("library", "make"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_data_may_be_a_polars_frame_or_an_arrow_table(library, make):
    columns = pd.read_csv(SAMPLES / "rows.csv").dropna().to_dict("list")
    data = getattr(pytest.importorskip(library), make)(columns)
    assert tc.load(LIGHTGBM, data=data).column_names == ["unit price", "age", "city"]


def test_a_message_names_the_training_table_as_the_user_would_give_it(cli):
    path = SAMPLES / "xgboost-3.2-dart.json"
    with pytest.raises(tc.OptionError, match=r"^category_columns needs .*: give data$") as caught:
        tc.load(path, category_columns=["city"])
    assert caught.value.option == "category_columns"
    result = cli("show", path, "--category-columns", "city")
    assert "--category-columns needs the training table: give --names-from" in result.err
