"""Probes are also written as text, in the forms that real tables have, to test the readers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import UNSEEN, Column, ColumnType
from ..model.cells import decode_column, encode_column
from ..model.dates import format_date
from ..model.grammar import BOOLEAN_VALUES
from ..support.arrays import Floats

_MISSING = UNSEEN - 1  # this code stands for NaN, which is not equal to itself
_INVALID = {
    ColumnType.NUMBER: ("27,3", "12 kg", "unknown", "1.5.2"),
    ColumnType.DATE: ("2023-02-29", "01/03/2024", "unknown", "2024-03-01 25:00"),
}


def invalid_texts(column: Column) -> list[str]:
    """Return some texts that the code must refuse in this column."""
    return [text for text in _INVALID.get(column.type, ()) if text not in column.missing_texts]


def numbers_as_text(column: Column, values: Floats) -> NDArray[Any]:
    """Write each number or date as a text with exactly that value, using each format in turn."""

    def write(turn: int, value: float) -> str:
        if math.isnan(value):
            forms = [*column.missing_texts, *(["NaN"] if column.type is ColumnType.NUMBER else [])]
        elif column.type is ColumnType.DATE:
            forms = [format_date(value), format_date(value).replace(" ", "T")]
        else:
            forms = [repr(value), repr(value).removesuffix(".0"), f"{value:+.16E}"]
        text = forms[turn % len(forms)]
        return f" {text} " if turn % 5 == 0 else text

    texts = np.array([write(*each) for each in enumerate(values.tolist())], dtype=object)
    # A form such as "-999" may be one of the column's missing tokens.
    is_token = np.isnan(encode_column(column, texts)) & ~np.isnan(values)
    return np.where(is_token, decode_column(column, values), texts)


def word_variants(column: Column, categories: int) -> NDArray[Any]:
    """Return the column's words as they are, padded with a space, and in the other letter case.

    A variant need not have the meaning of its word. Only the first `categories` categories are
    used.
    """
    words = [*column.categories[:categories], "", *column.missing_tokens]
    if column.type is ColumnType.BOOLEAN:
        words += BOOLEAN_VALUES
    forms = (form for word in words for form in (word, word.swapcase(), f"{word} ", f" {word}"))
    return np.array(list(dict.fromkeys(forms)), dtype=object)


def varied_words(column: Column, encoded: Floats, rng: np.random.Generator) -> NDArray[Any]:
    """Return a cell for each code. Half of the cells are a variant with the same meaning."""
    variants = word_variants(column, 50)
    meanings = np.nan_to_num(encode_column(column, variants), nan=_MISSING)
    wanted = np.where(rng.random(len(encoded)) < 0.5, np.nan_to_num(encoded, nan=_MISSING), np.inf)
    cells = decode_column(column, encoded)
    for meaning in np.unique(meanings):
        rows = np.flatnonzero(wanted == meaning)
        cells[rows] = rng.choice(variants[meanings == meaning], len(rows))
    return cells
