"""A compiled model's functions, called on NumPy arrays."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.errors import ExecutionError

_first_byte: Callable[[Any], ctypes.c_char] = ctypes.c_char.from_buffer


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

    def over_rows(self, name: str, n_results: int = 1) -> Callable[..., None]:
        """A function of (rows, n, results...), to be called with C-contiguous arrays and no n."""
        results = [ctypes.c_void_p] * n_results
        function = self.function(name, None, ctypes.c_void_p, ctypes.c_size_t, *results)

        if n_results == 1:  # spelled out, since a single row feels every microsecond
            return lambda rows, out: function(_address(rows), len(rows), _address(out))
        return lambda rows, *results: function(_address(rows), len(rows), *map(_address, results))


def _address(array: NDArray[np.generic]) -> int:
    try:
        # Quicker than `array.ctypes`, but only for arrays that are writable and not empty.
        return ctypes.addressof(_first_byte(array))
    except (TypeError, ValueError):
        return array.ctypes.data
