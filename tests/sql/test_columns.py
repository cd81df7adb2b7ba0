"""Tables as they are: each type of column, each way of holding a missing value, each collation."""

import math
from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.support.models import make_feature
from tests.support.sql import EVERY, RELATIONAL, STANDARD, numeric_stairs, on, stairs
from treecompile.model import ColumnType, Draft, Head, Link, assemble
from treecompile.support.doubles import through_float32
from treecompile.targets.sql.dialects import DIALECTS
from treecompile.targets.sql.literals import format_double, format_string
from treecompile.targets.sql.nodes import DoubleStyle

MISSING = -1
AS_TEXT = {"x": "TEXT"}


def type_for(site, kind):
    special = {
        ("mysql", "REAL"): "FLOAT",
        ("postgres", "DOUBLE"): "FLOAT8",
        ("spark", "TEXT"): "STRING",
        ("trino", "TEXT"): "VARCHAR",
        ("bigquery", "TEXT"): "STRING",
    }
    name = special.get((site.engine, kind), kind)
    return f"Nullable({name})" if site.engine == "clickhouse" else name


def with_tokens(model):
    return replace(model, features=(make_feature("x", missing_tokens=("?",)),))


def score_texts(site, model, texts, column_type="TEXT", types=AS_TEXT, **options):
    dialect = DIALECTS[site.engine]
    cells = ["NULL" if text is None else format_string(text, dialect) for text in texts]
    return site.score(model, type_for(site, column_type), cells, types=types, **options)


@pytest.mark.matrix
@on(*EVERY)
@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("INTEGER", [0, 9, 10, "NULL"], [0, 2, 3, MISSING]),
        ("BIGINT", [2**53 + 1, 2**53 + 2, -(2**62) - 1], [3, 4, 0]),  # rounded, as a double is
        ("DECIMAL(20, 10)", ["0.3", "0.3000000001", "0", "NULL"], [1, 2, 0, MISSING]),
        ("DECIMAL(2, 2)", ["0.3", "0.31", "0", "NULL"], [1, 2, 0, MISSING]),
        ("DOUBLE", ["0.3e0", "0.30000000000000004e0", "0", "NULL"], [1, 2, 0, MISSING]),
    ],
)
def test_numeric_columns(site, kind, cells, expected):
    model = numeric_stairs(0.0, 0.3, 9.5, 2.0**53)
    for each in model, with_tokens(model):
        for types in None, {"x": type_for(site, kind)}:
            assert site.score(each, type_for(site, kind), cells, types=types) == expected


@on("standard/postgres", "postgres")
def test_postgres_plans_no_work_on_text_for_a_column_of_numbers(site):
    """Its JIT would spend seconds compiling tests that no row reaches."""
    model = numeric_stairs(0.3, 9.5)
    with site.session() as run:
        site.fill(run, "FLOAT8", ["1"])
        for each in model, with_tokens(model):
            plan = str(run(f"EXPLAIN VERBOSE {site.build(each)}")).lower()
            assert "nullif" in plan and "trim" not in plan


@on(*[name for name in EVERY if "sqlite" not in name])
def test_a_wide_decimal_is_read_as_the_nearest_double(site):
    values = np.sort(np.random.default_rng(0).integers(1, 10**9, 60)) / 10**6
    model = numeric_stairs(*np.column_stack([np.nextafter(values, 0), values]).ravel())
    cells = [f"'{value:.6f}'" for value in values]
    assert site.score(model, type_for(site, "DECIMAL(38, 18)"), cells) == list(range(1, 120, 2))


@on(*[name for name in EVERY if "sqlite" not in name])
def test_a_float32_column_is_read_as_its_driver_returns_it(site):
    assert float(np.float32(0.3)) > 0.3
    kind, expected = type_for(site, "REAL"), [int(site.engine not in ("postgres", "mysql")), 0]
    assert site.score(numeric_stairs(0.3), kind, ["0.3", "0.25"], types={"x": kind}) == expected


@on(*[name for name in EVERY if "sqlite" not in name and name != "mysql"])
def test_nan_is_missing_and_infinities_are_not(site):
    cells = ["nan", "inf", "-inf"]
    if site.engine != "clickhouse":
        cells = ["'NaN'", "'Infinity'", "'-Infinity'"]
    assert site.score(numeric_stairs(5.0), type_for(site, "DOUBLE"), cells) == [MISSING, 1, 0]


@on(*EVERY)
@pytest.mark.parametrize("threshold", [float(through_float32(0.5)), float(np.float32(1e-35))])
def test_a_boolean_column_for_a_numeric_feature(site, threshold):
    cells = ["false", "true", "NULL"]
    for model in numeric_stairs(threshold), with_tokens(numeric_stairs(threshold)):
        kind = type_for(site, "BOOLEAN")
        assert site.score(model, kind, cells, types={"x": kind}) == [0, 1, MISSING]


@on(*EVERY)
def test_an_undeclared_boolean_column_is_read_right_or_fails(site):
    arguments = numeric_stairs(0.5), type_for(site, "BOOLEAN"), ["false", "true"]
    if site.engine in ("postgres", "duckdb"):
        with pytest.raises(tc.ExecutionError, match=r"(?i)boolean"):
            site.score(*arguments)
    else:
        assert site.score(*arguments) == [0, 1]


@on(*EVERY)
def test_true_and_false_as_text_for_a_numeric_feature(site):
    assert score_texts(site, numeric_stairs(0.5), ["False", "True", "1"]) == [0, 1, 1]


@on(*EVERY)
@pytest.mark.parametrize("kind", ["BOOLEAN", "INTEGER", "DOUBLE"])
def test_a_boolean_feature_from_any_column(site, kind):
    model = stairs(make_feature("x", ColumnType.BOOLEAN, ("no", "yes")), [[0], [1]])
    cells = ["false", "true"] if kind == "BOOLEAN" else [0, 1]
    kind, cells = type_for(site, kind), [*cells, "NULL"]
    for types in None, {"x": kind}:
        assert site.score(model, kind, cells, types=types) == [0, 1, MISSING]


TEXTS = [
    "a",
    "A",
    "a ",
    " a",
    "á",
    "🍎",
    "🍌",
    "",
    " ",
    "?",
    " ? ",
    "NA",
    "na",
    "\ta",
    "\xa0a",
    None,
]
WORDS = ["YES", " y ", "True", "t", "1", "No", "FALSE", "0", "maybe", "yés", "", " ", "?", None]
WORDS += ["1.0", "0.0", "1.00"]
NUMBERS = ["10", "9.5", " 9 ", "0", "0.0", "-0.5", "1e1", ".5", "", "  ", "?", " NA ", None]


@pytest.mark.matrix
@on(*EVERY)
@pytest.mark.parametrize("layout", ["readable", "speed"])
@pytest.mark.parametrize(
    ("feature", "texts"),
    [
        (make_feature("x", ColumnType.TEXT, ("a", "🍎", "NA", " ")), TEXTS),
        (
            make_feature(
                "x", ColumnType.TEXT, ("a", "", "na"), missing_tokens=("?", "NA"), trim=True
            ),
            TEXTS,
        ),
        (make_feature("x", ColumnType.BOOLEAN, ("N", "Y"), missing_tokens=("?",)), WORDS),
        (make_feature("x", missing_tokens=("?", "NA")), NUMBERS),
    ],
    ids=["text", "trimmed", "boolean", "number"],
)
def test_text_is_read_as_the_model_reads_it(site, feature, texts, layout):
    tests = [[code] for code in range(len(feature.categories))] or [0.0, 9.0, 9.5]
    model = stairs(feature, tests)
    expected = model.predict({"x": texts}).tolist()
    assert score_texts(site, model, texts, optimize=layout) == expected


@on(*EVERY)
def test_numbers_held_as_text_with_blanks(site):
    texts = ["10", "9.5", "0.0", "", " ", None]
    assert score_texts(site, numeric_stairs(0.0, 9.5), texts) == [2, 1, 0] + [MISSING] * 3


@on(*[name for name in EVERY if name != "mysql"])
def test_infinity_and_nan_held_as_text(site):
    texts = ["inf", "-inf", "Infinity", "NaN", "1E+9", "-1e-9"]
    for tokens in (), ("?",):
        model = numeric_stairs(5.0, 1e300, missing_tokens=tokens)
        assert score_texts(site, model, texts) == [2, 0, 2, MISSING, 1, 0]


@on("postgres")
@pytest.mark.parametrize("kind", ["VARCHAR(3)", "CHAR(3)"])
def test_numbers_in_the_other_text_types(site, kind):
    cells = ["'9'", "'0'", "''"]
    assert site.score(numeric_stairs(5.0), kind, cells, types={"x": kind}) == [1, 0, MISSING]


@on(*EVERY)
def test_a_boolean_feature_takes_the_text_nan_for_neither(site):
    model = stairs(make_feature("x", ColumnType.BOOLEAN, ("no", "yes")), [[0], [1]])
    texts = ["nan", "1"]
    assert score_texts(site, model, texts) == model.predict({"x": texts}).tolist()


@on("standard/sqlite", "sqlite")
def test_keeping_the_rowid_of_a_table_with_a_key(site):
    with site.session() as run:
        run("CREATE TEMPORARY TABLE data (id INTEGER PRIMARY KEY, x REAL)")
        run("INSERT INTO data VALUES (7, 1)")
        assert run(site.build(numeric_stairs(0.0), keep=["rowid"])) == [(7, 1)]


@on("standard/sqlite", "sqlite")
@pytest.mark.parametrize("kind", ["TEXT", "REAL", "INTEGER", ""])
@pytest.mark.parametrize("tokens", [(), ("?",)])
def test_sqlite_never_reads_a_blank_or_a_word_as_a_number(site, kind, tokens):
    model = numeric_stairs(0.0, 9.5, missing_tokens=tokens)
    texts = ["10", "0", "0.00", "9007199254740993", "", "NaN", *tokens]
    assert score_texts(site, model, texts, kind) == [2, 0, 0, 2] + [MISSING] * (2 + len(tokens))
    with pytest.raises(tc.ExecutionError, match="x is numeric, but holds 27,3"):
        score_texts(site, model, ["10", "27,3"], kind)


STRAYS = ["27,3", "$5", "12 kg", "0.5%", "10-20", "2024-01-31", "1.234.567", "12E", "E10", "info"]


@pytest.mark.matrix
@on(*EVERY)
@pytest.mark.parametrize("tokens", [(), ("?",)])
def test_text_that_is_no_number_is_an_error_as_it_is_for_the_model(site, tokens):
    model = numeric_stairs(0.0, 9.5, missing_tokens=tokens)
    for stray in STRAYS[:3] if site.engine == "spark" else [*STRAYS, "NA", "-"]:
        with pytest.raises(tc.DataError):
            model.predict({"x": [stray]})
        with pytest.raises(tc.ExecutionError):
            score_texts(site, model, ["10", stray])


@on(*EVERY)
@pytest.mark.parametrize("layout", ["readable", "speed"])
def test_a_code_that_lost_its_zeros_to_a_numeric_column_is_an_error(site, layout):
    model = stairs(make_feature("x", ColumnType.TEXT, ("007", "010", "12")), [[0], [1], [2]])
    texts = ["007", "010", "12", "7", "007 ", "x", None]
    expected = model.predict({"x": texts}).tolist()
    assert score_texts(site, model, texts, types=None, optimize=layout) == expected
    integer = type_for(site, "INTEGER")
    assert site.score(model, integer, [12, 13, "NULL"], optimize=layout) == [2, 3, MISSING]
    with pytest.raises(tc.ExecutionError, match="x must be text, but holds numbers"):
        site.score(model, integer, [12, 7], optimize=layout)


@pytest.mark.matrix
@on(*EVERY)
@pytest.mark.parametrize("code", ["12", "-3", "12345678901"])
def test_a_code_in_a_column_of_doubles_is_itself_or_an_error_but_never_unseen(site, code):
    model = stairs(make_feature("x", ColumnType.TEXT, (code, "x")), [[0], [1]])
    assert score_texts(site, model, [code, f"{code}.0", "x"], types=None) == [0, 2, 1]
    assert site.score(model, type_for(site, "BIGINT"), [code, 5]) == [0, 2]
    cells, double = [f"{code}e0", "5e0"], type_for(site, "DOUBLE")
    if site.engine in ("postgres", "mysql", "clickhouse"):  # which print no ".0"
        assert site.score(model, double, cells) == [0, 2]
    else:
        with pytest.raises(tc.ExecutionError, match="x must be text, but holds numbers"):
            site.score(model, double, cells)


@on(*RELATIONAL, "spark")
@pytest.mark.parametrize("layout", ["readable", "speed"])
def test_a_collation_that_ignores_case_is_not_used(site, layout):
    column_type, before = {
        "postgres": (
            "TEXT COLLATE public.blind",
            [
                "CREATE COLLATION public.blind "
                "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
            ],
        ),
        "mysql": ("TEXT CHARACTER SET latin1 COLLATE latin1_swedish_ci", []),
        "spark": ("STRING", []),
    }.get(site.engine, ("TEXT COLLATE NOCASE", []))
    model = stairs(
        make_feature("x", ColumnType.TEXT, ("a", "é", "b"), missing_tokens=("NA",)), [[0, 1]]
    )
    cells = ["'a'", "'A'", "'é'", "'e'", "'a '", "'na'", "'NA'"]
    with site.session() as run:
        for statement in before:
            run(statement)
        site.fill(run, column_type, cells)
        table = "data"
        if site.engine == "spark":
            run("CREATE TEMPORARY VIEW blind AS SELECT id, x COLLATE UTF8_LCASE AS x FROM data")
            table = "blind"
        assert run(f"SELECT count(*) FROM {table} WHERE x = 'A'")[0][0] > 1
        rows = run(site.build(model, keep=["id"], optimize=layout, table=table))
        if site.dialect in ("duckdb", "postgres", "mysql"):
            if site.engine == "postgres":
                run("SET LOCAL search_path = public")
            function = site.build(model, form="function", optimize=layout)
            run(function[function.index("\nCREATE") :])
            called = run("SELECT id, model(x) FROM data")
            run("DROP FUNCTION model")
            assert sorted(called) == sorted(rows)
    assert [row[1] for row in sorted(rows)] == [0, 1, 0, 1, 1, 1, MISSING]


@on(*EVERY)
@pytest.mark.parametrize("form", ["query", "expression"])
def test_a_column_that_is_absent_is_an_error_and_never_a_string(site, form):
    sql = site.build(stairs(make_feature("y", ColumnType.TEXT, ("y",)), [[0]]), form=form)
    with pytest.raises(tc.ExecutionError, match=r"\by\b"), site.session() as run:
        site.fill(run, "INTEGER", [1])
        run(sql if form == "query" else f"SELECT {sql} FROM data")


@on("mysql", "clickhouse", "spark")
@pytest.mark.parametrize("form", ["query", "expression"])
@pytest.mark.parametrize(
    "model", [numeric_stairs(0.5), stairs(make_feature("x", ColumnType.TEXT, ("1",)), [[0]])]
)
def test_standard_fails_loudly_elsewhere(site, form, model):
    sql = tc.build(model, "sql", form=form)
    with site.session() as run:
        site.fill(run, "INTEGER", [1])
        with pytest.raises(Exception, match=r"(?i)syntax|unknown data type"):
            run(sql if form == "query" else f"SELECT {sql} FROM data")


def awkward_doubles(count):
    rng = np.random.default_rng(0)
    any_bits = rng.integers(0, 0x7FF0 << 48, count).view(np.float64)
    short = rng.integers(1, 10**12, count) / 10.0 ** rng.integers(0, 12, count)
    ends = [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 37.20285438911122, 1e23]
    return [*ends, *np.hstack([any_bits, short, rng.normal(size=count) * 30]).tolist()]


@on(*STANDARD, "duckdb", "postgres", "mysql", "clickhouse", "spark")
def test_literals_parse_to_the_exact_double(site):
    values = awkward_doubles(3000 if site.engine == "sqlite" else 100)
    dialect = DIALECTS[site.dialect]
    with site.session() as run:
        for first in range(0, len(values), 500):
            some = values[first : first + 500]
            one = format_double(1.0, DoubleStyle.TYPED, dialect)
            columns = [
                f"{format_double(value, DoubleStyle.SHORT, dialect)} * {one}" for value in some
            ]
            columns = [f"{column} AS c{at}" for at, column in enumerate(columns)]
            assert list(run("SELECT " + ", ".join(columns))[0]) == some


@on(*EVERY)
def test_scores_too_large_for_exp(site):
    model = numeric_stairs(1.0, 2.0)
    leaves = model.forest.leaf_values * 800 - 800
    trees = Draft.of(model.forest)
    trees.values[model.forest.is_leaf] = leaves / 2
    poisson = tc.Model(model.features, assemble([trees] * 2), (0.0,), head=Head(Link.EXP))
    if site.engine != "mysql":
        assert site.score(poisson, "INTEGER", [1, 2, 3]) == [0, 1, math.inf]
        return
    assert site.score(poisson, "INTEGER", [1, 2]) == [0, 1]
    with pytest.raises(tc.ExecutionError, match="out of range"):
        site.score(poisson, "INTEGER", [3])
    trees.values[:] *= 2
    with pytest.raises(tc.UnsupportedError, match="infinite"):
        site.build(replace(poisson, forest=assemble([trees])))
