"""Printing results on stdout or to a file, and messages and progress on stderr."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..support.errors import FileError, OptionError
from ..support.files import read_file, replacing
from ..support.wording import printable
from ..tables.databases import file_of
from .interruption import stop_if_interrupted

_QUIET_SECONDS = 1.0
_OWN_FILES = {
    ".json": rb'\A\{\s*"format": "treecompile"',
    ".html": rb'<footer class="quiet">Made by treecompile\.',
    ".svg": rb"""\A<svg [^>]* role="img" [^>]*Arial, 'DejaVu Sans'""",
}


def say(message: str) -> None:
    """Print a message for the user, on stderr."""
    _to_stderr(_escaped(message) + "\n")


def _to_stderr(text: str) -> None:
    with suppress(OSError):  # work goes on even if nobody can read about it
        print(text, end="", file=sys.stderr, flush=True)


def show(result: str) -> None:
    """Print a result that is meant for people, on stdout."""
    write_result(_escaped(result) + "\n")


def _escaped(text: str) -> str:
    """Escape control characters, so that a name in the data cannot control the terminal."""
    return "\n".join(map(printable, text.split("\n")))


@contextmanager
def result_stream(path: Path | None) -> Iterator[BinaryIO]:
    """Open the file that `-o` names, to be written atomically, or else stdout."""
    if path is not None and str(path) != "-":
        with replacing(path) as stream:
            yield stream
            stop_if_interrupted()
        return
    if sys.stdout is None:
        raise FileError("cannot write to stdout: it is closed")
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot write to stdout: {error.strerror}") from error


def write_result(text: str, path: Path | None = None) -> None:
    with result_stream(path) as stream:
        stream.write(text.encode())


def refuse_overwriting(output: Path | None, *inputs: Path | str | None) -> None:
    if output is not None and output.is_file():
        for path in filter(None, inputs):
            file = Path("/dev/stdin") if str(path) == "-" else Path(file_of(str(path)))
            if file.exists() and output.samefile(file):
                raise OptionError(f"writing {output} would overwrite an input: choose another -o")


def default_output(name: str) -> Path:
    """Return the file to write when there is no `-o`. It must be new, or treecompile's own."""
    path = Path(name)
    if path.is_file() and not re.search(_OWN_FILES[path.suffix], read_file(path)):
        raise FileError(
            f"{path} would be overwritten, but treecompile did not write it: name a file with -o"
        )
    return path


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Give a callback that prints the status of long work. It is silent for the first second."""
    is_terminal = sys.stderr.isatty()
    due = time.monotonic() + _QUIET_SECONDS

    def update(status: str) -> None:
        nonlocal due
        stop_if_interrupted()
        if time.monotonic() >= due:
            due = time.monotonic() + (0.1 if is_terminal else 5)
            line = f"\r\x1b[K{printable(status)}" if is_terminal else f"{printable(status)}\n"
            _to_stderr(line)

    try:
        yield update
    finally:
        if is_terminal:
            _to_stderr("\r\x1b[K")
