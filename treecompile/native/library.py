"""A compiled model's functions, called on NumPy arrays."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.errors import ExecutionError

_COPIED_BYTES = 16_384  # copied in the time that it takes to ask an array for its address
_writable: Callable[[Any], object] = (ctypes.c_char * 0).from_buffer


class Library:
    """A shared library, loaded into this process."""

    def __init__(self, path: Path) -> None:
        try:
            self._handle = ctypes.CDLL(str(path))
        except OSError as error:
            raise ExecutionError(f"the compiled C code does not load: {error}") from error

    def function(self, name: str, result: Any = None, *parameters: Any) -> Callable[..., Any]:
        """A function of the library, given its ctypes signature. Calling it releases the GIL."""
        try:
            function = self._handle[name]
        except AttributeError as error:
            raise ExecutionError(f"the C code does not define {name}") from error
        function.restype, function.argtypes = result, parameters
        return function

    def over_rows(self, name: str) -> Callable[..., None]:
        """A function of (rows, n, out) or (rows, n, out, spare), to be given arrays and no n.

        Those that it writes to must be C-contiguous.
        """
        # Declared parameters would be converted by slower means, which a single row feels.
        function, size = self.function(name), ctypes.c_size_t

        def call(rows: NDArray[Any], out: NDArray[Any], spare: NDArray[Any] | None = None) -> None:
            source = rows.tobytes() if rows.nbytes <= _COPIED_BYTES else _in_row_order(rows)
            if spare is None:
                function(source, size(len(rows)), _writable(out))
            else:
                function(source, size(len(rows)), _writable(out), _writable(spare))

        return call


def _in_row_order(rows: NDArray[Any]) -> ctypes.c_void_p:
    """A pointer that keeps its array alive."""
    return np.require(rows, requirements=["C", "ALIGNED"]).ctypes.data_as(ctypes.c_void_p)
