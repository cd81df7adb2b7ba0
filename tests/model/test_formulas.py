"""Derived features: NumPy's own arithmetic is the reference, for the model and for each target."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.model.test_json import assert_round_trip
from tests.support.models import with_dates_and_lookups, with_formulas
from treecompile.analysis.clauses import Clause, ClauseFormatter
from treecompile.explanation.formatting import formulas
from treecompile.model import Feature
from treecompile.model.dates import DAY, HOUR, last_dates
from treecompile.model.features import feature_values
from treecompile.model.rebinding import Rebinding
from treecompile.targets import TARGETS, generate, parse_options
from treecompile.targets.job import Job

NUMBERS = [-3.5, -1.0, 0.0, 0.1, 1.0, 2.0, 40.0, np.nan]
ROWS = np.array([[*row, 0, 1] for row in itertools.product(NUMBERS, repeat=3)])
TABLE = dict(zip(["debt", "income", "age"], ROWS.T, strict=False)) | {
    "region": ["south"] * len(ROWS)
}


def test_each_operation_is_numpys():
    debt, income, age = ROWS.T[:3]
    with np.errstate(all="ignore"):
        expected = [
            debt / (income + 1),
            debt / income,
            np.maximum(debt - age, 0) * np.where(np.isnan(income), -2.5, income * 0.1),
            np.minimum(age, debt - (income - age * age)),
        ]
    for index, values in enumerate(expected, 5):
        np.testing.assert_array_equal(feature_values(with_formulas().features, index, ROWS), values)


def test_formulas_survive_saving():
    assert_round_trip(with_formulas())
    assert_round_trip(with_dates_and_lookups())


def dated_rows(count=400):
    rng = np.random.default_rng(0)
    days = np.array([-1, 0, 1, 2, 30, -60, -61, 305, 306, -45290, 2913113, np.nan]) + 19783
    dates = last_dates(days[:, None] * DAY + [0, 1, HOUR + 61e6, 2 * HOUR + 120e6, DAY - 1]).ravel()
    choices = [
        NUMBERS,
        [-1, 0, 2.5, 7, np.nan],
        dates,
        dates,
        [-1, 0, 1, 2, np.nan],
        [0, 1, np.nan],
    ]
    return np.column_stack([rng.choice(each, count) for each in choices])


def test_a_lookup_finds_what_a_dictionary_does():
    model, rows = with_dates_and_lookups(), dated_rows()
    index = model.feature_names.index("count")
    ((table, _, _),) = model.features[index].source.lookups
    known = dict(zip(map(str, table.keys.tolist()), table.values[:, 1], strict=False))
    keys = np.c_[rows[:, [4, 1, 5]], rows[:, 0] > 0.5].tolist()
    expected = [known.get(str(key), table.values[-1, 1]) for key in keys]
    assert feature_values(model.features, index, rows).tolist() == expected


def test_a_rebound_formula_reads_moved_columns_and_renumbered_categories():
    model, rows = with_dates_and_lookups(), dated_rows()
    columns = [*model.columns[::-1]]
    columns[1] = replace(columns[1], categories=("south", "west", "north", "it's"))
    rebound = Rebinding.by_text(model.columns, columns, range(5, -1, -1))
    features = [*map(Feature, columns), *(Feature(rebound(x.source)) for x in model.features[6:])]
    moved = rows[:, ::-1].copy()
    moved[:, 1] = np.select([rows[:, 4] == code for code in (-1, 0, 1, 2)], [1, 2, 3, 0], np.nan)
    for at in range(6, len(features)):
        expected = feature_values(model.features, at, rows)
        np.testing.assert_array_equal(feature_values(features, at, moved), expected)


def test_dates_and_lookups_read_in_the_users_terms():
    model = with_dates_and_lookups(1)
    texts = formulas(model)
    assert texts["since"] == "days_between(2024-03-01, closed)"
    assert (
        texts["cost"]
        == "lookup(region: north → 0.5; south → inf; missing → -2; else missing) * debt"
    )
    assert texts["risk"] == "lookup(region, size, paid, debt > 0.5) in a table of 40 rows"
    assert texts["season"].startswith("lookup(month(opened), region = north: 1, 0 → -1; ")
    assert texts["late"] == "where(opened < closed, floor(debt), missing)"
    clause = Clause(above=1709251200e6 - 1, at_most=1709251200e6 + 1.5 * HOUR, missing=False)
    assert ClauseFormatter(model).text(2, clause) == "2024-03-01 <= opened <= 2024-03-01 01:30"


def test_a_column_that_only_a_formula_reads_is_needed():
    with pytest.raises(tc.DataError, match="no column 'age'"):
        with_formulas().predict({name: cells for name, cells in TABLE.items() if name != "age"})


@pytest.mark.matrix
@pytest.mark.parametrize("trees", [1, 30])
@pytest.mark.parametrize("optimize", ["readable", "speed", "size"])
@pytest.mark.parametrize("target", TARGETS)
def test_each_target_reads_dates_and_lookups_alike(target, optimize, trees):
    model, rows = with_dates_and_lookups(trees), dated_rows()
    options = parse_options(
        target, optimize=optimize, **{"precision": "double"} if target == "c" else {}
    )
    for outcome in TARGETS[target].run(Job(model, options, generate(model, options).source, rows)):
        np.testing.assert_array_equal(outcome.outputs, model.scores(rows))


@pytest.mark.matrix
@pytest.mark.parametrize("trees", [1, 6, 40])
@pytest.mark.parametrize("optimize", ["readable", "speed", "size"])
@pytest.mark.parametrize("target", TARGETS)
def test_each_target_computes_them_alike(target, optimize, trees):
    model = with_formulas(trees)
    options = parse_options(
        target, optimize=optimize, **{"precision": "double"} if target == "c" else {}
    )
    rows = np.vstack([ROWS, -ROWS * [1, 1, 1, 1, 0]])
    has_negative_zero = ((rows == 0) & np.signbit(rows)).any(axis=1)
    for outcome in TARGETS[target].run(Job(model, options, generate(model, options).source, rows)):
        given = np.ones(len(rows), bool) if outcome.answered is None else outcome.answered
        assert given[~has_negative_zero].all()  # SQLite cannot store -0.0
        np.testing.assert_array_equal(outcome.outputs[given], model.scores(rows)[given])
