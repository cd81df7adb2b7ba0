"""What a picture says at one node: the label of its branch, and the lines of its card."""

from dataclasses import dataclass, replace

from ..outline import Entry
from ..typesetting import number
from .palette import GREY, INK, SOFT_INK, Paint
from .scene import Style, text_width, wrap

PADDING = 7
BAR_HEIGHT = 5

LABEL = Style(12)
_NOTE = Style(11, SOFT_INK)
_HEADING = Style(12.5, INK, is_bold=True)
_NARROW, _WIDE = 175, 230
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}

Lines = list[tuple[str, Style]]


@dataclass(frozen=True)
class Card:
    label: Lines
    body: Lines
    paint: Paint

    @property
    def label_width(self) -> float:
        return _width(self.label)

    @property
    def label_height(self) -> float:
        return _height(self.label)

    @property
    def width(self) -> float:
        return max(_width(self.body) + 2 * PADDING, 84)

    @property
    def height(self) -> float:
        return _height(self.body) + 2 * PADDING + (BAR_HEIGHT + 3 if self.paint.shares else -2)


def card(entry: Entry, paint: Paint, is_narrow: bool) -> Card:
    """A narrow card takes more lines, for trees that put siblings side by side."""
    verdict, width = entry.verdict, _NARROW if is_narrow else _WIDE
    impurity = "" if verdict.impurity is None else f"impurity {number(verdict.impurity, 3)}"
    figures = [text for text in (verdict.size, impurity) if text]
    if entry.children:
        body = [(f"{entry.column}?", _HEADING), (verdict.headline, LABEL)]
        paint = replace(paint, edge=GREY)
    else:
        body = [(verdict.headline, _HEADING)]
    body += [(text, _NOTE) for text in (figures if is_narrow else [", ".join(figures)])]
    body.append((f"{entry.leaves:,} more leaves" if entry.is_cut else entry.ending, _NOTE))
    return Card(_wrapped(_label(entry, is_narrow), width), _wrapped(body, width), paint)


def _label(entry: Entry, is_narrow: bool) -> Lines:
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


def _wrapped(lines: Lines, width: float) -> Lines:
    return [(part, style) for text, style in lines for part in wrap(text, style, width, 6)]


def _width(lines: Lines) -> float:
    return max((text_width(text, style) for text, style in lines), default=0)


def _height(lines: Lines) -> float:
    return sum(style.leading for _, style in lines)
