"""Declaring the types of the table's columns, and what happens to a type that is not declared."""

from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.sql.test_columns import MISSING, type_for
from tests.support.golden import ROOT
from tests.support.models import make_feature
from tests.support.sql import EVERY, RELATIONAL, STANDARD, numeric_stairs, on, stairs
from treecompile.model import ColumnType, Feature, Formula
from treecompile.model.expressions import call, column
from treecompile.targets.sql.column_types import DeclaredType, TypeFamily
from treecompile.targets.sql.literals import is_nearly_midway

PENGUINS = ROOT / "examples/penguins/model.json"
FLAG = stairs(make_feature("x", ColumnType.BOOLEAN, ("no", "yes")), [[0], [1]])


def categories(*names):
    return stairs(make_feature("x", ColumnType.TEXT, names), [[at] for at in range(len(names))])


@pytest.mark.parametrize(
    ("family", "names"),
    [
        ("TEXT", ["text", "VARCHAR(20)", "character varying(3)", "NVARCHAR(MAX)", "STRING"]),
        ("TEXT", ["LowCardinality(Nullable(String))"]),
        ("BOOLEAN", ["bool", "BOOLEAN", "BIT(1)"]),
        ("INTEGER", ["int", "INT64", "UInt8", "int(11) unsigned", "NUMBER(38,0)", "DECIMAL(9)"]),
        ("DECIMAL", ["numeric", "DECIMAL(5, 2)", "Nullable(Decimal(5, 2))"]),
        ("FLOAT", ["REAL", "double precision", "FLOAT8", "Float64", "FLOAT(53)"]),
    ],
)
def test_the_names_of_types(family, names):
    assert {DeclaredType.parse(name).family for name in names} == {TypeFamily[family]}


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ({"x": "DATE"}, "which DATE cannot hold"),
        ({"x": "TEXT; --"}, "is not a text"),
        ({"X": "TEXT"}, "not a column of the model: did you mean 'x'"),
        ({"x": str}, "such as age=TEXT"),
        ("x=TEXT", "such as age=TEXT"),
    ],
)
def test_a_bad_declaration_is_refused(types, message):
    with pytest.raises(tc.OptionError, match=message):
        tc.build(numeric_stairs(0.5), "sql", types=types)


def test_the_command_declares_types_and_the_header_lists_them(cli):
    types = "--types", "bill_length_mm=TEXT", "--types", "flipper_length_mm=INT"
    assert cli("build", PENGUINS, "--target", "sql", *types, "-o", "model.sql").status == 0
    assert cli("verify", PENGUINS, "--target", "sql", *types, "--code", "model.sql").status == 0
    assert cli("build", PENGUINS, "--target", "sql", "--types", "island").status == 2
    assert "its declared type, or else" in tc.build(FLAG, "sql", types={"x": "INT"})


def test_only_a_column_that_is_declared_as_text_is_parsed():
    model = numeric_stairs(0.5, missing_tokens=("NA",))
    assert "'NA'" not in tc.build(model, "sql")
    assert "'NA'" in tc.build(model, "sql", types={"x": "TEXT"})


@on(*EVERY)
@pytest.mark.parametrize("form", ["query", "expression"])
@pytest.mark.parametrize("cell", ["'NA'", "''", "'12 kg'"])
def test_undeclared_text_fails_even_if_it_is_a_missing_token(site, form, cell):
    sql = site.build(numeric_stairs(0.5, missing_tokens=("NA",)), form=form)
    with pytest.raises(tc.ExecutionError) as caught, site.session() as run:
        site.fill(run, type_for(site, "TEXT"), [cell])
        run(sql if form == "query" else f"SELECT {sql} FROM data")
    assert site.engine not in ("sqlite", "mysql") or "x holds text" in str(caught.value)


@on("standard/sqlite", "sqlite", "mysql")
@pytest.mark.parametrize("model", [FLAG, categories("False", "True")])
def test_a_declared_boolean_fails_on_another_value(site, model):
    with pytest.raises(tc.ExecutionError, match="x is boolean"):
        site.score(model, "BOOLEAN", [2], types={"x": "BOOLEAN"})


@on(*[name for name in EVERY if "sqlite" not in name and name != "clickhouse"])
@pytest.mark.parametrize(
    ("model", "kind", "cells", "expected"),
    [
        (FLAG, "DECIMAL(5, 2)", [0, 1, 2], [0, 1, 2]),
        (categories("2.5", "7"), "DECIMAL(5, 2)", [2.5, 7, 8], [0, 1, 2]),
        (categories("2.5", "7"), "DOUBLE", [2.5, 7, 8], [0, 1, 2]),
        (categories("False", "True"), "BOOLEAN", ["false", "true"], [0, 1]),
    ],
)
def test_a_type_that_prints_in_its_own_way_is_never_unseen(site, model, kind, cells, expected):
    kind, cells, expected = type_for(site, kind), [*cells, "NULL"], [*expected, MISSING]
    assert site.score(model, kind, cells, types={"x": kind}) == expected
    try:
        undeclared = site.score(model, kind, cells)
    except tc.ExecutionError:
        return
    assert undeclared == expected


@on("mysql")
def test_types_that_only_mariadb_has(site):
    assert site.score(FLAG, "BIT(1)", [0, 1], types={"x": "BIT(1)"}) == [0, 1]
    model, kind, cells = numeric_stairs(9.5), "ENUM('20', '5')", ["'20'", "'5'"]
    with pytest.raises(tc.ExecutionError, match=r"x (is numeric|holds text)"):
        site.score(model, kind, cells)
    assert site.score(model, kind, cells, types={"x": "TEXT"}) == [1, 0]


def test_a_numeric_type_for_zero_padded_codes_is_refused():
    with pytest.raises(tc.OptionError, match="'007', whose zeros INTEGER cannot hold"):
        tc.build(categories("007"), "sql", types={"x": "INTEGER"})


@pytest.mark.matrix
@on(*EVERY)
@pytest.mark.parametrize("kind", ["TEXT", "BOOLEAN", "INTEGER", "DECIMAL(9, 2)", "DOUBLE"])
def test_verify_loads_a_column_in_its_declared_type(site, kind):
    names = ("False", "True") if kind == "BOOLEAN" else ("7", "-3")
    for model in numeric_stairs(0.5, missing_tokens=("?",)), FLAG, categories(*names):
        report = site.verify(model, types={"x": kind})
        assert report.ok, str(report)
        assert report.leaves_reached >= report.leaves_reachable - (kind == "BOOLEAN")


@on(*RELATIONAL)
@pytest.mark.parametrize("form", ["query", "expression", "function"])
def test_verify_reaches_every_leaf_with_several_declared_types(site, form):
    if form == "function" and site.dialect in ("standard", "sqlite"):
        form = "view"  # SQLite has no functions
    types = {"bill_length_mm": "TEXT", "bill_depth_mm": "NUMERIC(4,1)", "flipper_length_mm": "INT"}
    report = site.verify(tc.load(PENGUINS), types=types, form=form)
    assert report.ok and report.leaves_reached == 8, str(report)


@pytest.mark.slow
@on(*STANDARD, "sqlite")
def test_text_on_a_threshold_is_not_left_to_sqlites_parser(site):
    """SQLite 3.40 misses the nearest double for about one decimal in 5,000."""
    texts = [f"{x:.7f}".rstrip("0") for x in np.random.default_rng(0).uniform(1, 99, 40_000)]
    texts = sorted((x for x in texts if is_nearly_midway(x, float(x))), key=float)
    values = np.array(texts, dtype=float)
    model = numeric_stairs(*np.column_stack([np.nextafter(values, 0), values]).ravel())
    forest = replace(model.forest, feature=np.where(model.forest.is_leaf, -1, 1))
    same = Feature(Formula("same", call("add", column(0), 0.0)))
    derived = replace(model, features=(*model.features, same), forest=forest)
    for each, zero in (model, ""), (model, "0"), (derived, ""):
        found = site.score(each, "TEXT", [f"'{x}{zero}'" for x in texts], types={"x": "TEXT"})
        assert found == list(range(1, 2 * len(texts), 2))


@on("duckdb", "postgres", "clickhouse", "spark", "trino", "bigquery")
def test_nan_is_not_taken_for_an_unseen_word(site):
    model, words = categories("a"), ["'NaN'", "'nan'", "NULL"]
    assert site.score(model, type_for(site, "TEXT"), words) == [1, 1, MISSING]
    double = "FLOAT64" if site.engine == "bigquery" else type_for(site, "DOUBLE")
    nan = "nan" if site.engine == "clickhouse" else f"CAST('NaN' AS {double})"
    with pytest.raises(tc.ExecutionError, match="x must be text"):
        site.score(model, double, [nan])


@on("standard/duckdb", "standard/postgres")
def test_the_default_dialect_needs_a_type_to_tell_nan_from_that_word(site):
    model = categories("a")
    for kind in "TEXT", "FLOAT8":
        with pytest.raises(tc.ExecutionError, match="x holds NaN"):
            site.score(model, kind, ["'NaN'"])
    assert site.score(model, "TEXT", ["'NaN'", "NULL"], types={"x": "TEXT"}) == [1, MISSING]


@on("standard/duckdb", "standard/postgres")
def test_nan_is_not_taken_for_the_category_of_that_name(site):
    model = categories("NaN", "nan")
    assert site.score(model, "TEXT", ["'NaN'", "'nan'"]) == [0, 1]
    with pytest.raises(tc.ExecutionError, match="x must be text"):
        site.score(model, "FLOAT8", ["'NaN'"])


@on("standard/duckdb", "duckdb")
@pytest.mark.parametrize("word", ["é", "it's", 'a "b"', "a\\b"])
def test_bytes_that_a_cast_escapes_are_not_taken_for_an_unseen_word(site, word):
    model, text = categories("a", word), "'" + word.replace("'", "''") + "'"
    assert site.score(model, "TEXT", [text, "'a'", "'b'"]) == [1, 0, 2]
    with pytest.raises(tc.ExecutionError, match="x may hold bytes"):
        site.score(model, "BLOB", [f"encode({text})"])


@on("standard/postgres", "postgres")
def test_negative_zero_is_not_taken_for_an_unseen_code(site):
    with pytest.raises(tc.ExecutionError, match="x must be text"):
        site.score(categories("0", "1"), "FLOAT8", ["'-0'"])


@on("mysql", "mysql-oracle")
@pytest.mark.parametrize(
    ("kind", "cell", "types"),
    [("DATE", "'2024-01-31'", None), ("BLOB", "'a'", None), ("TEXT", "'2e308'", {"x": "TEXT"})],
)
def test_mysql_fails_where_its_cast_would_invent_a_number(site, kind, cell, types):
    with pytest.raises(tc.ExecutionError, match=r"x (is numeric|holds text)"):
        site.score(numeric_stairs(0.5), kind, [cell], types=types)
