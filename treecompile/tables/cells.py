"""A column of text as its distinct values, so that each is looked at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..model.arrays import Bools, Ints
from ..model.errors import DataError
from ..model.features import FALSE_WORDS, TRUE_WORDS
from ..model.inputs import cell_text


@dataclass(frozen=True, eq=False)
class Texts:
    levels: list[str]
    """The texts that occur. An empty one stands for a cell with no value."""
    codes: Ints
    """For each row, its place in `levels`."""

    @classmethod
    def of(cls, name: str, cells: pd.Series) -> "Texts":
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError as error:
            raise DataError(f"column {name!r} holds more than one value a cell") from error
        levels = distinct.tolist()
        if set(map(type, levels)) - {str}:
            levels = list(map(cell_text, levels))
        if codes.min(initial=0) < 0:
            codes, levels = np.where(codes < 0, len(levels), codes), [*levels, ""]
        return cls(levels, codes)

    @cached_property
    def trimmed(self) -> list[str]:
        return [level.strip(" ") for level in self.levels]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.levels))

    def first(self, chosen: Bools) -> tuple[int, str]:
        """The position and text of the first row whose level is chosen."""
        row = int(np.argmax(chosen[self.codes]))
        return row, self.levels[self.codes[row]]


def boolean_spelling(words: list[str]) -> tuple[str, str] | None:
    """If the words all mean false or true, a matching pair of them, the earliest that there is."""
    spelled = {word.lower(): word for word in reversed(words[:_MOST_SPELLINGS])}
    if len(words) > _MOST_SPELLINGS or not spelled.keys() <= {*FALSE_WORDS, *TRUE_WORDS}:
        return None
    # Beside "y" and "n", an "f" is more likely a third category than another way to say no.
    if spelled.keys() & {"f", "t"} and spelled.keys() & {"n", "y"}:
        return None
    for false, true in zip(FALSE_WORDS[:-1], TRUE_WORDS[:-1], strict=True):
        if false in spelled and true in spelled:
            return spelled[false], spelled[true]
    return None


_MOST_SPELLINGS = 30
