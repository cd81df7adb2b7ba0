"""Every command as a user runs it, start-up included, on a small job and a large one."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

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
]


def _large_job(folder: Path) -> dict[str, object]:
    from lightgbm import LGBMRegressor

    features, target = datasets.table("flights", categories=True)
    features.assign(delay=target).to_csv(folder / "flights.csv", index=False)
    fitted = LGBMRegressor(n_estimators=300, num_leaves=63, verbose=-1)
    fitted.fit(features[:40_000], target[:40_000]).booster_.save_model(folder / "flights.txt")
    return {"data": "flights.csv", "label": "delay", "model": "flights.txt"}


def _time(command: str, job: dict[str, object], folder: Path) -> str:
    line = [sys.executable, "-m", "treecompile", *(word.format(**job) for word in command.split())]
    env = os.environ | {"XDG_CACHE_HOME": str(folder)}  # or an earlier run's C would be found
    call = partial(subprocess.run, line, cwd=folder, env=env, check=True, capture_output=True)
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
    }
    with TemporaryDirectory() as name:
        jobs = small, _large_job(Path(name))
        rows = [
            [
                _title(command),
                *(_time(command, job, Path(name)) for job in jobs),
            ]
            for command in _COMMANDS
        ]
    yield Table("commands", ["Command", "Small", "Large"], rows)
