import pytest
from hypothesis import given
from hypothesis import strategies as st

import treecompile as tc
from tests.support.models import SHAPES, random_model, shape
from tests.support.strategies import models
from treecompile.model import Link
from treecompile.targets.python import masks

LAYOUTS = ["readable", "speed", "size"]


@pytest.fixture(autouse=True)
def masks_even_for_few_trees(monkeypatch):
    monkeypatch.setattr(masks, "_CALL_COST", 10**9)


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


def test_columns_may_have_the_names_of_the_variables_that_add_up_votes():
    names = ["leaves", "leaf_0", "score_0", "score_1", "list", "scores"]
    model = random_model(
        0, scores=2, classes=2, vector=True, n_features=6, names=names, numeric=True
    )
    report = tc.verify(model, "python", optimize="readable")
    assert report.ok, report


@pytest.mark.slow
def test_masks_in_several_blocks_of_large_trees(monkeypatch):
    monkeypatch.setattr(masks, "_BLOCK_LEAVES", (600,))
    model = random_model(
        0, trees=7, leaves=256, n_features=40, scores=3, classes=3, link=Link.SOFTMAX
    )
    assert tc.build(model, "python").count("    _Block(") > 1
    report = tc.verify(model, "python")
    assert report.ok, report
