"""Undoing the formats in which files hold numbers, such as `27,3`, `$5` and `7%`.

What remains must be a number in the grammar of `model.grammar`.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..model.grammar import parse_number
from ..support.arrays import Bools, Floats

USUAL_TOKENS = frozenset(
    {"?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "nil", "\\n", "."}
    | {"-", "--", "\N{EN DASH}", "\N{EM DASH}"}
)
"""The texts that mean missing among numbers, in lower case."""

DECIMAL_COMMA_NOTE = "read commas in numbers as decimal separators"

_THOUSANDS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\u2019"
_UNIT_SIGN = re.compile("[$€£¥%]")
_OTHER_SEPARATOR = {".": ",", ",": "."}
_FORMATTED = {
    decimal: re.compile(
        r"(?P<bracket>\()?(?P<sign>[+-]?)(?:[$€£¥]\s?(?P<late_sign>-?))?"
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<sep>[{other}{_THOUSANDS}])(?:\d{{2,3}}(?P=sep))*\d{{3}}|\d*)"
        rf"(?:[{decimal}](?P<fraction>\d+))?"
        r"(?:(?P<exponent>[eE][+-]?\d+)|\s?(?P<percent>%)|\s?[$€£¥]|(?P<last_sign>-))?"
        r"(?(bracket)\))"
    )
    for decimal, other in _OTHER_SEPARATOR.items()
}


@dataclass(frozen=True, eq=False)
class Numbers:
    """A list of texts, read as numbers."""

    values: Floats
    """The numbers, with NaN for a text that is empty, a missing token or a word."""
    is_word: Bools
    decimal: str
    tokens: dict[int, str]
    """The missing tokens, by their positions in the list."""
    example: int | None
    """The position of a formatted number, if there is one."""
    is_ambiguous: bool = False
    """Whether the example has two possible values, as 1,234 has."""


def read_numbers(texts: list[str], decimal: str = ".", missing: Collection[str] = ()) -> Numbers:
    values, is_word = np.full(len(texts), np.nan), np.zeros(len(texts), dtype=bool)
    tokens, example = {}, None
    # A fast path: on these characters, `float` accepts exactly what the grammar does.
    plain = "0123456789eE+-." if decimal == "." else "0123456789"
    for at, text in enumerate(map(str.strip, texts)):
        if not text.strip(plain) and text not in missing:
            try:
                values[at] = float(text)
                continue
            except ValueError:
                pass
        if not text or text in missing or text.lower() in USUAL_TOKENS:
            if token := texts[at].strip(" "):
                tokens[at] = token
            continue
        # The grammar accepts true and false as numbers, but a column of those is boolean.
        is_plain = _OTHER_SEPARATOR[decimal] not in text and text.lower() not in ("true", "false")
        if is_plain and (value := parse_number(text.replace(",", "."))) is not None:
            values[at], example = value, at if example is None and "," in text else example
        elif (value := _read_formatted(text, decimal)) is not None:
            values[at], example = value, at if example is None else example
        else:
            is_word[at] = True
    return Numbers(values, is_word, decimal, tokens, example)


def read_either_way(
    texts: list[str], separators: Collection[str] = (), missing: Collection[str] = ()
) -> Numbers:
    """Use the decimal separator that fits more texts. In a tie, the table's `separators` decide."""
    with_point = read_numbers(texts, ".", missing)
    if "," not in separators and "," not in "".join(texts):
        return with_point
    readings = {".": with_point, ",": read_numbers(texts, ",", missing)}
    best, other = sorted(readings.values(), key=lambda reading: int(reading.is_word.sum()))
    differs = np.flatnonzero(best.values != other.values)
    differs = differs[np.isfinite(best.values[differs]) & np.isfinite(other.values[differs])]
    if best.is_word.sum() < other.is_word.sum() or not differs.size:
        return best
    if len(separators) == 1:
        return replace(readings[next(iter(separators))], example=int(differs[0]))
    return replace(best, example=int(differs[0]), is_ambiguous=True)


def has_fractions(values: Floats) -> bool:
    return bool((values > np.floor(values)).any())


def find_units(texts: list[str], numbers: Numbers) -> dict[str, str]:
    """Find an example of each unit sign. Among percentages, a bare 5 counts as another unit."""
    if numbers.example is None:
        return {}
    signs = ["".join(_UNIT_SIGN.findall(text)) for text in texts]
    has_percent = "%" in signs
    return {
        sign: text
        for sign, text, value in zip(signs, texts, numbers.values.tolist(), strict=True)
        if sign or (has_percent and abs(value) > 1)
    }


def find_decimal_separators(columns: Iterable[list[str]]) -> frozenset[str]:
    """Find each decimal separator that some column needs in order to be read as numbers."""
    found: set[str] = set()
    for column in columns:
        for decimal in _OTHER_SEPARATOR.keys() - found:
            if texts := [text for text in set(column) if decimal in text]:
                own, other = (read_numbers(texts, x) for x in (decimal, _OTHER_SEPARATOR[decimal]))
                if not own.is_word.any() and other.is_word.any():
                    found.add(decimal)
    return frozenset(found)


def find_missing_token(columns: Iterable[list[str]]) -> str:
    """Find the first usual token in a numeric column, with its padding, or else empty text."""
    for column in columns:
        if tokens := [text for text in set(column) if text.strip(" ").lower() in USUAL_TOKENS]:
            numbers = read_either_way(column)
            if not numbers.is_word.any() and np.isfinite(numbers.values).any():
                return min(tokens)
    return ""


def _read_formatted(text: str, decimal: str) -> float | None:
    """Read a number with a decimal comma, thousands separators, a currency or a percent sign."""
    found = _FORMATTED[decimal].fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if not found or not (found["whole"] or found["fraction"]):
        return None
    whole = found["whole"].replace(found["sep"] or " ", "")
    sign = "-" if found["bracket"] or found["last_sign"] else found["late_sign"] or found["sign"]
    exponent = "e-2" if found["percent"] else found["exponent"] or ""
    return parse_number(f"{sign}{whole}.{found['fraction'] or 0}{exponent}")
