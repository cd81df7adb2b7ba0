"""`--inputs int16` and `int32`, against the source libraries on the integers as they are."""

import ctypes
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treecompile as tc
from tests.edge.running import LAYOUTS, classify, load
from tests.support.models import (
    make_feature,
    random_model,
    reading_all,
    shape,
    stump,
    with_formulas,
)
from tests.support.strategies import models
from treecompile.model import ColumnType, Draft, assemble
from treecompile.targets import generate, parse_options

slow = pytest.mark.slow
EVERY_INT16 = np.arange(-(2**15), 2**15)


@cache
def fitted(library):
    """Fit two sensor readings, of which the first spans all of int16. A tenth are missing."""
    pytest.importorskip("sklearn")
    from sklearn import ensemble, pipeline, preprocessing, tree

    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(-32767, 32768, 800), rng.integers(-40, 41, 800)].astype(float)
    y = (np.sin(X[:, 0] / 3000) + X[:, 1] / 40 + rng.normal(size=800) / 2 > 0).astype(int)
    X[rng.random(X.shape) < 0.1] = np.nan
    forest = ensemble.RandomForestClassifier(6, max_depth=5, random_state=0)
    match library:
        case "tree":
            return tree.DecisionTreeClassifier(max_depth=7, random_state=0).fit(X, y)
        case "scaled forest":
            return pipeline.make_pipeline(preprocessing.StandardScaler(), forest).fit(X, y)
        case "three classes":
            return forest.fit(X, y + (X[:, 1] > 20))
        case "xgboost":
            return pytest.importorskip(library).XGBClassifier(n_estimators=8, max_depth=3).fit(X, y)
    booster = pytest.importorskip(library).LGBMClassifier
    return booster(n_estimators=8, num_leaves=8, zero_as_missing=True, verbose=-1).fit(X, y)


def as_library_takes(rows, lowest=-(2**15)):
    return np.where(rows == lowest, np.nan, rows)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    ("library", "layout"),
    [
        *(("scaled forest", x) for x in ("size", "latency")),
        *(pytest.param("lightgbm", x, marks=slow) for x in LAYOUTS),
        *(pytest.param(x, "auto", marks=slow) for x in ("tree", "three classes", "xgboost")),
    ],
)
def test_every_int16_gets_the_label_of_the_library(library, layout, tmp_path):
    source, rng = fitted(library), np.random.default_rng(1)
    near = rng.choice([-(2**15), *range(-45, 46)], 2**16)
    rows = np.vstack([np.c_[EVERY_INT16, near], np.c_[rng.permutation(EVERY_INT16), EVERY_INT16]])
    code = tc.build(tc.convert(source), "c", optimize=layout, inputs="int16")
    wanted = source.predict(as_library_takes(rows))
    np.testing.assert_array_equal(classify(code, rows.astype(np.int16), tmp_path), wanted)


@slow
@pytest.mark.parametrize(
    ("library", "layout"), [("scaled forest", "size"), ("lightgbm", "latency")]
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_chip_gives_the_labels_of_the_library(chip, library, layout):
    source = fitted(library)
    model = tc.convert(source)
    report = tc.verify(
        model, "c", against=source, optimize=layout, inputs="int16", device=chip, probes=400
    )
    assert report.ok and not report.near_ties and report.coverage == 1, str(report)


@pytest.mark.parametrize("layout", ["size", "latency"])
def test_int32_values_that_the_library_rounds_to_float32(layout, tmp_path):
    pytest.importorskip("sklearn")
    from sklearn.tree import DecisionTreeClassifier

    rng = np.random.default_rng(0)
    X = rng.integers(-(2**31) + 1, 2**31, (200, 1), dtype=np.int32)
    source = DecisionTreeClassifier(random_state=0).fit(X, rng.integers(2, size=200))
    edges = source.tree_.threshold[source.tree_.feature == 0].astype(np.int64)
    rows = np.add.outer(edges, np.arange(-200, 200)).reshape(-1, 1).astype(np.int32)
    wanted = source.predict(rows)
    # Comparing the integers with the library's own thresholds would be wrong for some of these.
    plain = np.searchsorted(np.sort(edges), rows[:, 0])
    assert (plain != np.searchsorted(np.sort(edges), rows[:, 0].astype(np.float32))).any()
    code = tc.build(tc.convert(source), "c", optimize=layout, inputs="int32")
    np.testing.assert_array_equal(classify(code, rows, tmp_path), wanted)


@slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_thresholds_and_spans_at_and_beyond_the_ends(layout, tmp_path):
    edges = [-np.inf, -1e9, -32768.5, -32768, -32767.5, -32767, -0.5, 32766, 32766.5, 32767, 1e9]
    spans = ((-np.inf, -32767.0), (0.2, 0.8), (1.5, 9.5), (32767.0, 1e9))
    feature = make_feature(
        "a", categories=(-40000, 0.5, 3.2, 32767), spans=spans, missing_spans=((99.5, 101.5),)
    )
    tests = [*edges, 3.0, 3.5, [0], [1], [2], [3], [0, 1, 3], [1, 2]]
    trees = [(x, t, left) for x in (0, 1) for t in tests[: 13 + 6 * x] for left in (False, True)]
    drafts = []
    for at, (index, test, missing_left) in enumerate(trees):
        draft = Draft.of(stump([feature], test, missing_left).forest)
        drafts.append(
            replace(draft, feature=np.full(3, index), values=draft.values * (at + 1) ** 2)
        )
    model = tc.Model((make_feature("plain"), feature), assemble(drafts), base=(0.0,))
    library = load(tc.build(model, "c", optimize=layout, inputs="int16"), tmp_path)
    rows = np.c_[EVERY_INT16, EVERY_INT16].astype(np.int16)
    got = np.empty(len(rows), np.float64 if layout == "speed" else np.float32)
    library.model_predict_batch(rows.ctypes, ctypes.c_size_t(len(rows)), got.ctypes)
    np.testing.assert_array_equal(got, model.scores(as_library_takes(rows))[:, 0])


@settings(max_examples=3)
@given(
    models(), st.sampled_from(["readable", "size", "latency"]), st.sampled_from(["int16", "int32"])
)
def test_random_models_verify(model, layout, inputs):
    report = tc.verify(model, "c", optimize=layout, inputs=inputs, probes=1000)
    assert report.ok, str(report)


@slow
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("forest", {"top": 2, "outputs": "score"}),
        ("classification_tree", {"reasons": True}),
        ("multiclass_boosting", {"optimize": "speed"}),
        ("calibrated_classes", {"optimize": "speed"}),
        ("binary_boosting", {"optimize": "size", "precision": "double"}),
        ("forest", {"optimize": "size", "self_test": True, "leaf_bits": 8}),
        ("1000_deep", {}),
    ],
)
def test_other_options_take_integers(name, options):
    report = tc.verify(shape(name), "c", inputs="int16", probes=1500, **options)
    assert report.ok, str(report)


@pytest.mark.parametrize(("inputs", "kind"), [("int16", ctypes.c_int16), ("int32", ctypes.c_int32)])
def test_parse_takes_integers_in_any_form_and_refuses_other_numbers(inputs, kind, tmp_path):
    features = (
        make_feature("n", missing_tokens=("?",)),
        make_feature("t", ColumnType.TEXT, ("a", "b")),
    )
    parse = load(tc.build(reading_all(features), "c", inputs=inputs), tmp_path).model_parse
    most = np.iinfo(inputs).max

    def read(column, text):
        value = kind()
        return parse(column, text.encode(), ctypes.byref(value)), value.value

    good = {"0": 0, "-0.0e99": 0, " +7 ": 7, "12.000000000000000": 12, "1.2e3": 1200, "500e-2": 5}
    good |= {"000000000000041": 41, "true": 1, str(most): most, str(-most): -most}
    good |= dict.fromkeys(["?", "", "NaN"], -most - 1)
    assert {text: read(0, text) for text in good} == {text: (0, x) for text, x in good.items()}
    bad = [
        "2.5",
        "1e-1",
        "1.0000000000001",
        "inf",
        "1e99999999999",
        "x",
        str(most + 1),
        str(-most - 1),
    ]
    assert {read(0, text) for text in bad} == {(1, -most - 1)}
    assert [read(1, text)[1] for text in ("b", "c", "")] == [1, -1, -most - 1]


def test_what_integers_cannot_hold_is_refused():
    with pytest.raises(tc.UnsupportedError, match=r"derived feature 'burden'.*drop inputs"):
        tc.build(with_formulas(), "c", inputs="int32", precision="double")
    many = make_feature("id", ColumnType.TEXT, tuple(map(str, range(2**15 + 1))))
    with pytest.raises(tc.UnsupportedError, match="32,769 categories of 'id'"):
        tc.build(stump([many], [0]), "c", inputs="int16")
    with pytest.raises(tc.UnsupportedError, match="drop precision='single'"):
        tc.build(shape("forest"), "c", inputs="int32", optimize="speed", precision="single")
    for value in 2.5, 40000, -32768:
        with pytest.raises(tc.DataError, match=f"'a' has {value} in row 2"):
            tc.verify(stump([make_feature("a")], 1), "c", inputs="int16", data=[[1], [value]])


def test_verify_notices_code_for_other_inputs(tmp_path):
    model = stump([make_feature("a")], 1)
    code = tc.build(model, "c", inputs="int16")
    (tmp_path / "model.c").write_text(code.replace("typedef int16_t", "typedef int32_t"))
    assert "conflicting types" in tc.verify(model, "c", code=tmp_path / "model.c").failure


def test_a_model_that_was_not_made_for_the_integers_gets_a_note():
    def notes(model):
        return " ".join(generate(model, parse_options("c", inputs="int16")).notes)

    assert "If the data has fractions" in notes(random_model(0, 9, 30, n_features=2, numeric=True))
    assert "for 'a' lie beyond every int16" in notes(stump([make_feature("a")], 50_000))
    assert "uses floating point" in notes(shape("calibrated_classes"))
    assert "thresholds" not in notes(tc.convert(fitted("scaled forest")))
