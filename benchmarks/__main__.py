"""Run benchmark suites. Nothing is installed: a peer that is absent is named, and left out."""

import argparse
import os
from importlib import import_module
from pathlib import Path

for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS":
    os.environ.setdefault(variable, "1")

SUITES = sorted(path.stem for path in Path(__file__).with_name("suites").glob("[a-z]*.py"))

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
parser.add_argument("--write", action="store_true", help="put the figures into docs/")
arguments = parser.parse_args()

for suite in arguments.suites or SUITES:
    if suite not in SUITES:
        parser.error(f"there is no suite {suite!r}")
    for table in import_module(f"benchmarks.suites.{suite}").run():
        print(f"## {table.name}\n\n{table.markdown()}\n", flush=True)
        if arguments.write:
            table.write()
