"""Running a compiler, or the program that scores a job's rows."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..support.errors import ExecutionError, ToolError
from .failures import refuse_full_disk
from .job import Job

_FIRST_LINES = slice(3)


def find_tool(name: str, language: str, toolchain: str) -> str:
    if (path := shutil.which(name)) is None:
        remedy = f"install it, and put `{name}` on the PATH"
        raise ToolError(f"running {language} needs {toolchain}: {remedy}")
    return path


def patience(*jobs: Job[Any]) -> float:
    """Return the seconds after which compiling or running these jobs counts as stuck."""
    sizes = [(len(job.rows), job.model.forest) for job in jobs]
    return 60 + sum(rows * x.n_trees * 2e-5 + x.n_nodes * 1e-3 for rows, x in sizes)


def execute(
    command: Sequence[str | Path],
    seconds: float,
    folder: Path | None,
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
    cause: slice = _FIRST_LINES,
) -> bytes:
    """Run a command in a folder, and return its output. `cause` selects the lines of an error."""
    variables = {**os.environ, **(environment or {})}
    try:
        process = subprocess.run(
            command, input=stdin, capture_output=True, timeout=seconds, cwd=folder, env=variables
        )
    except subprocess.TimeoutExpired:
        raise ExecutionError(f"the code had not finished after {seconds:.0f} s") from None
    if process.returncode:
        said = (process.stderr or process.stdout).decode(errors="replace").strip()
        message = "\n".join(line[:300] for line in said.splitlines()[cause])
        refuse_full_disk(message)
        raise ExecutionError(message or "the code stopped before it answered")
    return process.stdout
