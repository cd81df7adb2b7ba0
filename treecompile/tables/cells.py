"""A column of text, dictionary-encoded so that each distinct value is examined only once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..model.cells import cell_text, factorize
from ..model.columns import Column
from ..support.arrays import Bools, Ints
from ..support.errors import DataError

_PANDAS_TOKENS = {
    "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>",
    "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Texts:
    name: str
    distinct: list[str]
    """The texts that occur. An empty text stands for a cell with no value."""
    positions: Ints
    """For each row, the position of its text in `distinct`."""
    rows_before: int = 0
    """The number of rows in earlier batches, for the row numbers in messages."""
    has_bytes: bool = False
    """Whether some cells were bytes. Their texts, such as "b'a'", are only for messages."""

    @classmethod
    def of(cls, name: str, cells: pd.Series, rows_before: int = 0) -> "Texts":
        positions, distinct = factorize(name, cells)
        if (types := set(map(type, distinct))) - {str}:
            distinct = list(map(cell_text, distinct))
        if positions.min(initial=0) < 0:
            positions, distinct = np.where(positions < 0, len(distinct), positions), [*distinct, ""]
        return cls(name, distinct, positions, rows_before, bytes in types)

    @cached_property
    def trimmed(self) -> list[str]:
        joined = "\0".join(["", *self.distinct, ""])
        is_padded = " \0" in joined or "\0 " in joined
        return [text.strip(" ") for text in self.distinct] if is_padded else self.distinct

    def refuse_bytes(self) -> None:
        if self.has_bytes:
            raise DataError(f"column {self.name!r} holds bytes: decode them, or cast them to text")

    def count_rows(self, is_chosen: Bools) -> int:
        return int(np.count_nonzero(is_chosen[self.positions]))

    def objects(self) -> NDArray[Any]:
        """Return the distinct texts as an array, with None for the empty one."""
        return np.array([text or None for text in self.distinct], dtype=object)

    def first(self, is_chosen: Bools) -> tuple[int, str]:
        """Return the row number and the text of the first row that has one of the chosen texts."""
        row = int(np.argmax(is_chosen[self.positions]))
        return self.rows_before + row + 1, self.distinct[self.positions[row]]


def distinct_words(texts: list[str], tokens: Iterable[str] = ()) -> list[str]:
    """Return the texts that are not empty and not missing tokens, each once and in order."""
    words = dict.fromkeys(texts)
    for token in ("", *tokens):
        words.pop(token, None)
    return list(words)


def pandas_tokens(columns: Sequence[Column]) -> set[str]:
    """Return the texts that `pandas.read_csv` takes for missing, except known categories.

    A pipeline that was fitted on such a frame never saw them, and tells unseen from missing.
    """
    return _PANDAS_TOKENS.difference(*(column.categories for column in columns))
