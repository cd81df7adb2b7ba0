"""Derived features give NumPy's own bits, in every layout."""

from dataclasses import replace

import numpy as np
import pytest

import treecompile as tc
from tests.c.programs import STRICT, answers, generated
from tests.c.test_kernels import require_cpu
from tests.model.test_formulas import ROWS, dated_rows
from tests.support.models import make_feature, shape, stump, with_dates_and_lookups, with_formulas
from treecompile.analysis.contributions import contributions
from treecompile.model import Feature, Formula
from treecompile.model.expressions import call, column
from treecompile.targets import parse_options
from treecompile.targets.c import runner
from treecompile.targets.job import Job


@pytest.mark.matrix
@pytest.mark.parametrize("optimize", ["readable", "speed", "size"])
@pytest.mark.parametrize("trees", [1, 60])
def test_every_layout(tmp_path, optimize, trees):
    model, rows = with_formulas(trees), np.vstack([ROWS, ROWS[::-1] * 1.5])
    code = generated(model, optimize=optimize, precision="double")
    for found in answers(tmp_path, code, rows, "cc", "-std=c99", *STRICT):
        np.testing.assert_array_equal(found, model.scores(rows))


@pytest.mark.parametrize("optimize", ["readable", "speed"])
def test_dates_and_lookups_compile_without_a_warning(tmp_path, optimize):
    model, rows = with_dates_and_lookups(40), dated_rows()
    rows[:4, 4] = 0.5, 3, 1e300, -np.inf  # C can be given any number for a category
    code = generated(model, optimize=optimize)
    for found in answers(tmp_path, code, rows, "cc", "-std=c99", *STRICT):
        np.testing.assert_array_equal(found, model.scores(rows))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_multiplication_is_fused_with_an_addition(tmp_path, compiler):
    require_cpu("fma")
    rounding_error = Feature(Formula("error", column(0) * column(0) - column(1)))
    model = stump([make_feature("a"), make_feature("square"), rounding_error], 0.0)
    model = replace(model, forest=replace(model.forest, feature=np.array([2, -1, -1])))
    a = np.random.default_rng(0).normal(size=50)
    flags = "-O2", "-mfma", "-ffp-contract=fast"
    assert (answers(tmp_path, generated(model), np.c_[a, a * a], compiler, *flags) == 1).all()
    error = call("float32", column(0)) - column(1)
    model = replace(model, features=(*model.features[:2], Feature(Formula("error", error * error))))
    rows = np.c_[a, a.astype(np.float32)]
    assert (answers(tmp_path, generated(model), rows, compiler, *flags) == 1).all()


@pytest.mark.slow
@pytest.mark.parametrize("optimize", ["readable", "speed"])
def test_derived_features_give_their_contributions_to_their_columns(optimize):
    model, options = with_formulas(), {"optimize": optimize, "reasons": True}
    job = Job(model, parse_options("c", **options), tc.build(model, "c", **options), ROWS)
    found = runner.run(job)[-1].contributions
    np.testing.assert_allclose(found, contributions(model, ROWS), atol=1e-12)


def test_a_model_without_formulas_gets_no_code_for_them():
    assert "derive" not in tc.build(shape("forest"), "c")
