"""Telling a fault of the machine from a fault of the code that runs on it."""

import errno
import os
import tempfile

from ..support.errors import FileError

_CAUSES = *map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "File size limit exceeded"


def refuse_full_disk(output: str) -> None:
    """Raise a FileError if a program's output says that it could not write."""
    for cause in _CAUSES:
        if cause.lower() in output.lower():
            raise FileError(f"cannot write to {tempfile.gettempdir()}: {cause}")
