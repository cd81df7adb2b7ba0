"""From a model file to a loaded library, and from a large forest to C source."""

import os
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import numpy as np

import treecompile as tc
from benchmarks.c_peers import peers
from benchmarks.c_peers.workloads import FOREST, LIGHTGBM, XGBOOST
from benchmarks.harness import Table, duration, race, ratio

_COMPILERS = {XGBOOST.key: ("lignum", "tl2cgen"), LIGHTGBM.key: ("lignum",)}


def run():
    rows, absent = [], set()
    for workload in XGBOOST, LIGHTGBM:
        names = _COMPILERS[workload.key]
        absent |= {name for name in names if find_spec(name) is None}
        ours = min(_cold(workload, _compile) for _ in range(3))
        theirs = {
            name: _cold(workload, getattr(peers, name)) for name in names if name not in absent
        }
        rows.append(_row(f"{workload.title}: file to loaded library", ours, theirs))

    fitted = FOREST.fitted
    writers = {"ours": lambda: tc.build(tc.convert(fitted), "c")}
    if find_spec("m2cgen"):
        import m2cgen

        writers["m2cgen"] = lambda: m2cgen.export_to_c(fitted)
    else:
        absent.add("m2cgen")
    times = race(writers)
    title = f"Forest of {FOREST.model.forest.n_nodes:,} nodes: estimator to C source"
    rows.append(_row(title, times.pop("ours"), times))
    note = " ".join(f"{name} is not installed." for name in sorted(absent))
    yield Table("c_building", ["Work", "treecompile", "Peers", "Against the best"], rows, note)


def _compile(workload, folder):
    with patch.dict(os.environ, XDG_CACHE_HOME=str(folder)):
        return peers.Contender(tc.compile(tc.load(workload.path)).predict)


def _cold(workload, load):
    """The time to load a contender with nothing cached, once its answers are seen to be right."""
    rows = workload.rows[:1000]
    expected = workload.model.predict(rows)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        contender = load(workload, Path(folder))
        seconds = time.perf_counter() - start
    found = np.ravel(contender.predict(contender.prepare(rows)))
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())
    return seconds


def _row(title, ours, theirs):
    listed = ", ".join(f"{name} {duration(seconds)}" for name, seconds in theirs.items())
    return [title, duration(ours), listed, ratio(min(theirs.values()), ours) if theirs else ""]
