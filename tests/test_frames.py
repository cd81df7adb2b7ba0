"""Every call that takes a pandas frame gives the same result for Polars and Arrow data."""

import datetime
import subprocess
import sys
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.model import Column, ColumnType
from treecompile.model.cells import encode_column
from treecompile.model.inputs import encode
from treecompile.model.json_writer import to_json
from treecompile.support.frames import as_pandas

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

LONG = 2**62 + 1
KINDS = {
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": pa.table,
    "batch": lambda frame: pa.table(frame).combine_chunks().to_batches()[0],
}
SERIES = {"polars": pl.from_pandas, "arrow": pa.array, "chunked": lambda x: pa.chunked_array([x])}


def _table(count=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=count),
            "width": rng.normal(size=count).astype(np.float32),
            "rooms": pd.array(rng.integers(5, size=count), dtype="Int64"),
            "garden": pd.array(rng.random(count) < 0.5, dtype="boolean"),
            "city": rng.choice(["Oslo", "Lima", "Pune"], count),
            "roof": pd.Categorical(rng.choice(["flat", "slate", "tile"], count)),
        }
    )
    price = frame.iloc[:, :4].astype(float).sum(axis=1)
    price += 2 * (frame.city == "Lima") + 2 * (frame.roof == "tile")
    return frame.mask(rng.random(frame.shape) < 0.05), price.rename("price")


X, PRICE = _table()
DEAR = pd.Series(np.where(PRICE > 4, "dear", "cheap"), name="class")
TABLE = X.assign(**{"class": DEAR})
NUMBERS = X[["size", "width"]].fillna(0)


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


@pytest.fixture(params=SERIES)
def series(request):
    return SERIES[request.param]


@cache
def model():
    return tc.train(TABLE, label="class", max_depth=6)


def test_as_pandas_keeps_every_value(kind):
    frame = X.assign(
        long=pd.array([LONG, None] * 150, dtype="Int64"),
        money=[Decimal("1.50"), None] * 150,
        day=[datetime.date(2020, 1, 2), None] * 150,
        time=pd.to_datetime(["2020-01-02 03:04:05.000000006", None] * 150),
        **{"^pattern.*$": X.rooms},
    )
    pd.testing.assert_frame_equal(as_pandas(kind(frame)), frame)


def test_as_pandas_keeps_the_order_of_categories():
    cells, order = ["low", None, "high"], ["low", "mid", "high"]
    expected = pd.Series(pd.Categorical(cells, order))
    for column in pl.Series(cells, dtype=pl.Enum(order)), pa.array(expected):
        pd.testing.assert_series_equal(as_pandas(column), expected)


def test_as_pandas_leaves_other_data_alone():
    for data in X, PRICE, np.zeros(2), "table.csv", None, {"a": [1]}:
        assert as_pandas(data) is data


@pytest.mark.slow
@pytest.mark.parametrize(
    ("blocked", "data"),
    [("pyarrow", "polars.DataFrame(cells)"), ("narwhals", "pandas.DataFrame(cells)")],
)
def test_a_library_that_the_data_does_not_need_is_not_imported(blocked, data):
    script = f"""
import sys
sys.modules[{blocked!r}] = None
import pandas, polars, treecompile as tc
cells = dict(n=[1, None, 3] * 2000, t=["a", "b", None] * 2000, y=["p", "q", "p"] * 2000)
data = {data}
assert tc.train(data, label="y").predict(data).tolist() == cells["y"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("copies", [1, 50, 2000])
def test_short_and_long_columns_are_read_alike(kind, copies):
    text = Column("", ColumnType.TEXT, (str(LONG), "2.5", "a", "True", "2020-01-02"))
    cases = {
        "long": (pd.array([LONG, None, LONG + 1], dtype="Int64"), [0, np.nan, -1]),
        "money": ([Decimal("2.50"), None, Decimal("1.00")], [1, np.nan, -1]),
        "word": (["a", None, "b"], [2, np.nan, -1]),
        "category": (pd.Categorical(["a", None, "b"]), [2, np.nan, -1]),
        "flag": (pd.array([True, None, False]), [3, np.nan, -1]),
        "day": ([datetime.date(2020, 1, 2), None, datetime.date(2020, 1, 3)], [4, np.nan, -1]),
    }
    frame = pd.DataFrame({name: cells for name, (cells, _) in cases.items()})
    data = kind(pd.concat([frame] * copies, ignore_index=True))
    for name, (_, expected) in cases.items():
        found = encode([Column(name, text.type, text.categories)], data)
        np.testing.assert_array_equal(found[:, 0], expected * copies)
    found = encode([Column("long"), Column("money"), Column("flag")], data)
    np.testing.assert_array_equal(found[:3], [[LONG, 2.5, 1], [np.nan] * 3, [LONG + 1.0, 1, 0]])
    with pytest.raises(tc.DataError, match="'day' is numeric, but row 1 holds"):
        encode([Column("day")], data)


def test_a_series_is_a_column(series):
    np.testing.assert_array_equal(
        encode_column(Column("n"), series(X.rooms)), X.rooms.astype(float)
    )


def test_predict(kind):
    assert len(model().used_columns) == X.shape[1]
    for predictor in model(), tc.compile(model()):
        for rows in TABLE.iloc[:, ::-1], X[:1]:
            np.testing.assert_array_equal(predictor.predict(kind(rows)), model().predict(rows))
            found = predictor.predict_proba(kind(rows))
            np.testing.assert_array_equal(found, predictor.predict_proba(rows))


def test_a_column_of_structs_is_read_by_name():
    frame = pl.from_pandas(X.iloc[:, ::-1])
    for data in frame.to_struct(), pa.table(X.iloc[:, ::-1]).to_struct_array():
        np.testing.assert_array_equal(model().predict(data), model().predict(X))


def test_train(kind):
    assert to_json(tc.train(kind(TABLE), label="class", max_depth=6)) == to_json(model())


@pytest.mark.parametrize("label", [DEAR, PRICE], ids=["classes", "numbers"])
def test_labels_and_weights_as_series(series, label):
    label, weight = label.rename(None), PRICE.abs().rename(None)
    trained = tc.train(X, label=label, weight=weight, max_depth=3)
    found = tc.train(X, label=series(label), weight=series(weight), max_depth=3)
    assert to_json(found) == to_json(trained)
    assert tc.evaluate(trained, X, series(label)) == tc.evaluate(trained, X, label)


CALLS = {
    "diff": lambda data: tc.diff(model(), model(), data=data).as_dict(),
    "evaluate": lambda data: tc.evaluate(model(), data),
    "explain": lambda data: str(tc.explain(model(), data, row=7)),
    "plot": lambda data: tc.plot(model(), kind="confusion", data=data).render(),
    "report": lambda data: str(tc.report(model(), data=data)),
    "verify": lambda data: str(tc.verify(model(), "python", data=data, probes=50)),
}


@cache
def _result_for_pandas(name):
    return CALLS[name](TABLE)


@pytest.mark.matrix
@pytest.mark.parametrize("name", CALLS)
def test_calls_that_take_a_model_and_data(kind, name):
    assert CALLS[name](kind(TABLE)) == _result_for_pandas(name)


def test_convert_and_verify_against_the_library(kind):
    tree = pytest.importorskip("sklearn.tree")
    fitted = tree.DecisionTreeRegressor(max_depth=3).fit(NUMBERS.to_numpy(), PRICE)
    converted = tc.convert(fitted, data=kind(NUMBERS))
    assert to_json(converted) == to_json(tc.convert(fitted, data=NUMBERS))
    results = [
        tc.verify(converted, "python", against=fitted, data=x) for x in (NUMBERS, kind(NUMBERS))
    ]
    assert str(results[0]) == str(results[1])


def test_load(kind, tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    rows = X[["size", "roof"]]
    fitted = lightgbm.LGBMRegressor(n_estimators=3, n_jobs=1, verbose=-1).fit(rows, PRICE)
    fitted.booster_.save_model(path := tmp_path / "model.txt")
    assert to_json(tc.load(path, data=kind(rows))) == to_json(tc.load(path, data=rows))


@pytest.mark.parametrize(("name", "label"), [("TreeClassifier", DEAR), ("TreeRegressor", PRICE)])
@pytest.mark.parametrize("library", ["polars", "arrow"])
def test_estimators(library, name, label):
    pytest.importorskip("sklearn")
    from treecompile import estimators

    kind, series = KINDS[library], SERIES[library]
    make, weight = getattr(estimators, name), PRICE.abs()
    expected = make(max_depth=4).fit(X, label, sample_weight=weight)
    found = make(max_depth=4).fit(kind(X), series(label), sample_weight=series(weight))
    np.testing.assert_array_equal(found.predict(kind(X)), expected.predict(X))


def test_a_model_fitted_on_integer_labels_finds_its_columns_by_them():
    xgboost = pytest.importorskip("xgboost")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=[2, 0, 1])
    label = frame[2] + 2 * frame[0]
    fitted = xgboost.XGBRegressor(n_estimators=3, n_jobs=1).fit(frame, label)
    for each in tc.convert(fitted), tc.train(frame, label=label.to_numpy(), max_depth=4):
        np.testing.assert_array_equal(each.predict(frame[[0, 1, 2]]), each.predict(frame))


def test_a_sparse_matrix_is_refused_with_the_reason():
    matrix = pytest.importorskip("scipy.sparse").csr_matrix(np.eye(6))
    calls = [model().predict, lambda x: tc.train(x, label=np.arange(6)), *CALLS.values()]
    calls.remove(CALLS["verify"])  # it shows which of the two the library does
    for call in calls:
        with pytest.raises(tc.DataError, match="zero to some libraries and missing to others"):
            call(matrix)


def test_an_arrow_table_with_two_columns_of_one_name_is_refused():
    with pytest.raises(tc.DataError, match="several columns of one name"):
        model().predict(pa.table([[1], [2]], names=["size", "size"]))
