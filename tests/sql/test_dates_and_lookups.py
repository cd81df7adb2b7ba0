"""Dates and lookups on each engine. The model's own evaluator is held to pandas elsewhere."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.model.test_formulas import dated_rows
from tests.sql.test_formulas import check_rows
from tests.support.models import make_feature, with_dates_and_lookups
from tests.support.sql import EVERY, MORE, on, stairs
from treecompile.model import Column, ColumnType, Feature, Formula, LookupTable, Model
from treecompile.model.cells import decode_column
from treecompile.model.dates import parse_date
from treecompile.model.expressions import call, column
from treecompile.model.operations import lookup

X = Feature(Column("x", ColumnType.DATE))


def tested(columns, expression, thresholds):
    """A model whose prediction is the number of thresholds below the expression."""
    ladder = stairs(make_feature("a"), list(map(float, thresholds)))
    forest = replace(ladder.forest, feature=np.where(ladder.forest.is_leaf, -1, len(columns)))
    return Model((*columns, Feature(Formula("derived", expression))), forest, ladder.base)


tested.__test__ = False
HOUR = tested([X], call("hour", column(0)), range(24))


def finite(model):
    """MySQL has no infinity to look up."""
    cost = model.features[at := model.feature_names.index("cost")]
    table, _, keys = cost.source.lookups[0]
    smaller = lookup(LookupTable(table.keys, table.values.clip(max=9)), *keys) * column(0)
    features = [*model.features]
    features[at] = cost.with_source(expression=smaller)
    return replace(model, features=tuple(features))


@on(*EVERY, *MORE)
def test_every_part_and_lookup(site):
    check_rows(site, finite(with_dates_and_lookups(4)), dated_rows(200), optimize="readable")


@on("sqlite", "duckdb", "postgres", "mysql", "clickhouse", quick=["duckdb"])
def test_a_function_or_an_expression(site):
    form = "expression" if site.engine == "sqlite" else "function"
    since = call("days_between", parse_date("2024-03-01"), column(0)) + call("weekday", column(0))
    rows = dated_rows(100)[:, 2:3]
    model = tested([X], since, range(-2, 8))
    check_rows(site, model, rows, form=form)
    check_rows(site, model, rows, {"x": decode_column(X.column, rows[:, 0])}, form=form)


@on("standard/duckdb", "standard/postgres", "duckdb", "postgres", "mysql", "clickhouse", "spark")
def test_each_type_of_column_is_read_right_or_fails(site):
    names = {"mysql": "DATETIME", "clickhouse": "DateTime64(3)"}
    timestamp, cells = names.get(site.engine, "TIMESTAMP"), ["'2024-03-01 09:30:00'"]
    assert site.score(HOUR, "DATE", ["'2024-03-01'"]) == [0]
    assert site.score(HOUR, timestamp, cells) == [9]
    assert site.score(HOUR, timestamp, cells, types={"x": timestamp}) == [9]
    with pytest.raises(Exception, match=r"(?i)date|timestamp|cast"):
        site.score(HOUR, "INTEGER", ["20240301"])
    with pytest.raises(Exception, match=r"(?i)date|timestamp|isfinite"):
        site.score(HOUR, "VARCHAR(20)", ["'01/03/2024'"])


@on("duckdb", "postgres")
def test_a_zone_must_be_declared_and_is_read_as_utc(site):
    cells, before = ["'2024-03-01 09:30:00+01'"], ["SET TIME ZONE 'Asia/Tokyo'"]
    types = {"x": "TIMESTAMP(3) WITH TIME ZONE"}
    assert site.score(HOUR, "TIMESTAMPTZ", cells, before, types=types) == [8]
    site.check(HOUR, types={"x": "TIMESTAMPTZ"})
    with pytest.raises(Exception, match="x needs a declared type"):
        site.score(HOUR, "TIMESTAMPTZ", cells, before)
    with pytest.raises(Exception, match="not in the calendar"):
        site.score(HOUR, "DATE", ["'infinity'"])


def test_a_date_and_a_number_cannot_stand_for_each_other():
    with pytest.raises(tc.OptionError, match="'x' is a date column, which BIGINT cannot hold"):
        tc.build(HOUR, "sql", types={"x": "BIGINT"})
    with pytest.raises(tc.OptionError, match="'a' is a number column, which DATE cannot hold"):
        tc.build(stairs(make_feature("a"), [0.0]), "sql", types={"a": "DATE"})


@pytest.mark.parametrize("target", ["python", "sql", "c", "javascript"])
def test_more_combinations_than_a_double_can_number(target):
    rng = np.random.default_rng(0)
    keys = rng.permuted(np.tile(np.arange(200.0), (8, 1)), axis=1).T  # 201^8 is over 2^53
    table = LookupTable(keys, np.c_[np.arange(201.0) % 3])
    columns = [make_feature(f"k{at}") for at in range(8)]
    model = tested(columns, lookup(table, *map(column, range(8))), [0, 1])
    near = keys.copy()
    near[np.arange(200), np.arange(200) % 8] += 1
    data = pd.DataFrame(np.vstack([keys, near]), columns=model.column_names)
    assert model.predict(data).tolist() == [*(np.arange(200) % 3), *[2] * 200]
    assert tc.verify(model, target, data=data, probes=10).ok
