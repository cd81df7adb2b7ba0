"""How a frame from `read_table` remembers what the reader changed in its cells.

A model must know which tokens meant missing and which columns were trimmed, so that generated code
reads the raw table as training did. `DataFrame.attrs` would not survive a merge. So each fact stays
in the cell that was changed, like the tagged missing values of Stata and of R's haven package:

- A missing token becomes a quiet NaN whose payload (its unused bits) identifies the token.
- Text gets a subclass of `str`, which holds the facts of its whole column.

To NumPy and pandas, these are ordinary NaNs and strings.
"""

import struct
from functools import cache
from hashlib import sha256
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..support.frames import as_array


class Token(NamedTuple):
    text: str
    is_named: bool
    """Whether the user named it. It then means missing in every column."""


class Tags(NamedTuple):
    """What the cells of one column remember."""

    tokens: frozenset[Token] = frozenset()
    is_trimmed: bool = False
    may_have_thousands: bool = False
    """Whether the point in text such as "1.234" may be a thousands separator."""


class _TaggedText(str):
    tags: ClassVar[Tags]

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Pickle as plain text, so that a fitted encoder can be loaded without treecompile."""
        return str, (str(self),)


_QUIET_NAN = 0x7FF8 << 48
_TEXT_BYTES = 5
_TOKEN_OF: dict[int, Token] = {}
"""The tokens that this process has tagged, by the bits of their NaNs."""


@cache
def text_type(tags: Tags) -> type[str]:
    # skops saves a dictionary's keys with the name of their type, so the name must be that of str.
    members = {"tags": tags, "__module__": "builtins"}
    return type("str", (_TaggedText,), members) if any(tags) else str


def tagged_nan(token: Token) -> float:
    bits = _bits(token)
    # A cast to float32 clears the last 29 bits.
    _TOKEN_OF[bits] = _TOKEN_OF[bits >> 29 << 29] = token
    return float(struct.unpack(">d", bits.to_bytes(8))[0])


def read_tags(cells: pd.Series) -> Tags:
    values = as_array(cells)
    if isinstance(values, pd.Categorical):
        values = values.categories.values
    if isinstance(values, pd.arrays.StringArray):  # unlike Arrow's text, this keeps the objects
        values = np.asarray(values)
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "fO":
        return Tags()
    if values.dtype.kind == "f":
        return Tags(_tokens_in(values))
    found = [each.tags for each in set(map(type, values)) if issubclass(each, _TaggedText)]
    nans = [cell for cell in values[pd.isna(values)] if isinstance(cell, float)]
    return Tags(
        _tokens_in(nans).union(*(each.tokens for each in found)),
        any(each.is_trimmed for each in found),
        any(each.may_have_thousands for each in found),
    )


def _tokens_in(numbers: ArrayLike) -> frozenset[Token]:
    # As an integer, a tagged NaN is greater than any number and than the usual NaN.
    bits = np.asarray(numbers, np.float64).view(np.int64)
    tagged = bits[bits > _QUIET_NAN]
    return frozenset(filter(None, map(_token, pd.unique(tagged).tolist() if tagged.size else ())))


def _bits(token: Token) -> int:
    """Make a token's NaN. Its payload is an 11-bit checksum, then the token or its hash."""
    digest, text = sha256(ascii(token).encode()).digest(), token.text.encode(errors="replace")
    body = text if len(text) <= _TEXT_BYTES else digest[-_TEXT_BYTES:]
    return _QUIET_NAN | (1 + int.from_bytes(digest[:2]) % 2047) << 40 | int.from_bytes(body)


def _token(bits: int) -> Token | None:
    """Find a NaN's token, or return None. A short one is found even from another process."""
    text = bits.to_bytes(8)[-_TEXT_BYTES:].lstrip(b"\0").decode(errors="replace")
    short = (Token(text, is_named) for is_named in (False, True) if text and text.isprintable())
    return _TOKEN_OF.get(bits) or next((each for each in short if _bits(each) == bits), None)
