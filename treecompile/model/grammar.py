"""The grammar of numbers, booleans and dates held as text, which every reader implements.

docs/inputs.md specifies it. Formats such as `27,3` and `$5` belong to a file, and are not in it.
"""

import re

# A column of 0, 1 and missing values is often held as doubles, and so is saved as 0.0 and 1.0,
# or as 0,0 and 1,0. To take those for unseen categories would give wrong answers silently.
FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0", "0,0")
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0", "1,0")
BOOLEAN_VALUES = dict.fromkeys(FALSE_WORDS, 0.0) | dict.fromkeys(TRUE_WORDS, 1.0)

DECIMAL = r"[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?"
"""The pattern of a decimal number, in syntax that Python, JavaScript and SQL engines share."""
NUMBER_WORDS = {"false": 0.0, "true": 1.0} | {
    sign + word: float(sign + word)
    for word in ("inf", "infinity", "nan")
    for sign in ("", "+", "-")
}
"""The words that a numeric column accepts, in any letter case."""

DAY = "([0-9]{4})-([0-9]{2})-([0-9]{2})"
TIME = "(?:[T ]([0-9]{2}):([0-9]{2})(?::([0-9]{2})(?:[.]([0-9]{1,9}))?)?(?:Z|[+]00(?::?00)?)?)?"
DATE = DAY + TIME
"""The pattern of ISO 8601 in UTC or with no zone. Its groups run from the year to the fraction."""

_is_decimal = re.compile(DECIMAL).fullmatch


def parse_number(text: str) -> float | None:
    """Read text that has no spaces around it as the nearest double, or None if it is no number."""
    return float(text) if _is_decimal(text) else NUMBER_WORDS.get(text.lower())
