"""An open table: its column names, and its rows in batches. Each format supplies one."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd

from ..support.arrays import Floats
from ..support.errors import DataError
from ..support.wording import plain_number
from .cells import Texts
from .numbers import DECIMAL_COMMA_NOTE, Numbers, has_fractions
from .oddities import ask_for_decimal
from .options import ReadOptions


class Batch(Protocol):
    @property
    def n_rows(self) -> int: ...

    def read(self, names: Sequence[str], as_text: Collection[str]) -> dict[str, pd.Series]:
        """Read columns. Those in `as_text` come as saved. Others may be parsed as numbers."""

    def may_have_leading_zeros(self) -> bool:
        """Return whether a column parsed as whole numbers could have held text such as 007."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    options: ReadOptions
    separators: frozenset[str]
    """The decimal separators in the first rows. It has both if a point could mean thousands."""
    batches: Callable[[bool], Iterator[Batch]]
    """Reads the rows, once. The argument says whether to keep rows in which every cell is empty."""
    padded: frozenset[str] = frozenset()
    """The columns in which the file's layout puts spaces around every cell."""
    missing_token: str = ""
    """A token such as NA that a batch turns into NaN when it parses a column as numbers."""
    share_read: Callable[[], float | None] = lambda: None
    """The share of the file that has been read, if its size is known."""
    copy_column: Callable[[Any, str], Any] | None = None
    """Returns a batch's column as a pandas array of its Arrow type, or an empty one for None.

    Only formats that have types supply this.
    """
    _separators_used: set[str] = field(default_factory=set)

    def check_separator(self, name: str, values: Floats, decimal: str = ".") -> None:
        """Refuse a second decimal separator: a late 2,5 means that 1.500 was misread."""
        if self.separators or decimal in self._separators_used or not has_fractions(values):
            return
        if self._separators_used:
            raise DataError(
                f"column {name!r} has {decimal!r} as its decimal separator, but other numbers seem "
                f"to have another: {ask_for_decimal()}",
                "decimal",
            )
        self._separators_used.add(decimal)

    def report_format(self, texts: Texts, numbers: Numbers) -> None:
        """Say how formatted numbers were read, because generated code refuses them."""
        if numbers.example is None:
            return
        text, value = texts.trimmed[numbers.example], float(numbers.values[numbers.example])
        note = f"read numbers such as {text!r} in {texts.name!r} as {plain_number(value)}"
        is_only_comma = text.replace(",", ".").rstrip("0") == repr(value).rstrip("0")
        self.options.notify(DECIMAL_COMMA_NOTE if "," in text and is_only_comma else note)
