"""Finding out whether a generated file is still what would be built."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..model import Model
from ..support.files import read_source
from ..support.wording import listing
from . import generate, recorded_options
from .record import Record, main_file
from .target import BuildOptions

_LISTED = 6


def why_stale(
    path: Path, model: Model, options: BuildOptions | None, given: Mapping[str, Any]
) -> str | None:
    """Say why the file or a companion must be built again, or return None if they are current.

    Without `options`, the file's own record and the `given` keywords say how to build it. The
    records are compared first, because a large model takes long to print.
    """
    if not (path := main_file(path)).is_file():
        return f"{path} does not exist"
    if (found := Record.read(read_source(path))) is None:
        return f"{path} is stale: it does not record the model that it was built from"
    if given.get("url") and not given.get("types"):  # the live table's types replace the record's
        given = {**given, "types": {}}
    options = (options or recorded_options(found, **given)).settled(model)
    wanted = Record.of(model, options)
    if found.fingerprint != wanted.fingerprint:
        return f"{path} is stale: it is from model {found.fingerprint}, not {wanted.fingerprint}"
    for ours, theirs, word in (found, wanted, "with"), (wanted, found, "without"):
        if flags := [each for each in ours.flags if each not in theirs.flags]:
            return f"{path} is stale: it was built {word} {listing(flags, _LISTED)}"

    generated = generate(model, options, path)
    for file, text in {path: generated.source, **generated.companions}.items():
        if not file.is_file():
            return f"{file} does not exist"
        # Git may check a file out with Windows line endings.
        if read_source(file).replace("\r\n", "\n") != text.replace("\r\n", "\n"):
            return f"{file} is stale: it was edited, or comes from another build or version"
    return None
