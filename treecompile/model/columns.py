"""A model's columns: what the user's table holds."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from functools import cached_property

from ..support.errors import ModelError
from ..support.limits import MAX_CATEGORIES, check_limit
from ..support.wording import plain_number

UNSEEN = -1
"""The code of a value that is present, but is none of the known categories."""

_ZERO_PADDED = re.compile(r"0[0-9]+|-?[0-9]+\.[0-9]*0")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")  # short enough for any database's BIGINT


class ColumnType(StrEnum):
    NUMBER = "number"
    TEXT = "text"
    BOOLEAN = "boolean"
    DATE = "date"


@dataclass(frozen=True)
class Seen:
    """The range of a numeric column in the training data. No prediction depends on it."""

    lowest: float
    highest: float
    unit: str = ""
    """The sign that the file wrote with each number, such as "%" or "$"."""


@dataclass(frozen=True)
class Column:
    """One input column, and how its cells are read.

    A cell is *encoded* as one double. A number stays itself, a date becomes microseconds since
    1970, and a missing cell becomes NaN. Any other cell becomes its category's *code*: its
    position in `categories`, or UNSEEN.
    """

    name: str
    type: ColumnType = ColumnType.NUMBER
    categories: tuple[str, ...] = ()
    """The known values of a text column. A boolean column has its words for false and true."""
    missing_tokens: tuple[str, ...] = ()
    """Texts such as "?" that mean missing. Empty text means that too, unless it is a category."""
    trim: bool = False
    """Whether a text column ignores spaces around a cell. The other types always do."""
    float32: bool = False
    """Whether the source rounds a number to float32 before it tests it."""
    seen: Seen | None = None
    hashed: bool = False
    """Whether a category such as "#1a2b3c4d" stands for any text with that hash: see hashing.py."""
    date_order: str = ""
    """This is "DMY" or "MDY" if the training file wrote dates such as 31/01/2024 or 01/31/2024."""

    def __post_init__(self) -> None:
        check_limit(len(self.categories), MAX_CATEGORIES, f"categories in {self.name!r}")
        if fault := self._fault():
            raise ModelError(f"column {self.name!r} {fault}")

    def _fault(self) -> str | None:
        if not all(map(is_text, (self.name, *self.missing_tokens, *self.categories))):
            return "has a name, a category or a missing token that is not valid text"
        if len(set(self.categories)) < len(self.categories):
            return "lists a category twice"
        if self.is_ordered and self.categories:
            return "is numeric or a date, but has text categories"
        if self.hashed and self.type is not ColumnType.TEXT:
            return "is hashed, but is not text"
        if self.date_order not in ("", "DMY", "MDY"):
            return "has a date order other than DMY or MDY"
        if self.type is ColumnType.BOOLEAN and len(self.categories) != 2:
            return "is boolean, but does not have two categories"
        if self.seen and not all(map(math.isfinite, (self.seen.lowest, self.seen.highest))):
            return "has a range that is not finite"
        if set(self.missing_tokens) & set(self.categories):
            return "has a category that is also a missing token"
        return None

    @property
    def is_ordered(self) -> bool:
        """Whether the column holds numbers or dates, which thresholds and formulas can use."""
        return self.type in (ColumnType.NUMBER, ColumnType.DATE)

    @property
    def is_percentage(self) -> bool:
        """Whether the training file wrote 7%, which the model knows as 0.07."""
        return self.seen is not None and self.seen.unit == "%"

    @property
    def is_trimmed(self) -> bool:
        return self.trim or self.type is not ColumnType.TEXT

    @cached_property
    def missing_texts(self) -> tuple[str, ...]:
        """Every text that means missing: the tokens, and empty text unless it is a category."""
        empty = () if self.type is ColumnType.TEXT and "" in self.categories else ("",)
        return tuple(dict.fromkeys((*empty, *self.missing_tokens)))

    @cached_property
    def padded_codes(self) -> dict[str, str]:
        """A map from a number such as "7" to the zero-padded category "007" that it came from.

        A cell that holds such a number is refused, because it would silently count as unseen.
        """
        known = set(self.categories)
        padded = filter(_ZERO_PADDED.fullmatch, self.categories)
        return {plain: code for code in padded for plain in _as_numbers(code) if plain not in known}

    @cached_property
    def whole_codes(self) -> list[str]:
        """Categories such as "7", which a column of doubles writes as "7.0"."""
        return list(filter(_WHOLE.fullmatch, self.categories))


def _as_numbers(code: str) -> list[str]:
    """Return the ways in which a code prints once it is parsed as a number.

    Past 15 digits, a double and an integer print differently.
    """
    numbers = Decimal(code), Decimal(float(code))
    digits = [f"{number:z.0f}" for number in numbers if number == number.to_integral_value()]
    return [*digits, plain_number(float(code))]


def is_text(value: object) -> bool:
    """Return whether every target can hold this text: it has no NUL and no lone surrogate."""
    return (
        isinstance(value, str)
        and "\0" not in value
        and (value.isascii() or value.encode(errors="ignore").decode() == value)
    )
