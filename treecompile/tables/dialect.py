"""Inferring from the first lines of a text file how its cells are separated."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..support.errors import DataError
from .layout import usual_width
from .numbers import read_numbers

_MAX_CELL_CHARACTERS = 2**24
_DELIMITERS = "\t;|,"  # a comma is the likeliest to be part of a cell, so it loses a tie


@dataclass(frozen=True)
class CsvDialect:
    delimiter: str
    skips_spaces: bool = False
    """Whether spaces are the delimiter, or may come between a delimiter and a quoted cell."""

    def reader(self, lines: Iterable[str], is_strict: bool = False) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_CHARACTERS))
        return csv.reader(
            map(str.strip, lines) if self.delimiter == " " else lines,
            delimiter=self.delimiter,
            skipinitialspace=self.skips_spaces,
            strict=is_strict and not self.skips_spaces,
        )


def find_dialect(lines: Sequence[str], delimiter: str | None) -> CsvDialect:
    if delimiter is not None:
        return _dialect_with(lines, delimiter)
    text = "".join(lines)
    regular_rows = {}
    for dialect in (_dialect_with(lines, each) for each in _DELIMITERS if each in text):
        width, count = usual_width(list(dialect.reader(lines)))
        if width > 1 or len(next(filter(any, dialect.reader(lines)), ())) > 1:
            regular_rows[dialect] = count if width > 1 else 0
    if regular_rows:
        best = max(regular_rows, key=regular_rows.__getitem__)
        _refuse_pairs(lines, best.delimiter)
        return best
    return _dialect_with(lines, " ") if _is_space_separated(lines) else CsvDialect(",")


def _refuse_pairs(lines: Sequence[str], delimiter: str) -> None:
    """Refuse a separator of two characters. Splitting at one would leave the other in cells."""
    text = "".join(lines)
    for other in _DELIMITERS.replace(delimiter, ""):
        for pair in other + delimiter, delimiter + other:
            if text.count(pair) == text.count(delimiter) > 1:
                raise DataError(f"cells are separated by {pair!r}: save the table with one of them")


def _is_space_separated(lines: Sequence[str]) -> bool:
    """Guess yes if the last line is mostly numbers, or has one and all lines are equally wide."""
    *above, last = list(filter(any, _dialect_with(lines, " ").reader(lines))) or [[]]
    n_numbers = len(last) - int(read_numbers(last).is_word.sum())
    # R's header has no name for its first column.
    is_even = len(above) > 1 and len(last) - len(above[0]) in (0, 1)
    is_even &= all(len(record) == len(last) for record in above[1:])
    return len(last) > 2 and (2 * n_numbers > len(last) or (is_even and n_numbers > 0))


def _dialect_with(lines: Sequence[str], delimiter: str) -> CsvDialect:
    if delimiter == " ":
        return CsvDialect(delimiter, skips_spaces=True)
    # Taking out the well-formed quoted cells leaves only the quotes that have spaces outside them.
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    rest = re.sub(rf'"(?<!{edge}")(?:[^"]|"")*+"(?!{edge})', "", "".join(lines))
    is_spaced = (
        re.search(rf'(?<!{edge})( +"[^"]*" *|"[^"]*" +)(?!{edge})', rest) if '"' in rest else None
    )
    return CsvDialect(delimiter, skips_spaces=bool(is_spaced))
