"""Generated Python beside m2cgen's: time a row, time to generate, and the cost of importing."""

import marshal
import sys
import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np

import treecompile as tc

from .. import datasets
from ..harness import Table, duration, race, ratio

_TRAINING_ROWS = 40_000
_SCORED_ROWS = 1_000


def estimators() -> Iterator[tuple[str, str, Any]]:
    from lightgbm import LGBMRegressor
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.tree import DecisionTreeRegressor
    from xgboost import XGBRegressor

    def lightgbm(trees: int, leaves: int) -> Any:
        return LGBMRegressor(n_estimators=trees, num_leaves=leaves, verbose=-1)

    yield "LightGBM, 300 x 63 leaves", "flights", lightgbm(300, 63)
    yield "LightGBM, 100 x 31 leaves", "movies", lightgbm(100, 31)
    yield "LightGBM, 100 x 255 leaves", "diamonds", lightgbm(100, 255)
    # m2cgen needs the base score to be given.
    yield "XGBoost, 300 x depth 6", "flights", XGBRegressor(n_estimators=300, base_score=0.5)
    forest = RandomForestRegressor(50, max_leaf_nodes=3000, max_features=5, random_state=0)
    yield "Forest, 300,000 nodes", "flights", forest
    yield "LightGBM, 10 x 15 leaves", "flights", lightgbm(10, 15)
    yield "One tree, depth 10", "flights", DecisionTreeRegressor(max_depth=10, random_state=0)


def _module(source: str) -> tuple[dict[str, Any], bytes]:
    """The module as an import from cached bytecode gives it, and that bytecode."""
    bytecode = marshal.dumps(compile(source, "model.py", "exec"))
    namespace: dict[str, Any] = {}
    exec(marshal.loads(bytecode), namespace)
    return namespace, bytecode


def _import_cost(bytecode: bytes) -> tuple[float, int]:
    """Seconds and bytes kept, to import from cached bytecode."""
    seconds = race(
        {"import": lambda: exec(marshal.loads(bytecode), {})}, rounds=3, clock=time.process_time
    )["import"]
    tracemalloc.start()
    exec(marshal.loads(bytecode), namespace := {})
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del namespace
    return seconds, kept


def fitted_with_rows(estimator: Any, table: str, n_rows: int = _SCORED_ROWS) -> Any:
    """Fit the estimator, and return other rows of the table to score."""
    features, target = datasets.table(table)
    # Rounded to float32 and complete, since m2cgen is right only on such rows.
    X = features.fillna(0).to_numpy(np.float32).astype(np.float64)
    estimator.fit(X[:_TRAINING_ROWS], target[:_TRAINING_ROWS])
    return X[-n_rows:]


def _measure(name: str, table: str, estimator: Any) -> list[str]:
    import m2cgen

    rows = fitted_with_rows(estimator, table).tolist()

    start = time.process_time()
    our_source = tc.build(tc.convert(estimator), "python")
    middle = time.process_time()
    their_source = m2cgen.export_to_python(estimator)
    our_export, their_export = middle - start, time.process_time() - middle
    (ours, bytecode), (theirs, _) = _module(our_source), _module(their_source)

    expected = estimator.predict(np.array(rows))
    contenders = {"ours": ours["predict"], "m2cgen": theirs["score"]}
    agree = {
        who: np.isclose(list(map(score, rows)), expected, rtol=1e-4, atol=1e-3).mean()
        for who, score in contenders.items()
    }
    if agree["ours"] < 1:
        raise SystemExit(f"{name}: our code differs from the library")
    times = race(
        {who: lambda f=f: [f(row) for row in rows] for who, f in contenders.items()},
        15,
        clock=time.process_time,
    )
    import_time, import_bytes = _import_cost(bytecode)
    wrong = "" if agree["m2cgen"] == 1 else f" (m2cgen wrong on {1 - agree['m2cgen']:.1%} of rows)"
    return [
        f"{name} ({table})",
        duration(times["ours"] / len(rows)),
        ratio(times["m2cgen"], times["ours"]) + wrong,
        duration(our_export),
        ratio(their_export, our_export),
        duration(import_time),
        f"{import_bytes / 1e6:.1f} MB",
    ]


def run() -> Iterator[Table]:
    sys.setrecursionlimit(100_000)  # for m2cgen
    yield Table(
        "python",
        ["Model", "A row", "vs m2cgen", "Generating", "vs m2cgen", "Import", "Memory"],
        [_measure(*each) for each in estimators()],
    )
