"""CSV and other delimited text. It is cut into blocks of whole records, and each is checked."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TextIO

import numpy as np

from ..support.errors import DataError
from ..support.options import named
from ..support.wording import counted, plain_number
from . import layout
from .blocks import BlockFormat, CsvBlock
from .dialect import CsvDialect, find_dialect
from .layout import Record, is_empty
from .numbers import DECIMAL_COMMA_NOTE, find_decimal_separators, find_missing_token, read_numbers
from .options import ReadOptions
from .table import Table

_HEAD_LINES, _HEAD_CHARACTERS = 40, 2**14  # the head is these lines, plus these characters
_BLOCK_CHARACTERS = 2**21
_BLOCK_CHARACTERS_PER_COLUMN = 2**15  # each column of each block has a fixed cost


def open_delimited(text: TextIO, options: ReadOptions) -> Table:
    skipped = sum(1 for _ in islice(text, options.skip_rows or 0))
    lines = list(islice(text, _HEAD_LINES))
    lines += text.readlines(_HEAD_CHARACTERS)
    if lines:
        lines[0] = lines[0].removeprefix("\N{BYTE ORDER MARK}")
    _refuse_binary("".join(lines))
    dialect, records, ends = _read_head(lines, options)

    start = layout.find_start(records, options)
    first = records[start]
    has_header = layout.is_header(first, records[start + 1 :], options)
    body = records[start + has_header :]
    above = ends[start + has_header]
    if has_header and _have_row_names(body, lines[above:], len(first)):
        first = ["", *first]
    names = layout.column_names(_header(first, body, has_header, options), options)

    columns = layout.columns_of(body)
    # Semicolons suggest a locale in which a point is the thousands separator.
    if_unknown = ".," if dialect.delimiter == ";" else ""
    separators = frozenset(options.decimal or find_decimal_separators(columns) or if_unknown)
    if separators == {","}:
        options = _with_plain_tokens(options)
        if not options.decimal:
            options.notify(DECIMAL_COMMA_NOTE)
    format = BlockFormat(names, separators, find_missing_token(columns))
    padded = frozenset(
        name
        for name, cells in zip(names, columns, strict=False)
        if dialect.skips_spaces or _is_padded(cells)
    )
    rows = _Body(text, "".join(lines[above:]), skipped + above, dialect, format, options)
    return Table(names, options, separators, rows.batches, padded, format.missing_token)


def _read_head(
    lines: list[str], options: ReadOptions
) -> tuple[CsvDialect, list[Record], list[int]]:
    """Return the dialect, the records, and the count of lines above each record and in all."""
    try:
        dialect = find_dialect(lines, options.delimiter)
        reader = dialect.reader(lines)
        found = [(record, reader.line_num) for record in reader]
    except csv.Error as error:
        raise DataError(f"this is not a table: {error}") from error
    return dialect, [record for record, _ in found], [0, *(end for _, end in found)]


def _with_plain_tokens(options: ReadOptions) -> ReadOptions:
    """Among decimal commas, a missing token such as -99,9 stands for the number -99.9."""
    values = read_numbers([x for x in options.missing if "," in x], ",").values.tolist()
    numbers = map(plain_number, filter(math.isfinite, values))
    return replace(options, missing=(*options.missing, *numbers))


def _header(first: Record, body: list[Record], has_header: bool, options: ReadOptions) -> Record:
    header = list(first)
    # A delimiter at the end of the header does not start another column.
    width = len(options.columns) or layout.usual_width(body)[0]
    while len(header) > width > 0 and not header[-1].strip():
        header.pop()
    return header if has_header else list(map(layout.by_position, range(len(header))))


def _have_row_names(body: list[Record], lines: list[str], n_names: int) -> bool:
    """Return whether each row starts with a quoted name that has no header cell, as in R."""
    is_longer = {len(record) for record in body} == {n_names + 1} and any(r[-1] for r in body)
    is_named = len({record[0] for record in body if record}) == len(body) > 1
    return is_longer and is_named and all(line.startswith('"') for line in lines)


@dataclass
class _Body:
    """The part of a file below its header."""

    text: TextIO
    unread: str
    """Text that has been read from the file, but is not in a block yet."""
    line: int
    """The number of lines above the next block, for the line numbers in messages."""
    dialect: CsvDialect
    format: BlockFormat
    options: ReadOptions

    @property
    def width(self) -> int:
        return len(self.format.names)

    def batches(self, keep_empty_rows: bool) -> Iterator[CsvBlock]:
        size = min(max(_BLOCK_CHARACTERS, _BLOCK_CHARACTERS_PER_COLUMN * self.width), 2**26)
        skipped = 0
        while text := self.unread + self.text.read(size) + self.text.readline():
            self.unread = ""
            _refuse_binary(text)
            is_plain = not self.dialect.skips_spaces
            if is_plain and (
                block := CsvBlock.if_regular(text, self.dialect.delimiter, self.format)
            ):
                self.line += _count_lines(text)
            else:
                records = self._checked_records(text)
                kept = records if keep_empty_rows else [r for r in records if not is_empty(r)]
                skipped += len(records) - len(kept)
                block = CsvBlock.of_records(kept, self.format)
            if block.n_rows:
                yield block
        if skipped:
            self.options.notify(f"skipped {counted(skipped, 'row')} with every cell empty")

    def _checked_records(self, text: str) -> list[Record]:
        """Return the text's records at the table's width. The last may continue in the file."""
        lines = list(io.StringIO(text, newline=""))
        reader = self.dialect.reader(chain(lines, self.text), is_strict=True)
        width, done = self.width, 0
        records: list[Record] = []
        try:
            for record in reader:
                if len(record) == width:
                    records.append(record)
                elif width == 1 and is_empty(record):
                    records.append([""])  # in a table of one column, a blank line is an empty cell
                elif not is_empty(record):
                    records.append(self._fitted(record, self.line + done + 1))
                if (done := reader.line_num) >= len(lines):
                    break
        except csv.Error as error:
            raise DataError(
                f"line {self.line + done + 1} has a quoted cell that is not closed properly: "
                'end it with a quote, and double each quote inside it ("")'
            ) from error
        self.line += done
        return records

    def _fitted(self, record: Record, line: int) -> Record:
        width = self.width
        if len(record) > width and is_empty(record[width:]):
            return record[:width]
        delimiter = self.dialect.delimiter
        remedy = (
            f"quote any cell that holds {delimiter!r}"
            if len(record) > width
            else "complete or remove the line"
        )
        raise DataError(
            f"line {line} has {counted(len(record), 'cell')}, but the table has "
            f"{counted(width, 'column')}: {remedy}, or see {named('delimiter')} and "
            f"{named('skip_rows')}. It starts {delimiter.join(record)[:50]!r}"
        )


def _count_lines(text: str) -> int:
    """NumPy counts several times as fast as `str.count`."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))


def _is_padded(cells: list[str]) -> bool:
    return any(cells) and all(cell != cell.strip(" ") for cell in cells if cell)


def _refuse_binary(text: str) -> None:
    if "\0" in text:
        raise DataError(
            "the file holds NUL characters: remove them, or if it is UTF-16, "
            f"pass {named('encoding', 'utf-16-le')}",
            "encoding",
        )
