"""Reading model files within the size limit, and writing any file atomically."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import FileError, OptionError
from .limits import MAX_FILE_BYTES, check_limit

PathLike = str | os.PathLike[str]


def require_path(path: object, remedy: str = "") -> None:
    """Refuse anything but a path. Users easily pass a table or a fitted model instead."""
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"expected the path of a file, not {type(path).__name__}{remedy}")


def read_file(path: PathLike) -> bytes:
    try:
        check_limit(Path(path).stat().st_size, MAX_FILE_BYTES, "bytes")
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from error


def read_source(path: PathLike) -> str:
    """Read a file of code, without the byte-order mark that an editor may have added."""
    return read_file(path).decode("utf-8-sig", errors="replace")


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only if the block succeeds."""
    require_path(path)
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe can be written to, but must never be replaced.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        temporary = target.with_name(f".treecompile-{secrets.token_hex(6)}")
        try:
            with temporary.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, temporary)
                yield stream
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        has_folder = os.path.lexists(Path(path).parent)
        cause = error.strerror if has_folder else "its folder does not exist"
        raise FileError(f"cannot write {path}: {cause}") from error


def write_file(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
