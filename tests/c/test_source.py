"""What all the C shares: rules, the header, model_encode, reasons and refusals."""

import ctypes
import errno
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import treecompile as tc
from tests.c.programs import STRICT, answers, generated, link, probes
from tests.support.golden import assert_current
from tests.support.models import (
    AWKWARD,
    PLAIN,
    SHAPES,
    chain,
    make_feature,
    random_model,
    reading_all,
    shape,
    stump,
)
from tests.support.strategies import models
from tests.support.tools import program
from treecompile.analysis.reasons import baseline
from treecompile.model import ColumnType, Source, Stats
from treecompile.model.cells import encode_column
from treecompile.targets import generate, parse_options
from treecompile.targets.c.compiler import compile_library
from treecompile.targets.c.library import Library
from treecompile.targets.c.literals import identifiers

HOSTILE = [*AWKWARD, "*/", "/*", "*\\\n/", "*??/\n/", "\u202eevil", "\r#error", "", "N_FEATURES"]


def assert_right(folder, model, code, *command):
    rows = probes(model, 600)
    for found in answers(folder, code, rows, *command):
        np.testing.assert_allclose(found, model.outputs(model.scores(rows)), 1e-12, 1e-15)


@pytest.mark.matrix
@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("optimize", ["readable", "speed"])
def test_every_shape_in_plain_c99(tmp_path, name, optimize):
    assert_right(tmp_path, shape(name), generated(shape(name), optimize=optimize), "tcc")


@pytest.mark.parametrize("depth", [60, 61, 200])
@pytest.mark.parametrize("reasons", [False, True])
def test_rules_nest_no_deeper_than_c99_promises(tmp_path, depth, reasons):
    model = chain(depth)
    code = generated(model, reasons=reasons)
    longest = max(function.count("else if") for function in code.source.split("\n}\n"))
    assert 2 * (longest + 1) + 1 <= 127
    assert_right(tmp_path, model, code, "tcc")


@settings(max_examples=5)
@given(models())
def test_random_rules_compile_cleanly(tmp_path_factory, model):
    code = generated(model, optimize="readable", reasons=True)
    assert_right(tmp_path_factory.mktemp("c"), model, code, "cc", "-std=c99", *STRICT)


@settings(max_examples=12)
@given(models(max_trees=70, max_leaves=40))
def test_random_tables(tmp_path_factory, model):
    assert_right(tmp_path_factory.mktemp("c"), model, generated(model, optimize="speed"), "tcc")


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "clang++ -x c++ -std=c++11"])
def test_names_stay_inert(tmp_path, compiler):
    count = len(HOSTILE)
    model = random_model(1, 1, 150, count, count, vector=True, n_features=count, names=HOSTILE)
    model = replace(model, targets=("*/ #error",), source=Source("/* \n??/"))
    assert_right(tmp_path, model, generated(model, reasons=True), *compiler.split(), *STRICT)


def test_names_that_collide_stay_apart():
    names = ["a b", "a_b", "A-B", "a_b_1", "日本", "4", "x" * 99, "x" * 98]
    assert identifiers(names)[:6] == ["A_B", "A_B_1", "A_B_2", "A_B_1_3", "4", "4_5"]
    assert len(set(identifiers(names))) == len(names)


def test_two_models_share_a_file(tmp_path):
    names = {"x": "binary_boosting", "scores": "forest", "mask": "regression_tree"}
    source = "".join(tc.build(shape(model), "c", name=name) for name, model in names.items())
    (tmp_path / "all.c").write_text(source, encoding="utf-8")
    subprocess.run([program("cc"), *STRICT, "-fsyntax-only", tmp_path / "all.c"], check=True)


def test_encode_reads_text_as_the_model_does(tmp_path):
    features = (
        make_feature("exact", ColumnType.TEXT, (*HOSTILE, " padded ", "pad", "z" * 5000)),
        make_feature(
            "trimmed", ColumnType.TEXT, ("padded", "n/A"), missing_tokens=("n/a", "?"), trim=True
        ),
        make_feature("flag", ColumnType.BOOLEAN, ("no", "yes"), missing_tokens=("?", "N")),
        make_feature("number", missing_tokens=("?", "-999")),
    )
    model = reading_all(features)
    library = Library(compile_library(tc.build(model, "c"), tmp_path, STRICT))
    encode = library.function("model_encode", ctypes.c_double, ctypes.c_int, ctypes.c_char_p)
    numbers = [None, "", "  ", " ? ", "0", "1", " 2.5 ", "-1e3", "-999", "TRUE", "false", "inf"]
    words = [" padded ", "padded", "pa", "n/a", "n/A", "N", "n", " Yes", "tru", "truer", "\ty"]
    for index, feature in enumerate(features):
        cells = numbers + (words + list(features[0].categories)) * (
            feature.type is not ColumnType.NUMBER
        )
        found = [encode(index, None if cell is None else cell.encode()) for cell in cells]
        np.testing.assert_array_equal(found, encode_column(feature.column, cells))
    assert np.isnan([encode(3, b"12 monkeys"), encode(4, b"1"), encode(-1, b"1")]).all()


@pytest.mark.parametrize("optimize", ["readable", "speed"])
def test_text_that_is_no_number_sets_errno(tmp_path, optimize):
    model = replace(shape("one_leaf"), features=(make_feature("number", missing_tokens=("?",)),))
    path = compile_library(tc.build(model, "c", optimize=optimize), tmp_path, STRICT)
    encode = ctypes.CDLL(str(path), use_errno=True).model_encode
    cells = {"27.3": 0, "?": 0, "": 0, "nan": 0, "true": 0, "27,3": errno.EDOM, "$5": errno.EDOM}
    for cell, expected in cells.items():
        ctypes.set_errno(0)
        encode(0, cell.encode())
        assert ctypes.get_errno() == expected, cell


@pytest.mark.slow
@pytest.mark.parametrize("name", ["classification_tree", "multiclass_boosting"])
@pytest.mark.parametrize("optimize", ["readable", pytest.param("speed", marks=pytest.mark.slow)])
def test_reasons_verify(name, optimize, monkeypatch):
    monkeypatch.setenv("CC", "cc " + " ".join(STRICT))
    report = tc.verify(shape(name), "c", optimize=optimize, reasons=True, top=2)
    assert report.ok, str(report)


def test_the_baseline(tmp_path):
    model, found = shape("forest"), (ctypes.c_double * 3)()
    source = tc.build(model, "c", optimize="readable", reasons=True)
    Library(compile_library(source, tmp_path)).function("model_baseline", None, ctypes.c_void_p)(
        found
    )
    assert list(found) == baseline(model).tolist()


def test_reasons_cost_nothing_unless_asked_for_and_need_statistics():
    model = shape("forest")
    assert "explain" not in tc.build(model, "c")
    with pytest.raises(tc.UnsupportedError, match="cover"):
        tc.build(replace(model, forest=replace(model.forest, stats=Stats())), "c", reasons=True)


@pytest.mark.parametrize(
    "command, message",
    [
        ("gcc -ffast-math", "-fno-fast-math"),
        ("clang -ffinite-math-only", "-fno-fast-math"),
        ("avr-gcc -mmcu=atmega328p", "--precision single"),
    ],
)
def test_it_refuses_to_compile_where_it_would_be_wrong(tmp_path, command, message):
    linked = link(tmp_path, generated(shape("regression_tree")), *command.split())
    assert linked.returncode != 0
    assert message in linked.stderr


@pytest.mark.parametrize("optimize", ["readable", "speed"])
def test_missing_values_outlive_fast_math_that_sets_no_macro(tmp_path, optimize):
    model = shape("regression_tree")
    code = generated(model, optimize=optimize)
    assert_right(tmp_path, model, code, "clang", "-O1", "-fno-honor-nans", *STRICT)


@pytest.mark.parametrize("optimize", ["readable", "speed"])
@pytest.mark.parametrize("precision, dtype", [("double", np.float64), ("single", np.float32)])
def test_zero_is_not_negative_in_a_fast_math_program(tmp_path, optimize, precision, dtype):
    model = stump([make_feature("x")], -float(np.finfo(dtype).smallest_subnormal))
    code = generated(model, optimize=optimize, precision=precision)
    startup = subprocess.check_output([program("gcc"), "-print-file-name=crtfastmath.o"], text=True)
    rows = np.array([[-1], [-0.0], [0], [1]], dtype)
    for found in answers(tmp_path, code, rows, "gcc", startup.strip()):
        assert found.ravel().tolist() == [1, 2, 2, 2]


@pytest.mark.parametrize("option", [{"leaf_bits": 8}, {"max_flash": 999}, {"self_test": True}])
def test_size_options_need_the_packed_layout(option):
    with pytest.raises(tc.OptionError, match="optimize='size'"):
        tc.build(shape("forest"), "c", **option)


def test_a_header_name_cannot_inject_code():
    with pytest.raises(tc.OptionError, match="header"):
        generate(shape("one_leaf"), parse_options("c"), Path('a"\n#error.c'))


@pytest.mark.parametrize("optimize, trees", [("readable", 1), ("speed", 24)])
def test_golden(optimize, trees):
    model = random_model(3, trees, 7, n_features=4, names=PLAIN)
    assert_current(f"tests/golden/c/{optimize}.c", tc.build(model, "c", optimize=optimize))
