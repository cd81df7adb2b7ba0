"""A model's input columns, and how a cell of each is read."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise

import numpy as np

from .arrays import Floats, Ints
from .errors import ModelError
from .limits import MAX_CATEGORIES, check_limit
from .wording import plain_number

Span = tuple[float, float]
"""A closed range of numbers."""

UNSEEN = -1
"""The code of a value that is present, but is none of its feature's categories."""

# A column of 0, 1 and gaps is often held as doubles, and so saved or printed as 0.0 and 1.0.
FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0")
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
BOOLEAN_VALUES = dict.fromkeys(FALSE_WORDS, 0.0) | dict.fromkeys(TRUE_WORDS, 1.0)

_ZERO_PADDED = re.compile(r"0[0-9]+|-?[0-9]+\.[0-9]*0")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")  # short enough for any database's BIGINT


class Kind(StrEnum):
    NUMBER = "number"
    """Compared with thresholds and, if it has categories, tested against sets of them."""
    TEXT = "text"
    """Tested against sets of categories, which match exactly."""
    BOOLEAN = "boolean"
    """Two categories, false then true, in any letter case of FALSE_WORDS and TRUE_WORDS."""


@dataclass(frozen=True)
class Feature:
    """One input column.

    None and NaN are missing in every feature, and so is empty text unless it is a category.
    A cell is *encoded* as one double: a number as itself, text as its category's code (its
    position in `categories`, or UNSEEN), and a missing cell as NaN.
    """

    name: str
    kind: Kind = Kind.NUMBER
    categories: tuple[str, ...] | tuple[float, ...] = ()
    """Numbers are in ascending order."""
    spans: tuple[Span, ...] = ()
    """For each numeric category, the inputs that are read as it. Empty if only equal ones are."""
    missing_spans: tuple[Span, ...] = ()
    """Numbers that count as missing, in ascending order."""
    missing_texts: tuple[str, ...] = ()
    """Marks such as "?" that count as missing, in a column of any kind."""
    trim: bool = False
    """Whether spaces (U+0020) around text are dropped before it is matched."""

    def __post_init__(self) -> None:
        check_limit(len(self.categories), MAX_CATEGORIES, f"categories in {self.name!r}")
        if fault := self._fault():
            raise ModelError(f"feature {self.name!r} {fault}")

    def _fault(self) -> str | None:
        if not all(map(is_text, (self.name, *self.missing_texts))):
            return "has a name or a missing mark that is not valid text"
        if len(set(self.categories)) < len(self.categories):
            return "lists a category twice"
        return self._number_fault() if self.kind is Kind.NUMBER else self._text_fault()

    def _text_fault(self) -> str | None:
        if not all(map(is_text, self.categories)):
            return "has a category that is not valid text"
        if self.spans or self.missing_spans:
            return "is not numeric, but has ranges of numbers"
        if self.kind is Kind.BOOLEAN and len(self.categories) != 2:
            return "is boolean, but does not have two categories"
        if set(self.missing_texts) & set(self.categories):
            return "has a category that also counts as missing"
        return None

    def _number_fault(self) -> str | None:
        if not all(isinstance(x, int | float) and math.isfinite(x) for x in self.categories):
            return "has a category that is not a finite number"
        if self.spans and len(self.spans) != len(self.categories):
            return "does not have one span for each category"
        if not (_ascending(self.category_spans) and _ascending(self.missing_spans)):
            return "has categories or ranges that overlap or are out of order"
        pairs = zip(self.category_values, self.category_spans, strict=True)
        if not all(low <= value <= high for value, (low, high) in pairs):
            return "has a category outside its own span"
        return None

    @cached_property
    def category_values(self) -> Floats:
        """Each category, encoded."""
        if self.kind is Kind.NUMBER:
            return np.array(self.categories, dtype=np.float64)
        return np.arange(len(self.categories), dtype=np.float64)

    @cached_property
    def category_spans(self) -> tuple[Span, ...]:
        """For each category, the encoded values that are read as it."""
        return self.spans or tuple((value, value) for value in self.category_values.tolist())

    @cached_property
    def lookalikes(self) -> dict[str, str]:
        """Categories such as "007", by the "7" that is left once they are parsed as numbers.

        A cell that holds such a number is refused, as it would silently count as unseen.
        """
        known = set(self.categories)
        padded = [c for c in self.categories if isinstance(c, str) and _ZERO_PADDED.fullmatch(c)]
        return {plain: c for c in padded if (plain := plain_number(float(c))) not in known}

    @cached_property
    def whole_codes(self) -> list[str]:
        """Categories such as "7", which a column of doubles spells "7.0"."""
        return [c for c in self.categories if isinstance(c, str) and _WHOLE.fullmatch(c)]

    def read(self, encoded: Floats) -> Floats:
        """Encoded values as the tests see them: NaN if missing, a category if within its span."""
        values = encoded
        if self.spans:
            code = _span_holding(encoded, self.spans)
            values = np.where(code == UNSEEN, values, self.category_values[code])
        if self.missing_spans:
            values = np.where(_span_holding(encoded, self.missing_spans) == UNSEEN, values, np.nan)
        return values

    def codes(self, values: Floats) -> Ints:
        """The code of each value that `read` gave; UNSEEN where it is no category, or missing."""
        known = self.category_values
        if not known.size:
            return np.full(values.shape, UNSEEN)
        code = np.searchsorted(known, values).clip(max=known.size - 1)
        return np.where(known[code] == values, code, UNSEEN)


def is_text(value: object) -> bool:
    """Whether every target can hold this as text: NUL and lone surrogates they cannot."""
    return (
        isinstance(value, str)
        and "\0" not in value
        and (value.isascii() or value.encode(errors="ignore").decode() == value)
    )


def _ascending(spans: tuple[Span, ...]) -> bool:
    return all(low <= high for low, high in spans) and all(
        first[1] < second[0] for first, second in pairwise(spans)
    )


def _span_holding(values: Floats, spans: tuple[Span, ...]) -> Ints:
    lows, highs = np.array(spans, dtype=np.float64).T
    index = np.searchsorted(lows, values, side="right") - 1
    return np.where((index >= 0) & (values <= highs[index]), index, UNSEEN)
