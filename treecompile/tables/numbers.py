"""Numbers as people write them, read to the exact double."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..model.arrays import Bools, Floats

USUAL_MARKS = frozenset(
    ["?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil", "\\n", "-", "--", "."]
) | {"\N{EN DASH}", "\N{EM DASH}"}
"""In lower case, what means "missing" among numbers."""

_NOT_PLAIN = re.compile(r"[^0-9.eE+\-]")
_PLAIN = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.ASCII | re.IGNORECASE)
_GAPS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_DRESSED = {
    decimal: re.compile(
        rf"(?P<sign>[+-]?)(?:[$€£¥]\s?(?P<late_sign>-?))?"
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<gap>[{other}{_GAPS}])(?:\d{{2,3}}(?P=gap))*\d{{3}}|\d*)"
        rf"(?:[{decimal}](?P<fraction>\d+))?(?P<exponent>[eE][+-]?\d+)?(?:\s?[$€£¥])?"
    )
    for decimal, other in (".,", ",.")
}


@dataclass(frozen=True, eq=False)
class Numbers:
    """Some texts, each read as a number."""

    values: Floats
    """NaN for a text that is empty, a mark or a word."""
    is_word: Bools
    marks: tuple[str, ...] = ()
    """The texts that were taken as missing."""
    is_plain: bool = True
    """Whether every number is spelled as a program would spell it."""


def read_numbers(texts: list[str], decimal: str = ".", missing: Collection[str] = ()) -> Numbers:
    values = np.full(len(texts), np.nan)
    is_word = np.zeros(len(texts), dtype=bool)
    marks, is_plain = set(), True
    for index in _read_plain(texts, decimal, missing, values):
        text = texts[index].strip()
        if text in missing or text.lower() in USUAL_MARKS or not text:
            marks.add(texts[index].strip(" "))
        elif _PLAIN.fullmatch(text) and (decimal == "." or "." not in text):
            values[index] = float(text)
        elif (value := _undress(text, decimal)) is not None:
            values[index], is_plain = value, False
        else:
            is_word[index] = True
    return Numbers(values, is_word, tuple(sorted(marks - {""})), is_plain)


def _read_plain(
    texts: list[str], decimal: str, missing: Collection[str], values: Floats
) -> Collection[int]:
    """Fill in the values at C speed if the texts allow it, and return the places left to do."""
    joined = "".join(texts)
    if decimal == "." and not missing and not _NOT_PLAIN.search(joined):
        with suppress(ValueError):
            values[:] = [float(text or "nan") for text in texts]
            return ()
    return range(len(texts))


def _undress(text: str, decimal: str) -> float | None:
    """The value of a number with a decimal comma, groups of thousands or a currency sign."""
    found = _DRESSED[decimal].fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if not found or not (found["whole"] or found["fraction"]):
        return None
    whole = found["whole"].replace(found["gap"] or " ", "")
    sign = found["late_sign"] or found["sign"]
    return float(f"{sign}{whole}.{found['fraction'] or 0}{found['exponent'] or ''}")
