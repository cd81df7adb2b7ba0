"""Literals, quoted names and comments, each safe from whatever text a model holds."""

import math
import re
import sys
from decimal import Decimal

from ...support.wording import printable
from .dialect import Escaping, LetterCase, SqlDialect
from .nodes import DoubleStyle

_SMALLEST_PARSED = 1e-280  # SQLite 3.40 misreads literals below about 1e-291
_SCALE = 2.0**-500
_FEW_CHARACTERS = 13  # a shorter decimal converts to a double exactly
_BACKSLASHED = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"})


def format_double(value: float, style: DoubleStyle, dialect: SqlDialect) -> str:
    """Write a literal that the engine parses to exactly this double."""
    rules = dialect.literals
    if math.isinf(value):
        return f"({'-' if value < 0 else ''}{rules.infinity or sys.float_info.max})"
    if 0 < abs(value) < _SMALLEST_PARSED:
        factors = (format_double(x, DoubleStyle.TYPED, dialect) for x in (value / _SCALE, _SCALE))
        return f"({' * '.join(factors)})"
    text = repr(value + 0.0)
    if rules.rounds_twice and is_nearly_midway(text, value):
        text = f"{value:#.17g}"
    bare = text.removesuffix(".0")
    double = f"{bare}e0" if rules.needs_exponent and "e" not in text else text
    short = bare if len(bare) < _FEW_CHARACTERS else double
    if not rules.converts_exactly:
        style, short = DoubleStyle.TYPED, bare
    if style is DoubleStyle.TYPED and rules.double:
        return rules.double.format(x=short)
    if style is DoubleStyle.SHORT_RESULT and short == bare:
        return text
    return short if style is DoubleStyle.SHORT else double


def is_nearly_midway(text: str, value: float) -> bool:
    """Return whether text lies nearly midway between two doubles, where SQLite can misread it.

    Text of seventeen digits never does.
    """
    if "e" not in text and len(text.replace(".", "").lstrip("-0")) == 17:
        return False
    return abs(float(Decimal(text) - Decimal(f"{value:.24e}"))) > 0.495 * math.ulp(value)


def format_string(text: str, dialect: SqlDialect) -> str:
    quoted = "'" + text.replace("'", "''") + "'"
    match dialect.literals.escaping:
        case Escaping.BACKSLASH:
            escaped = text.translate(_BACKSLASHED)
            return "'" + re.sub(r"\$(?=[{$])", lambda _: dialect.literals.dollar, escaped) + "'"
        case Escaping.POSTGRES if "\\" in text:
            return "E" + quoted.replace("\\", "\\\\")
        case Escaping.MYSQL if "\\" in text:
            return f"_utf8mb4 X'{text.encode().hex()}'"
        case Escaping.MYSQL if not text.isascii():
            return "_utf8mb4" + quoted
        case Escaping.NATIONAL:
            # A backslash before a line break would join the lines, so the literal ends there.
            return "N" + re.sub(r"(?<=\\)(?=[\r\n])", "' + N'", quoted)
    return quoted


def quote(name: str, dialect: SqlDialect) -> str:
    rules = dialect.names
    opening, closing = rules.quotes[0], rules.quotes[1]
    if rules.letter_case is LetterCase.UPPER and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", name):
        name = name.upper()
    if rules.backslash_escapes:
        return opening + name.replace("\\", "\\\\").replace(closing, "\\" + closing) + closing
    return opening + name.replace(closing, closing * 2) + closing


def comment(text: str) -> str:
    """Make text safe for a comment: inert to engines, to dbt and to clients that split at ;."""
    return re.sub(r"""[\\${}`;'"]|\*/|/\*""", "_", printable(text))
