"""The packed layout, run on this machine."""

import ctypes
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treecompile as tc
from tests.edge.running import load
from tests.support.golden import assert_current
from tests.support.models import (
    SHAPES,
    chain,
    make_feature,
    random_model,
    reading_all,
    shape,
    stump,
    with_leaves,
)
from tests.support.strategies import models
from tests.support.tools import program
from treecompile.importers.splits import in_float32
from treecompile.lowering.precision import as_compiled
from treecompile.model import ColumnType, Head, Link
from treecompile.model.cells import encode_column
from treecompile.support.doubles import to_float32
from treecompile.targets import generate, parse_options
from treecompile.targets.c import COptions
from treecompile.targets.c.packed.flash import packed_flash

QUICK = ["classification_tree", "forest", "multiclass_boosting"]
EVERY_SHAPE = [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in SHAPES]


def assert_verifies(model, **options):
    report = tc.verify(model, "c", optimize="size", probes=1500, **options)
    assert report.ok, str(report)


def build(model, **options):
    return generate(model, parse_options("c", optimize="size", **options))


@pytest.mark.slow
@pytest.mark.matrix
@pytest.mark.parametrize("name", EVERY_SHAPE)
@pytest.mark.parametrize("precision", ["single", "double"])
def test_every_shape_verifies(name, precision, monkeypatch):
    traps = "-fsanitize=undefined -fsanitize-undefined-trap-on-error"
    monkeypatch.setenv("CC", f"{program('cc')} {traps}")
    assert_verifies(shape(name), precision=precision)


@settings(max_examples=5)
@given(
    models(), st.sampled_from([{}, {"leaf_bits": 8}, {"leaf_bits": 16}, {"precision": "double"}])
)
def test_random_models_verify(model, options):
    assert_verifies(model, **options)


def test_double_precision_with_a_category_that_reaches_down_to_minus_infinity():
    feature = make_feature("a", categories=(0, 5), spans=((-np.inf, 1.0), (2.0, np.inf)))
    forest = random_model(3, trees=3, leaves=4, n_features=1, numeric=True).forest
    assert_verifies(replace(stump([feature], 0.5), forest=forest), precision="double")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["multiclass_boosting", "ties_to_second"])
def test_one_huge_leaf_does_not_blur_the_others(name):
    def with_outlier(values):
        return np.where(np.arange(len(values))[:, None] == 3, -1e6, values)

    assert_verifies(with_leaves(shape(name), with_outlier))


def test_a_span_goes_one_way_past_a_threshold_inside_it():
    feature = make_feature("x", categories=(1, 4.5), spans=((0.5, 2.5), (3.5, 4.6)))
    assert_verifies(replace(chain(8), features=(feature, feature.with_source(name="y"))))


@pytest.mark.slow
def test_more_leaves_than_16_bits_count():
    assert_verifies(random_model(0, trees=70, leaves=1000, numeric=True))


@pytest.mark.parametrize("link", [Link.EXP, Link.SOFTPLUS, Link.SIGMOID])
def test_links_without_libm_are_as_close_as_floats(link, tmp_path):
    scores = to_float32(np.concatenate([np.linspace(-86, 88.5, 995), [-1e9, -110, 0, 89, 1e9]]))
    model = with_leaves(chain(999), lambda _: scores[:, None], head=Head(link))
    rows = np.repeat(np.arange(1000, dtype=np.float32), 2)
    got = np.empty(1000, np.float32)
    library = load(build(model).source, tmp_path)
    library.model_predict_batch(rows.ctypes, ctypes.c_size_t(1000), got.ctypes)
    wanted = to_float32(model.outputs(scores[:, None])[:, 0])
    np.testing.assert_allclose(got, wanted, rtol=4e-7, atol=1e-38)


def test_encode_reads_cells_as_the_model_does(tmp_path):
    features = (
        make_feature("number", missing_tokens=("?",)),
        make_feature("exact", ColumnType.TEXT, ("a", "ab", "", " a", "größe")),
        make_feature("trimmed", ColumnType.TEXT, ("a", "A"), missing_tokens=("n/a",), trim=True),
        make_feature("flag", ColumnType.BOOLEAN, ("no", "yes")),
    )
    model = reading_all(features)
    encode = load(build(model).source, tmp_path).model_encode
    encode.restype = ctypes.c_float
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=2000) * 10.0 ** rng.integers(-36, 37, 2000)).tolist()
    decimals = [form.format(x) for x in numbers for form in ("{!r}", "{:.3E}", "{:.40f}")]
    decimals += ["0", "-0", "+5.", ".5", " 7 ", "16777217", "1e39", "1e-60", "1e99999999999"]
    decimals += ["?", "", "TRUE", "false", "-Inf", "nan"]
    words = ["a", "A", "ab", "abc", "", " ", " a", "a ", "größe", "n/a", "N/A", "Yes", " f", "2"]
    for index, texts in enumerate([decimals, words, words, words]):
        got = [encode(index, text.encode()) for text in texts]
        np.testing.assert_array_equal(got, to_float32(encode_column(features[index].column, texts)))
    for text in None, b"1e", b"-", b".", b"1.2.3", b"1 2", b"e5", b"seven":
        assert np.isnan(encode(0, text))


@pytest.mark.parametrize("name", ["forest", "poisson"])
def test_the_self_test_passes_and_notices_wrong_tests(name, tmp_path_factory):
    source = build(shape(name), self_test=True).source
    assert load(source, tmp_path_factory.mktemp("right")).model_self_test() == 0
    broken = source.replace("return key <= ", "return key > ")
    assert load(broken, tmp_path_factory.mktemp("wrong")).model_self_test() > 0


def test_the_stated_bytes_are_those_of_the_arrays():
    generated = build(shape("forest"), self_test=True)
    arrays = re.findall(r"static const uint(\d+)_t model_(\w+)\[(\d+)\]", generated.source)
    of_encode = ("words", "letters")
    size = sum(
        int(bits) // 8 * int(n) for bits, name, n in arrays if not name.startswith(of_encode)
    )
    assert f"take {size:,} bytes" in generated.notes[0]


def test_narrow_leaves_are_smaller_and_state_their_error():
    model = random_model(0, trees=30, leaves=30, numeric=True)
    rows = np.random.default_rng(1).normal(size=(500, 8)) * 3
    sizes = []
    for bits in 8, 16:
        notes = " ".join(build(model, leaf_bits=bits).notes)
        sizes.append(int(re.search(r"take ([\d,]+)", notes)[1].replace(",", "")))
        stated = float(re.search(r"at most (\S+)\. ", notes)[1])
        narrow = as_compiled(model, bits)
        worst = np.abs(narrow.scores(rows) - model.scores(rows)).max()
        assert worst <= stated < 10 * worst
    assert sizes[0] < sizes[1]


def test_max_flash_refuses_and_its_remedy_fits():
    model = random_model(0, trees=30, leaves=30, numeric=True)
    with pytest.raises(tc.UnsupportedError, match=r"max_flash is 6,500: use leaf_bits=8"):
        build(model, max_flash=6500)
    build(model, max_flash=6500, leaf_bits=8)
    with pytest.raises(tc.UnsupportedError, match=r"2,000: train fewer or smaller trees"):
        build(model, max_flash=2000)
    with pytest.raises(tc.UnsupportedError, match=r"take 4 bytes and the code up to 1,550"):
        build(stump([make_feature("a")], 0.5), max_flash=900)
    with pytest.raises(tc.OptionError, match="1 or more"):
        build(model, max_flash=0)


def test_the_estimate_is_the_least_budget_that_builds():
    model = random_model(0, trees=5, leaves=9)
    build(model, max_flash=packed_flash(model))
    with pytest.raises(tc.UnsupportedError, match="max_flash"):
        build(model, max_flash=packed_flash(model) - 1)


@pytest.mark.parametrize(
    ("given", "size"), [(700, 700), ("700", 700), ("8K", 8192), ("8 kB", 8192), ("1.5MiB", 3 << 19)]
)
def test_a_budget_may_have_a_unit(given, size):
    assert COptions.parse(optimize="size", max_flash=given).max_flash == size


@pytest.mark.parametrize("given", ["8G", "K", "-1K", "", True, 0.5])
def test_a_budget_that_is_no_size_is_refused(given):
    with pytest.raises(tc.OptionError, match="such as 8192, 8K or 1M"):
        COptions.parse(optimize="size", max_flash=given)


def test_what_can_differ_is_said_only_of_a_source_that_compares_doubles():
    model = shape("regression_tree")
    assert "verify with data" in build(model).notes[-1]
    casts = replace(model, features=in_float32(model.features))
    assert "verify with data" not in build(casts).notes[-1]


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"precision": "double", "leaf_bits": 8}, "leaf_bits"),
        ({"precision": "double", "self_test": True}, "self_test"),
        ({"reasons": True}, "reasons"),
    ],
)
def test_what_the_layout_lacks_is_refused_by_name(options, key):
    with pytest.raises(tc.UnsupportedError, match=key):
        build(shape("forest"), **options)


COMPILERS = [
    "gcc -std=c99 -Os",
    "g++ -x c++ -std=c++11",
    "clang -std=c99",
    "avr-gcc -mmcu=atmega328p -std=c99 -Os",
    "avr-g++ -mmcu=atmega328p -x c++ -std=c++11",
]
NEED_DOUBLES = ["softmax_with_threshold", "calibrated_folds", "calibrated_classes"]
BRANCHING = [("latency", None), ("latency", "int16"), ("readable", "int16"), ("latency", "int32")]


@pytest.mark.slow
@pytest.mark.parametrize("command", COMPILERS)
def test_compilers_find_nothing_to_warn_of(command, tmp_path):
    compiler, *flags = command.split()
    each = {name: shape(name) for name in SHAPES if name not in ("deep_forest", "2000_trees")}
    each["uneven"] = with_leaves(shape("multiclass_boosting"), lambda values: values**21)
    sources = []
    for at, (name, model) in enumerate(each.items()):
        # AVR has no doubles, which these shapes need unless their leaves are rounded.
        bits = 16 if "avr" in compiler and name in NEED_DOUBLES else None
        sources.append(build(model, name=f"s{at}", self_test=True, leaf_bits=bits).source)
        layout, inputs = BRANCHING[at % len(BRANCHING)]
        options = {"optimize": "latency" if bits else layout, "inputs": inputs, "leaf_bits": bits}
        sources.append(tc.build(model, "c", name=f"b{at}", **options))
    (tmp_path / "all.c").write_text("".join(sources))
    strict = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wdouble-promotion", "-O0", "-S"]
    done = subprocess.run(
        [program(compiler), *flags, *strict, "all.c"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[:3000]


def test_the_look_of_the_code():
    model = random_model(3, 3, 6, scores=2, classes=2, vector=True, averaged=True, n_features=3)
    assert_current("tests/golden/edge/forest.c", build(model, self_test=True).source)
