"""Inferring from a table's first records where it starts and what its columns are called."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from ..model.columns import is_text
from ..support.arrays import Bools
from ..support.errors import DataError
from ..support.options import named
from ..support.wording import counted
from .numbers import USUAL_TOKENS, read_numbers
from .options import ReadOptions

Record = list[str]


def unnamed(position: int) -> str:
    """Return the name that pandas gives an empty header cell. An imported model may use it."""
    return f"Unnamed: {position}"


def by_position(position: int) -> str:
    """Return the name for a column of a table that has no header."""
    return f"column_{position + 1}"


def is_empty(record: Record) -> bool:
    return not any(map(str.strip, record))


def usual_width(records: Sequence[Record]) -> tuple[int, int]:
    """Return the commonest number of cells (the larger in a tie), and how many records have it."""
    widths = Counter(len(record) for record in records if not is_empty(record))
    return max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))


def columns_of(records: Sequence[Record]) -> list[list[str]]:
    filled = (record for record in records if not is_empty(record))
    return [list(column) for column in zip_longest(*filled, fillvalue="")]


def find_start(records: Sequence[Record], options: ReadOptions) -> int:
    """Return the position of the table's first record, below any title and empty rows."""
    filled = [position for position, record in enumerate(records) if not is_empty(record)]
    if not filled:
        raise DataError("the table is empty")
    if options.skip_rows is not None:
        return filled[0]
    width, _ = usual_width(records)
    in_use = sum(any(map(str.strip, column)) for column in columns_of(records))
    starts = (
        at
        for at in filled
        if _has_expected(records[at], options)
        or not (_is_title(records[at], width, in_use) or _are_comments(records[at : at + 2]))
    )
    start = next(starts, filled[0])
    is_data = start != filled[0] and _looks_like_data(records[start], records[start + 1 :])
    if start == filled[0] or (is_data and options.header and not options.columns):
        return filled[0]
    if not options.header and any(len(records[at]) == width for at in filled if at < start):
        return filled[0]  # without a header, a title looks the same as a sparse row
    title = " ".join(records[filled[0]]).strip()
    options.notify(f"skipped {counted(start, 'row')} above the table, from {title[:60]!r}")
    return start


def _has_expected(record: Record, options: ReadOptions) -> bool:
    return bool(options.expected) and set(options.expected) <= set(record)


def _are_comments(records: Sequence[Record]) -> bool:
    """Return whether all are comments. One line with "#" may be the header, so callers pass two."""
    return all(",".join(record).startswith(("# ", "##")) for record in records)


def _is_title(record: Record, width: int, in_use: int) -> bool:
    filled = sum(bool(cell.strip()) for cell in record)
    if len(record) < width:
        return (filled < max(3, in_use - 1) and filled < in_use) or record[0].startswith("#")
    # The header ",x" is pandas' way to leave an index unnamed.
    return 2 * filled <= in_use and (in_use > 2 or bool(record[0].strip()))


def is_header(first: Record, rest: Sequence[Record], options: ReadOptions) -> bool:
    if not options.header:
        return False
    if (
        options.skip_rows is not None
        or _has_expected(first, options)
        or not _looks_like_data(first, rest)
    ):
        return True
    if options.columns:
        return False
    raise DataError(
        f"the first row ({', '.join(first[:4])[:60]}, ...) looks like data, not column names: pass "
        f"{named('header', False)} and use {named('columns')} to name them, "
        f"or pass {named('skip_rows', 0)} if it is the header",
        "header",
    )


def _looks_like_data(first: Record, rest: Sequence[Record]) -> bool:
    """Return whether most of a record's cells are numbers, or words that recur below them."""
    cells = [cell.strip() for cell in first]
    if _are_numbered_names(cells):
        return False
    fits: list[bool] = []
    columns = columns_of([record for record in rest if record != first] or rest)
    for cell, is_word, column in zip(cells, _are_words(cells), columns, strict=False):
        below = list(filter(None, map(str.strip, column)))
        if not (cell and below) or cell.lower() in USUAL_TOKENS:
            continue
        if not is_word or cell in below:
            fits.append(True)
        elif not _are_words(list(set(below))).any():
            return False
        elif 2 * len(set(below)) <= len(below):
            fits.append(False)
    return 2 * sum(fits) > len(fits)


def _are_numbered_names(cells: list[str]) -> bool:
    """Return whether the numbers in a header are positions, years or evenly spaced values."""
    numbers = read_numbers(cells).values
    numbers = numbers[np.isfinite(numbers)]
    steps = np.diff(numbers)
    if not steps.size or steps.min() <= 0:
        return False
    is_even = bool(np.allclose(steps, steps[0], rtol=0.01))
    are_positions = is_even and steps[0] == 1 and cells[0] in ("", "0", "1")
    are_years = numbers[0] >= 1800 and numbers[-1] <= 2200 and steps.max() <= 10
    return bool(are_positions or are_years or (is_even and steps.size > 3))


def _are_words(texts: list[str]) -> Bools:
    return read_numbers(texts, ".").is_word & read_numbers(texts, ",").is_word


def column_names(header: Record, options: ReadOptions) -> list[str]:
    """Make distinct names from the header's cells, without the spaces around them."""
    if options.columns and len(options.columns) != len(header):
        raise DataError(
            f"{named('columns')} gives {counted(len(options.columns), 'name')}, "
            f"but the table has {counted(len(header), 'column')}",
            "columns",
        )
    names = [
        cell if cell in options.expected else cell.strip() or unnamed(at)
        for at, cell in enumerate(options.columns or header)
    ]
    if not is_text("".join(names)):
        raise DataError("a column's name is not valid text")
    for name, count in Counter(names).most_common(1):
        if count > 1:
            numbers = [str(at + 1) for at, each in enumerate(names) if each == name]
            listed = ", ".join(numbers[:5]) + ", ..." * (count > 5)
            raise DataError(
                f"the column name {name!r} is a duplicate (columns {listed}): "
                f"rename one, or use {named('columns')} to name them all",
                "columns",
            )
    return names
