"""How long Java, Go, Rust and C# take to compile very large models, which must then be right."""

import time
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

import treecompile as tc
from treecompile.targets import TARGETS, parse_options
from treecompile.targets.job import Job
from treecompile.targets.typed.runner import run_compiled

from ..harness import Table, duration
from ..typed import VERSIONS
from .python import fitted_with_rows


def _estimators() -> Iterator[tuple[str, Any]]:
    from lightgbm import LGBMRegressor
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.tree import DecisionTreeRegressor

    forest = RandomForestRegressor(50, max_leaf_nodes=3001, max_features=5, random_state=0)
    yield "Forest, 50 x 3,001 leaves", forest
    yield "LightGBM, 2,000 x 31 leaves", LGBMRegressor(n_estimators=2000, n_jobs=1, verbose=-1)
    yield "One tree without a limit", DecisionTreeRegressor(random_state=0)


def _measure(target: str, model: tc.Model, rows: Any, expected: Any) -> str:
    code, seconds = tc.build(model, target), []
    compile_jobs = import_module(f"treecompile.targets.{target}.runner").compile_jobs
    if target == "rust":
        compile_jobs = partial(compile_jobs, opt_level=3)

    def timed(*arguments: Any) -> Any:
        start = time.perf_counter()
        driver = compile_jobs(*arguments)
        seconds.append(time.perf_counter() - start)
        return driver

    (outcome,) = run_compiled([Job(model, parse_options(target), code, rows)], timed)
    np.testing.assert_allclose(outcome.outputs[:, 0], expected, rtol=1e-9, atol=1e-9)
    return f"{duration(seconds[0])}, {len(code) / 1e6:.1f} MB"


def run() -> Iterator[Table]:
    lines = []
    for name, estimator in _estimators():
        rows = fitted_with_rows(estimator, "flights")
        model, expected = tc.convert(estimator), estimator.predict(rows)
        figures = [_measure(target, model, rows, expected) for target in VERSIONS]
        lines.append([name, f"{model.forest.n_nodes:,}", *figures])
    yield Table("typed_sizes", ["Model", "Nodes", *(TARGETS[x].language for x in VERSIONS)], lines)
