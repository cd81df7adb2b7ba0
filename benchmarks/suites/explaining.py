"""Timing show, explain, plot and report on models of a million nodes, and against scikit-learn."""

import io
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import treecompile as tc

from ..harness import Table, duration, race, ratio

COMMANDS = [
    "show model.json",
    "show model.json --rules",
    "explain model.json rows.csv --row 1000 --json",
    "plot model.json -o tree.svg",
    "plot model.json -o tree.png",
    "plot model.json --kind steps --data rows.csv -o steps.svg",
    "report model.json --data rows.csv",
]


def run() -> Iterator[Table]:
    yield _commands()
    yield _beside_scikit_learn()


def noisy_table(rows: int) -> pd.DataFrame:
    """Every row has its own label, so an unpruned tree has a leaf for each."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((rows, 6)).round(6), columns=list("abcdef"))
    return table.assign(y=np.sin(6 * table.a) + table.b * table.c + rng.normal(0, 0.01, rows))


def _commands() -> Table:
    models = {
        "one tree": tc.train(noisy_table(500_001), label="y", ccp_alpha=0),
        "forest": tc.train(noisy_table(80_000), label="y", algorithm="forest", trees=10),
    }
    commands = [c for c in COMMANDS if find_spec("matplotlib") or "png" not in c]
    columns = []
    for model in models.values():
        with TemporaryDirectory() as name:
            model.save(Path(name) / "model.json")
            noisy_table(1000).to_csv(Path(name) / "rows.csv", index=False)
            columns.append([duration(_time(command, name, model)) for command in commands])
    return Table(
        "explaining-commands",
        ["`treecompile`", *(f"{name}, {m.forest.n_nodes:,} nodes" for name, m in models.items())],
        [[f"`{command}`", *times] for command, *times in zip(commands, *columns, strict=True)],
        "" if commands == COMMANDS else "matplotlib is not installed.",
    )


def _time(command: str, folder: str, model: tc.Model) -> float:
    arguments = [sys.executable, "-m", "treecompile", *command.split()]
    start = time.perf_counter()
    done = subprocess.run(arguments, cwd=folder, capture_output=True, check=True)
    elapsed = time.perf_counter() - start
    if command.startswith("explain"):
        found = json.loads(done.stdout)
        total = np.sum([found["baseline"], *found["contributions"].values()])
        np.testing.assert_allclose(total, model.predict(noisy_table(1000))[-1])
    if command.startswith("report"):
        assert "✓ Python verified" in (Path(folder) / "report.html").read_text(encoding="utf-8")
    return elapsed


def _beside_scikit_learn() -> Table:
    header = ["Work", "treecompile", "scikit-learn", "Faster by"]
    if not (find_spec("sklearn") and find_spec("matplotlib")):
        return Table("explaining-peers", header, [], "scikit-learn or matplotlib is not installed.")
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from sklearn.tree import DecisionTreeRegressor, export_text, plot_tree

    table = noisy_table(10_000)
    X, y = table.drop(columns="y"), table.y
    small, large = (DecisionTreeRegressor(max_depth=depth).fit(X, y) for depth in (6, None))

    def their_svg() -> bytes:
        figure, stream = Figure(figsize=(40, 10)), io.BytesIO()
        FigureCanvasAgg(figure)  # plot_tree measures its text on a canvas
        plot_tree(small, filled=True, ax=figure.add_subplot())
        figure.savefig(stream, format="svg")
        return stream.getvalue()

    works = {
        f"SVG of {small.get_n_leaves()} leaves": (
            small,
            (lambda: tc.plot(tc.convert(small)).render(), b">rule "),
            (their_svg, b"<!-- samples = "),
        ),
        f"text of {large.get_n_leaves():,} leaves": (
            large,
            (lambda: tc.show(tc.convert(large), full=True), ", rule "),
            (lambda: export_text(large, max_depth=large.get_depth()), "value: "),
        ),
    }
    rows = []
    for name, (fitted, ours, theirs) in works.items():
        assert all(call().count(text) >= fitted.get_n_leaves() for call, text in (ours, theirs))
        best = race({"ours": ours[0], "theirs": theirs[0]}, rounds=3)
        rows.append([name, *map(duration, best.values()), ratio(best["theirs"], best["ours"])])
    return Table("explaining-peers", header, rows)
