"""The `treecompile` command: thin Typer commands over the public API. Only this package prints.

This module and the package above it import almost nothing, so that Ctrl-C is handled at once.
"""

import os
import sys

from .interruption import stop_if_interrupted, watch_for_interruption


def main() -> None:
    watch_for_interruption()
    try:
        _reserve_closed_streams()
        status = run(sys.argv[1:])
    finally:
        stop_if_interrupted()
    _drop_unwritable_output()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    from . import app

    return app.run(arguments)


def _reserve_closed_streams() -> None:
    """Open a closed stream on /dev/null, or the next opened file would receive its output."""
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if stream is None:
            os.open(os.devnull, os.O_RDWR)
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="replace")


def _drop_unwritable_output() -> None:
    """Discard output that cannot be written, so that Python does not report it again at exit."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
