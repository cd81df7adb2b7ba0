"""Opening a table, whatever its format."""

import sys
from collections.abc import Iterator

import pandas as pd

from ..model.errors import FileError
from ..model.files import PathLike
from .options import ReadOptions


def read_batches(source: PathLike, options: ReadOptions) -> Iterator[pd.DataFrame]:
    """The table's rows, a batch at a time, with cells as they were saved."""
    try:
        yield pd.read_csv(
            sys.stdin.buffer if str(source) == "-" else source,
            sep=options.delimiter or ",",
            encoding=options.encoding,
            dtype=object,
            na_filter=False,
        )
    except OSError as error:
        raise FileError(f"cannot read {source}: {error.strerror}") from error
