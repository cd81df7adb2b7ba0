"""Compiling and running generated Java with the JDK."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..job import Job, Outcome
from ..processes import execute, find_tool, patience
from ..rendering import render
from ..typed.names import class_name
from ..typed.runner import Driver, run_compiled, write_sources

_QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
_PACKAGE = re.compile(r"^package [\w.]+;", re.MULTILINE)


def run(job: Job[Any]) -> list[Outcome]:
    return run_compiled([job], compile_jobs)


def compile_jobs(jobs: Sequence[Job[Any]], folder: Path) -> Driver:
    javac, java = (find_tool(name, "Java", "a JDK") for name in ("javac", "java"))
    classes = [class_name(job.options.name) for job in jobs]
    sources = {"Driver.java": render("java/driver.java.j2", jobs=jobs, classes=classes)}
    for at, job in enumerate(jobs):
        code = _PACKAGE.sub("", job.code).replace("\nfinal class", "\npublic final class")
        sources[f"m{at}/{classes[at]}.java"] = f"package m{at}; {code}"
    flags = [*(f"-J{flag}" for flag in _QUICK_START), "-proc:none", "-encoding", "UTF-8"]
    execute([javac, *flags, *write_sources(sources, folder)], patience(*jobs), folder)
    return Driver([java, *_QUICK_START, "-cp", ".", "Driver"])
