"""A sheet of an xlsx workbook, spelled as the CSV that a spreadsheet would save."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import IO, Any

from ..model.errors import DataError, TreecompileError, import_extra, suggestion
from ..model.wording import plain_number
from .options import ReadOptions


def sheet_as_text(file: IO[bytes], options: ReadOptions) -> io.StringIO:
    openpyxl = import_extra("openpyxl", "xlsx", "reading a workbook")
    try:
        # The warnings are about styles and other parts that hold no data.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook,
        ):
            rows = list(_rows(_choose_sheet(workbook, options), options.decimal or "."))
    except TreecompileError:
        raise
    except Exception as error:  # openpyxl lets the zip and XML readers' own errors through
        raise DataError(
            f"this zip archive is not a readable xlsx workbook (unzip a table first): {error}"
        ) from error
    width = max(map(len, rows), default=0)
    text = io.StringIO(newline="")
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    text.seek(0)
    return text


def _choose_sheet(workbook: Any, options: ReadOptions) -> Any:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if options.sheet is None:
        shown = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
        title = next((name for name in shown if _holds_table(sheets[name])), shown[0])
        if len(sheets) > 1:
            options.notify(f"read the sheet {title!r}; --sheet chooses another")
        return sheets[title]
    if options.sheet not in sheets:
        raise DataError(f"there is no sheet {options.sheet!r}: {suggestion(options.sheet, sheets)}")
    return sheets[options.sheet]


def _holds_table(sheet: Any) -> bool:
    """Whether it has more than the lines of text on a cover sheet."""
    return sum(sum(map(bool, row)) > 1 for row in islice(_rows(sheet, "."), 30)) > 1


def _rows(sheet: Any, decimal: str) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs save a size that would cut the table short
    for cells in sheet.iter_rows():
        row = [_spell(cell, decimal) for cell in cells]
        while row and not row[-1]:
            row.pop()
        yield row


def _spell(cell: Any, decimal: str) -> str:
    value = cell.value
    if isinstance(value, float):
        return plain_number(value).replace(".", decimal)
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # a code, shown as 007
    return "" if value is None else str(value)
