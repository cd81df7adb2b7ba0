"""Compiling and running generated Go."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..job import Job, Outcome
from ..processes import execute, find_tool, patience
from ..rendering import render
from ..typed.runner import Driver, run_compiled, write_sources

_PACKAGE = re.compile(r"^package \w+", re.MULTILINE)
# The user's settings may be for another project or another machine.
_ENVIRONMENT = {"GOWORK": "off", "GO111MODULE": "on", "GOFLAGS": "-mod=mod", "GOOS": ""}


def run(job: Job[Any]) -> list[Outcome]:
    return run_compiled([job], compile_jobs)


def compile_jobs(jobs: Sequence[Job[Any]], folder: Path, architecture: str = "") -> Driver:
    go = find_tool("go", "Go", "its toolchain")
    sources = {
        "go.mod": "module driver\n\ngo 1.18\n",
        "main.go": render("go/driver.go.j2", jobs=jobs),
    }
    for at, job in enumerate(jobs):  # No package can import one that is named main.
        sources[f"m{at}/model.go"] = _PACKAGE.sub("package model", job.code, count=1)
    write_sources(sources, folder)
    command = [go, "build", "-ldflags=-s -w", "-o", "driver.exe"]
    execute(command, patience(*jobs), folder, environment=_ENVIRONMENT | {"GOARCH": architecture})
    return Driver([folder / "driver.exe"])
