"""Generated Python on the oldest CPython that it promises, and on MicroPython."""

import ast
import json
import subprocess

import numpy as np
import pytest

import treecompile as tc
from tests.support.models import SHAPES, shape
from tests.support.tools import program
from treecompile.analysis.probes import probe_rows
from treecompile.analysis.regions import Regions
from treecompile.lowering import masks
from treecompile.targets import parse_options
from treecompile.targets.job import Job
from treecompile.targets.python import runner

SMALL_SHAPES = [name for name in SHAPES if shape(name).forest.n_nodes < 1000]

MICROPYTHON_DRIVER = """
import json, sys, model
score = getattr(model, "predict_proba", model.predict)
for line in sys.stdin:
    row = eval(line)
    print(json.dumps([model.predict(row), score(row)]))
"""


@pytest.fixture(scope="module")
def python_3_8():
    path = program("python3.8")
    # pyenv keeps a stand-in on PATH for each version that is installed, even if not in use.
    if subprocess.run([path, "--version"], capture_output=True).returncode:
        pytest.skip("needs a python3.8 that runs")
    return path


def make_job(model, optimize, rows=150):
    probes = probe_rows(Regions(model.forest, model.features), rows)
    code = tc.build(model, "python", optimize=optimize)
    return Job(model, parse_options("python"), code, probes[~np.isinf(probes).any(axis=1)])


@pytest.mark.matrix
@pytest.mark.parametrize("optimize", ["readable", "speed", "size"])
@pytest.mark.parametrize("name", ["1000_deep", "2000_trees", "multiclass_boosting", "expectiles"])
def test_cpython_3_8(python_3_8, name, optimize):
    job = make_job(shape(name), optimize, rows=40)
    [old], [new] = runner.run(job, python_3_8), runner.run(job)
    assert old.name.startswith("Python 3.8")
    np.testing.assert_allclose(old.outputs, new.outputs, rtol=1e-14)
    np.testing.assert_allclose(
        old.outputs, job.model.outputs(job.model.scores(job.rows)), rtol=1e-9
    )


def test_masks_that_end_in_branches_on_cpython_3_8(python_3_8, monkeypatch):
    monkeypatch.setattr(masks, "_TESTS_PER_TREE", 10**9)
    monkeypatch.setattr("treecompile.targets.python.masks.MOST_EXITS", 32)
    job = make_job(shape("deep_forest"), "speed")
    assert "_BRANCHES" in job.code
    [outcome] = runner.run(job, python_3_8)
    np.testing.assert_array_equal(outcome.outputs, job.model.scores(job.rows))


@pytest.mark.parametrize("optimize", ["readable", "speed", "size"])
def test_a_python_with_single_precision_floats_is_refused(optimize):
    class InSinglePrecision(ast.NodeTransformer):
        def visit_Constant(self, node):
            is_float = isinstance(node.value, float) and abs(node.value) < 1e38
            return ast.parse(f"float32({node.value})", mode="eval").body if is_float else node

    code = ast.parse(tc.build(shape("regression_tree"), "python", optimize=optimize))
    with pytest.raises(ImportError, match="needs double-precision floats"):
        exec(ast.unparse(InSinglePrecision().visit(code)), {"float32": np.float32})


def check_on_micropython(job, folder, heap, precompile=False):
    (folder / "driver.py").write_text(MICROPYTHON_DRIVER)
    (folder / "model.py").write_text(job.code, encoding="utf-8")
    if precompile:
        subprocess.run([program("mpy-cross"), "model.py"], cwd=folder, check=True)
        (folder / "model.py").unlink()
    rows = zip(*(column.tolist() for column in job.cells.values()), strict=True)
    lines = "".join(ascii([None if cell != cell else cell for cell in row]) + "\n" for row in rows)
    process = subprocess.run(
        [program("micropython"), "-X", f"heapsize={heap}", "driver.py"],
        cwd=folder, input=lines, capture_output=True, encoding="utf-8",
    )  # fmt: skip
    assert process.returncode == 0, process.stderr
    labels, outputs = zip(*map(json.loads, process.stdout.splitlines()), strict=True)
    model = job.model
    expected = model.outputs(model.scores(job.rows))
    np.testing.assert_allclose(np.reshape(outputs, expected.shape), expected, 1e-9, 1e-15)
    if model.classes:
        assert list(labels) == model.predict(job.cells).tolist()


@pytest.mark.matrix
@pytest.mark.parametrize("optimize", ["readable", "size"])
@pytest.mark.parametrize("name", SMALL_SHAPES)
def test_micropython(name, optimize, tmp_path):
    check_on_micropython(make_job(shape(name), optimize), tmp_path, "1M")


@pytest.mark.parametrize(
    ("trees", "classes", "optimize"),
    [(1, 0, "size"), (10, 0, "size"), (10, 3, "size"), (1, 3, "readable")],
)
def test_1000_nodes_in_a_64_kb_heap(trees, classes, optimize, tmp_path):
    ensemble = pytest.importorskip("sklearn.ensemble")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 10))
    y = X[:, 0] + rng.normal(size=3000)
    forest = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
    fitted = forest(trees, max_leaf_nodes=500 // trees + 1, random_state=0)
    model = tc.convert(fitted.fit(X, np.digitize(y, [-1, 1]) if classes else y))
    assert model.forest.n_nodes >= 1000
    # MicroPython's parser alone needs more than this heap for 500 if statements.
    precompile = optimize == "readable"
    check_on_micropython(make_job(model, optimize), tmp_path, "64K", precompile)
