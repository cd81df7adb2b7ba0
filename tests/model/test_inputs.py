import pickle
import sqlite3
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.conformance.cells import CASES, REFUSED
from tests.support.models import make_feature, stump
from treecompile.model import UNSEEN, Column, ColumnType
from treecompile.model.cells import encode_column, factorize
from treecompile.model.inputs import RowReader, encode
from treecompile.support.doubles import last_true, through_float32

FEATURES = [make_feature("n"), make_feature("t", ColumnType.TEXT, ("007", "7", "NA"))]
ENCODED = [[1.5, 0], [np.nan, np.nan], [2, -1]]
ROWS = [("007", 1.5), (None, None), ("new", 2)]
RECORDS = [{"t": t, "n": n} for t, n in ROWS]
Row = namedtuple("Row", "t n")
MASK = [[False, False], [True, True], [False, False]]
MASKED = np.ma.array([[1.5, "007"], ["junk", "7"], [2, "new"]], dtype=object, mask=MASK)
STRUCTURED = np.array([("007", 1.5), ("", np.nan), ("new", 2)], [("t", "U3"), ("n", "f4")])


def sqlite_rows():
    connection = sqlite3.connect(":memory:")
    connection.row_factory = sqlite3.Row
    rows = [connection.execute("SELECT ? AS t, ? AS n", row).fetchone() for row in ROWS]
    connection.close()
    return rows


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"other": 0, "t": ["007", None, "new"], "n": [1.5, np.nan, 2]}),
        pd.DataFrame({"n": pd.array([1.5, None, 2]), "t": pd.Categorical(["007", None, "new"])}),
        pd.DataFrame([[1.5, "007"], [None, ""], [2, "new"]]),
        {"n": ["1.5", "", " 2"], "t": ["007", pd.NA, "new"]},
        [[1.5, "007"], [None, np.nan], [2, "new"]],
        RECORDS,
        [dict(reversed(RECORDS[0].items())), *RECORDS[1:]],
        [Row(*row) for row in ROWS],
        [row for _, row in pd.DataFrame(RECORDS).iterrows()],
        sqlite_rows(),
        STRUCTURED,
        STRUCTURED.view(np.recarray),
        list(STRUCTURED),
        np.ma.array(STRUCTURED[[0, 0, 2]], mask=list(map(tuple, MASK))),
        MASKED,
        list(MASKED),
        [list(row) for row in MASKED],
        {"n": np.ma.array([1.5, 9, 2], mask=[0, 1, 0]), "t": MASKED[:, 1]},
    ],
)
def test_any_holder_of_rows_encodes_alike(data):
    np.testing.assert_array_equal(encode([each.column for each in FEATURES], data), ENCODED)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"N": [1], "t": ["7"]}), "no column 'n': did you mean 'N'"),
        (pd.DataFrame([[1, 2, "7"]], columns=["n", "n", "t"]), "2 columns named 'n'"),
        ({"n": [1, "many"], "t": ["7", "7"]}, "row 2 holds 'many'"),
        ({"n": 1, "t": "7"}, "a list of cells for each column"),
        (np.zeros(2), r"rows of 2 cells, but the shape is \(2,\)"),
        (np.zeros((1, 3)), "rows of 2 cells"),
        (pd.DataFrame(), "no column 'n'"),
        ([{"n": 1, "t": "7"}, {"t": "7"}], "row 2 has no field 'n'"),
        ([[1, "7"], Row("7", 1)], "row 1 has no field 'n'"),
        ([namedtuple("Other", "a b")(1, "7")], "no column 'n'"),
        ({"n": [1], "t": [["7", "NA"]]}, "'t' has a cell with more than one value"),
        ({"n": [1] * 2000, "t": [["7"]] * 2000}, "'t' has a cell with more than one value"),
    ],
)
def test_rows_that_do_not_fit_are_refused_by_cause(data, message):
    with pytest.raises(tc.DataError, match=message):
        encode([each.column for each in FEATURES], data)


@pytest.mark.parametrize("copies", [1, 1001])
@pytest.mark.parametrize("name", CASES)
def test_the_conformance_table(name, copies):
    """Short and long columns take different paths, and equal cells of two types must stay apart."""
    case = CASES[name]
    read = case.model.features[0].read
    pairs = [*case.texts.items(), *case.objects]
    cells, values = zip(*(pair for pair in pairs if pair[1] is not REFUSED), strict=True)
    for step in 1, -1:
        column = np.array(cells[::step] * copies, dtype=object)
        for data in column[:, None], pd.DataFrame({"x": column}, dtype=object), {"x": list(column)}:
            found = read(encode([case.column], data)[:, 0])
            np.testing.assert_array_equal(found, values[::step] * copies)
    for cell in (cell for cell, value in pairs if value is REFUSED):
        with pytest.raises(tc.DataError, match="column 'x'"):
            encode([case.column], [[cells[0]]] * copies + [[cell]])


@pytest.mark.parametrize("copies", [1, 1001])
@pytest.mark.parametrize("unit", ["M8[ns]", "M8[D]", "m8[ns]", "complex128", "S1"])
def test_an_array_of_other_things_is_not_numbers(unit, copies):
    cells = np.ones(copies, dtype=int).astype(unit)
    for column in cells, np.ma.array(cells), pd.Series(cells), pd.Series(cells, dtype="category"):
        with pytest.raises(tc.DataError, match="'n' is numeric, but row 1 holds"):
            encode_column(Column("n"), column)
    with pytest.raises(tc.DataError, match="'n' is numeric, but row 1 holds"):
        encode([Column("n")], cells[:, None])


def test_only_exactly_one_is_true():
    column = Column("b", ColumnType.BOOLEAN, ("no", "yes"))
    cells = [Decimal("1.00"), Decimal("1.000000000000000000001"), 1 + 0j]
    assert encode_column(column, cells).tolist() == [1, UNSEEN, UNSEEN]
    with pytest.raises(tc.DataError, match="column 'b' holds bytes"):
        encode_column(column, [b"1"])


def test_a_long_padded_code_is_refused_as_any_number():
    column = Column("t", ColumnType.TEXT, ("012345678901234567",))
    for cell in 12345678901234567, 12345678901234567.0:
        with pytest.raises(tc.DataError, match="its category is the text '012345678901234567'"):
            encode_column(column, [cell])


def test_a_category_that_no_row_holds_is_not_refused():
    cells = pd.Categorical(["7", None], categories=["many", "7"])
    np.testing.assert_array_equal(encode_column(Column("n"), cells), [7, np.nan])


def test_a_long_integer_category_keeps_its_digits_beside_a_missing_one():
    columns = [Column("t", ColumnType.TEXT, (str(2**60), str(2**60 + 1))), Column("n")]
    frame = pd.DataFrame({"t": pd.Categorical.from_codes([0, -1], [2**60 + 1]), "n": "1"})
    np.testing.assert_array_equal(encode(columns, frame), [[1, 1], [np.nan, 1]])


def test_factorize_keeps_equal_cells_of_different_types_apart():
    position, distinct = factorize("x", pd.Series([1, True, None, 1, Decimal("NaN"), "1"]))
    assert (position.tolist(), repr(distinct)) == ([0, 1, -1, 0, -1, 2], "[1, True, '1']")


@pytest.mark.parametrize("dtype", [np.float32, int, bool])
def test_a_masked_number_is_missing(dtype):
    data = np.ma.array([[1, 0], [0, 1]], dtype=dtype, mask=[[1, 0], [0, 0]])
    np.testing.assert_array_equal(encode([Column("a"), Column("b")], data), [[np.nan, 0], [0, 1]])


@pytest.mark.parametrize("count", [1, 300])
@pytest.mark.parametrize(
    ("names", "labels", "expected"),
    [
        ("2 0 1", [0, 1, 2], [30, 10, 20]),
        ("2 0 1", [2, 0, 1], [10, 20, 30]),
        ("2 0 1", ["1", "2", "0"], [20, 30, 10]),
        ("1 2", [0, 1, 2], [20, 30]),
        ("f0 f1 f2", [0, 1, 2], [10, 20, 30]),
        ("a b 2020", [0, 1, 2], [10, 20, 30]),
        ("3 4 5", [0, 1, 2], "no column '3'"),
        ("a 0 1", [0, 1, 2], "no column 'a'"),
    ],
)
def test_integer_labels_are_names_only_to_a_model_that_has_them(names, labels, expected, count):
    columns = list(map(Column, names.split()))
    frame = pd.DataFrame([[10, 20, 30]] * count, columns=labels)
    if isinstance(expected, str):
        with pytest.raises(tc.DataError, match=expected):
            encode(columns, frame)
    else:
        assert encode(columns, frame).tolist() == [expected] * count


def test_predict_needs_only_the_columns_that_are_tested():
    assert stump(FEATURES, 0.5).predict(pd.DataFrame({"n": [0, 1]})).tolist() == [1, 2]


def test_the_float32_edge_is_the_one_that_bisection_finds():
    rng = np.random.default_rng(0)
    largest = float(np.finfo(np.float32).max)
    special = [0, -0.0, 1e-50, -1e-50, 1e-45, largest, -largest, 1e39, -1e39, np.inf, -np.inf]
    ordinary = rng.normal(size=500) * 10.0 ** rng.integers(-44, 37, 500)
    thresholds = np.concatenate([special, ordinary, ordinary.astype(np.float32)])
    found = last_true(lambda x: x.astype(np.float32) <= thresholds, len(thresholds))
    np.testing.assert_array_equal(through_float32(thresholds), found)


def test_a_frames_categories_are_encoded_again_when_they_change():
    reader = RowReader([Column("c", ColumnType.TEXT, categories=("a", "b"))])
    frame = pd.DataFrame({"c": pd.Categorical(["a", "b", None] * 20)})
    for rows in frame, frame[1:], frame.assign(c=frame["c"].cat.rename_categories(["b", "z"])):
        expected = [{"a": 0, "b": 1, "z": -1}.get(cell, np.nan) for cell in rows["c"]]
        np.testing.assert_array_equal(reader.encode(rows)[:, 0], expected)
    assert b"pandas" not in pickle.dumps(reader)
