"""Soft votes, tied and nearly tied."""

from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.support.models import random_model, with_leaves
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.lowering.precision import as_compiled
from treecompile.support.doubles import to_float32
from treecompile.targets import parse_options
from treecompile.targets.c import device
from treecompile.targets.c import runner as c
from treecompile.targets.job import Job

SIZE = parse_options("c", optimize="size")


def classify(model, rows, chip=None):
    code = tc.build(model, "c", optimize="size")
    outcomes = (device if chip else c).run(Job(model, replace(SIZE, device=chip), code, rows))
    return code, next(each.class_indices for each in outcomes if each.class_indices is not None)


def close_forest(seed, trees, leaves, classes, weight=1.0):
    """Leaves of a few rows each, whose shares often tie in fractions but not in doubles."""
    model = random_model(
        seed, trees, leaves, classes, classes, vector=True, averaged=True, numeric=True
    )
    rng = np.random.default_rng(seed)
    counts = rng.multinomial(rng.choice([1, 3, 6, 10], trees * leaves), [1 / classes] * classes)
    shares = counts / counts.sum(axis=1, keepdims=True)
    return as_compiled(with_leaves(model, lambda _: shares * weight))


def rows_for(model, count):
    scattered = np.random.default_rng(0).normal(size=(count, len(model.features))) * 3
    probes = probe_rows(Regions(model.forest, model.features), count)
    return to_float32(np.vstack([probes, scattered]))


def close_rows(model):
    rows = rows_for(model, 20_000)
    scores = model.scores(rows)
    lead = np.diff(np.sort(scores)[:, -2:])[:, 0]
    by_rounding = scores.argmax(axis=1) != scores.round(12).argmax(axis=1)
    assert by_rounding.sum() > 10 and (lead == 0).sum() > 10
    return rows[lead < 1e-9]


@pytest.mark.slow
@pytest.mark.parametrize(("classes", "weight"), [(5, 1.0), (3, np.pi / 4)])
def test_the_recount_rounds_as_doubles_do(classes, weight):
    model = close_forest(0, 12, 40, classes, weight)
    rows = close_rows(model)
    code, classes = classify(model, rows)
    assert "model_recount" in code
    np.testing.assert_array_equal(classes, model.scores(rows).argmax(axis=1))


@pytest.mark.slow
@pytest.mark.parametrize("base", [(1.0, 0.0), (2 + 1 / 3, 2 / 3)])
def test_first_trees_that_were_folded_into_the_base_still_vote_exactly(base):
    model = replace(close_forest(0, 12, 40, 2), base=base, divisor=15)
    rows = close_rows(model)
    np.testing.assert_array_equal(classify(model, rows)[1], model.scores(rows).argmax(axis=1))


@pytest.mark.slow
@pytest.mark.parametrize("weight", [1.0, np.pi / 4])
def test_the_recount_on_each_chip(chip, weight):
    model = close_forest(0, 12, 40, 3, weight)
    rows = close_rows(model)[:150]
    np.testing.assert_array_equal(classify(model, rows, chip)[1], model.scores(rows).argmax(axis=1))


@pytest.mark.slow
def test_small_forests_are_right_with_or_without_a_proof():
    proven = 0
    for seed in range(8):
        model = close_forest(seed, 3 + seed % 2, 8, 2 + seed % 3)
        rows = rows_for(model, 5000)
        code, classes = classify(model, rows)
        proven += "model_recount" not in code
        np.testing.assert_array_equal(classes, model.scores(rows).argmax(axis=1))
    assert 0 < proven < 8


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"n_estimators": 3, "max_depth": 4},
        {"n_estimators": 6},
        {"n_estimators": 10, "min_samples_leaf": 2, "max_depth": 9},
        {"n_estimators": 10, "max_depth": 7, "class_weight": {0: 1, 1: 2**0.5, 2: np.pi}},
    ],
)
def test_labels_are_those_of_scikit_learn(settings):
    ensemble = pytest.importorskip("sklearn.ensemble")
    rng = np.random.default_rng(0)
    X = np.where(rng.random((400, 5)) < 0.1, np.nan, rng.normal(size=(400, 5)))
    forest = ensemble.RandomForestClassifier(random_state=0, **settings)
    model = tc.convert(forest.fit(X, rng.integers(3, size=400)))
    rows = rows_for(as_compiled(model), 10_000)
    rows = rows[~(np.abs(rows) > 1e30).any(axis=1)]
    np.testing.assert_array_equal(classify(model, rows)[1], forest.predict(rows))
