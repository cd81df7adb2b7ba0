"""A drawing as a list of shapes, measured in pixels from the top left, and its SVG form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...support.wording import is_wide
from .palette import GREY, INK, SOFT_INK, WHITE, Paint

FONTS = "Helvetica, Arial, 'DejaVu Sans', sans-serif"
LINE_WIDTH = 1.2
MARGIN = 16


Point = Sequence[float]
Anchor = Literal["start", "middle", "end"]


class Line(NamedTuple):
    points: Sequence[Point]
    colour: str = GREY
    width: float = LINE_WIDTH
    is_dashed: bool = False


class Dots(NamedTuple):
    points: Sequence[Point]
    colour: str
    radius: float
    opacity: float


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    edge: str = "none"
    radius: float = 0
    is_dashed: bool = False


class TextStyle(NamedTuple):
    size: float
    colour: str = INK
    is_bold: bool = False

    @property
    def line_height(self) -> float:
        return self.size + 4


class TextLine(NamedTuple):
    x: float
    baseline: float
    text: str
    style: TextStyle
    anchor: Anchor = "start"
    is_rotated: bool = False
    """A rotated text runs upward."""


Lines = list[tuple[str, TextStyle]]

LABEL = TextStyle(12)
CAPTION = TextStyle(12, SOFT_INK)
_TITLE = TextStyle(15, INK, is_bold=True)


@dataclass
class Scene:
    """The lines and dots are drawn first, in their order, then the boxes, and then the texts."""

    title: str
    width: float = 0
    height: float = 0
    marks: list[Line | Dots] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    texts: list[TextLine] = field(default_factory=list)

    def write(self, lines: Lines, x: float, top: float, anchor: Anchor = "start") -> float:
        """Add lines of text below `top`, and return the y at which they end."""
        for text, style in lines:
            self.texts.append(TextLine(x, top + style.size, text, style, anchor))
            top += style.line_height
        return top

    def write_heading(self, captions: Sequence[str], legend: Sequence[tuple[str, Paint]]) -> float:
        """Add the title, the captions and the legend, and return the y at which they end."""
        room = self.width - 2 * MARGIN
        texts = [(self.title, _TITLE), *((caption, CAPTION) for caption in captions)]
        lines = [(line, style) for text, style in texts for line in wrap(text, style, room)]
        x, y = float(MARGIN), self.write(lines, MARGIN, MARGIN - 4) + 6
        for name, paint in legend:
            shown = "".join(wrap(name, LABEL, min(room - 20, 380), most_lines=1))
            width = 17 + text_width(shown, LABEL)
            if x + width > MARGIN + room:
                x, y = MARGIN, y + LABEL.line_height + 2
            self.boxes.append(Box(x, y + 2, 12, 12, paint.fill, paint.edge, radius=2))
            self.write([(shown, LABEL)], x + 17, y)
            x += width + 12
        return y + LABEL.line_height * bool(legend)


# The viewer chooses the font, so assume a wide one. These are the widths of DejaVu Sans, in ems.
_WIDTHS = {
    **dict.fromkeys(" ijlI.,:;'|·/\\J", 0.33),
    **dict.fromkeys('frt()[]-!"', 0.42),
    **dict.fromkeys("cs_z", 0.54),
    **dict.fromkeys("ABCDGHKNOQRUVXZ&", 0.76),
    **dict.fromkeys("w<>=+≤≥≠~^#", 0.84),
    **dict.fromkeys("mMW%@…", 1.0),
}


def text_width(text: str, style: TextStyle) -> float:
    ems = sum(
        _WIDTHS.get(each, 0.635 if each < "\u0100" else 1.3 if is_wide(each) else 0.95)
        for each in text
    )
    return ems * style.size * (1.13 if style.is_bold else 1)


def wrap(text: str, style: TextStyle, width: float, most_lines: int = 4) -> list[str]:
    """Break a text into lines that fit `width`: at spaces, hyphens and underscores if possible."""
    lines = [""]
    for word in re.findall(r"[^ _-]+[ _-]?|.", text):
        for piece in [word] if text_width(word, style) <= width else word:
            if lines[-1] and text_width(lines[-1] + piece.rstrip(), style) > width:
                if len(lines) == most_lines:
                    return [*map(str.strip, lines[:-1]), lines[-1][:-2].strip() + "…"]
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines if line.strip()]


def to_svg(scene: Scene) -> str:
    width, height = _length(scene.width), _length(scene.height)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
    _set(svg, width=width, height=height, viewBox=f"0 0 {width} {height}", font_family=FONTS)
    _add(svg, "title").text = scene.title
    _add(svg, "rect", width=width, height=height, fill=WHITE)
    marks = _add(svg, "g", fill="none", stroke=GREY, stroke_width=LINE_WIDTH)
    for mark in scene.marks:
        if isinstance(mark, Dots):
            group = _add(marks, "g", fill=mark.colour, fill_opacity=mark.opacity, stroke="none")
            for x, y in mark.points:
                _add(group, "circle", cx=x, cy=y, r=mark.radius)
            continue
        points = " ".join(",".join(map(_length, point)) for point in mark.points)
        line = _add(
            marks, "polyline", points=points, stroke_dasharray="4 3" * mark.is_dashed or None
        )
        if (mark.colour, mark.width) != (GREY, LINE_WIDTH):
            _set(line, stroke=mark.colour, stroke_width=mark.width, stroke_linejoin="round")
    boxes = _add(svg, "g", stroke_width=LINE_WIDTH)
    for box in scene.boxes:
        rect = _add(boxes, "rect", x=box.x, y=box.y, width=box.width, height=box.height)
        dashes = "4 3" if box.is_dashed else None
        _set(rect, rx=box.radius or None, fill=box.fill, stroke=box.edge, stroke_dasharray=dashes)
    for x, baseline, text, style, anchor, is_rotated in scene.texts:
        weight = "bold" if style.is_bold else None
        element = _add(svg, "text", x=x, y=baseline, font_size=style.size, font_weight=weight)
        _set(element, fill=style.colour, text_anchor=None if anchor == "start" else anchor)
        turn = f"rotate(-90 {_length(x)} {_length(baseline)})" if is_rotated else None
        _set(element, transform=turn).text = text
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


def _add(parent: Element, tag: str, **attributes: str | float | None) -> Element:
    return _set(SubElement(parent, tag), **attributes)


def _set(element: Element, **attributes: str | float | None) -> Element:
    for name, value in attributes.items():
        if value is not None:
            element.set(name.replace("_", "-"), value if isinstance(value, str) else _length(value))
    return element


def _length(pixels: float) -> str:
    return f"{pixels:.1f}".removesuffix(".0")
