import sys
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treecompile as tc
from tests.support.models import SHAPES, make_feature, random_model, random_tree, shape, with_leaves
from tests.support.strategies import models
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.lowering import masks as planning
from treecompile.model import Model, assemble
from treecompile.targets.python import masks, rules

LAYOUTS = ["readable", "speed", "size"]


@pytest.fixture(autouse=True)
def masks_even_for_few_trees(monkeypatch):
    monkeypatch.setattr(planning, "_TESTS_PER_TREE", 10**9)
    monkeypatch.setattr(rules, "_FEW_TREES", 0)


@pytest.mark.matrix
@pytest.mark.parametrize("optimize", LAYOUTS)
@pytest.mark.parametrize("name", SHAPES)
def test_every_shape(name, optimize):
    report = tc.verify(
        shape(name), "python", optimize=optimize, probes=400 if "2000" in name else None
    )
    assert report.ok, report


@given(models(), st.sampled_from(LAYOUTS), st.booleans())
def test_random_models_with_awkward_names(model, optimize, reasons):
    report = tc.verify(model, "python", optimize=optimize, reasons=reasons)
    assert report.ok, report
    assert report.coverage == 1


@given(models(), st.sampled_from([2, 3, 8]))
def test_random_models_cut_into_branches(model, exits):
    with mock.patch.object(masks, "MOST_EXITS", exits):
        report = tc.verify(model, "python", optimize="speed")
    assert report.ok, report


@pytest.mark.parametrize("optimize", ["readable", "speed"])
@pytest.mark.parametrize("width", [2, 3])
def test_columns_may_have_the_names_that_the_code_uses(optimize, width):
    names = "leaves leaf_0 score_0 list scores zip enumerate offsets values mask exits exit_1"
    names = [*names.split(), "bisect_left", "tuple", "len", "struct", "names"]
    model = random_model(
        0, leaves=60, scores=width, vector=True, n_features=len(names), names=names, numeric=True
    )
    assert len(model.forest.used_features) == len(names)
    if width == 2:  # leaves that add to only some of the scores
        forest = replace(model.forest, offsets=np.array([0, 1, 0]))
        model = replace(model, forest=forest, base=(0.0, 1.0, 2.0))
    report = tc.verify(model, "python", optimize=optimize)
    assert report.ok, report


def assert_same_bits(model, source):
    """On lists of floats with NaNs of their own, which the module takes without reading them."""
    exec(source, module := {})
    rows = probe_rows(Regions(model.forest, model.features), 300)
    assert np.isnan(rows).any()
    scores = [module["_scores"](row) for row in rows.tolist()]
    assert np.array(scores).tobytes() == model.scores(rows).tobytes()


@pytest.mark.matrix
@pytest.mark.parametrize("exits", [2, 8, 9, 17, 40, 64, 129, 256])
@pytest.mark.parametrize("n_features", [6, 40])
def test_any_number_of_exits(monkeypatch, exits, n_features):
    monkeypatch.setattr(masks, "MOST_EXITS", exits)
    monkeypatch.setattr(planning, "_FEW_EXITS", exits)
    model = random_model(exits, trees=3, leaves=300, n_features=n_features, numeric=True)
    # Zeros among the leaves, which must not be taken for the absence of one.
    model = with_leaves(model, lambda values: np.where(values < -0.5, 0.0, values))
    source = tc.build(model, "python", reasons=True)  # as it is, not simplified
    assert "def _tree_1_exit_" in source
    assert_same_bits(model, source)


@pytest.mark.parametrize("vector", [False, True])
def test_several_blocks_and_runs(monkeypatch, vector):
    monkeypatch.setattr(planning, "_BLOCK_BITS", 128)
    monkeypatch.setattr(masks, "_CHUNK_TREES", 4)
    model = random_model(0, trees=11, leaves=30, scores=3, vector=vector, numeric=True)
    source = tc.build(model, "python")
    assert source.count("= _Block(") > 1
    assert source.count("def _add_trees") == 3
    assert_same_bits(model, source)


@pytest.mark.parametrize("optimize", ["readable", "speed"])
@pytest.mark.parametrize("exits", [4, 256])
def test_numeric_categories_and_infinite_thresholds_in_plain_rows(monkeypatch, optimize, exits):
    monkeypatch.setattr(masks, "MOST_EXITS", exits)
    monkeypatch.setattr(planning, "_FEW_EXITS", exits)
    rng = np.random.default_rng(0)
    features = (make_feature("a", categories=(0, 1, 2.5, 7)), make_feature("b"))
    forest = assemble([random_tree(rng, features, 12) for _ in range(20)])
    thresholds = np.where(forest.threshold > 3, np.inf, forest.threshold)
    model = Model(features, replace(forest, threshold=thresholds), base=(0.0,))
    source = tc.build(model, "python", optimize=optimize)
    assert "is MISSING" not in source
    assert_same_bits(model, source)


def test_rules_on_many_features_look_each_value_up(monkeypatch):
    monkeypatch.setattr(planning, "_TESTS_PER_TREE", -(10**9))
    model = random_model(0, leaves=200, n_features=40, numeric=True)
    source = tc.build(model, "python")
    assert "def _tree_1(values):" in source
    assert_same_bits(model, source)


def test_masks_stay_within_their_memory(monkeypatch):
    model = random_model(0, trees=60, leaves=200, numeric=True)

    def mask_bytes():
        exec(tc.build(model, "python"), module := {})
        tables = [table for name, table in module.items() if name.startswith("_MASKS")]
        return sum(sys.getsizeof(mask) for table in tables for mask in table)

    limit = mask_bytes() // 2
    monkeypatch.setattr(planning, "_MOST_BYTES", limit)
    assert 0 < mask_bytes() <= limit


@pytest.mark.matrix
@pytest.mark.parametrize("seed", range(12))
def test_a_few_small_trees_share_one_function(monkeypatch, seed):
    monkeypatch.undo()
    kinds = {"numeric": seed % 2 == 0, "scores": 1 + seed % 3, "averaged": seed % 4 == 0}
    model = random_model(seed, trees=6, leaves=1 + 3 * seed, **kinds)
    source = tc.build(model, "python", reasons=seed > 5)
    assert "# Tree 2" in source or seed == 0
    if kinds["numeric"] and seed:
        assert_same_bits(model, tc.build(model, "python", reasons=True))
    report = tc.verify(model, "python", reasons=seed > 5)
    assert report.ok, report
