"""The latency layout: branches, a ballot that stops early, and a budget of flash."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treecompile as tc
from tests.edge.running import classify
from tests.support.golden import assert_current
from tests.support.models import PLAIN, SHAPES, random_model, shape, with_formulas, with_leaves
from tests.support.strategies import models
from tests.support.tools import program
from treecompile.lowering.precision import as_compiled
from treecompile.model import Head, Link
from treecompile.targets import generate, parse_options
from treecompile.targets.c.packed.flash import packed_flash

slow = pytest.mark.slow
QUICK = ["classification_tree", "binary_boosting"]
# Every link is tested with the size layout, so these shapes add nothing here.
OTHER_LINKS = ["softplus", "signed_square", "quantiles", "expectiles", "mean_variance", "hinge"]
NAMES = [x for x in SHAPES if x not in (*OTHER_LINKS, "2000_trees", "deep_forest")]


def assert_verifies(model, **options):
    report = tc.verify(model, "c", optimize="latency", probes=1500, **options)
    assert report.ok and not report.near_ties, str(report)


def build(model, **options):
    return generate(model, parse_options("c", optimize="latency", **options))


def branches_and_flash(generated):
    note = re.search(r"branches for ([\d,]+) of .* up to ([\d,]+) bytes", generated.notes[1])
    return [int(number.replace(",", "")) for number in note.groups()]


@pytest.mark.slow
@pytest.mark.parametrize("name", [pytest.param(x, marks=() if x in QUICK else slow) for x in NAMES])
def test_every_shape_verifies(name, monkeypatch):
    traps = "-fsanitize=undefined -fsanitize-undefined-trap-on-error -O0"
    monkeypatch.setenv("CC", f"{program('cc')} {traps}")
    assert_verifies(shape(name), inputs=[None, "int16", "int32"][SHAPES.index(name) % 3])


@settings(max_examples=3)
@given(models(), st.sampled_from([{}, {"leaf_bits": 8}, {"precision": "double"}]))
def test_random_models_verify(model, options):
    assert tc.verify(model, "c", optimize="latency", probes=1000, **options).ok


@slow
def test_derived_features_in_double_precision():
    model = replace(with_formulas(), classes=("no", "yes"), head=Head(Link.SIGMOID))
    assert_verifies(model, precision="double")


@pytest.mark.parametrize(
    ("scores", "divisor", "scale"),
    [
        (1, 1, 0.1),
        (3, 2.7, 0.1),
        *(pytest.param(*x, marks=slow) for x in [(1, 7, 1e-20 / 3), (2, 1, 0.7), (3, 6, 1e9 / 7)]),
    ],
)
def test_boosted_sums_round_as_doubles_do(scores, divisor, scale, tmp_path):
    """These leaves often tie as fractions, and then the order of the additions decides."""
    model = random_model(1, 12, 20, scores, max(scores, 2), Link.SIGMOID, numeric=True)
    model = with_leaves(model, lambda x: np.rint(2 * x) * scale, base=(scale,) * scores)
    model = as_compiled(replace(model, divisor=divisor))
    rows = (np.random.default_rng(0).normal(size=(30_000, 8)) * 3).astype(np.float32)
    sums = model.scores(rows.astype(float))
    wanted = model.class_indices(sums)
    assert (wanted != model.class_indices((sums * divisor / scale).round(6))).sum() > 20
    np.testing.assert_array_equal(classify(build(model).source, rows, tmp_path), wanted)


@pytest.mark.parametrize(
    ("scores", "scale"),
    [(3, 0.25), *(pytest.param(*x, marks=slow) for x in [(1, 3), (2, 0.5), (9, 2**-10)])],
)
def test_fixed_point_leaves_need_no_tables_to_break_a_tie(scores, scale, tmp_path):
    model = random_model(1, 18, 12, scores, max(scores, 2), Link.SIGMOID, numeric=True)
    model = as_compiled(with_leaves(model, lambda x: np.rint(2 * x) * scale, base=(0,) * scores))
    rows = (np.random.default_rng(0).normal(size=(10_000, 8)) * 3).astype(np.float32)
    sums = model.scores(rows.astype(float))
    sums = np.hstack([0 * sums, sums]) if scores == 1 else sums
    assert (np.diff(np.sort(sums)[:, -2:]) == 0).sum() > 20
    code = build(model)
    assert "model_walk" not in code.source and "near tie" not in " ".join(code.notes)
    np.testing.assert_array_equal(classify(code.source, rows, tmp_path), sums.argmax(axis=1))


def test_a_note_warns_of_slow_ties_unless_the_leaves_are_rounded():
    model = random_model(1, 12, 20, 1, 2, Link.SIGMOID, numeric=True)
    assert "For a hard deadline, leaf_bits=8" in build(model).notes[2]
    assert "model_walk" not in build(model, leaf_bits=8).source


@pytest.mark.parametrize(
    "name",
    ["forest", *(pytest.param(x, marks=slow) for x in ("binary_boosting", "regression_tree"))],
)
def test_a_smaller_budget_gives_fewer_branches_and_the_same_answers(name):
    model = shape(name)
    most, flash = branches_and_flash(build(model, max_flash="1M"))
    fewer, less_flash = branches_and_flash(build(model, max_flash=flash - 150))
    assert fewer < most and less_flash <= flash - 150
    assert_verifies(model, max_flash=flash - 150)


def test_the_busiest_splits_keep_their_branches():
    model = random_model(0, trees=1, leaves=200, n_features=8, numeric=True, names=PLAIN)
    forest = model.forest
    rows = np.ones(forest.n_nodes)
    rows[: np.argmax(forest.is_leaf) + 1] = 1e6  # nearly every row goes left at every split
    busy = replace(model, forest=replace(forest, stats=replace(forest.stats, rows=rows)))
    _, flash = branches_and_flash(build(busy, max_flash="1M"))
    source = build(busy, max_flash=flash * 3 // 4).source
    assert "return 0; /*" in source and "return model_leaf_below" in source


def test_too_small_a_budget_is_refused_with_a_remedy():
    with pytest.raises(tc.UnsupportedError, match="is 500: allow more flash"):
        build(shape("forest"), max_flash=500)
    least = packed_flash(shape("forest"))
    with pytest.raises(tc.UnsupportedError, match="use optimize='size'"):
        build(shape("forest"), max_flash=least)


def test_only_c_has_the_layout():
    with pytest.raises(tc.OptionError, match="is for C: for python, use optimize='speed'"):
        tc.build(shape("forest"), "python", optimize="latency")
    assert [each.target for each in tc.verify(shape("one_leaf"), optimize="latency")] == ["c"]


def test_the_look_of_the_code():
    model = random_model(3, 4, 6, 2, 2, vector=True, averaged=True, n_features=3, names=PLAIN)
    assert_current("tests/golden/edge/latency.c", build(model, inputs="int16").source)
