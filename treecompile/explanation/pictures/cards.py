"""The card that a picture shows for one node, with the label of the branch that leads to it."""

from typing import NamedTuple

from ..formatting import number
from ..outline import TreeEntry
from .palette import GREY, INK, SOFT_INK, Paint
from .scene import LABEL, Lines, TextStyle, text_width, wrap

PADDING = 7
BAR_HEIGHT = 5

_NOTE = TextStyle(11, SOFT_INK)
_HEADING = TextStyle(12.5, INK, is_bold=True)
_SMALLEST, _NARROW, _WIDE = 84, 175, 230  # widths in pixels
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}


class Card(NamedTuple):
    label: Lines
    label_width: float
    label_height: float
    body: Lines
    width: float
    height: float
    paint: Paint


def card(entry: TreeEntry, paint: Paint, is_narrow: bool) -> Card:
    """Lay out a node's card. A top-down tree needs narrow cards, which have more lines."""
    summary, room = entry.summary, _NARROW if is_narrow else _WIDE
    impurity = "" if summary.impurity is None else f"impurity {number(summary.impurity, 3)}"
    figures = [text for text in (summary.size, impurity) if text]
    if entry.children:
        body = [(f"{entry.feature_name}?", _HEADING), (summary.headline, LABEL)]
        paint = paint._replace(edge=GREY)
    else:
        body = [(summary.headline, _HEADING)]
    body += [(text, _NOTE) for text in (figures if is_narrow else [", ".join(figures)])]
    body.append((f"{entry.leaves:,} more leaves" if entry.is_cut else entry.note, _NOTE))
    body, width, height = _fit(body, room)
    width = max(width + 2 * PADDING, _SMALLEST)
    height += 2 * PADDING + (BAR_HEIGHT + 3 if paint.shares else -2)
    return Card(*_fit(_label(entry, is_narrow), room), body, width, height, paint)


def _label(entry: TreeEntry, is_narrow: bool) -> Lines:
    if entry.phrase is None:
        return []
    before, after, also = entry.phrase
    operator, operand = after.split(" ", 1)
    test = f"{_SIGNS.get(operator, operator)} {operand}"
    if before:
        test = f"{before.replace('<=', '≤')}x {test}"
    otherwise = " ".join(f"or {word}" for word in also)
    joined = f"{test} ({otherwise})"
    if also and not is_narrow and text_width(joined, LABEL) <= _WIDE:
        return [(joined, LABEL)]
    return [(test, LABEL), (otherwise, _NOTE)]


def _fit(texts: Lines, room: float) -> tuple[Lines, float, float]:
    """Wrap the texts, and measure the width and the height of the result."""
    lines = [(line, style) for text, style in texts for line in wrap(text, style, room, 6)]
    width = max((text_width(*line) for line in lines), default=0)
    return lines, width, sum(style.line_height for _, style in lines)
