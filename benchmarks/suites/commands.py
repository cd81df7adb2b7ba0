"""Every command as a user runs it, start-up included, on a small job and a large one."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import treecompile as tc

from .. import datasets
from ..harness import DOCS, Table, duration, race

_COMMANDS = [
    "train {data} --label {label} -o trained.json",
    "import {model} -o imported.json",
    "build {model} --target python",
    "build {model} --target sql",
    "build {model} --target c",
    "verify {model} --target python",
    "verify {model} --target sql",
    "verify {model} --target c",
    "verify {model}",
    "predict {model} {data}",
    "evaluate {model} {data} --label {label}",
    "show {model}",
    "explain {model} {data} --row 1",
    "plot {model} -o tree.svg",
    "report {model} --data {data} --label {label} -o report.html",
    "diff {model} {retrained} --data {data} --label {label}",
]


def _large_job(folder: Path) -> dict[str, object]:
    from lightgbm import LGBMRegressor

    features, target = datasets.table("flights", categories=True)
    features.assign(delay=target).to_csv(folder / "flights.csv", index=False)
    fitted = LGBMRegressor(n_estimators=300, num_leaves=63, verbose=-1)
    for name, rows in ("old.txt", slice(40_000)), ("new.txt", slice(40_000, 80_000)):
        fitted.fit(features[rows], target[rows]).booster_.save_model(folder / name)
    return {"data": "flights.csv", "label": "delay", "model": "old.txt", "retrained": "new.txt"}


def _time(command: str, job: dict[str, object], folder: Path) -> str:
    line = [sys.executable, "-m", "treecompile", *(word.format(**job) for word in command.split())]
    env = os.environ | {"XDG_CACHE_HOME": str(folder)}  # or an earlier run's C would be found

    def call() -> None:
        done = subprocess.run(line, cwd=folder, env=env, capture_output=True)
        assert done.returncode == command.startswith("diff"), done.stderr  # 1 is "they differ"

    return duration(race({command: call}, rounds=3, seconds=1.0)[command])


def _title(command: str) -> str:
    name, *_, last = command.split()
    return f"`{name} --target {last}`" if "--target" in command else f"`{name}`"


def run() -> Iterator[Table]:
    penguins = DOCS.parent / "examples" / "penguins"
    small = {
        "data": penguins / "penguins.csv",
        "label": "species",
        "model": penguins / "model.json",
        "retrained": "shallow.json",
    }
    with TemporaryDirectory() as name:
        tc.train(small["data"], label="species", max_depth=2).save(Path(name, "shallow.json"))
        jobs = small, _large_job(Path(name))
        rows = [
            [
                _title(command),
                *(_time(command, job, Path(name)) for job in jobs),
            ]
            for command in _COMMANDS
        ]
    yield Table("commands", ["Command", "Small", "Large"], rows)
