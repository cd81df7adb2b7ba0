"""Numbers, names and columns, set for people to read."""

import math
import unicodedata
from collections.abc import Collection, Sequence

from ..model import Label
from ..model.wording import printable


def number(value: float, digits: int = 4) -> str:
    """About `digits` significant digits, but every digit before the point."""
    if value == 0 or not 1e-4 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def signed(value: float, digits: int = 4) -> str:
    return f"+{number(value, digits)}" if value > 0 else number(value, digits)


def percent(share: float, decimals: int = 0) -> str:
    """Only none is 0%, and only all is 100%."""
    step, rounded = 10.0**-decimals, round(share * 100, decimals)
    if rounded == 0 and share > 1e-12:
        return f"<{step:.{decimals}f}%"
    if rounded == 100 and share < 1 - 1e-12:
        return f">{100 - step:.{decimals}f}%"
    return f"{rounded:z.{decimals}f}%"


def class_name(label: Label) -> str:
    return printable(str(label)) or '""'


def listing(items: Sequence[str], most: int) -> str:
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"


def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


def aligned(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> list[str]:
    """Rows as lines of columns, for a terminal. Columns numbered in `right` are flush right."""
    widths = [max(map(_cells, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - _cells(text)) for text, width in zip(row, widths, strict=True)]
        padded = (gaps[i] + text if i in right else text + gaps[i] for i, text in enumerate(row))
        lines.append("  ".join(padded).rstrip())
    return lines


def _cells(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + is_wide(each) for each in text)
