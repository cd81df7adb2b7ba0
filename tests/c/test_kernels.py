"""The fast layout gives the evaluator's very bits, on each compiler and instruction set."""

import platform
import re
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import treecompile as tc
from tests.c.programs import STRICT, answers, assert_same_bits, generated, link, probes
from tests.c.strains import STRAINS, kernels_expected, kernels_of, strain
from tests.support.models import SHAPES, shape
from tests.support.tools import program
from treecompile.lowering.precision import as_compiled, to_float32
from treecompile.targets.c import speed

VARIED = ["every_kind_of_feature", "few_sets", "window_edges", "symmetric"]
QUICK = ["every_kind_of_feature", "window_edges"]
slow = pytest.mark.slow


def require_cpu(flag):
    cpuinfo = Path("/proc/cpuinfo")
    if platform.machine() != "x86_64" or not cpuinfo.exists() or flag not in cpuinfo.read_text():
        pytest.skip(f"not installable: a CPU with {flag}")


def without_avx512(code):
    """The 64-byte kernel as it is written, but lowered to instructions that any x86-64 has."""
    source = code.source.replace('target("avx512f")', 'target("avx2")').replace(
        "__builtin_ia32_pmovzxbd512_mask(bytes, evens, 0xffff)",
        "__builtin_convertvector(bytes, model_ints)",
    )
    return replace(code, source=source)


@pytest.mark.matrix
@pytest.mark.parametrize("name", STRAINS)
def test_the_kernels_suit_the_shape(name):
    assert kernels_of(generated(strain(name)).source) == kernels_expected(name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [n if n in QUICK else pytest.param(n, marks=slow) for n in STRAINS]
)
def test_plain_cc(tmp_path, name):
    assert_same_bits(tmp_path, strain(name), "cc", "-O2", "-std=c99", *STRICT)


@pytest.mark.matrix
@pytest.mark.parametrize("name", STRAINS)
def test_tcc(tmp_path, name):
    assert_same_bits(tmp_path, strain(name), "tcc", "-Wall", "-Werror")


@slow
@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("isa, flag", [("SSE2", "sse2"), ("AVX2", "avx2"), ("AVX512", "avx512f")])
def test_forced_instruction_set(tmp_path, name, isa, flag):
    require_cpu(flag)
    assert_same_bits(tmp_path, strain(name), "cc", "-O2", *STRICT, f"-DMODEL_FORCE_{isa}")


@slow
@pytest.mark.parametrize("name", VARIED)
def test_the_64_byte_kernel_under_sanitizers(tmp_path, name):
    require_cpu("avx2")
    code = generated(strain(name))
    assert "model_scan(64," in code.source
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-DMODEL_FORCE_AVX512"]
    assert_same_bits(tmp_path, strain(name), "gcc", "-O0", *flags, code=without_avx512(code))


@slow
@pytest.mark.parametrize("name", VARIED)
def test_neon(tmp_path, name):
    command = "aarch64-linux-gnu-gcc", "-O2", "-static", "-std=c99", *STRICT
    assert_same_bits(tmp_path, strain(name), *command, emulator="qemu-aarch64")


@slow
@pytest.mark.parametrize(
    "name, command",
    [
        ("few_sets", "clang -O2 -std=c99"),
        ("window_edges", "clang++ -O2 -x c++ -std=c++11"),
        ("symmetric", "g++ -O2 -std=c++20"),
        ("small_trees", "clang -O1 -DMODEL_FORCE_PORTABLE"),
        ("10_scores", "gcc -Os -DMODEL_FORCE_PORTABLE"),
    ],
)
def test_other_compilers(tmp_path, name, command):
    assert_same_bits(tmp_path, strain(name), *command.split(), *STRICT)


@slow
@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_verifies(name, monkeypatch):
    monkeypatch.setenv("CC", "cc -O0 " + " ".join(STRICT))
    report = tc.verify(shape(name), "c", optimize="speed", probes=2000)
    assert report.ok, str(report)


@pytest.mark.parametrize("name", ["few_sets", pytest.param("every_kind_of_feature", marks=slow)])
def test_single_precision(tmp_path, name):
    model = as_compiled(strain(name))
    rows = to_float32(probes(model))
    code = generated(strain(name), precision="single")
    for found in answers(tmp_path, code, rows.astype(np.float32), "cc", "-O1", *STRICT):
        np.testing.assert_array_equal(found, model.scores(rows).astype(np.float32))


@slow
@pytest.mark.parametrize("name", ["300_features", "2000_features", "big_trees", "large_vocabulary"])
def test_the_stack_is_bounded(tmp_path, name):
    linked = link(tmp_path, generated(strain(name)), "gcc", "-O2", "-Werror=stack-usage=102400")
    assert linked.returncode == 0, linked.stderr


def test_few_constants_end_alike():
    """gcc takes quadratic time over 64-bit constants that share their low half."""
    source = generated(strain("big_trees")).source
    constants = {int(each, 16) for each in re.findall("0x[0-9a-f]+", source)}
    assert len(constants) > 100_000
    assert max(Counter(each & 0xFFFFFFFF for each in constants).values()) < 100


def test_no_mutable_globals_and_no_allocation(tmp_path):
    code = generated(strain("few_sets"))
    (tmp_path / "model.h").write_text(code.companions[Path("model.h")])
    (tmp_path / "model.c").write_text(code.source)
    subprocess.run([program("cc"), "-fno-pic", "-c", "model.c"], cwd=tmp_path, check=True)
    symbols = subprocess.check_output([program("nm"), "model.o"], cwd=tmp_path, text=True)
    assert "model_predict_batch" in symbols
    assert not re.search(r" [bBdDC] |alloc|printf", symbols)


def test_sets_too_many_for_tables_become_rules(tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "_MOST_SET_WORDS", 10)
    code = generated(strain("few_sets"))
    assert "model_tree_63" in code.source
    assert_same_bits(tmp_path, strain("few_sets"), "cc", code=code)
