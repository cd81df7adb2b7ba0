"""Reading a sheet of an xlsx workbook, by converting it to CSV as a spreadsheet would."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice, zip_longest
from typing import IO, Any

from ..support.errors import DataError, TreecompileError, import_extra, suggestion
from ..support.options import named
from ..support.wording import plain_number
from .delimited import open_delimited
from .numbers import DECIMAL_COMMA_NOTE, find_decimal_separators
from .options import ReadOptions
from .table import Table

SheetRow = list[str | float | None]
"""A row of a sheet. None is a cell that was saved with only a style or only a formula."""


def open_workbook(file: IO[bytes], options: ReadOptions) -> Table:
    rows = _read_sheet(file, options)
    decimal = options.decimal or _decimal_separator(rows)
    if decimal == "," and not options.decimal:
        options.notify(DECIMAL_COMMA_NOTE)
    records = [_record(row, decimal or ".") for row in rows]
    width = max(map(len, records), default=0)
    text = io.StringIO(newline="")
    csv.writer(text).writerows(record + [""] * (width - len(record)) for record in records)
    text.seek(0)
    return open_delimited(text, replace(options, delimiter=",", decimal=decimal))


def _read_sheet(file: IO[bytes], options: ReadOptions) -> list[SheetRow]:
    openpyxl = import_extra("openpyxl", "xlsx", "reading a workbook")
    try:
        # The warnings are about styles and other parts that hold no data.
        with warnings.catch_warnings(action="ignore"):
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as results:
                sheet = _choose_sheet(results, options)
                rows = list(_rows(sheet))
            if any(None in row for row in rows):
                with closing(openpyxl.load_workbook(file, read_only=True)) as formulas:
                    _refuse_uncomputed(formulas[sheet.title], rows)
    except TreecompileError:
        raise
    except Exception as error:  # openpyxl lets the zip and XML readers' own errors through
        raise DataError(
            f"this zip archive is not a readable xlsx workbook (unzip a table first): {error}"
        ) from error
    return rows


def _choose_sheet(workbook: Any, options: ReadOptions) -> Any:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if options.sheet is None:
        shown = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
        title = next((name for name in shown if _holds_table(sheets[name])), shown[0])
        if len(sheets) > 1:
            options.notify(f"read the sheet {title!r}; {named('sheet')} chooses another")
        return sheets[title]
    if options.sheet not in sheets:
        raise DataError(f"there is no sheet {options.sheet!r}: {suggestion(options.sheet, sheets)}")
    return sheets[options.sheet]


def _holds_table(sheet: Any) -> bool:
    """Return whether a sheet has rows of several cells. A cover sheet has only lines of text."""
    filled = (sum(cell not in ("", None) for cell in row) for row in islice(_rows(sheet), 30))
    return sum(count > 1 for count in filled) > 1


def _cells(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs save a size that would cut the table short
    return sheet.iter_rows()


def _rows(sheet: Any) -> Iterator[SheetRow]:
    return (list(map(_value, cells)) for cells in _cells(sheet))


def _value(cell: Any) -> str | float | None:
    value = cell.value
    if value is None:
        is_saved = hasattr(cell, "row")  # openpyxl makes up the cells that the file omits
        return None if is_saved and cell.data_type == "n" else ""
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # the sheet shows it as 007
    return value if isinstance(value, float) else str(value)


def _refuse_uncomputed(formulas: Any, rows: list[SheetRow]) -> None:
    """Refuse formulas that were saved without their results, as openpyxl saves them."""
    for cells, row in zip(_cells(formulas), rows, strict=True):
        for cell, value in zip(cells, row, strict=True):
            if value is None and cell.data_type == "f":
                raise DataError(
                    f"cell {cell.coordinate} has a formula with no saved result: "
                    "open the workbook in a spreadsheet, and save it again"
                )


def _decimal_separator(rows: list[SheetRow]) -> str | None:
    """Choose the separator for numeric cells: that of the numbers which were saved as text."""
    if not any(isinstance(cell, float) for row in rows for cell in row):
        return None
    texts = ([cell for cell in cells if isinstance(cell, str)] for cells in zip_longest(*rows))
    return "," if find_decimal_separators(texts) == {","} else "."


def _record(row: SheetRow, decimal: str) -> list[str]:
    record = [
        plain_number(cell).replace(".", decimal) if isinstance(cell, float) else cell or ""
        for cell in row
    ]
    while record and not record[-1]:
        record.pop()
    return record
