"""How a text file separates its cells, judging by its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .layout import Record, usual_width
from .numbers import read_numbers

MAX_CELL_CHARACTERS = 2**24
_DELIMITERS = "\t;|,"  # a comma is the likeliest to be part of a cell, so it loses a tie


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    skips_spaces: bool = False
    """Whether spaces may stand between a delimiter and a quoted cell, or are the delimiter."""

    def reader(self, lines: Iterable[str], is_strict: bool = False) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        return csv.reader(
            map(str.strip, lines) if self.delimiter == " " else lines,
            delimiter=self.delimiter,
            skipinitialspace=self.skips_spaces,
            strict=is_strict and not self.skips_spaces,
        )


def find_dialect(lines: Sequence[str], delimiter: str | None) -> Dialect:
    if delimiter is not None:
        return _dialect_with(lines, delimiter)
    text = "".join(lines)
    agreeing = {}
    for dialect in (_dialect_with(lines, each) for each in _DELIMITERS if each in text):
        width, count = usual_width(list(dialect.reader(lines)))
        if width > 1 or len(next(_filled(dialect.reader(lines)), ())) > 1:
            agreeing[dialect] = count if width > 1 else 0
    if agreeing:
        return max(agreeing, key=agreeing.__getitem__)
    cells = lines[-1].split() if lines else []
    if len(cells) > 2 and 2 * read_numbers(cells).is_word.sum() < len(cells):
        return _dialect_with(lines, " ")
    return Dialect(",")


def _dialect_with(lines: Sequence[str], delimiter: str) -> Dialect:
    if delimiter == " ":
        return Dialect(delimiter, skips_spaces=True)
    # Taking out the well-formed quoted cells leaves only the quotes that have spaces outside them.
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    rest = re.sub(rf'"(?<!{edge}")(?:[^"]|"")*+"(?!{edge})', "", "".join(lines))
    is_spaced = (
        re.search(rf'(?<!{edge})( +"[^"]*" *|"[^"]*" +)(?!{edge})', rest) if '"' in rest else None
    )
    return Dialect(delimiter, skips_spaces=bool(is_spaced))


def _filled(records: Iterable[Record]) -> Iterator[Record]:
    return filter(any, records)
