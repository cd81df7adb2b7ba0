"""Generated Java, Go, Rust or C# beside m2cgen's, one row at a time in one program.

Each program prints the nanoseconds and the bytes that loading our model takes, the nanoseconds that
we and m2cgen take for all the rows, and then our predictions.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import treecompile as tc
from treecompile.targets.csharp.runner import compile_program
from treecompile.targets.processes import execute
from treecompile.targets.typed.runner import write_sources

from ..harness import Table, duration, ratio
from ..suites.python import estimators, fitted_with_rows

VERSIONS = {
    "java": ["javac", "-version"],
    "go": ["go", "env", "GOVERSION"],
    "rust": ["rustc", "-V"],
    "csharp": ["dotnet", "--list-sdks"],
}
_ROWS = 10_000
_PATIENCE = 600
# A JIT compiler needs some seconds to reach the best code for all of m2cgen's methods.
_SECONDS = {"java": 8, "go": 1, "rust": 1, "csharp": 5}
_LEFT_OUT = ("LightGBM, 100 x 255 leaves",)


def version(target: str) -> str:
    return execute(VERSIONS[target], 60, Path()).decode().split(" [")[0].split(" (")[0].strip()


def build_race(target: str, ours: str, theirs: str, folder: Path) -> list[Any]:
    """Compile both models with the race, as for a release, and return the command that runs it."""
    race = Path(__file__).with_name
    if target == "java":
        sources = {"Model.java": ours, "Peer.java": theirs}
        execute(
            ["javac", "-d", ".", *write_sources(sources, folder), race("Race.java")],
            _PATIENCE,
            folder,
        )
        return [
            "java",
            "-XX:+UseSerialGC",
            "-XX:MarkSweepDeadRatio=0",
            "-XX:-DontCompileHugeMethods",
            "Race",
        ]
    if target == "csharp":
        sources = {"ours.cs": ours, "theirs.cs": theirs, "Race.cs": race("Race.cs").read_text()}
        return compile_program(sources, folder, _PATIENCE, "-optimize")
    if target == "go":
        sources = {"model/model.go": ours, "peer.go": f"package main\n{theirs}"}
        sources |= {"race.go": race("race.go").read_text(), "go.mod": "module race\ngo 1.18\n"}
        sources["clock/clock.go"] = 'package clock\nimport "time"\nvar Start = time.Now()\n'
        command = ["go", "build", "-o", "race"]
    else:
        # m2cgen takes a Vec by value, and we spare it that copy.
        theirs = theirs.replace("fn score(input: Vec<f64>)", "pub fn score(input: &[f64])")
        sources = {"model.rs": ours, "peer.rs": theirs, "race.rs": race("race.rs").read_text()}
        command = ["rustc", "--edition=2021", "-Copt-level=3", "-Awarnings", "race.rs"]
    write_sources(sources, folder)
    execute(command, _PATIENCE, folder)
    return [folder / "race"]


def _peer(target: str, estimator: Any, is_forest: bool) -> str:
    import m2cgen
    from m2cgen.assemblers import get_assembler_cls
    from m2cgen.interpreters import JavaInterpreter

    if target != "java":
        return getattr(m2cgen, f"export_to_{target.replace('csharp', 'c_sharp')}")(estimator)
    interpreter = JavaInterpreter(class_name="Peer")
    if is_forest:  # With the default sizes, a method is too large for javac.
        interpreter.ast_size_check_frequency = 4
        interpreter.ast_size_per_subroutine_threshold = 1000
    return interpreter.interpret(get_assembler_cls(estimator)(estimator).assemble())


def _measure(target: str, name: str, table: str, estimator: Any) -> list[str]:
    if is_forest := name.startswith("Forest"):  # m2cgen's code for more nodes takes too long.
        name = "Forest, 20 x 1,000 leaves"
        estimator.set_params(n_estimators=20, max_leaf_nodes=1000)
    if "n_jobs" in estimator.get_params():
        estimator.set_params(n_jobs=1)
    rows = fitted_with_rows(estimator, table, _ROWS)
    theirs = _peer(target, estimator, is_forest)
    with TemporaryDirectory() as temporary:
        rows.tofile(Path(temporary, "rows"))
        command = build_race(
            target, tc.build(tc.convert(estimator), target), theirs, Path(temporary)
        )
        environment = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
        reply = execute(
            [*command, str(_SECONDS[target])], _PATIENCE, Path(temporary), b"", environment
        )
    load, memory, our_time, their_time, *predictions = map(float, reply.split())
    np.testing.assert_allclose(predictions, estimator.predict(rows), rtol=1e-4, atol=1e-3)
    speed = duration(our_time / 1e9 / _ROWS), ratio(their_time, our_time)
    return [f"{name} ({table})", *speed, duration(load / 1e9), f"{max(memory, 0) / 1e6:.1f} MB"]


def race(target: str) -> Iterator[Table]:
    sys.setrecursionlimit(100_000)  # for m2cgen
    rows = [_measure(target, *each) for each in estimators() if each[0] not in _LEFT_OUT]
    header = ["Model", "A row", "vs m2cgen", "Load", "Memory"]
    yield Table(target, header, rows, f"The toolchain is {version(target)}.")
