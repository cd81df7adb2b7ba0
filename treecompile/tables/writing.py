"""Writing results as CSV or Parquet. Numbers read back exactly.

In CSV, no text becomes a spreadsheet formula. In Parquet, every cell is as it was.
"""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import orjson
import pandas as pd

from ..model.cells import factorize
from ..support.arrays import Floats
from ..support.errors import DataError, import_extra
from ..support.wording import plain_number, printable

_NUMBER = re.compile(r" *[+-]([0-9.,]+([eE][+-]?[0-9]+)?%?)? *")
# A spreadsheet may split a line at semicolons or tabs, so a formula can also start after those.
_FORMULA = re.compile(r"(?:^|(?<=[;\t]))(?=[\s\"]*[=+\-@＝＋－＠])|^(?=[\t\r])")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_MAY_NEED_ESCAPING = re.compile(r'[",;\t\r\n=+\-@＝＋－＠]')


def write_parquet(frames: Iterable[pd.DataFrame], stream: BinaryIO) -> None:
    """Write one or more frames that have the same columns, each as a row group."""
    parquet = import_extra("pyarrow.parquet", "parquet", "writing Parquet")
    tables = map(_as_arrow, frames)
    first = next(tables)
    try:
        writer = parquet.ParquetWriter(stream, first.schema)
    except NotImplementedError as error:  # such as for DuckDB's INTERVAL
        raise DataError(f"Parquet cannot hold a kept column, so cast it to text: {error}") from None
    with writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _as_arrow(frame: pd.DataFrame) -> Any:
    import pyarrow as pa

    def convert(cells: pd.Series) -> Any:
        if isinstance(cells.dtype, pd.ArrowDtype | pd.Float64Dtype):
            return pa.array(cells)
        if cells.dtype.kind in "fiub":
            return pa.array(cells.to_numpy())
        return pa.array(cells.astype("string")).cast(pa.string())

    return pa.table({name: convert(cells) for name, cells in frame.items()})


def write_csv(
    frames: Iterable[pd.DataFrame],
    kept: Collection[str],
    stream: BinaryIO,
    notify: Callable[[str], None],
) -> None:
    """Write frames that have the same columns. The `kept` columns were copied from the input."""
    is_terminal, notify = stream.isatty(), cache(notify)
    for number, frame in enumerate(frames):
        names = frame.columns.tolist()
        lines = [] if number else [",".join(_escaped(names, is_terminal))]
        columns = [_format(x, frame[x], x in kept, is_terminal, notify) for x in names]
        lines += map(",".join, zip(*columns, strict=True)) if columns[1:] else columns[0]
        stream.write("\n".join([*lines, ""]).encode(errors="replace"))


def _format(
    name: str, cells: pd.Series, is_kept: bool, is_terminal: bool, notify: Callable[[str], None]
) -> Any:
    # A tree has few distinct outputs, and printing a number costs more than looking it up.
    if cells.dtype in (np.float64, pd.Float64Dtype()) and not is_kept:
        positions, bits = pd.factorize(np.ascontiguousarray(cells.astype(float)).view(np.int64))
        if isinstance(cells.dtype, pd.Float64Dtype):
            positions[cells.isna()] = -1
        texts = _shortest_decimals(bits.view(np.float64))
    else:
        positions, distinct = factorize(name, cells)
        if not isinstance(cells.dtype, pd.StringDtype):
            distinct = [plain_number(x) if isinstance(x, float) else str(x) for x in distinct]
        texts = _escaped(distinct, is_terminal)
        if texts is not distinct and "".join(texts).count("'") > "".join(distinct).count("'"):
            notify(
                f"put ' before text in {name!r} that a spreadsheet would run as a formula, so it "
                "no longer matches the input: to keep it as it is, write a .parquet file"
            )
    return np.array([*texts, ""], dtype=object)[positions].tolist()


def _shortest_decimals(values: Floats) -> list[str]:
    """orjson prints doubles ten times as fast as `repr`, but JSON has no NaN and no infinity."""
    array = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    texts = array[1:-1].split(",")
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        texts[row] = repr(float(values[row]))
    return texts


def _escaped(texts: list[str], is_terminal: bool) -> list[str]:
    texts = list(map(printable, texts)) if is_terminal else texts
    return list(map(_escape, texts)) if _MAY_NEED_ESCAPING.search("".join(texts)) else texts


def _escape(text: str) -> str:
    if _FORMULA.search(text) and not _NUMBER.fullmatch(text):
        text = _FORMULA.sub("'", text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
