"""The options for reading a table."""

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, Self

from ..model.grammar import DECIMAL
from ..support.errors import OptionError
from ..support.options import (
    COLUMNS,
    SWITCH,
    OptionSet,
    OptionType,
    accepting,
    named,
    option,
    text,
    whole,
)


def _is_encoding(name: str) -> bool:
    with suppress(LookupError, ValueError):
        return "".encode(name) is not None
    return False


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set) and all(isinstance(x, str | Real) for x in value)


def _split_names(arguments: list[str]) -> list[str]:
    """Split `A,B,C` into names. If a name holds a comma, the user repeats the flag instead."""
    return [name.strip() for name in (arguments if arguments[1:] else arguments[0].split(","))]


_check_list = accepting("a list of texts", _is_list, lambda items: tuple(map(str, items)))
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_DELIMITER = text(
    "CHAR", "one ASCII character", lambda c: len(c) == 1 and c.isascii() and c not in '"\r\n\0'
)._replace(from_command=lambda name: _DELIMITER_NAMES.get(name, name))


@dataclass(frozen=True)
class ReadOptions(OptionSet):
    """How to read a table. The reader infers from the table each option that is None."""

    encoding: str = option(
        "utf-8", text("NAME", "a text encoding", _is_encoding), "The table's text encoding."
    )
    delimiter: str | None = option(
        None, _DELIMITER, "What separates cells: a character, 'tab' or 'space'."
    )
    decimal: str | None = option(
        None, text("CHAR", "'.' or ','", [".", ","].count), "The decimal separator: '.' or ','."
    )
    missing: tuple[str, ...] = option(
        (),
        OptionType(_check_list, list[str], "TOKEN"),
        "A token that means missing in every column. Repeats.",
    )
    header: bool = option(True, SWITCH, "The first row is data, not column names.")
    columns: tuple[str, ...] = option(
        (),
        OptionType(_check_list, list[str], "A,B,...", _split_names),
        "Names for all the table's columns, in order.",
    )
    skip_rows: int | None = option(None, whole(0), "The number of lines above the table.")
    sheet: str | None = option(None, text("NAME"), "The sheet of a workbook to read.")
    table: str | None = option(
        None, text("[SCHEMA.]NAME"), "The table in the database, to read or to score in SQL."
    )
    query: str | None = option(None, text("SQL"), "A query to read from a database.")

    expected: Collection[str] = ()
    """The columns that the caller needs. A row that has all their names is the header."""
    categorical: Collection[str] = ()
    """The columns whose numbers are categories, so that 1.1 and 1.10 must stay different."""
    notify: Callable[[str], None] = field(default=lambda note: None, compare=False, repr=False)
    """The reader calls this with a note on each choice that could surprise the user."""

    def updated(self, notify: Any = None, categorical: Any = None, **keywords: Any) -> Self:
        """Return these options, changed by the keywords of `read_table`."""
        changes = self.checked(**keywords)
        changes["categorical"] = COLUMNS.check(categorical or self.categorical)
        return replace(self, **changes, notify=notify or self.notify)

    @classmethod
    def take_from(cls, keywords: dict[str, Any]) -> Self:
        """Remove the keywords for reading from a call's other keywords, and check them."""
        keys = [key for key in (*cls.declared(), "notify") if key in keywords]
        return cls().updated(**{key: keywords.pop(key) for key in keys})

    def check_for_frame(self) -> None:
        """Refuse the options that describe a file, because they would have no effect."""
        for key, declared in self.declared().items():
            if key != "missing" and getattr(self, key) != declared.default:
                raise OptionError(f"{named(key)} is for a file, but the data is in memory", key)

    def mask_tokens(self, cells: Any) -> Any:
        """Make each cell of a frame or a series missing if it equals a missing token."""
        tokens = [*self.missing, *self.missing_numbers]
        return cells.mask(cells.isin(tokens)) if tokens else cells

    @cached_property
    def missing_numbers(self) -> dict[float, str]:
        """The missing tokens that are numbers, such as -999, by their values."""
        numbers = {
            float(token): token for token in self.missing if re.fullmatch(DECIMAL, token.strip())
        }
        return {value: numbers[value] for value in sorted(numbers) if math.isfinite(value)}

    @cached_property
    def missing_words(self) -> frozenset[str]:
        """The missing tokens that are not numbers. "-99,9" counts as a number if -99.9 is one."""
        numbers = self.missing_numbers.values()
        return frozenset(x for x in self.missing if x and x.replace(",", ".") not in numbers)
