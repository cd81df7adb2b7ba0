"""Small pieces of English that messages and generated comments share."""

import unicodedata
from collections.abc import Collection, Sequence


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """Write a count with its noun, such as "1 tree" or "2,000 trees"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def printable(text: str) -> str:
    """Put text on one line, and escape control characters so that a terminal ignores them."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def plain_number(value: float) -> str:
    """Return the shortest decimal that reads back as the same double, without ".0"."""
    return repr(float(value)).removesuffix(".0")


def listing(items: Sequence[str], most: int) -> str:
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"


def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF"


def aligned(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> list[str]:
    """Format a table as lines for a terminal. The columns listed in `right` align right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pads = [" " * (width - _width(text)) for text, width in zip(row, widths, strict=True)]
        padded = (pads[i] + text if i in right else text + pads[i] for i, text in enumerate(row))
        lines.append("  ".join(padded).rstrip())
    return lines


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + is_wide(each) for each in text)
