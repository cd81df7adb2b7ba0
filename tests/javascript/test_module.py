"""The generated ES module, executed under Node."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treecompile as tc
from tests.conformance.cells import CASES
from tests.explanation.conftest import browser  # noqa: F401
from tests.support.golden import assert_current
from tests.support.models import AWKWARD, PLAIN, SHAPES, make_feature, random_model, shape, stump
from tests.support.strategies import models
from tests.support.tools import program
from treecompile.lowering import masks
from treecompile.model import Link, Source
from treecompile.targets.javascript.literals import RESERVED

LAYOUTS = ["readable", "speed", "size"]


@pytest.fixture(autouse=True)
def masks_even_for_few_trees(monkeypatch):
    program("node")
    monkeypatch.setattr(masks, "_TESTS_PER_TREE", 10**9)
    monkeypatch.setattr("treecompile.targets.javascript.printer._FEW_SPLITS", 0)


def evaluate(model, expressions, **options):
    """The value of each expression beside the module, or the name of the error that it throws."""
    calls = ", ".join(f"() => ({expression})" for expression in expressions)
    script = tc.build(model, "javascript", **options) + (
        f"console.log(JSON.stringify([{calls}].map((call) => {{"
        "try { return call(); } catch (error) { return error.name; } })));"
    )
    command = [program("node"), "--input-type=module"]
    return json.loads(subprocess.check_output(command, input=script.encode()))


@pytest.mark.matrix
@pytest.mark.parametrize("optimize", LAYOUTS)
@pytest.mark.parametrize("name", SHAPES)
def test_every_shape(name, optimize):
    probes = 400 if "2000" in name else None
    report = tc.verify(shape(name), "javascript", optimize=optimize, probes=probes)
    assert report.ok, report


@given(models(max_leaves=60), st.sampled_from(LAYOUTS))
def test_random_models_with_awkward_names(model, optimize):
    reasons = model.forest.n_trees == 1
    report = tc.verify(model, "javascript", optimize=optimize, reasons=reasons)
    assert report.ok and report.coverage == 1, report


@pytest.mark.parametrize("optimize", LAYOUTS)
def test_it_answers_as_lightgbm_does(optimize):
    lightgbm, pd = pytest.importorskip("lightgbm"), pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=900), "b": rng.normal(size=900)})
    X["town"] = pd.Categorical(rng.choice(list("pqrstu"), 900))
    y = np.digitize(X.a + X.b * X.town.cat.codes % 2 + rng.normal(size=900), [0, 1.5])
    X = X.mask(rng.random(X.shape) < 0.1)
    fitted = lightgbm.LGBMClassifier(n_estimators=8, num_leaves=48, min_child_samples=3, verbose=-1)
    model = tc.convert(fitted.fit(X, y))
    rows = json.dumps(X.astype(object).where(X.notna(), None).to_dict("records"))
    calls = [f"{rows}.map((row) => {name}(row))" for name in ("predict", "predictProba")]
    labels, probabilities = evaluate(model, calls, optimize=optimize)
    assert labels == fitted.predict(X).tolist()
    np.testing.assert_allclose(probabilities, fitted.predict_proba(X), rtol=1e-12)


@pytest.mark.slow
def test_it_runs_inside_a_page_in_a_browser(browser):  # noqa: F811
    """A column's name holds a script tag, which must not end the element."""
    model = random_model(9, 12, scores=3, classes=3, link=Link.SOFTMAX, n_features=40, numeric=True)
    rows = np.random.default_rng(0).normal(0, 3, (50, 40))
    code = tc.build(model, "javascript") + "window.model = { predict, predictProba };"
    with browser.new_context(offline=True) as context:
        (page := context.new_page()).set_content(f'<script type="module">{code}</script>')
        call = "rows => [rows.map(x => model.predict(x)), rows.map(x => model.predictProba(x))]"
        labels, probabilities = page.evaluate(call, rows.tolist())
    assert labels == model.predict(rows).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(rows), rtol=1e-12)


def test_a_small_ensemble_of_numbers_is_rules(monkeypatch):
    monkeypatch.undo()
    for trees, is_rules in (5, True), (400, False):
        model = random_model(0, trees, leaves=20, n_features=3, numeric=True)
        assert ("_tree2(" in tc.build(model, "javascript")) == is_rules
        assert tc.verify(model, "javascript", probes=300).ok


def test_masks_in_several_blocks(monkeypatch):
    monkeypatch.setattr(masks, "_BLOCK_BITS", 100)
    model = random_model(0, trees=11, leaves=80, scores=3)
    assert "lookup(9, 2, " in tc.build(model, "javascript")
    assert tc.verify(model, "javascript").ok


def test_a_row_is_an_object_or_an_array():
    rows = {
        **dict.fromkeys(["[0, 9]", "{b: 9, a: 0}", "{a: 0}", "new Float32Array([0, 9])"], 1),
        **dict.fromkeys(["[1n, 0]", "[true, 0]", "{a: undefined}", "['1', 0]"], 2),
        **dict.fromkeys(
            ["[0]", "[0, 1, 2]", "{b: 0}", "[[0], 0]", "[new Date(0), 0]"], "RangeError"
        ),
    }
    model = stump([make_feature("a"), make_feature("b")], 0.5)
    assert evaluate(model, [f"predict({row})" for row in rows]) == list(rows.values())


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("text", {"7": 3, "7n": 3, "2.5": 4, "true": 6, "8": -1, "NaN": np.nan, "{}": None}),
        ("codes", {"7": None, "2.5": None, "12": 2, "12345678901234567891n": 3}),
        ("boolean", {"false": 0, "-0": 0, "true": 1, "1n": 1, "2": -1, "undefined": np.nan}),
    ],
)
def test_cells_that_are_not_text(name, codes):
    model = CASES[name].model
    expected = [
        "RangeError" if code is None else model.scores(np.array([[code]], float)).item()
        for code in codes.values()
    ]
    assert evaluate(model, [f"predict([{cell}])" for cell in codes]) == expected


def test_columns_may_have_the_names_that_the_code_uses():
    names = sorted({*RESERVED, "__proto__", "constructor", "Math", "tree1", "_tree1", "FEATURES"})
    model = random_model(0, 2, 600, 2, vector=True, n_features=len(names), names=names)
    assert tc.verify(model, "javascript", optimize="readable").ok


def test_users_text_stays_text():
    text = " ".join([*AWKWARD, "\u2028throw 1", "<!--", "`${1}`"])
    model = replace(stump([make_feature(text)], 0.5), targets=(text,), source=Source(text))
    assert evaluate(model, ["FEATURES", "explain([1])[0]"], reasons=True) == [[text], 2]
    assert "</" not in (code := tc.build(model, "javascript")) and "<!" not in code


def test_what_it_lacks_is_refused_by_name():
    with pytest.raises(tc.UnsupportedError, match="only a single tree's rule"):
        tc.build(shape("forest"), "javascript", reasons=True)
    with pytest.raises(tc.UnsupportedError, match="too long"):
        tc.build(replace(shape("hinge"), classes=(0, 2**53 + 1)), "javascript")


def test_verify_finds_a_wrong_file(cli, tmp_path):
    stump([make_feature("a"), make_feature("b")], 0.5).save("model.json")
    assert cli("build", "model.json", "--target", "javascript", "-o", "model.mjs").status == 0
    assert '"b"?: Cell;' in (tmp_path / "model.d.mts").read_text()
    code = (path := tmp_path / "model.mjs").read_text()
    edits = {("", ""): "ok", ("a <= 0.5", "a < 0.5"): "a=0.5", ('"a", "b"', '"b", "a"'): "FEATURES"}
    for edit, said in (edits | {("export const", "export cons"): "SyntaxError"}).items():
        path.write_text(code.replace(*edit))
        result = cli("verify", "model.json", "--code", "model.mjs")
        assert (result.status, said in result.out) == (int(said != "ok"), True), result

    stump([make_feature("a"), make_feature("c")], 0.5).save("other.json")
    cli("build", "other.json", "--target", "javascript", "-o", "model.mjs")
    path.write_text(code)
    result = cli("verify", "model.json", "--code", "model.mjs")
    assert result.status == 1 and "model.d.mts is from another build" in result.out


@pytest.mark.parametrize("optimize", ["readable", "speed"])
def test_the_look_of_ensembles(optimize):
    model = random_model(3, 2, leaves=4, classes=2, link=Link.SIGMOID, n_features=3, names=PLAIN)
    code = tc.build(model, "javascript", optimize=optimize)
    assert_current(f"tests/golden/javascript/{optimize}.js", code)
