"""What each column becomes: a feature that reads the raw table alike, or a named omission."""

import datetime

import numpy as np
import pandas as pd
import pytest

from tests.support.models import make_feature
from tests.support.tables import describe_column
from treecompile import DataError, train
from treecompile.model import ColumnType, Feature
from treecompile.model.cells import encode_column
from treecompile.support.names import find_column
from treecompile.tables.columns import LeftOut

RNG = np.random.default_rng(0)


@pytest.fixture
def feature_of(read):
    """The feature for cells saved in a file. It must encode the raw cells like the read ones."""

    def describe(cells, beside="1", **options):
        lines = [f'"{cell}",{beside if row == 1 else row % 2}' for row, cell in enumerate(cells)]
        column = read("\n".join(["x,other", *lines]), **options)["x"]
        feature = describe_column("x", column)
        np.testing.assert_array_equal(
            feature.read(encode_column(feature.column, cells)),
            encode_column(feature.column, column),
        )
        return feature

    return describe


def text(*categories, **cleaning):
    return make_feature("x", ColumnType.TEXT, categories, **cleaning)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2.5 ", "", "1e3"], make_feature("x")),
        (["1", "?", "NA", "2"], make_feature("x", missing_tokens=("?", "NA"))),
        (["None", "NA", "null", "a"], text("NA", "None", "a", "null")),
        (["007", "7", "12"], text("007", "12", "7")),
        (["00.5", "07", "12"], make_feature("x")),
        (["0", "1", "2", "3+"] * 5, text("0", "1", "2", "3+")),
        (["+", "-", "-"], text("+", "-")),
        ([" a", "b ", " ?", "a"], text("a", "b", missing_tokens=("?",), trim=True)),
        (["yes", "No", "YES", "no", "Y", ""], make_feature("x", ColumnType.BOOLEAN, ("no", "yes"))),
        (
            ["TRUE", "FALSE", "?"],
            make_feature("x", ColumnType.BOOLEAN, ("FALSE", "TRUE"), missing_tokens=("?",)),
        ),
        (["y", "n", "f"], text("f", "n", "y")),
        (["F", "M"], text("F", "M")),
    ],
)
def test_features_from_files(feature_of, cells, expected):
    assert feature_of(cells) == expected


def test_na_among_words_is_missing_only_where_the_file_plainly_means_it(feature_of, notes):
    assert feature_of(["male", "NA", "female"]) == text("NA", "female", "male")
    assert "missing=['NA']" in notes.pop()
    assert feature_of(["a", "NA", "b"], beside="NA") == text("a", "b", missing_tokens=("NA",))
    assert "read 'NA' in 'x' as missing" in notes.pop()
    assert feature_of(["EU", "NA"], beside="NA") == text("EU", "NA")
    assert "missing=['NA']" in notes.pop()
    assert feature_of(["QA", "NA", *"abcde"], beside="NA").column.missing_tokens == ("NA",)
    assert feature_of(["TRUE", "NA", "FALSE"]).type is ColumnType.BOOLEAN
    assert feature_of(["a", "NA", ""], beside="NA") == text("NA", "a")
    assert feature_of(["a", "None", "b"], beside="None") == text("None", "a", "b")


def test_spaces_around_a_name_do_not_change_its_feature(read):
    assert describe_column("x", read(" x ,y\na,1\nb,2\n")["x"]) == text("a", "b")


def test_tokens_that_the_user_names(feature_of):
    assert feature_of(["EU", "NA"], missing=["NA"]) == text("EU", missing_tokens=("NA",))
    assert feature_of(["1", "n.d.", "2"], missing=["n.d."]).column.missing_tokens == ("n.d.",)
    assert feature_of(["1", "-999.0", "2"], missing=["-999"]).missing_spans == ((-999, -999),)


def test_what_only_a_late_row_shows(feature_of, tiny_blocks):
    assert feature_of(["1", "2"] * 9 + ["007"]) == text("007", "1", "2")
    assert feature_of(["1.50", "a"] * 3 + ["1.50", "2"] * 3) == text("1.50", "2", "a")
    assert feature_of(["1", "2"] * 9 + ["N/A"]).column.missing_tokens == ("N/A",)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "3", "tree", "4"], r"row 4 has 'tree'.*missing=\['tree'\]"),
        ([*map(str, range(40)), *["unknown"] * 30], "row 41 has 'unknown'"),
        (["1,234", "5,678", "12"], "'1,234' in row 1.*decimal=','"),
        ([*map(str, range(40)), "tbd", "err", "ND", "x"] * 2, "row 41 has 'tbd'"),
        *(([form % n for n in range(30)], "unit") for form in ("%d mm", "%d m2", "R$ %d", "₹%d")),
        (["$5", "€6", "$7"], "mixes units"),
        (["5%", "6", "7%"], "mixes units, as in '7%' and '6'"),
    ],
)
def test_near_numbers_are_refused_unless_made_categorical(read, cells, message):
    column = read("x,y\n" + "".join(f'"{cell}",1\n' for cell in cells))["x"]
    with pytest.raises(DataError, match=message):
        describe_column("x", column)
    assert set(describe_column("x", column, categorical=True).categories) == set(cells)


def test_a_label_with_a_stray_word():
    with pytest.raises(DataError, match="row 2 has 'oops'"):
        train({"x": [1, 2, 3, 4]}, pd.Series(["1.5", "oops", "2.5", "4"]))


def test_the_decimal_option_settles_a_doubt(read):
    for content in 'x,y\n"1,234",a\n', "x;y\n1.234;a\n":
        with pytest.raises(DataError, match="decimal=','"):
            describe_column("x", read(content)["x"])
        assert {read(content, decimal=each)["x"][0] for each in ".,"} == {1.234, 1234}


def test_percentages_and_lookalikes_are_told_of(read, notes):
    assert read("x,y\n7%,Oslo\n8.5%,oslo\n7%,Oslo\n7%,Oslo\n")["x"].tolist()[:2] == [0.07, 0.085]
    assert notes == [
        "read numbers such as '7%' in 'x' as 0.07",
        "'Oslo' and 'oslo' in 'y' look alike, but are two categories",
    ]


DAYS = pd.date_range("2023-12-20", periods=60)
DATE_FORMATS = [
    "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y",
    "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S+01:00", "%m/%d/%Y %I:%M %p", "%A, %d %B %Y", "%Y%m%d",
    "%Y Q1", "%Y %b", "%b-%y", "%Y-W%W", "%a %b %d %H:%M:%S %Y", "%d%b%Y:%H:%M:%S",
]  # fmt: skip


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("customer", np.arange(1, 61), LeftOut.ID),
        ("PassengerId", RNG.permutation(9000)[:60], LeftOut.ID),
        ("Unnamed: 0", RNG.permutation(90)[:60], LeftOut.ID),
        ("__index_level_0__", RNG.permutation(90)[:60], LeftOut.ID),
        ("ref", [f"A{number:04}" for number in range(60)], LeftOut.ID),
        ("review", [f"the soup at table {n} was cold" for n in range(60)], LeftOut.FREE_TEXT),
        ("x", DAYS, LeftOut.DATE),
        ("x", [datetime.date(2024, 1, day) for day in (1, 2)], LeftOut.DATE),
        ("order_date", 45000 + RNG.integers(300, size=60), LeftOut.DATE),
        *(("x", DAYS.strftime(form), LeftOut.DATE) for form in DATE_FORMATS),
        ("x", [np.nan, np.nan], LeftOut.EMPTY),
        ("x", [None, ""], LeftOut.EMPTY),
    ],
)
def test_columns_that_are_left_out(name, cells, reason):
    assert describe_column(name, pd.Series(cells)) is reason


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("id", RNG.normal(size=300)),
        ("salary", RNG.permutation(10**6)[:300]),
        ("weight", RNG.permutation(300)),
        ("number", RNG.permutation(10**5)[:300]),
        ("sales_to_date", 20_000 + RNG.permutation(10**5)[:300]),
        ("x", np.arange(300)),
        ("year", np.arange(1700, 2000)),
        ("shop_id", RNG.integers(20, size=300)),
        ("shop", [f"shop number {n} of the north" for n in RNG.integers(5000, size=20_000)]),
        ("shop", [f"s{n}" for n in RNG.integers(5000, size=6000)]),
        ("date", ["april", "may", "june"] * 9),
        ("ages", ["10-19", "20-29", "30-39"] * 9),
    ],
)
def test_columns_that_are_kept(name, cells):
    assert isinstance(describe_column(name, pd.Series(cells)), Feature)


def test_a_column_that_is_asked_for_is_kept():
    assert describe_column("id", pd.Series(range(50)), wanted=True) == make_feature("id")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (pd.Series([1, None, 3], dtype="Int64"), make_feature("x")),
        (pd.Series([1.5, None], dtype="Float32"), make_feature("x")),
        (pd.Series([1, 2.5, None], dtype=object), make_feature("x")),
        (pd.Series(["1", "2.5", "?"]), make_feature("x", missing_tokens=("?",))),
        (pd.Series([True, False]), make_feature("x", ColumnType.BOOLEAN, ("False", "True"))),
        (
            pd.Series([True, None, False], dtype="boolean"),
            make_feature("x", ColumnType.BOOLEAN, ("False", "True")),
        ),
        (pd.Series([3, 1, None], dtype="category"), make_feature("x", categories=(1, 3))),
        (pd.Series(["2", "1"], dtype="category"), text("1", "2")),
        (pd.Series(["b", None, " a"], dtype="string"), text(" a", "b")),
        (pd.Series(["b", 1.0, None], dtype=object), text("1", "b")),
        (pd.cut(pd.Series([1, 3]), [0, 2, 4]), text("(0, 2]", "(2, 4]")),
    ],
)
def test_frames_of_any_dtype(cells, expected):
    feature = describe_column("x", cells)
    assert feature == expected
    encoded = encode_column(feature.column, cells)
    assert not (encoded == -1).any() and not np.isnan(encoded[0])


def test_forced_categories_stay_numbers_while_doubles_can_tell_them_apart():
    assert describe_column("x", pd.Series([7, 2.5, 7]), categorical=True).categories == (2.5, 7)
    long = pd.Series([2**60, 2**60 + 1])
    assert encode_column(describe_column("x", long, categorical=True).column, long).tolist() == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [("1.1 1.10 1.2", ("1.1", "1.10", "1.2")), ("1 1.0 2.50 NA", (1, 2.5))],
)
def test_forced_categories_that_are_one_number_stay_apart(save, cells, expected):
    table = save("Version,y\n" + "".join(f"{x},class {x}\n" for x in cells.split()))
    model = train(table, "y", categorical="version", max_depth=2)
    assert model.features[0].categories == expected


@pytest.mark.parametrize("cells", [[[1], [2]], [1j, 2j], ["a", "b\0"]])
def test_cells_that_no_model_can_hold(cells):
    with pytest.raises(DataError, match="column 'x'"):
        describe_column("x", pd.Series(cells))


def test_a_name_in_another_case_is_found_only_if_it_is_the_only_one():
    assert find_column("body mass", ["Body_Mass", "x"]) == "Body_Mass"
    assert find_column("x", ["X", "x"]) == "x"
    with pytest.raises(DataError, match="no column 'ab'"):
        find_column("ab", ["AB", "Ab"])


def test_one_padded_number_does_not_make_codes_of_a_column_unannounced(read, notes):
    read("age,zip\n7,02134\n05,10001\n31,94110\n")
    assert len(notes) == 1 and "read 'age' as categories, because '05'" in notes[0]


def test_an_ambiguous_label_names_the_option_under_regression_too(read):
    frame = read('x,y\n1,"1,500"\n2,"2,500"\n')
    with pytest.raises(DataError, match="decimal=','"):
        train(frame, "y", task="regression")


def test_none_among_numbers_is_told_of_and_survives_as_a_category(read, notes):
    content = "children,y\nNone,a\n1,b\n2,b\n,c\n"
    assert read(content)["children"].isna().sum() == 2
    assert notes == ["read 'None' among numbers as missing; categorical='children' keeps it"]
    kept = read(content, categorical=["children"])["children"]
    assert describe_column("children", kept, categorical=True).categories == ("1", "2", "None")
    assert read(content, categorical=["children"], missing=["None"])["children"].isna().sum() == 2
