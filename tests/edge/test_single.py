from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.support.models import SHAPES, chain, make_feature, shape
from treecompile import OptionError, UnsupportedError
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.importers.splits import in_float32
from treecompile.lowering.precision import as_compiled, leaf_step
from treecompile.model.evaluate import find_leaves
from treecompile.support.doubles import through_float32, to_float32
from treecompile.targets import parse_options
from treecompile.targets.c.compiler import compile_library
from treecompile.targets.c.library import Library

SIZE = parse_options("c", optimize="size")


def stump(threshold, **feature):
    model = chain(1)
    forest = replace(model.forest, threshold=np.array([threshold, np.nan, np.nan]))
    return replace(model, forest=forest, features=(make_feature("x", **feature),))


def goes_left(model, value):
    compiled = as_compiled(model)
    return find_leaves(compiled.forest, compiled.features, to_float32([[value]])).item() == 1


def test_a_source_that_casts_to_float32_keeps_every_leaf():
    model = shape("2000_trees")
    forest = replace(model.forest, threshold=through_float32(model.forest.threshold))
    model = replace(model, forest=forest, features=in_float32(model.features))
    rows = probe_rows(Regions(forest, model.features), 400)
    compiled = as_compiled(model)
    assert np.array_equal(
        find_leaves(compiled.forest, compiled.features, to_float32(rows)),
        find_leaves(forest, model.features, rows),
    )


@pytest.mark.parametrize("threshold", [0.1, 0.7, -0.1, -0.7, 39.35, 12345.67, 1e-50, 0])
def test_a_value_on_a_threshold_stays_left(threshold):
    assert goes_left(stump(threshold), threshold)


@pytest.mark.parametrize("bound", [3.0, 0.0, -2.5, np.inf, 0.1, 0.7, 39.35])
def test_a_value_on_a_strict_bound_stays_right(bound):
    assert not goes_left(stump(np.nextafter(bound, -np.inf)), bound)


@pytest.mark.matrix
@pytest.mark.parametrize("scale", [1, 2**-12, 2**-30, 2**20 + 2**10, 0.1, 0.001])
def test_whole_numbers_binary_fractions_and_short_decimals_keep_their_side(scale):
    rng = np.random.default_rng(0)
    values = (rng.integers(-4096, 4096, 3000) * scale).round(3 if scale in (0.1, 0.001) else 99)
    values = values if scale in (0.1, 0.001) else to_float32(values)
    model = chain(len(values))
    for shift in 0, 1e-15, -1e-15, 1e-8, -1e-8, 4e-8, -4e-8:
        thresholds = model.forest.threshold.copy()
        thresholds[model.forest.splits] = edges = values + np.abs(values) * shift
        forest = as_compiled(
            replace(model, forest=replace(model.forest, threshold=thresholds))
        ).forest
        is_same = (to_float32(values) <= forest.threshold[forest.splits]) == (values <= edges)
        assert (is_same | (edges == to_float32(values))).all()


@pytest.mark.parametrize("optimize", ["size", "speed", "readable"])
def test_a_scaled_tree_on_twelve_bit_readings(tmp_path, optimize):
    pytest.importorskip("sklearn")
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.tree import DecisionTreeClassifier

    rng, readings = np.random.default_rng(0), np.arange(4096.0)[:, None]
    fitted = make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=0))
    fitted.fit(rng.choice(readings, 600), rng.integers(2, size=600))
    code = tc.build(tc.convert(fitted), "c", optimize=optimize, precision="single")
    shares = np.empty((4096, 2), np.float32)
    library = Library(compile_library(code, tmp_path))
    library.over_rows("model_predict_batch")(readings.astype(np.float32), shares)
    np.testing.assert_allclose(shares, fitted.predict_proba(readings), atol=1e-6)


def test_a_missing_token_that_is_no_float_stays_missing():
    (feature,) = as_compiled(stump(0, missing_spans=((99999999.0, 99999999.0),))).features
    assert np.isnan(feature.read(to_float32([99999999, 99999992]))).tolist() == [True, False]


def test_a_span_does_not_swallow_the_next_whole_number():
    spans = ((np.nextafter(-1, 0), np.nextafter(1, 0)), (5, np.nextafter(6, 0)))
    (feature,) = as_compiled(stump(0, categories=(0, 5), spans=spans)).features
    values = np.array([-1, -0.5, 0.5, 1, 5, 5.5, 6])
    assert feature.codes(feature.read(values)).tolist() == [-1, 0, 0, -1, 1, 1, -1]


@pytest.mark.parametrize(
    "feature",
    [
        {"categories": (2**24, 2**24 + 1)},
        {"categories": (1e300,)},
        {"categories": (2**24,), "missing_spans": ((2**24 + 1, 2**24 + 1),)},
    ],
)
def test_categories_that_float32_confuses_are_refused(feature):
    with pytest.raises(UnsupportedError, match=r"category .* of 'x'.*precision='double'"):
        as_compiled(stump(0, **feature))


@pytest.mark.parametrize("name", SHAPES)
def test_narrow_leaves_move_by_at_most_a_step(name):
    model = shape(name)
    compiled = as_compiled(model, leaf_bits=8)
    step = leaf_step(model, 8)
    assert np.abs(compiled.forest.leaf_values - model.forest.leaf_values).max() <= step
    assert not (compiled.forest.leaf_values % step).any()


def test_leaf_bits_are_checked():
    with pytest.raises(OptionError, match="8 or 16"):
        parse_options("c", optimize="size", leaf_bits=7)
    with pytest.raises(OptionError, match="optimize='size'"):
        parse_options("c", leaf_bits=8)
