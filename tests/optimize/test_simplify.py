from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.models import SHAPES, chain, make_feature, shape, with_leaves
from tests.support.strategies import models
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.model import ColumnType, Draft, Model, Stats, assemble
from treecompile.optimize import simplify

X, Y, COLOUR = range(3)
FEATURES = (
    make_feature("x"),
    make_feature("y"),
    make_feature("colour", ColumnType.TEXT, ("blue", "green", "red")),
)


def draft_of(tree):
    """A tree is a leaf's value, or (feature, threshold or set, left, right[, missing_left])."""
    nodes, children = [tree], []
    for node in nodes:
        children.append(len(nodes) if isinstance(node, tuple) else -1)
        nodes += node[2:4] if isinstance(node, tuple) else ()
    tests = [node if isinstance(node, tuple) else (0, 0.0, None, None) for node in nodes]
    rows = np.ones(len(nodes))
    for node, child in reversed(list(enumerate(children))):
        rows[node] = rows[child] + rows[child + 1] if child > 0 else 1
    return Draft(
        left=np.array(children),
        right=np.array(children) + 1,
        feature=np.array([test[0] for test in tests]),
        threshold=np.array([0 if isinstance(test[1], set) else test[1] for test in tests]),
        missing_left=np.array([test[4:] == (True,) for test in tests]),
        values=np.array([[0.0 if isinstance(node, tuple) else node] for node in nodes]),
        categories={i: test[1] for i, test in enumerate(tests) if isinstance(test[1], set)},
        stats=Stats(rows=rows),
    )


def model_of(*trees, base=0.0):
    return Model(FEATURES, assemble([draft_of(tree) for tree in trees]), base=(base,))


def leaves(model):
    return model.forest.leaf_values[:, 0].tolist()


def assert_same_scores(model, simpler):
    rows = probe_rows(Regions(model.forest, model.features), 3000)
    assert simpler.scores(rows).tobytes() == model.scores(rows).tobytes()


@settings(max_examples=120)
@given(models(), st.sampled_from([np.copy, np.round, np.sign, lambda v: np.round(v / 3)]))
def test_no_score_changes_and_nothing_is_left_to_do(model, coarsen):
    model = with_leaves(model, coarsen)
    simpler = simplify(model)
    assert_same_scores(model, simpler)
    assert simpler.features == model.features
    assert Regions(simpler.forest, simpler.features).reachable.all()
    assert simplify(simpler) is simpler


_leaves = st.sampled_from([0.0, -0.0, 0.1, 1e16])
_trees = st.recursive(
    _leaves,
    lambda tree: (
        st.tuples(st.sampled_from([X, Y]), st.sampled_from([1, 2]), tree, tree, st.booleans())
        | tree.map(lambda twin: (COLOUR, {1}, twin, twin))
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.lists(_trees, min_size=1, max_size=5), _leaves)
def test_equal_subtrees_constants_and_signed_zeros_keep_every_bit(trees, base):
    model = model_of(*trees, base=base)
    simpler = simplify(model)
    assert_same_scores(model, simpler)
    assert COLOUR not in simpler.forest.used_features


@pytest.mark.matrix
@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_keeps_its_scores(name):
    assert_same_scores(shape(name), simplify(shape(name)))


def test_a_model_with_nothing_to_drop_is_returned_as_it_is():
    model = chain(1000)
    assert simplify(model) is model


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ((X, 1, (X, 2, 1.0, 2.0), 3.0), [1, 3]),
        ((X, 1, (X, 2, 1.0, 2.0), 3.0, True), [1, 2, 3]),  # a missing x still reaches 2
        ((COLOUR, {0, 1}, (COLOUR, {2}, 1.0, 2.0), 3.0), [2, 3]),
        ((COLOUR, {0, 1, 2}, 1.0, 2.0, True), [1, 2]),  # an unseen colour reaches 2
        ((X, np.inf, 1.0, 2.0, True), [1]),
        ((X, 1, (Y, 1, 5.0, (X, 0, 5.0, 5.0)), 3.0), [5, 3]),
        ((X, 1, (X, 2, 1.0, 2.0), 1.0), [1]),
        ((X, 1, (Y, 1, 1.0, 2.0), (Y, 1, 1.0, 2.0)), [1, 2]),
        ((X, 1, (Y, 1, 1.0, 2.0), (Y, 1, 1.0, 2.0, True)), [1, 2, 1, 2]),
    ],
)
def test_which_leaves_stay(tree, expected):
    assert leaves(simplify(model_of(tree))) == expected


def test_merged_nodes_count_all_their_rows():
    twin = (Y, 1, 1.0, (Y, 2, 2.0, 2.0))
    simpler = simplify(model_of((X, 1, (X, 0, twin, twin), (X, 2, twin, twin))))
    assert simpler.forest.stats.rows.tolist() == [12, 4, 8]


def test_only_leading_constants_are_folded():
    stump = (X, 1, 1e16, 1.0)
    simpler = simplify(model_of(0.5, 0.25, stump, 0.0, 1.0, base=1.0))
    assert (simpler.base, leaves(simpler)) == ((1.75,), [1e16, 1.0, 1.0])


def test_a_model_of_constants_keeps_one_tree():
    simpler = simplify(model_of(1.0, 2.0, 4.0))
    assert (simpler.base, leaves(simpler)) == ((3.0,), [4.0])


def test_a_multiway_split_that_loses_its_first_test_starts_at_the_next():
    model = model_of((X, 1, 1.0, (COLOUR, set(), 2.0, (COLOUR, {0}, 3.0, (COLOUR, {1}, 4.0, 5.0)))))
    chained = np.isin(np.arange(9), [4, 6])
    model = replace(model, forest=replace(model.forest, stats=Stats(chained=chained)))
    assert np.flatnonzero(simplify(model).forest.stats.chained).tolist() == [4]
