"""A date is a day and a time of day with no time zone, in the years 1 to 9999.

It is encoded as whole microseconds since 1970-01-01 00:00. A double holds those exactly for about
285 years on either side, so a date beyond EXACT_SECONDS keeps only its whole seconds.
"""

import datetime
import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..support.arrays import Floats
from .grammar import DATE

SECOND, MINUTE, HOUR, DAY = 1e6, 60e6, 3600e6, 86400e6
EXACT_SECONDS = 9_000_000_000
FIRST, LAST = -62_135_596_800e6, 253_402_300_799e6
"""The encodings of 0001-01-01 00:00:00 and 9999-12-31 23:59:59."""

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_match_date = re.compile(DATE).fullmatch


def parse_date(text: str) -> float | None:
    """Encode text that has no spaces around it. Return None if it is not a date."""
    if _match_date(text):
        with suppress(ValueError):
            return encode_date(datetime.datetime.fromisoformat(text))
    return None


def encode_date(cell: object) -> float | None:
    """Encode a date of Python, pandas or NumPy. Return None for a local time or another value."""
    if isinstance(cell, np.datetime64):
        return None if np.isinf(value := encode_dates(np.array(cell)).item()) else value
    if not isinstance(cell, datetime.date) or not 1 <= cell.year <= 9999:
        return None
    seconds, micros = (cell.toordinal() - _EPOCH) * 86400, 0
    if isinstance(cell, datetime.datetime):
        if cell.utcoffset():
            return None
        seconds += cell.hour * 3600 + cell.minute * 60 + cell.second
        micros = cell.microsecond if abs(seconds) < EXACT_SECONDS else 0
    return seconds * SECOND + micros


def encode_dates(cells: NDArray[np.datetime64]) -> Floats:
    """Encode an array of dates. A date outside the years 1 to 9999 becomes infinity."""
    seconds = cells.astype("M8[s]").view(np.int64).astype(np.float64)
    micros = cells.astype("M8[us]").view(np.int64)
    encoded = np.where(np.abs(seconds) < EXACT_SECONDS, micros, seconds * SECOND)
    is_valid = (encoded >= FIRST) & (encoded <= LAST)
    return np.where(np.isnat(cells), np.nan, np.where(is_valid, encoded, np.inf))


def last_dates(limits: ArrayLike) -> Floats:
    """Round each number down to an encoded date. A number below FIRST becomes FIRST."""
    within = np.clip(np.asarray(limits, dtype=np.float64), FIRST, LAST)
    seconds = within // SECOND
    return np.where(np.abs(seconds) < EXACT_SECONDS, np.floor(within), seconds * SECOND)


def next_dates(limits: ArrayLike) -> Floats:
    """Return the first encoded date after each number. A number from LAST up gives LAST."""
    last = last_dates(limits)
    step = np.where(np.abs(last // SECOND) < EXACT_SECONDS, 1, SECOND)
    return np.where(last > np.asarray(limits), last, np.minimum(last + step, LAST))


def as_datetimes(encoded: ArrayLike) -> NDArray[Any]:
    """Convert encoded dates to NumPy's datetime64, with NaT where they are missing."""
    is_missing = np.isnan(encoded)
    micros = last_dates(np.where(is_missing, 0, encoded)).astype(np.int64)
    return np.where(is_missing, np.datetime64("NaT", "us"), micros.astype("M8[us]"))


def format_date(encoded: float) -> str:
    """Format a date as briefly as the grammar allows: "2024-03-01" or "2024-03-01 09:30"."""
    text = str(as_datetimes(encoded)).replace("T", " ")
    if encoded % SECOND:
        return text.rstrip("0")
    return text[: 19 if encoded % MINUTE else 16 if encoded % DAY else 10]


def shortest_date(threshold: float) -> tuple[float, bool]:
    """Choose the date next to a threshold that has the shortest text.

    Also return whether that date is at or below the threshold.
    """
    sides = last_dates(threshold).item(), next_dates(threshold).item()
    date = min(sides, key=lambda each: len(format_date(each)))
    return date, date <= threshold
