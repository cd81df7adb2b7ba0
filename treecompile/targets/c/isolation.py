"""Calling compiled code in a separate process, where a crash or a hang harms nothing."""

import pickle
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ...support.errors import ExecutionError, TreecompileError
from ...support.files import write_file
from ...support.wording import printable
from .compiler import run_program

Result = TypeVar("Result")

_REQUEST, _REPLY = Path("request.pickle"), Path("reply.pickle")
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def call_isolated(work: Callable[[], Result], folder: Path, seconds: float) -> Result:
    """Call a picklable function in another Python process, which runs in the private `folder`."""
    write_file(folder / _REQUEST, pickle.dumps(work))
    search_path = [str(Path(entry).absolute()) for entry in sys.path]
    status, output = run_program([sys.executable, "-c", _START, *search_path], folder, seconds)
    if status < 0:
        raise ExecutionError(f"the C code crashed: {signal.strsignal(-status)}")
    if status > 0 or not (folder / _REPLY).exists():
        last_line = printable(output.strip().rpartition("\n")[2][:300])
        raise ExecutionError(f"the C code exited with status {status}. {last_line}".strip())
    reply: Result | TreecompileError = pickle.loads((folder / _REPLY).read_bytes())
    if isinstance(reply, TreecompileError):
        raise reply
    return reply


def serve() -> None:
    """Do the work of `call_isolated`, in the other process."""
    try:
        reply = pickle.loads(_REQUEST.read_bytes())()
    except TreecompileError as error:
        reply = error
    write_file(_REPLY, pickle.dumps(reply))
