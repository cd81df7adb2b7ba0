"""Generated JavaScript beside m2cgen's, one row at a time under Node."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import treecompile as tc

from ..harness import Table, duration, ratio
from .python import estimators, fitted_with_rows

_RACE = """
import { readFileSync } from "node:fs";
const rows = JSON.parse(readFileSync("rows.json", "utf8"));
const start = performance.now();
const { predict } = await import("./ours.mjs");
const load = (performance.now() - start) / 1000;
const contenders = [predict, (await import("./theirs.mjs")).score];
const best = [Infinity, Infinity];
for (let round = 0; round < 20; round++) {
  contenders.forEach((score, at) => {
    const start = performance.now();
    rows.map((row) => score(row));
    best[at] = Math.min(best[at], (performance.now() - start) / 1000 / rows.length);
  });
}
console.log(JSON.stringify([load, best, rows.map((row) => predict(row))]));
"""


def _measure(name: str, table: str, estimator: Any) -> list[str]:
    import m2cgen

    rows = fitted_with_rows(estimator, table, 10_000)  # enough calls for V8 to optimise
    files = {
        "rows.json": json.dumps(rows.tolist()),
        "ours.mjs": tc.build(tc.convert(estimator), "javascript"),
        "theirs.mjs": m2cgen.export_to_javascript(estimator) + "\nexport { score };",
        "race.mjs": _RACE,
    }
    with TemporaryDirectory() as folder:
        for file, text in files.items():
            Path(folder, file).write_text(text)
        reply = subprocess.check_output(["node", "race.mjs"], cwd=folder)
    load, (ours, theirs), predictions = json.loads(reply)
    np.testing.assert_allclose(predictions, estimator.predict(rows), rtol=1e-4, atol=1e-3)
    return [f"{name} ({table})", duration(ours), ratio(theirs, ours), duration(load)]


def run() -> Iterator[Table]:
    sys.setrecursionlimit(100_000)  # for m2cgen
    version = subprocess.check_output(["node", "--version"], text=True).strip()
    rows = [_measure(*each) for each in estimators()]
    yield Table("javascript", ["Model", "A row", "vs m2cgen", "Import"], rows, f"Node {version}.")
