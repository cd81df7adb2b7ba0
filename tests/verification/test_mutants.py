"""No fault that some row could show escapes the probes. benchmarks/ has this at full size."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.models import make_feature, random_tree, shape, with_dates_and_lookups
from tests.support.mutants import KINDS, can_show, changed, mutate
from treecompile.analysis import probes as probing
from treecompile.analysis.probes import draw_probes
from treecompile.analysis.probes.head import head_probes
from treecompile.analysis.regions import Regions
from treecompile.model import ColumnType, Feature, Formula, Model, assemble
from treecompile.model.expressions import call, column
from treecompile.model.features import feature_values


def forest_of(features, trees, leaves, votes=False):
    """With `votes`, most leaves have one value, so most rows hide a wrong turn."""
    rng = np.random.default_rng(0)
    drafts = [random_tree(rng, features, leaves) for _ in range(trees)]
    for draft in drafts:
        draft.threshold[:] = rng.normal(size=len(draft.threshold))
        draft.values[:] = draft.values > 1 if votes else draft.values
    return Model(tuple(features), assemble(drafts), base=(0.0,))


def probes_of(model, limit=10**6):
    return draw_probes(Regions(model.forest, model.features), limit)


FEATURES = [
    *map(make_feature, "abcdef"),
    *(make_feature(name, ColumnType.TEXT, tuple("pqrstuvw")) for name in "xy"),
]


@pytest.mark.parametrize("size", [(40, 12, False), (4, 150, True)], ids=["booster", "votes"])
def test_exactly_the_faults_that_can_show_are_found(size):
    model, rng = forest_of(FEATURES, *size), np.random.default_rng(1)
    rows, found = probes_of(model).rows, []
    right = model.scores(rows)
    for kind in KINDS * 40:
        faulty, node, value = mutate(model, kind, rng)
        found.append((faulty.scores(rows) != right).any())
        assert found[-1] == can_show(model, node, value), (kind, node)
    assert 30 < sum(found) < len(found)


def test_one_row_serves_many_trees():
    model = forest_of(FEATURES, 300, 8)
    probes = probes_of(model)
    reachable = Regions(model.forest, model.features).reachable[model.forest.splits].sum()
    assert probes.splits_checked(np.ones(len(probes.rows), bool)) == reachable
    assert len(probes.rows) < reachable
    assert probes.splits_checked(~np.isnan(probes.rows).any(axis=1)) < reachable / 4
    # A library that refuses missing values and unseen categories still gets many rows.
    assert (probes.rows[:, -2:] >= 0).all(axis=1)[~np.isnan(probes.rows).any(axis=1)].sum() > 300


def test_past_the_limit_only_the_probed_splits_count(monkeypatch):
    monkeypatch.setattr(probing, "MAX_SPLITS", 100)
    probes = probes_of(forest_of(FEATURES, 40, 12))
    assert probes.splits_checked(np.ones(len(probes.rows), bool)) == 100


def test_a_formula_is_solved_for_each_side_of_its_threshold():
    a, b, c = map(column, range(3))
    formulas = {"ratio": a / b, "product": call("fill", b, 2.0) * c * 1000.0}
    features = [*map(make_feature, "abc"), *(Feature(Formula(*each)) for each in formulas.items())]
    model = forest_of(features, 30, 2)
    forest, rows = model.forest, probes_of(model).rows
    splits = np.flatnonzero(forest.feature >= 3)
    assert len(splits) > 8
    for node in splits:
        for end in -np.inf, np.inf:
            moved = changed(forest, "threshold", node, np.nextafter(forest.threshold[node], end))
            assert (replace(model, forest=moved).scores(rows) != model.scores(rows)).any()


@pytest.mark.slow
def test_date_parts_are_solved_and_every_row_of_a_lookup_is_tried():
    model = with_dates_and_lookups(trees=30)
    forest, rows = model.forest, probes_of(model, 6000).rows
    for root in forest.roots:
        name, threshold = model.feature_names[forest.feature[root]], forest.threshold[root]
        if name in ("year", "day_of_year", "age", "since") and abs(threshold) < 20:
            values = feature_values(model.features, forest.feature[root], rows)
            assert {np.floor(threshold), np.floor(threshold) + 1} <= set(values), name
    (table, _, _), *_ = model.features[model.feature_names.index("risk")].source.lookups
    tried = set(map(repr, rows[:, [4, 1, 5]].tolist()))
    assert set(map(repr, table.keys[:, :3].tolist())) <= tried


def test_rows_are_bred_toward_the_cutoff_and_the_knots():
    model = replace(forest_of(FEATURES, 100, 8), classes=(0, 1))
    rows = probes_of(model).rows
    model = replace(model, base=(-1 - model.scores(rows).max(),))  # no probe has the second class
    scores = model.scores(head_probes(model, rows, 50))
    assert scores[scores > 0].min() < 0.1 and scores[scores <= 0].max() > -0.1

    model = shape("calibrated_folds")
    rows = probes_of(model).rows
    segments = (
        model.computation.segments(model.scores(x)) for x in (rows, head_probes(model, rows, 500))
    )
    for before, after in zip(*(each.T for each in segments), strict=True):
        assert set(before) <= set(after)
