"""A compiled model's functions, called on NumPy arrays."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.errors import ExecutionError

_COPIED_BYTES = 16_384  # Copying this much is as quick as getting an array's address.

writable: Callable[[Any], object] = (ctypes.c_char * 0).from_buffer
"""It turns a C-contiguous array into an argument that a C function can write to."""


class Library:
    """A shared library, loaded into this process."""

    def __init__(self, path: Path) -> None:
        try:
            self._handle = ctypes.CDLL(str(path))
        except OSError as error:
            raise ExecutionError(f"the compiled C code does not load: {error}") from error

    def function(self, name: str, result: Any = None, *parameters: Any) -> Callable[..., Any]:
        """Return a library function, given its ctypes signature. Calling it releases the GIL.

        With no `parameters`, it takes bytes and ctypes objects as they are, which is quickest.
        """
        try:
            function = self._handle[name]
        except AttributeError as error:
            raise ExecutionError(f"the C code does not define {name}") from error
        function.restype, function.argtypes = result, parameters
        return function

    def over_rows(self, name: str) -> Callable[..., None]:
        """Wrap a function of (rows, n, results...), so that it is called with arrays and no n."""
        function = self.function(name)

        def call(rows: NDArray[Any], *results: NDArray[Any]) -> None:
            source = rows.tobytes() if rows.nbytes <= _COPIED_BYTES else _in_row_order(rows)
            function(source, ctypes.c_size_t(len(rows)), *map(writable, results))

        return call


def _in_row_order(rows: NDArray[Any]) -> ctypes.c_void_p:
    """Return a pointer that keeps its array alive."""
    return np.require(rows, requirements=["C", "ALIGNED"]).ctypes.data_as(ctypes.c_void_p)
