"""Recognising what a column holds: row ids, dates, free text, booleans or numbers with a unit."""

import re

import numpy as np

from ..model.grammar import BOOLEAN_VALUES, FALSE_WORDS, TRUE_WORDS
from ..support.arrays import Floats
from .numbers import has_fractions

_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid)|id( \d+| n[or]| num(ber)?)?|unnamed( \d+)?|row ?(names?|id)|.+ key"
    r"|index level \d+"
    r"|(row|record|case|serial|sample|order|invoice|customer|account|s|sl|sr) (no|nr|num|number)"
)
_COUNTER_NAME = re.compile(r"index|idx|row|key|no|nr|num|number|#")  # these may name an amount too
_AXIS_NAME = re.compile(
    r"[a-z] ?\d*|(.* )?(age|year|month|week|day|hour|time|step|rank|value|feature)s?( .*| ?\d+)?"
)
_DATE_NAME = re.compile(
    r"(.* )?(?<!to )(date|datetime|timestamp|datum|fecha)|date of .*|.*ed (at|on)"
)

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"([0-2]?\d|3[01])(st|nd|rd|th)?"
_YEAR = r"(1[6-9]|2[01])\d\d"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s?[ap]\.?m\.?)?( ?(z|utc|gmt|[a-z]{1,3}t))?( ?[+-][\d:]+)?"
_DATE = re.compile(
    rf"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?("
    rf"{_YEAR}[-/.]\d\d?[-/.]{_DAY}|{_YEAR}[-/](0\d|1[0-2])|{_YEAR}年\d\d?月{_DAY}日"
    rf"|{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR}|{_DAY}[-/]{_DAY}[-/]\d\d|\d\d\.\d\d\.\d\d|\d\d?/{_YEAR}"
    rf"|{_DAY}\.?[-/ ]?{_MONTH},?[-/ ]?(\d\d|{_YEAR})"
    rf"|{_DAY}\.? (de )?[^\W\d]{{3,}}\.? (de )?{_YEAR}"
    rf"|{_MONTH}[- ]({_DAY},?[- ])?{_YEAR}|{_YEAR}[- ]{_MONTH}([- ]{_DAY})?|{_MONTH}[- ]\d\d"
    rf"|{_YEAR}[- ]?(q[1-4]|w\d\d)|q[1-4][-/ ]{_YEAR}|{_MONTH} +{_DAY} {_CLOCK} {_YEAR}"
    rf")((t|:|,? | at ){_CLOCK})?|{_YEAR}\d{{4}}t\d{{4,6}}z?",
    re.IGNORECASE,
)
_TIME = re.compile(_CLOCK, re.IGNORECASE)
_LEADING_ZERO = re.compile(r"^0[0-9]+$", re.MULTILINE)
_WITH_UNIT = re.compile(
    r"(?P<currency>[A-Z]{0,2}[$₹₩₽₺₪₱]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs\.?|kr\.?)?\s?"
    r"-?[0-9]+([.,][0-9]+)*\s?(?P<unit>(?(currency)|(sq\.? )?(°|[^\W\d])[^\s\d]{0,7}[23]?))"
)
_FIRST_DAY_NUMBER = 10_000
_SAMPLE = 200
_MOST_BOOLEAN_WORDS = 30


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(_words(name)))


def are_row_numbers(name: str, values: Floats) -> bool:
    """Return whether the values count the rows, or are distinct whole numbers named as an id."""
    count = len(values)
    if count < 3 or not float(values[0]).is_integer():
        return False
    if is_id_name(name):
        return _are_distinct_and_whole(values)
    if _COUNTER_NAME.fullmatch(_words(name)):
        is_dense = float(values.max()) - float(values.min()) < 2 * count
        return is_dense and _are_distinct_and_whole(values)
    return (
        count >= (20 if values[0] in (0, 1) else 200)
        and float(values[-1]) - float(values[0]) == count - 1
        and not _AXIS_NAME.fullmatch(_words(name))
        and bool((np.diff(values) == 1).all())
    )


def _are_distinct_and_whole(values: Floats) -> bool:
    return not has_fractions(values) and len(np.unique(values)) >= 0.95 * len(values)


def are_day_numbers(name: str, values: Floats) -> bool:
    """Return whether the values are dates: like 20240131, or large and named as a date."""
    first = next((value for value in values[:_SAMPLE] if value == value), 0)
    if first < _FIRST_DAY_NUMBER:
        return False
    if _DATE_NAME.fullmatch(_words(name)):
        return bool(np.nanmin(values) >= _FIRST_DAY_NUMBER)
    if not 1900_00_00 < first < 2100_00_00:
        return False
    present = values[np.isfinite(values)]
    year, month, day = present // 10_000, present // 100 % 100, present % 100
    is_day = np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
    return bool((is_day & (year >= 1900) & (year < 2100)).all())


def are_dates(words: list[str]) -> bool:
    """Return whether the words are dates, or times of day that are too many to be categories."""
    sample = [word.strip() for word in _sample(words)]
    patterns = [_DATE, _TIME] if len(words) > 48 else [_DATE]
    return any(
        sum(map(bool, map(each.fullmatch, sample))) >= 0.8 * len(sample) for each in patterns
    )


def is_prose(words: list[str], rows: int) -> bool:
    """Return whether the words are phrases that seldom repeat. Long categories do repeat."""
    if len(words) < 8 or len(words) < 0.5 * rows:
        return False
    length = np.mean([len(word.split()) for word in _sample(words)])
    return bool(length >= (3 if len(words) >= 0.9 * rows else 5))


def are_ids(name: str, words: list[str], rows: int) -> bool:
    """Return whether the words nearly all differ, so that a model could only memorise them."""
    return len(words) >= 0.9 * rows and rows >= (3 if is_id_name(name) else 10)


def have_one_unit(words: list[str]) -> bool:
    """Return whether the words are many numbers that all have the same unit or currency."""
    if len(words) < 15:
        return False
    matches = map(_WITH_UNIT.fullmatch, _sample(words))
    units = {found and found.group("currency", "unit") for found in matches}
    return len(units) == 1 and None not in units


def have_leading_zeros(texts: list[str]) -> bool:
    """Return whether the texts are identifiers such as 007, whose zeros a number would lose."""
    joined = "\n".join(texts)
    return bool(_LEADING_ZERO.search(joined)) and not re.search(r"\d[.,]\d", joined)


def boolean_pair(words: list[str]) -> tuple[str, str] | None:
    """If all the words mean false or true, return the most usual matching pair among them."""
    found = {word.lower(): word for word in sorted(words[:_MOST_BOOLEAN_WORDS])}
    if len(words) > _MOST_BOOLEAN_WORDS or not found.keys() <= BOOLEAN_VALUES.keys():
        return None
    # Next to "y" and "n", an "f" is more likely a third category than another word for no.
    if found.keys() & {"f", "t"} and found.keys() & {"n", "y"}:
        return None
    for false, true in zip(FALSE_WORDS, TRUE_WORDS, strict=True):
        if false.isalpha() and false in found and true in found:
            return found[false], found[true]
    return None


def _words(name: str) -> str:
    """Split a name into words: both "PassengerId" and "passenger_id" become "passenger id"."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _sample(words: list[str]) -> list[str]:
    return words[:: max(1, len(words) // _SAMPLE)]
