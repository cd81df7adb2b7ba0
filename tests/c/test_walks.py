"""Each kind of walk over each kind of entry, whether or not it is the quickest for the model."""

import math

import numpy as np
import pytest

from tests.c.programs import STRICT, answers, generated, probes
from tests.c.strains import EDGES, kernels_of, strain
from treecompile.lowering.precision import as_compiled, to_float32
from treecompile.targets.c import speed
from treecompile.targets.c.speed.entries import RowEntries
from treecompile.targets.c.speed.lanes import Lanes
from treecompile.targets.c.speed.plan import KernelChoice

SANITIZED = "gcc -O1 -std=c99 -fsanitize=address,undefined -fno-sanitize-recover=all"


@pytest.fixture(params=["", "heap", "keys", "heap keys"], ids=lambda kernels: kernels or "ranks")
def kernels(request, monkeypatch):
    def plan(ranking, trees, _lookups):
        are_keys = "keys" in request.param
        entries = RowEntries(ranking, are_keys, trees.is_even or not are_keys)
        return KernelChoice(entries, trees, Lanes(ranking, trees), None)

    monkeypatch.setattr(speed, "_cheapest_plan", plan)
    monkeypatch.setattr(Lanes, "fits", False)
    monkeypatch.setattr(speed.trees, "_MOST_PADDING", math.inf if "heap" in request.param else 0)
    return set(request.param.split())


def odd_rows(model, dtype):
    """Values on both sides of where bit patterns change their meaning, NaN of every kind too."""
    edges = np.array([*to_float32(np.array(EDGES)), np.nan, -np.nan], dtype)
    bits = edges.view(f"u{edges.itemsize}")
    values = np.concatenate([bits - 1, bits, bits + 1]).view(dtype)
    return np.random.default_rng(0).choice(values, (300, len(model.features)))


def assert_exact(folder, name, precision, *command):
    model = as_compiled(strain(name)) if precision == "single" else strain(name)
    dtype = np.float32 if precision == "single" else np.float64
    usual = to_float32(probes(model, 700)) if precision == "single" else probes(model, 700)
    rows = np.vstack([usual.astype(dtype), odd_rows(model, dtype)])
    code = generated(strain(name), optimize="speed", precision=precision)
    with np.errstate(invalid="ignore"):  # some of the NaNs signal
        expected = model.scores(rows.astype(np.float64)).astype(dtype)
    for found in answers(folder, code, rows, *command):
        np.testing.assert_array_equal(found, expected)
    return kernels_of(code.source)


@pytest.mark.matrix
@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("name", ["on_the_edges", "few_sets", "10_scores"])
def test_every_walk(tmp_path, kernels, name, precision):
    assert assert_exact(tmp_path, name, precision, "tcc", "-Wall", "-Werror") == kernels


def test_symmetric_trees(tmp_path, kernels):
    assert assert_exact(tmp_path, "symmetric", "double", "tcc") == kernels - {"heap"} | {"levels"}


@pytest.mark.parametrize(
    ("precision", "compiler"), [("double", "tcc"), ("single", "tcc"), ("double", "cc")]
)
def test_odd_bits_in_the_scan(tmp_path, precision, compiler):
    assert "scan" in assert_exact(tmp_path, "on_the_edges", precision, compiler, "-O1")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, precision, command",
    [
        ("few_sets", "double", SANITIZED),
        ("10_scores", "single", "clang++ -O2 -x c++ -std=c++11"),
    ],
    ids=["sanitized", "clang++"],
)
def test_every_walk_compiles_cleanly(tmp_path, kernels, name, precision, command):
    assert assert_exact(tmp_path, name, precision, *command.split(), *STRICT) == kernels
