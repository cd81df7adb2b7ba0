"""A column after inference, and the `Column` that describes it to a model."""

import math
from collections.abc import Callable, Set
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..model.cells import encode_column
from ..model.columns import Column, ColumnType, Seen, is_text
from ..support.arrays import Floats
from ..support.errors import DataError
from . import recognition
from .cells import Texts, distinct_words
from .oddities import ask_to_drop
from .options import ReadOptions


class LeftOut(StrEnum):
    """Why a model cannot learn from a column, in words for the user."""

    ID = "row id"
    DATE = "date"
    FREE_TEXT = "free text"
    EMPTY = "empty"


@dataclass(frozen=True, eq=False)
class InferredColumn:
    name: str
    cells: pd.Series
    """The cells. For a file, they are the ones that `read_table` returns."""
    tokens: Set[str] = frozenset()
    texts: Texts | None = None
    """The same cells, if they are text. Missing tokens are still among them."""
    trim: bool = False
    unit: str = ""
    error: DataError | None = None
    """Why the cells are not numbers, although they look numeric."""

    def describe(self, is_categorical: bool, is_wanted: bool) -> tuple[Column, Floats] | LeftOut:
        """Return the Column and its encoded cells, or the reason to leave it out.

        A column that the user wants is kept even if it looks like ids, dates or prose.
        """
        dtype = self.cells.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            dtype = dtype.categories.dtype
        if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype):
            return LeftOut.DATE
        if dtype.kind == "c":
            raise DataError(f"column {self.name!r} holds complex numbers")
        if self.error and not is_categorical:
            raise self.error
        # Long integers would not stay distinct as doubles, so they are matched as text.
        is_whole = is_categorical and self.cells.dtype.kind in "iu"
        is_long = is_whole and (self.cells.abs() > 2**53).any()
        if dtype.kind in "fiu" and not is_long:
            return self._describe_numbers(is_wanted)
        return self._describe_texts(self.texts or Texts.of(self.name, self.cells), is_wanted)

    def _describe_numbers(self, is_wanted: bool) -> tuple[Column, Floats] | LeftOut:
        name, values = self.name, self.cells.to_numpy(dtype=np.float64)
        packed = np.ascontiguousarray(values)  # a column of a 2-D array is slow to read twice
        lowest, highest = float(np.fmin.reduce(packed)), float(np.fmax.reduce(packed))
        if math.isnan(lowest):
            return LeftOut.EMPTY
        if not is_wanted and recognition.are_day_numbers(name, values):
            return LeftOut.DATE
        if not is_wanted and recognition.are_row_numbers(name, values):
            return LeftOut.ID
        if math.isinf(lowest) or math.isinf(highest):
            finite = values[np.isfinite(values)].tolist()
            lowest, highest = min(finite, default=math.inf), max(finite, default=-math.inf)
        seen = Seen(lowest, highest, self.unit) if lowest <= highest else None
        return Column(name, missing_tokens=tuple(sorted(self.tokens)), seen=seen), values

    def _describe_texts(self, texts: Texts, is_wanted: bool) -> tuple[Column, Floats] | LeftOut:
        name, tokens = self.name, tuple(sorted(self.tokens))
        if not (words := distinct_words(texts.distinct, tokens)):
            return LeftOut.EMPTY
        if pair := recognition.boolean_pair(words):
            column = Column(name, ColumnType.BOOLEAN, pair, tokens)
        elif not is_wanted and (reason := self._reason_to_leave_out(texts, words)):
            return reason
        elif is_text("".join(words)):
            texts.refuse_bytes()
            column = Column(name, ColumnType.TEXT, tuple(sorted(words)), tokens, self.trim)
        else:
            row, word = texts.first(np.array([not is_text(text) for text in texts.distinct]))
            raise DataError(f"column {name!r} has {word!r} in row {row}, which is not valid text")
        return column, encode_column(column, texts.objects())[texts.positions]

    def _reason_to_leave_out(self, texts: Texts, words: list[str]) -> LeftOut | None:
        if recognition.are_dates(words):
            return LeftOut.DATE
        if recognition.have_one_unit(words):
            raise DataError(
                f"column {self.name!r} holds numbers with a unit, such as {words[0]!r}: remove the "
                f"unit from its cells, or pass {ask_to_drop(self.name)}"
            )
        is_value = np.array([text != "" and text not in self.tokens for text in texts.distinct])
        rows = texts.count_rows(is_value)
        if recognition.is_prose(words, rows):
            return LeftOut.FREE_TEXT
        return LeftOut.ID if recognition.are_ids(self.name, words, rows) else None


class InferredTable(NamedTuple):
    cells: dict[str, pd.Series]
    options: ReadOptions
    """The options as used: `missing` has every token that applies to the whole table."""
    column: Callable[[str], InferredColumn]
    """Infers one column. That is done on demand, so a dropped column may hold anything."""
