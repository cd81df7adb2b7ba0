"""The C for SHAP: each instruction set, each compiler, and trees that strain its layout."""

import subprocess

import numpy as np
import pytest

from tests.c.programs import STRICT, generated, link
from tests.support.models import random_model, shape, with_dates_and_lookups
from treecompile.analysis.contributions import contributions

# It writes the contributions row by row, and then in one batch.
_MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#include "model.h"

int main(int argc, char **argv)
{
    const size_t n = (size_t)atol(argv[argc - 1]);
    model_value *rows = (model_value *)malloc(n * MODEL_N_FEATURES * sizeof *rows);
    model_value *out = (model_value *)malloc(n * MODEL_N_CONTRIBUTIONS * sizeof *out);
    if (fread(rows, MODEL_N_FEATURES * sizeof *rows, n, stdin) != n)
        return 1;
    for (size_t row = 0; row < n; row++)
        model_explain(rows + row * MODEL_N_FEATURES, out + row * MODEL_N_CONTRIBUTIONS);
    fwrite(out, sizeof *out, n * MODEL_N_CONTRIBUTIONS, stdout);
    model_explain_batch(NULL, 0, NULL);
    model_explain_batch(rows, n, out);
    fwrite(out, sizeof *out, n * MODEL_N_CONTRIBUTIONS, stdout);
    free(rows);
    free(out);
    return 0;
}
"""

_MODELS = {
    "stumps": lambda: random_model(1, trees=20, leaves=2, scores=2),
    "forest": lambda: shape("forest"),
    "derived": with_dates_and_lookups,
    "several_passes": lambda: random_model(2, trees=2, leaves=800, n_features=60, numeric=True),
    "too_wide_for_blocks": lambda: random_model(3, 250, 10, n_features=3000, numeric=True),
}


def assert_explains(folder, model, command, count=83, optimize="readable"):
    cells = [-999, -3, -0.7, 0, 0.5, 1, 2, 2.5, 3, 4, 5, 7, 1.7e15, np.nan, np.inf, -np.inf]
    rows = np.random.default_rng(0).choice(cells, (count, len(model.columns)))
    code = generated(model, optimize=optimize, reasons=True)
    linked = link(folder, code, *command.split(), main=_MAIN)
    assert linked.returncode == 0, linked.stderr
    ran = subprocess.run([folder / "main", str(count)], input=rows.tobytes(), capture_output=True)
    assert ran.returncode == 0, ran.stderr.decode()
    wanted = contributions(model, rows)
    for found in np.frombuffer(ran.stdout).reshape(2, *wanted.shape):
        np.testing.assert_allclose(found, wanted, atol=1e-12)
    return code.source


@pytest.mark.parametrize("name", ["stumps", "forest", "derived"])
@pytest.mark.parametrize("optimize", ["readable", "speed"])
def test_plain_c(tmp_path, name, optimize):
    assert_explains(tmp_path, _MODELS[name](), "tcc", optimize=optimize)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sign"),
    [("several_passes", "SHAP_PASSES 2"), ("too_wide_for_blocks", "model_explain_row")],
)
def test_memory_is_used_within_its_bounds(tmp_path, name, sign):
    sanitized = "gcc -fsanitize=address,undefined -fno-sanitize-recover=all"
    source = assert_explains(tmp_path, _MODELS[name](), sanitized, count=21)
    assert sign in source
    assert ("model_explain_block" in source) == (name == "several_passes")


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "gcc -std=c99 -O2",
        "gcc -O3 -DMODEL_FORCE_AVX2",
        "gcc -Os -DMODEL_FORCE_PORTABLE",
        "clang -std=c99 -O2",
        "clang++ -x c++ -std=c++11 -O1 -DMODEL_FORCE_SSE2",
    ],
)
def test_each_compiler_and_instruction_set(tmp_path, command):
    assert_explains(tmp_path, shape("forest"), f"{command} {' '.join(STRICT)}")
