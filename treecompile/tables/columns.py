"""What a column is to a model: a feature of some kind, or nothing to learn from."""

from enum import StrEnum

import numpy as np
import pandas as pd

from ..model import Feature, Kind
from ..model.arrays import Floats
from ..model.errors import DataError
from ..model.features import is_text
from .cells import Texts, boolean_spelling
from .numbers import Numbers, read_numbers
from .provenance import Cleaning, recall
from .recognition import are_codes, are_dates, are_day_numbers, are_ids, are_row_numbers, is_prose


class LeftOut(StrEnum):
    """Why a column is no feature, in words for the user."""

    ID = "row id"
    DATE = "date"
    FREE_TEXT = "free text"
    EMPTY = "empty"


def describe_column(
    name: str, cells: pd.Series, *, categorical: bool = False, wanted: bool = False
) -> Feature | LeftOut:
    """The Feature for a column of any dtype, or the reason that it is none.

    `model.inputs.encode_column(feature, cells)` then encodes the cells. Pass `frame[name]` itself,
    whose `attrs` say what `read_table` trimmed or took as missing. Categories are sorted.

    `categorical` gives the feature categories even if they are numbers, as a `category` dtype
    does. With it, or with `wanted` (the user named the column as a feature), what merely looks like
    an id, a date or free text is kept. Numbers with a stray word among them raise DataError.
    """
    cleaning = recall(name, cells)
    is_forced, dtype = categorical or wanted, cells.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categorical, dtype = True, dtype.categories.dtype
    if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype):
        return LeftOut.DATE
    if dtype.kind == "c":
        raise DataError(f"column {name!r} holds complex numbers")
    if dtype.kind in "fiu":
        values = cells.to_numpy(dtype=None if isinstance(cells.dtype, np.dtype) else np.float64)
        return _describe_numbers(name, values, cleaning.missing_texts, categorical, is_forced)

    texts = Texts.of(name, cells)
    if (numbers := _as_numbers(name, texts, is_checked=not categorical)) is not None:
        marks = tuple(sorted({*cleaning.missing_texts, *numbers.marks}))
        return _describe_numbers(name, numbers.values[texts.codes], marks, False, is_forced)
    return _describe_texts(name, texts, cleaning, is_forced)


def refuse_stray_text(name: str, cells: pd.Series) -> None:
    """Raise DataError, naming the row, if a column such as the label is numbers but for a word."""
    if cells.dtype.kind == "O" and not isinstance(cells.dtype, pd.CategoricalDtype):
        _as_numbers(name, Texts.of(name, cells), is_checked=True)


def _describe_numbers(
    name: str, values: Floats, marks: tuple[str, ...], categorical: bool, is_forced: bool
) -> Feature | LeftOut:
    if not len(values) or (np.isnan(values[0]) and np.isnan(values).all()):
        return LeftOut.EMPTY
    if not is_forced and are_day_numbers(name, values):
        return LeftOut.DATE
    if not is_forced and are_row_numbers(name, values):
        return LeftOut.ID
    if not categorical:
        return Feature(name, missing_texts=marks)
    distinct = np.unique(values[np.isfinite(values)].astype(np.float64) + 0.0).tolist()
    categories = tuple(int(x) if x.is_integer() and abs(x) < 2**53 else x for x in distinct)
    return Feature(name, categories=categories, missing_texts=marks)


def _as_numbers(name: str, texts: Texts, is_checked: bool) -> Numbers | None:
    """The levels as numbers, if that is what they are."""
    if not is_checked or are_codes(texts.trimmed):
        return None
    numbers = read_numbers(texts.levels)
    is_number = ~np.isnan(numbers.values)
    if not is_number.any():
        return None
    if not numbers.is_word.any():
        return numbers
    words, rest = texts.counts[numbers.is_word].sum(), texts.counts[is_number].sum()
    is_rare = words <= max(1, rest // 50) and rest >= 3
    if is_rare or (is_number.sum() > 20 and numbers.is_word.sum() <= 3):
        row, word = texts.first(numbers.is_word)
        raise DataError(
            f"column {name!r} holds numbers, but row {row + 1} has {word!r}: correct it, or pass "
            f"--missing {word!r} if it means missing, or --categorical {name!r}"
        )
    return None


def _describe_texts(
    name: str, texts: Texts, cleaning: Cleaning, is_forced: bool
) -> Feature | LeftOut:
    words = sorted(set(texts.levels) - {""})
    marks = tuple(mark for mark in cleaning.missing_texts if mark not in words)
    if not words:
        return LeftOut.EMPTY
    if spelling := boolean_spelling(words):
        return Feature(name, Kind.BOOLEAN, spelling, missing_texts=marks)
    if not is_forced:
        rows = int(texts.counts[np.array([bool(level) for level in texts.levels])].sum())
        if are_dates(words):
            return LeftOut.DATE
        if is_prose(words, rows):
            return LeftOut.FREE_TEXT
        if are_ids(name, words, rows):
            return LeftOut.ID
    if not is_text("".join(words)):
        row, word = texts.first(np.array([not is_text(level) for level in texts.levels]))
        raise DataError(f"column {name!r} has {word!r} in row {row + 1}, which is not valid text")
    trim = cleaning.trim and texts.trimmed == texts.levels
    return Feature(name, Kind.TEXT, tuple(words), missing_texts=marks, trim=trim)
