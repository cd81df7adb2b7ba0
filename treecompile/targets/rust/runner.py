"""Compiling and running generated Rust."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..job import Job, Outcome
from ..processes import execute, find_tool, patience
from ..rendering import render
from ..typed.runner import Driver, run_compiled, write_sources

_MOST_SLOW_TREES = 3_000_000  # For more rows times trees, optimizing takes less time than it saves.


def run(job: Job[Any]) -> list[Outcome]:
    return run_compiled([job], compile_jobs)


def compile_jobs(jobs: Sequence[Job[Any]], folder: Path, opt_level: int = 0) -> Driver:
    rustc = find_tool("rustc", "Rust", "its compiler")
    sources = {f"m{at}.rs": job.code for at, job in enumerate(jobs)}
    write_sources(sources | {"main.rs": render("rust/driver.rs.j2", jobs=jobs)}, folder)
    is_long = sum(len(job.rows) * job.model.forest.n_trees for job in jobs) > _MOST_SLOW_TREES
    level = max(opt_level, int(is_long))
    flags = ["--edition=2021", "--error-format=short", "-Awarnings", f"-Copt-level={level}"]
    execute([rustc, *flags, "-o", "driver.exe", "main.rs"], patience(*jobs), folder)
    return Driver([folder / "driver.exe"])
