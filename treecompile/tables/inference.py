"""Reading a table with no model to go by: each column's type comes from its cells."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..model.errors import DataError
from ..model.features import TRUE_WORDS
from ..model.files import PathLike
from .cells import Texts, blanked, boolean_spelling, report_formatting
from .names import unnamed
from .numbers import USUAL_MARKS, Numbers, read_either_way
from .options import ReadOptions
from .provenance import Cleaning, record
from .recognition import are_codes
from .sources import open_table
from .table import Table

_SURE_MARKS = frozenset({"?", "#N/A", "<NA>", "\\N"})
"""What means "missing" even among words."""

_DOUBTFUL_MARKS = frozenset({"na", "n/a", "n.a.", "nan", "null"})


def read_table(
    source: PathLike, options: ReadOptions | None = None, **keywords: Any
) -> pd.DataFrame:
    """Read a CSV, TSV, gzip, Parquet or xlsx file, or stdin for "-". Keywords are ReadOptions.

    Numbers come as int64, or as float64 if any is missing or has a fraction. All else is trimmed
    text, booleans and dates included. Missing cells are NaN. What was trimmed or taken as missing
    travels with each `frame[name]` (in `attrs`), for `describe_column` to put in its Feature.

    A column of numbers with a stray word comes as text, so that it can still be dropped or made
    categorical: `describe_column` and `refuse_stray_text` report the word and its row.
    """
    with open_table(source, (options or ReadOptions()).but(**keywords)) as table:
        options = table.options
        columns: dict[str, Any] = _gather(table)
        texts = {
            name: Texts.of(name, cells)
            for name, cells in columns.items()
            if cells.dtype.kind == "O"
        }

    cleanings = dict.fromkeys(columns, Cleaning())
    for name in list(texts):
        if (numbers := _as_numbers(name, texts[name], table)) is not None:
            columns[name] = _narrowed(numbers.values)[texts.pop(name).codes]
            cleanings[name] = Cleaning(missing_texts=numbers.marks)
    marks_in_numbers = {mark for each in cleanings.values() for mark in each.missing_texts}
    for place, name in enumerate(table.names):
        if name in texts:
            marks = _marks_among_words(name, texts[name], marks_in_numbers, options)
            columns[name] = _cleaned(texts[name], marks)
            is_trimmed = name in table.padded or texts[name].trimmed != texts[name].levels
            cleanings[name] = Cleaning(is_trimmed, marks)
        elif columns[name].dtype.kind in "fiu" and options.missing_numbers:
            columns[name] = blanked(np.asarray(columns[name]), options.missing_numbers)
            cleanings[name] = replace(cleanings[name], missing_numbers=options.missing_numbers)
        if name == unnamed(place) and pd.isna(columns[name]).all():
            del columns[name]
    frame = pd.DataFrame(columns, copy=False)
    record(frame, cleanings)
    return frame


def _gather(table: Table) -> dict[str, pd.Series]:
    """Every column: as numbers if each batch of it plainly holds them, and else as saved."""
    batches = list(table.batches(False))
    if not batches:
        raise DataError("the table has a header, but no rows")
    as_text = set(table.names if "," in table.decimal_marks else ())
    parts = []
    for batch in batches:
        parts.append(part := batch.read(table.names, as_text))
        numeric = [name for name, cells in part.items() if cells.dtype.kind in "fiu"]
        as_text.update(name for name, cells in part.items() if cells.dtype.kind == "O")
        whole = [name for name in numeric if _are_whole(part[name])]
        if whole and batch.may_pad_with_zeros():
            for name, cells in batch.read(whole, whole).items():
                if are_codes(Texts.of(name, cells).trimmed):
                    as_text.add(name)
    for batch, part in zip(batches, parts, strict=True):
        part |= batch.read([name for name in as_text if part[name].dtype.kind != "O"], as_text)
    if len(parts) == 1:
        return parts[0]
    return {
        name: pd.concat([part.pop(name) for part in parts], ignore_index=True)
        for name in table.names
    }


def _are_whole(cells: pd.Series) -> bool:
    values = cells.to_numpy()
    return values.dtype.kind != "f" or not (values > np.floor(values)).any()


def _as_numbers(name: str, texts: Texts, table: Table) -> Numbers | None:
    options = table.options
    if not texts.may_be_numbers(options.missing) or are_codes(texts.trimmed):
        return None
    numbers = read_either_way(texts.levels, table.decimal_marks, options.missing)
    if numbers.is_word.any() or (numbers.marks and np.isnan(numbers.values).all()):
        return None
    if numbers.is_ambiguous:
        return None
    report_formatting(name, texts, numbers, options)
    return numbers


def _narrowed(values: np.ndarray) -> np.ndarray:
    is_whole = (values == np.floor(values)).all() and np.abs(values).max() < 2**53
    return values.astype(np.int64) if is_whole else values


def _marks_among_words(
    name: str, texts: Texts, marks_in_numbers: Collection[str], options: ReadOptions
) -> tuple[str, ...]:
    """The texts of a column that mean "missing".

    NA and its like can be categories, and are unless the file plainly uses them for missing: its
    numbers have the same mark, and this column has no other, nor is a list of codes such as EU.
    """
    words = set(texts.trimmed)
    marks = words & {*_SURE_MARKS, *options.missing}
    suspects = {word for word in words - marks if len(word) < 5 and word.lower() in USUAL_MARKS}
    for word in sorted(word for word in suspects if word.lower() in _DOUBTFUL_MARKS):
        has_rivals = "" in words or len(suspects) > 1
        is_code = word == "NA" and any(
            re.fullmatch("[A-Z]{2,3}", w) for w in words - {word, "NO", "YES"}
        )
        if word in marks_in_numbers and not has_rivals and not is_code:
            marks.add(word)
            options.notify(f"took {word!r} in {name!r} as missing, as it is among the numbers")
        elif not is_code:
            options.notify(
                f"kept {word!r} in {name!r} as a category; if it means missing, "
                f"pass --missing {word}"
            )
    return tuple(sorted(marks - {""}))


def _cleaned(texts: Texts, marks: Collection[str]) -> pd.Series:
    levels = [text if text and text not in marks else None for text in texts.trimmed]
    if spelling := boolean_spelling(sorted(filter(None, set(levels)))):
        levels = [text and spelling[text.lower() in TRUE_WORDS] for text in levels]
    return pd.Series(pd.Series(levels).array.take(texts.codes), copy=False)
