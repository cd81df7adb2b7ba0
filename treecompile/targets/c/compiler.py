"""Running the C compiler, and the programs that it makes."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...support.errors import ExecutionError, ToolError
from ...support.files import write_file
from ...support.wording import printable
from ..failures import refuse_full_disk

FLAGS = ("-O2", "-shared", "-fPIC")


def find_compiler() -> list[str]:
    """Return the command in $CC, or else the first usual compiler on the PATH."""
    named = _split_command(os.environ.get("CC", ""))
    for program, *flags in [named] if named else [["cc"], ["gcc"], ["clang"]]:
        if path := shutil.which(program):
            return [str(Path(path).absolute()), *flags]  # It is run in another folder.
    cause = f"CC names {named[0]}, which is not a program" if named else "no C compiler was found"
    raise ToolError(f"{cause}: install gcc or clang, or set CC to a C compiler")


def _split_command(command: str) -> list[str]:
    """Split a command into words. A path may hold backslashes, and spaces if it has no flags."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    try:
        return [command] if shutil.which(command) else list(words)
    except ValueError as error:
        raise ToolError(f"CC is not a command: {error}") from error


def require_posix() -> None:
    """Windows has neither the process groups nor the owners of files that these modules rely on."""
    if not (hasattr(os, "killpg") and hasattr(os, "geteuid")):
        raise ToolError(
            "treecompile can run C only on a POSIX system, such as Linux: on Windows, use WSL, or "
            "compile the generated C yourself. Model.predict needs no compiler"
        )


def compile_library(source: str, folder: Path, flags: Sequence[str] = ()) -> Path:
    """Compile the source to a shared library in `folder`."""
    require_posix()
    library = folder / "library.so"
    write_file(folder / "source.c", source)
    program, *chosen = find_compiler()
    command = [program, *FLAGS, *chosen, *flags, "source.c", "-o", library.name, "-lm"]
    status, output = run_program(command, folder)
    if status != 0:
        raise ExecutionError(f"the C code does not compile: {first_error(status, output)}")
    return library


def first_error(status: int, output: str) -> str:
    lines = output.splitlines() or [f"the compiler ended with status {status}"]
    errors = (line for line in lines if "error" in line or "undefined" in line)
    return printable(next(errors, lines[-1])[:300])


def run_program(
    command: Sequence[str], folder: Path, seconds: float | None = None
) -> tuple[int, str]:
    """Return a program's status and output. A timeout or Ctrl-C ends it and its children."""
    require_posix()
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    ) as process:
        try:
            output, _ = process.communicate(timeout=seconds)
        except BaseException as error:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            if isinstance(error, subprocess.TimeoutExpired):
                raise ExecutionError(f"the code did not finish in {seconds:.0f} seconds") from None
            raise
    said = output.decode(errors="replace")
    if process.returncode:
        refuse_full_disk(said)
    return process.returncode, said
