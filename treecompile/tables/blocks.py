"""Runs of regular CSV records, which pandas' C parser can be trusted with.

That parser pads short rows and cuts some long ones without a word, so it gets only text in which
every record has been seen to have the table's width.
"""

import csv
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

# Before 3.1, pandas' default parser can miss the nearest double; from then on, the option warns.
_EXACT_FLOATS: dict[str, Any] = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)


@dataclass(frozen=True, eq=False)
class Block:
    content: bytes
    """UTF-8 that starts and ends with a line break."""
    delimiter: str
    names: Sequence[str]
    n_rows: int

    @classmethod
    def if_regular(cls, text: str, delimiter: str, names: Sequence[str]) -> "Block | None":
        """The text as a block, unless a record is ragged, empty, oddly quoted or unfinished."""
        content = b"\n" + text.encode().rstrip(b"\r\n") + b"\n"
        separator = delimiter.encode()
        row = separator * (len(names) - 1)
        if not row or b"\n" + row + b"\n" in content or b"\n" + row + b"\r" in content:
            return None
        if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
            return None
        outline = content.translate(None, _all_but(separator + b'"\n'))
        if b'"' in outline:
            if not _quotes_enclose_cells(content, separator):
                return None
            outline = b"".join(outline.replace(b'""', b"").split(b'"')[::2])
        n_rows = len(outline) // len(names)
        is_regular = outline == b"\n" + (row + b"\n") * n_rows
        return cls(content, delimiter, names, n_rows) if is_regular else None

    @classmethod
    def of_records(cls, records: list[list[str]], names: Sequence[str]) -> "Block":
        text = io.StringIO(newline="")
        csv.writer(text).writerows(records)
        return cls(b"\n" + text.getvalue().encode(), ",", names, len(records))

    def read(self, names: Sequence[str], as_text: Collection[str]) -> dict[str, pd.Series]:
        if not names:
            return {}
        places = {name: place for place, name in enumerate(self.names)}
        frame = pd.read_csv(
            io.BytesIO(self.content),
            sep=self.delimiter,
            header=None,
            skiprows=1,
            names=range(len(self.names)),
            usecols=[places[name] for name in names],
            dtype={places[name]: object for name in names if name in as_text},
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            low_memory=False,
            **_EXACT_FLOATS,
        )
        columns = {name: frame[places[name]] for name in names}
        # Booleans and integers too long for 64 bits have lost their spelling.
        lost = [name for name in names if name not in as_text and not _is_intact(columns[name])]
        return columns | self.read(lost, lost)

    def may_pad_with_zeros(self) -> bool:
        codes = np.frombuffer(self.content, dtype=np.uint8)
        is_padding = (codes[1:-1] == ord("0")) & (codes[2:] - ord("0") < 10)
        before = codes[:-2]
        return any((is_padding & (before == ord(edge))).any() for edge in self.delimiter + '\n" \t')


def _is_intact(cells: pd.Series) -> bool:
    return cells.dtype.kind in "if" or pd.api.types.infer_dtype(cells) == "string"


@cache
def _all_but(kept: bytes) -> bytes:
    return bytes(set(range(256)) - set(kept))


def _quotes_enclose_cells(content: bytes, separator: bytes) -> bool:
    """Whether quotes come in pairs, each from the edge of a cell or from another pair."""
    codes = np.frombuffer(content, dtype=np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    outside = codes[quotes[::2] - 1].tobytes() + codes[quotes[1::2] + 1].tobytes()
    return len(quotes) % 2 == 0 and not outside.translate(None, separator + b'"\r\n')
