"""Common mistakes in tables, which would spoil a model if nobody noticed them."""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from ..support.errors import DataError
from ..support.names import loose_key
from ..support.options import named
from .cells import Texts
from .numbers import Numbers, find_units, read_either_way
from .options import ReadOptions
from .recognition import is_id_name

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totale):?", re.IGNORECASE)
_MOST_CATEGORIES_COMPARED = 10_000


def ask_for_decimal() -> str:
    return f"pass {named('decimal', '.')} or {named('decimal', ',')} where the file is read"


def ask_to_drop(name: str) -> str:
    return f"{named('drop', name)} or {named('categorical', name)}"


def number_error(texts: Texts, numbers: Numbers) -> DataError | None:
    """Say why a column that looks numeric cannot be read. Return None for numbers or for words."""
    name, is_number = texts.name, ~np.isnan(numbers.values)
    if numbers.is_word.any():
        n_words, n_numbers = texts.count_rows(numbers.is_word), texts.count_rows(is_number)
        has_few_rows = n_words <= max(1, n_numbers // 50) and n_numbers >= 3
        has_few_words = is_number.sum() > 5 * numbers.is_word.sum() + 15
        if is_id_name(name) or not (has_few_rows or has_few_words):
            return None
        return word_error(texts, numbers, f", or {ask_to_drop(name)}")
    examples = list(find_units(texts.distinct, numbers).values())
    if len(examples) > 1 and not numbers.is_ambiguous:
        return DataError(
            f"column {name!r} mixes units, as in {examples[0]!r} and {examples[1]!r}: convert its "
            f"cells to one unit, or pass {ask_to_drop(name)}"
        )
    return ambiguity_error(texts, numbers)


def word_error(texts: Texts, numbers: Numbers, other_remedy: str = "") -> DataError:
    row, word = texts.first(numbers.is_word)
    return DataError(
        f"column {texts.name!r} is numeric, but row {row} has {word!r}: correct it, or pass "
        f"{named('missing', [word.strip()])} if it means missing{other_remedy}",
        "missing",
    )


def ambiguity_error(texts: Texts, numbers: Numbers) -> DataError | None:
    if not numbers.is_ambiguous:
        return None
    row, text = texts.first(np.arange(len(texts.distinct)) == numbers.example)
    return DataError(
        f"column {texts.name!r} has {text!r} in row {row}, in which the separator may mean "
        f"decimals or thousands: {ask_for_decimal()}",
        "decimal",
    )


def without_totals(
    columns: dict[str, pd.Series],
    options: ReadOptions,
    separators: Collection[str],
    others: Iterable[object] = (),
) -> dict[str, pd.Series]:
    """Leave out the last row if it says "Total" and holds the sum of some column.

    `others` are that row's cells in the columns that were not read.
    """
    last = [*(cells.iloc[-1] for cells in columns.values()), *others]
    if not any(isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()) for cell in last):
        return columns
    for name, cells in columns.items():
        if cells.dtype.kind == "O":  # numbers such as $1,200 are still text here
            texts = Texts.of(name, cells)
            values = read_either_way(texts.trimmed, separators).values[texts.positions]
        else:
            values = pd.to_numeric(cells).to_numpy(dtype=np.float64, na_value=np.nan)
        is_finite = not np.isinf(values).any()
        is_sum = is_finite and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-4)
        if is_sum and np.count_nonzero(np.nan_to_num(values[:-1])) > 1:
            options.notify("left out the last row, which holds totals")
            return {name: cells.iloc[:-1] for name, cells in columns.items()}
    return columns


def refuse_repeated_header(columns: Mapping[str, Texts]) -> None:
    """Refuse a row that repeats the header, as in a table that was made by joining files."""
    if len(columns) > 1 and all(name in texts.trimmed for name, texts in columns.items()):
        rows = np.all([t.positions == t.trimmed.index(t.name) for t in columns.values()], axis=0)
        if rows.any():
            raise DataError(f"row {rows.argmax() + 1} repeats the header: remove it")


def report_stray_zeros(name: str, words: list[str], options: ReadOptions) -> None:
    """Report a leading zero that may be a slip. Real identifiers are padded to one width."""
    if words and all(map(str.isdecimal, words)):
        shortest = min(map(len, words))
        if word := next((x for x in words if x.startswith("0") and len(x) > shortest), None):
            options.notify(
                f"read {name!r} as categories, because {word!r} starts with a zero; "
                "if it holds amounts, remove such zeros"
            )


def report_lookalikes(name: str, words: list[str], rows: int, options: ReadOptions) -> None:
    """Report similar categories. They are not merged, as generated code matches them exactly."""
    if len(words) > min(_MOST_CATEGORIES_COMPARED, rows // 2):
        return
    seen: dict[str, str] = {}
    for word in words:
        if (twin := seen.setdefault(loose_key(word).rstrip("."), word)) != word:
            options.notify(f"{twin!a} and {word!a} in {name!r} look alike, but are two categories")
            return
