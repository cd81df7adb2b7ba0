"""Blocks of regular CSV records, which are safe to give to pandas' C parser.

That parser silently pads short rows and cuts some long ones. So it only gets text in which every
record has been checked to have the table's width.
"""

import codecs
import csv
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

# Before 3.1, pandas' default parser can miss the nearest double. From 3.1, this option warns.
_EXACT_FLOATS: dict[str, Any] = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)


class BlockFormat(NamedTuple):
    """The facts that all the blocks of a table share."""

    names: Sequence[str]
    separators: frozenset[str]
    missing_token: str


@dataclass(frozen=True, eq=False)
class CsvBlock:
    content: bytes
    """The records in UTF-8, with a line break before the first and after the last."""
    delimiter: str
    n_rows: int
    format: BlockFormat

    @classmethod
    def if_regular(cls, text: str, delimiter: str, format: BlockFormat) -> "CsvBlock | None":
        """Return the text as a block, or None if a record is ragged, empty or oddly quoted."""
        content = b"".join([b"\n", text.encode().rstrip(b"\r\n"), b"\n"])
        separator, width = delimiter.encode(), len(format.names)
        row = separator * (width - 1)
        if b"\r" in content:
            empty_row = b"\n" + row + b"\r"
            if content.count(b"\r") != content.count(b"\r\n") or empty_row in content:
                return None
        if not row or b"\n" + row + b"\n" in content:
            return None
        # Only delimiters, quotes and line breaks remain, so each record must look the same.
        outline = content.translate(None, _all_but(separator + b'"\n'))
        if b'"' in outline:
            if not _quotes_enclose_cells(content, separator):
                return None
            outline = b"".join(outline.replace(b'""', b"").split(b'"')[::2])
        n_rows = len(outline) // width
        is_regular = outline == b"\n" + (row + b"\n") * n_rows
        return cls(content, delimiter, n_rows, format) if is_regular else None

    @classmethod
    def of_records(cls, records: list[list[str]], format: BlockFormat) -> "CsvBlock":
        text = io.StringIO(newline="")
        csv.writer(text).writerows(records)
        return cls(b"\n" + text.getvalue().encode(), ",", len(records), format)

    def read(self, names: Sequence[str], as_text: Collection[str]) -> dict[str, pd.Series]:
        if not names:
            return {}
        positions = {name: position for position, name in enumerate(self.format.names)}
        tokens = ["", self.format.missing_token]
        empty: dict[Any, list[str]] = {
            positions[x]: [""] if x in as_text else tokens for x in names
        }
        # The parser drops a byte-order mark at the start of its input. To keep one in a cell, it
        # must skip a line first. That halves its speed, so it is done only then.
        starts_with_bom = self.content.startswith(codecs.BOM_UTF8, 1)
        (source := io.BytesIO(self.content)).seek(0 if starts_with_bom else 1)
        frame = pd.read_csv(
            source,
            sep=self.delimiter,
            decimal="," if self.format.separators == {","} else ".",
            header=None,
            skiprows=1 if starts_with_bom else None,
            names=range(len(positions)),
            usecols=[positions[name] for name in names],
            dtype={positions[name]: str for name in names if name in as_text} or None,
            keep_default_na=False,
            na_values=empty,
            skip_blank_lines=False,
            low_memory=False,
            **_EXACT_FLOATS,
        )
        columns = {name: frame[positions[name]] for name in names}
        again = [name for name in names if name not in as_text and self._needs_text(columns[name])]
        return columns | self.read(again, set(again))

    def _needs_text(self, cells: pd.Series) -> bool:
        """Return whether to read the column again as text, because parsing lost information."""
        if cells.dtype.kind in "if":
            return cells.dtype.kind == "f" and len(self.format.separators) > 1
        has_lost_token = bool(self.format.missing_token) and cells.hasnans
        return has_lost_token or pd.api.types.infer_dtype(cells) != "string"

    def may_have_leading_zeros(self) -> bool:
        chars = np.frombuffer(self.content, dtype=np.uint8)
        before, after = chars[:-2], chars[2:]
        # Line breaks, spaces and quotes all come before the minus sign in ASCII.
        is_padding = (before < ord("-")) | (before == ord(self.delimiter))
        is_padding &= chars[1:-1] == ord("0")
        return bool((after[is_padding] - ord("0") < 10).any())


@cache
def _all_but(kept: bytes) -> bytes:
    return bytes(set(range(256)) - set(kept))


def _quotes_enclose_cells(content: bytes, separator: bytes) -> bool:
    """Return whether quotes come in pairs, and each pair touches only cell edges or other pairs."""
    chars = np.frombuffer(content, dtype=np.uint8)
    quotes = np.flatnonzero(chars == ord('"'))
    outside = chars[quotes[::2] - 1].tobytes() + chars[quotes[1::2] + 1].tobytes()
    return len(quotes) % 2 == 0 and not outside.translate(None, separator + b'"\r\n')
