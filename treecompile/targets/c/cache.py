"""The user's cache of compiled libraries.

A file's name has two hashes: one of its source and compiler, and one of its own content. Loading a
damaged library would crash the process, so the content is checked first.
"""

import hashlib
import os
import platform
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...support.errors import FileError
from .compiler import FLAGS, compile_library, find_compiler, require_posix


def cached_library(source: str, identity: str | None = None) -> Path:
    """Return the library of this source. It is compiled unless the cache holds it intact.

    With an `identity`, the library is kept under that text, and can be found without its source.
    """
    identity = identity or source
    if found := find_library(identity):
        return found
    with _private_folder() as folder, tempfile.TemporaryDirectory(dir=folder) as scratch:
        library = compile_library(source, Path(scratch))
        return library.replace(folder / _file_name(_key(identity), library))


def find_library(identity: str) -> Path | None:
    """Return the library that is kept under this source or other identity, if it is intact."""
    key = _key(identity)
    with _private_folder() as folder:
        for library in folder.glob(f"{key}-*.so"):
            with suppress(OSError):
                if library.name == _file_name(key, library):
                    return library
                library.unlink()
    return None


def _key(identity: str) -> str:
    require_posix()
    recipe = [*find_compiler(), *FLAGS, platform.machine(), *platform.libc_ver(), identity]
    return _hash("\0".join(recipe).encode())


@contextmanager
def _private_folder() -> Iterator[Path]:
    folder = cache_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _require_private(folder)
        yield folder
    except OSError as error:
        raise FileError(
            f"cannot write to {folder}: {error.strerror}; "
            "set XDG_CACHE_HOME to a folder for compiled models"
        ) from error


def _file_name(key: str, library: Path) -> str:
    return f"{key}-{_hash(library.read_bytes())}.so"


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _require_private(folder: Path) -> None:
    """Refuse a folder that another user owns or anyone can write to, since its code is run."""
    status = folder.stat()
    if status.st_uid not in (os.geteuid(), 0) or status.st_mode & stat.S_IWOTH:
        raise FileError(
            f"other users can write to {folder}, so compiled code in it cannot be trusted: "
            "set XDG_CACHE_HOME to a folder of your own"
        )


def cache_folder() -> Path:
    try:
        caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    except RuntimeError:
        raise FileError("this user has no home folder: set XDG_CACHE_HOME to a folder") from None
    return Path(caches).absolute() / "treecompile"
