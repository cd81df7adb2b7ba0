"""Each part of a Program, interpreted here in plain Python and held to the evaluator."""

import math
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.models import SHAPES, chain, make_feature, shape, stump
from tests.support.strategies import models
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.lowering import masks
from treecompile.lowering.nodes import node_table
from treecompile.lowering.program import lower
from treecompile.lowering.rules import Rules, StepKind, easiest_to_read, likelier_first
from treecompile.model import Link
from treecompile.model.evaluate import find_leaves
from treecompile.model.features import feature_values

COMPARE = {"<=": operator.le, "<": operator.lt, ">": operator.gt, ">=": operator.ge}
ORDERS = [
    easiest_to_read,
    likelier_first,
    lambda forest: np.zeros(forest.n_nodes, dtype=bool),
    lambda forest: np.ones(forest.n_nodes, dtype=bool),
]


def cases(model):
    """Each probe row as the splits see it, with the node that it reaches in each tree."""
    rows = probe_rows(Regions(model.forest, model.features), 200)
    values = [feature_values(model.features, at, rows) for at in range(len(model.features))]
    return zip(np.transpose(values), find_leaves(model.forest, model.features, rows), strict=True)


def is_in(model, sets, number, value):
    return value in model.features[sets.features[number]].category_values[list(sets.codes[number])]


def passes(model, sets, test, value):
    if math.isnan(value):
        assert test.missing is not None
        return test.missing
    if test.comparison in COMPARE:
        assert math.isfinite(test.threshold)
        return COMPARE[test.comparison](value, test.threshold)
    if test.comparison in ("in", "not in"):
        return is_in(model, sets, test.set, value) == (test.comparison == "in")
    return test.comparison == "always"


@given(models(), st.sampled_from(ORDERS))
def test_rules_reach_the_evaluators_leaves(model, order):
    forest = model.forest
    rules = Rules(forest, order(forest))
    trees = list(map(list, rules.steps(forest.roots, rules.tests, np.flatnonzero(forest.is_leaf))))
    for values, leaves in cases(model):
        for steps, leaf in zip(trees, leaves, strict=True):
            skip_below = math.inf
            for kind, level, item in steps:
                if level <= skip_below:
                    if kind in (StepKind.LEAF, StepKind.ELSE):
                        break
                    is_entered = passes(model, rules.sets, item, values[item.feature])
                    skip_below = math.inf if is_entered else level
            assert item == leaf


@pytest.mark.parametrize("name", SHAPES)
def test_nesting_is_at_most_log2_of_the_leaves(name):
    forest = shape(name).forest
    for order in ORDERS:
        rules = Rules(forest, order(forest))
        (steps,) = rules.steps([0], rules.tests, range(forest.n_leaves))
        deepest = max(level + (kind == StepKind.ELSE) for kind, level, _ in steps)
        assert deepest <= math.log2(forest.leaf_counts[0])


@pytest.mark.parametrize(
    ("threshold", "single", "expected"),
    [
        (0.5, False, ("<=", 0.5)),
        (math.nextafter(1, 0), False, ("<", 1.0)),
        (-5e-324, False, ("<", 0.0)),
        (-math.inf, False, ("<", -1.7976931348623157e308)),
        (float(np.float32(0.99999994)), True, ("<", 1.0)),
        (math.inf, False, ("always", math.inf)),
    ],
)
def test_a_threshold_takes_its_shortest_literal(threshold, single, expected):
    forest = stump([make_feature("x")], threshold).forest
    (test,) = Rules(forest, ORDERS[2](forest), single).tests
    assert (test.comparison, test.threshold) == expected


def test_a_test_that_no_missing_value_reaches_says_so():
    forest = chain(8).forest  # the fourth split is the first to send a missing y to its leaf
    tests = sorted(Rules(forest, ORDERS[2](forest)).tests, key=lambda test: test.threshold)
    assert [test.missing for test in tests if test.feature == 1] == [False, True, None, None]


@given(models(), st.booleans())
def test_the_node_table_leads_to_the_evaluators_leaves(model, share_leaves):
    forest, table = model.forest, node_table(model.forest, share_leaves)
    for values, leaves in cases(model):
        for node, leaf in zip(table.number[forest.roots], leaves, strict=True):
            while node < len(table.feature):
                value = values[table.feature[node]]
                goes_left = value <= table.threshold[node]
                if table.set[node] >= 0:
                    goes_left = is_in(model, table.sets, table.set[node], value)
                goes_left = table.missing_left[node] if math.isnan(value) else goes_left
                node = table.left[node] if goes_left else table.right[node]
            found = table.leaves[node - len(table.feature)]
            assert found.tolist() == forest.leaf_values[forest.leaves_before[leaf]].tolist()


@pytest.mark.parametrize("most_exits", [2, 5, 32])
def test_masks_part_the_exits_of_each_tree(most_exits, monkeypatch):
    monkeypatch.setattr(masks, "_TESTS_PER_TREE", 10**9)
    monkeypatch.setattr(masks, "_BLOCK_BITS", 100)
    model = shape("forest")
    forest, plan = model.forest, masks.plan_masks(model, most_exits, 1)
    assert [tree for block in plan.blocks for tree in block.trees] == list(range(forest.n_trees))
    for trees, lookups in plan.blocks:
        for lookup in lookups:
            for node, (tree, first, middle, end) in zip(lookup.nodes, lookup.places, strict=True):
                exits, sizes = plan.exits[trees[tree]], forest.leaf_counts
                assert len(exits) <= most_exits
                assert sizes[exits[first:middle]].sum() == sizes[node + 1]
                assert sizes[exits[middle:end]].sum() == sizes[forest.right[node]]


def test_exp_is_safe_only_where_the_scores_are_bounded():
    assert lower(shape("binary_boosting")).exp_is_safe
    assert not lower(shape("extreme_scores")).exp_is_safe


def test_every_link_has_a_shape_that_each_target_is_tested_on():
    assert {shape(name).head.link for name in SHAPES} == set(Link)
