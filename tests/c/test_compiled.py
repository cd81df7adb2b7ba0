"""tc.compile predicts as the model does, whatever holds the rows."""

import itertools
import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.c.programs import probes
from tests.c.strains import strain
from tests.support.models import PLAIN, random_model, shape, with_formulas
from treecompile.model.cells import decode_column
from treecompile.runtime.scorer import fast_scores
from treecompile.targets.c.cache import cached_library

NUMERIC = random_model(1, trees=30, n_features=4, names=PLAIN, numeric=True)
MIXED = strain("few_sets")
compiled = cache(tc.compile)


def frame_of(model):
    columns = zip(model.columns, probes(model).T, strict=True)
    return pd.DataFrame({each.name: decode_column(each, column) for each, column in columns})


def _unaligned(rows):
    return np.frombuffer(b"\0" + rows.tobytes(), offset=1).reshape(rows.shape)


def _frame(rows):
    return pd.DataFrame(rows, columns=NUMERIC.feature_names)


HOLDERS = {
    "doubles": np.copy,
    "floats": lambda rows: rows.astype(np.float32),
    "integers": lambda rows: rows.astype(np.int16),
    "big_endian": lambda rows: rows.astype(">f8"),
    "by_column": np.asfortranarray,
    "strided": lambda rows: rows[::-1],
    "unaligned": _unaligned,
    "objects": lambda rows: rows.astype(object),
    "frame": _frame,
    "unnamed_frame": pd.DataFrame,
    "reordered_frame": lambda rows: _frame(rows).iloc[:, ::-1].assign(note="text"),
    "mixed_frame": lambda rows: _frame(rows).astype({NUMERIC.feature_names[0]: int}),
    "nullable_frame": lambda rows: _frame(rows).astype("Float64").mask(rows > 2),
    "text_frame": lambda rows: _frame(rows).astype(str),
    "mapping": lambda rows: _frame(rows).to_dict("list"),
    "masked": lambda rows: np.ma.masked_greater(rows, 2),
}


@pytest.mark.matrix
@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("count", [0, 1, 700])
def test_any_holder_of_numbers(holder, count):
    data = HOLDERS[holder](np.random.default_rng(0).normal(size=(count, 4)) * 3)
    np.testing.assert_array_equal(compiled(NUMERIC).predict(data), NUMERIC.predict(data))


@pytest.mark.parametrize("count", [2, 30, 700])
@pytest.mark.parametrize("dtype", [int, bool])
def test_a_missing_category_stays_missing_beside_whole_numbers(dtype, count):
    frame = _frame(np.random.default_rng(0).integers(2, size=(count, 4))).astype(dtype)
    for name in frame:
        data = frame.astype({name: "category"})
        data.loc[0, name] = None
        expected = NUMERIC.predict(data.astype(object))
        np.testing.assert_array_equal(compiled(NUMERIC).predict(data), expected)


TYPES = [
    "float32",
    "int8",
    "uint64",
    "bool",
    "Int64",
    "Float32",
    "boolean",
    "Sparse[int]",
    "object",
]


@pytest.mark.matrix
@pytest.mark.parametrize("count", [3, 300])
@pytest.mark.parametrize("first", TYPES)
def test_any_two_types_of_column(first, count):
    """pandas gives a frame's cells in a common type, which must lose nothing."""
    frame = _frame(np.random.default_rng(0).integers(2, size=(count, 4))).astype(first)
    cells = pd.Series(np.resize([1, None, 0], count), dtype=object)
    others = [cells.astype(each) for each in ("float32", "Int8", "boolean", "string", "category")]
    others += [each.astype("category") for each in others] + [cells.fillna(2).astype(int)]
    for other, name in itertools.product(others, frame):
        data = frame.assign(**{name: other})
        expected = NUMERIC.predict({name: list(cells) for name, cells in data.items()})
        np.testing.assert_array_equal(compiled(NUMERIC).predict(data), expected)


@pytest.mark.matrix
@pytest.mark.parametrize("count", [0, 1, 100, 300, 1500])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("odd", ["red", None, "", "mauve"])
def test_text_columns(odd, dtype, count):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({each.name: rng.normal(size=count) for each in MIXED.features})
    frame["colour"] = pd.Series(np.resize([odd, "blue", "green"], count), dtype=object).astype(
        dtype
    )
    for data in frame, frame.iloc[::-1, ::-1].assign(note="text"):
        np.testing.assert_array_equal(compiled(MIXED).predict(data), MIXED.predict(data))


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_threads(threads):
    rows = np.random.default_rng(0).normal(size=(20_001, 4)).astype(np.float32)
    np.testing.assert_array_equal(compiled(NUMERIC).predict(rows, threads), NUMERIC.predict(rows))


@pytest.mark.parametrize(
    "name",
    ["classification_tree", "moved_cutoff"]
    + [pytest.param(name, marks=pytest.mark.slow) for name in ("extreme_classes", "tied_votes")],
)
def test_labels_and_probabilities(name):
    model = shape(name)
    frame = frame_of(model)
    for rows in frame, frame[:20], frame[-1:], frame[:20].astype("category"), frame[:9].to_numpy():
        np.testing.assert_array_equal(compiled(model).predict(rows), model.predict(rows))
        found = compiled(model).predict_proba(rows)
        np.testing.assert_allclose(found, model.predict_proba(rows), 1e-12, 1e-15)


@pytest.mark.slow
@pytest.mark.parametrize("trees", [1, 6])
def test_derived_features(trees):
    model = with_formulas(trees)
    frame = frame_of(model)
    for rows in frame, frame[:1], frame[:20].to_numpy(), frame.iloc[:, ::-1]:
        np.testing.assert_array_equal(compiled(model).predict(rows), model.predict(rows))


def test_bad_calls_are_refused():
    with pytest.raises(tc.DataError, match="4 cells"):
        compiled(NUMERIC).predict(np.zeros((2, 3)))
    with pytest.raises(tc.DataError, match="no column"):
        compiled(NUMERIC).predict(_frame(np.zeros((2, 4))).iloc[:, 1:])
    with pytest.raises(tc.OptionError, match="threads"):
        compiled(NUMERIC).predict(np.zeros((2, 4)), threads=0)
    with pytest.raises(tc.OptionError, match="no probabilities"):
        compiled(NUMERIC).predict_proba(np.zeros((2, 4)))


def test_the_cache_is_private_and_spares_the_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model = shape("regression_tree")
    pickled = pickle.dumps(tc.compile(model))
    assert (tmp_path / "treecompile").stat().st_mode & 0o077 == 0
    assert len(list((tmp_path / "treecompile").iterdir())) == 1
    monkeypatch.delattr("treecompile.targets.c.cache.compile_library")
    frame = frame_of(model)
    np.testing.assert_array_equal(pickle.loads(pickled).predict(frame), model.predict(frame))


@pytest.mark.parametrize("damage", [lambda b: b[:2000], lambda b: b[:-99] + b"\xcc" * 99])
def test_a_damaged_cache_entry_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    source = "int answer(void) { return 42; }"
    intact = (path := cached_library(source)).read_bytes()
    path.write_bytes(damage(intact))
    assert cached_library(source).read_bytes() == intact
    assert len(list(path.parent.iterdir())) == 1


def test_a_cache_that_others_can_write_to_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    tc.compile(shape("one_leaf"))
    (tmp_path / "treecompile").chmod(0o777)
    with pytest.raises(tc.FileError, match="other users can write"):
        tc.compile(shape("one_leaf"))


@pytest.mark.parametrize(
    ("name", "command"),
    [("wrapper", "./wrapper"), (r"a\b", r"./a\b -O1"), ("a b", "./a b"), ("a b", '"./a b" -O1')],
)
def test_cc_may_be_any_path(tmp_path, monkeypatch, name, command):
    script = tmp_path / name
    script.write_text('#!/bin/sh\nexec cc "$@"\n')
    script.chmod(0o700)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CC", command)
    model = shape("one_leaf")
    frame = frame_of(model)
    np.testing.assert_array_equal(tc.compile(model).predict(frame), model.predict(frame))


def test_a_cc_that_is_no_command(monkeypatch):
    monkeypatch.setenv("CC", "cc 'unclosed")
    with pytest.raises(tc.ToolError, match="CC is not a command"):
        tc.compile(shape("one_leaf"))


def test_no_compiler(tmp_path, monkeypatch):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(tc.ToolError, match="install gcc or clang"):
        tc.compile(shape("one_leaf"))


def test_without_posix_compiling_is_refused_and_a_long_run_uses_numpy(monkeypatch):
    monkeypatch.delattr("os.geteuid")
    monkeypatch.delattr("os.killpg")
    with pytest.raises(tc.ToolError, match="on Windows, use WSL"):
        tc.compile(NUMERIC)
    rows = np.ones((3, len(NUMERIC.columns)))
    np.testing.assert_array_equal(fast_scores(NUMERIC, rows, 1e12), NUMERIC.scores(rows))
