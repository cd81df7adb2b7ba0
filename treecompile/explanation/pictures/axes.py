"""The two frames that charts are drawn in: a pair of axes, and rows of bars."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...support.wording import printable
from ..formatting import number, percent
from .palette import BLUE, GREY, INK, SOFT_INK, Paint
from .scene import (
    CAPTION,
    LABEL,
    MARGIN,
    Box,
    Dots,
    Line,
    Scene,
    TextLine,
    TextStyle,
    text_width,
    wrap,
)

WIDTH = 380

_PLOT_HEIGHT = 200
_GRID = "#e6e9ed"
_TICK = TextStyle(11, SOFT_INK)
_BAR_HEIGHT = 15


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    ticks: Mapping[float, str]

    @classmethod
    def around(
        cls, name: str, values: ArrayLike, text: Callable[[float], str] | None = None
    ) -> "Axis":
        """Make an axis that covers the values, with about five ticks at round numbers."""
        low, high = (float(end(np.clip(values, -1e300, 1e300))) for end in (np.min, np.max))
        if (span := high - low) <= max(1e-9 * abs(high), 1e-300):
            span = abs(high) or 1
            low, high = low - span / 2, high + span / 2
        power = 10.0 ** math.floor(math.log10(span / 5))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= span / 5.5)
        places = (step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1))
        return cls(name, low, high, {x: text(x) if text else number(x, 11) for x in places})

    @classmethod
    def of_shares(cls, name: str, high: float = 1) -> "Axis":
        return cls.around(name, [0, high], lambda x: percent(x, 0 if high > 0.06 else 2))

    def place(self, values: Any, start: float, end: float) -> Any:
        return start + (end - start) * np.clip((values - self.low) / (self.high - self.low), 0, 1)


class Chart:
    """A scene with two axes. Its methods take the data's own coordinates."""

    def __init__(
        self, title: str, caption: str, x: Axis, y: Axis, legend: Mapping[str, str] | None = None
    ) -> None:
        self.scene = scene = Scene(printable(title), WIDTH)
        self._x, self._y = x, y
        keys = [(name, Paint(colour, colour)) for name, colour in (legend or {}).items()]
        self._top = scene.write_heading([printable(caption)], keys) + 10
        self._left = MARGIN + 24 + max((text_width(t, _TICK) for t in y.ticks.values()), default=0)
        self._right, self._bottom = WIDTH - MARGIN - 10, self._top + _PLOT_HEIGHT
        for value, text in y.ticks.items():
            self.line([x.low, x.high], [value, value], _GRID, 1)
            scene.write([(text, _TICK)], self._left - 6, self._place(0, value)[1] - 7, "end")
        self.line([x.low, x.high], [y.low, y.low], GREY, 1)
        free = 0.0
        for value, text in x.ticks.items():
            at, half = self._place(value, 0)[0], text_width(text, _TICK) / 2
            scene.marks.append(Line([(at, self._bottom), (at, self._bottom + 4)]))
            if free <= at - half and at + half < WIDTH:
                scene.write([(text, _TICK)], at, self._bottom + 5, "middle")
                free = at + half + 4
        middle = (self._left + self._right) / 2
        name = _one_line(x.name, self._right - self._left)
        scene.height = scene.write([(name, CAPTION)], middle, self._bottom + 22, "middle") + 10
        name, middle = _one_line(y.name, _PLOT_HEIGHT + 50), self._top + _PLOT_HEIGHT / 2
        scene.texts.append(TextLine(MARGIN + 10, middle, name, CAPTION, "middle", is_rotated=True))

    def line(
        self, xs: ArrayLike, ys: ArrayLike, colour: str, width: float = 2, is_dashed: bool = False
    ) -> None:
        points = self._place(xs, ys)
        # A curve may have a point for each row, so keep only those that move to another pixel.
        is_kept = np.append(np.diff(points.round(), axis=0).any(axis=1), True)
        is_kept[0] = True
        self.scene.marks.append(Line(points[is_kept].tolist(), colour, width, is_dashed))

    def stairs(self, edges: ArrayLike, heights: ArrayLike, colour: str) -> None:
        """Draw a level line between each pair of neighbouring edges."""
        self.line(np.repeat(edges, 2)[1:-1], np.repeat(heights, 2), colour)

    def guide(self, xs: ArrayLike, ys: ArrayLike) -> None:
        """Draw a dashed line to compare with."""
        self.line(xs, ys, GREY, 1.2, is_dashed=True)

    def scatter(self, xs: ArrayLike, ys: ArrayLike) -> None:
        points = np.unique(self._place(xs, ys).round(), axis=0).tolist()
        self.scene.marks.append(Dots(points, BLUE, 2, 0.3))

    def mark(self, xs: ArrayLike, ys: ArrayLike, colour: str = INK) -> None:
        self.scene.marks.append(Dots(self._place(xs, ys).tolist(), colour, 3.5, 1))

    def _place(self, xs: Any, ys: Any) -> Any:
        across = self._x.place(np.asarray(xs), self._left, self._right)
        return np.stack([across, self._y.place(np.asarray(ys), self._bottom, self._top)], axis=-1)


class Bar(NamedTuple):
    name: str
    text: str
    end: float
    start: float = 0
    colour: str = BLUE


def bar_chart(
    title: str, caption: str, bars: Sequence[Bar], width: float = WIDTH, is_chain: bool = False
) -> Scene:
    """Draw a row for each bar. In a chain, a line joins each bar's end to the next one's start."""
    scene = Scene(printable(title), width)
    y = scene.write_heading([printable(caption)], []) + 4
    names = [wrap(printable(bar.name), LABEL, 0.42 * width, most_lines=2) or [""] for bar in bars]
    left = MARGIN + 8 + max(text_width(line, LABEL) for name in names for line in name)
    right = width - MARGIN - 8 - max(text_width(bar.text, CAPTION) for bar in bars)
    axis = Axis.around("", [end for bar in bars for end in (bar.start, bar.end)])
    if not any(bar.start or bar.end for bar in bars):
        axis = Axis.around("", [0, 1])
    ends = []
    for bar, name in zip(bars, names, strict=True):
        bottom = scene.write([(line, LABEL) for line in name], left - 8, y, "end")
        middle, (start, end) = (
            (y + bottom) / 2,
            axis.place(np.array([bar.start, bar.end]), left, right),
        )
        length = max(abs(end - start), 2)
        top = middle - _BAR_HEIGHT / 2
        scene.boxes.append(Box((start + end - length) / 2, top, length, _BAR_HEIGHT, bar.colour))
        scene.write([(bar.text, CAPTION)], width - MARGIN, middle - LABEL.line_height / 2, "end")
        ends.append((end, middle))
        y = bottom + 6
    if is_chain:
        scene.marks += [Line([(x, above), (x, below)]) for (x, above), (_, below) in pairwise(ends)]
    elif axis.low < 0:
        zero = axis.place(0, left, right)
        scene.marks.append(Line([(zero, ends[0][1] - 11), (zero, ends[-1][1] + 11)]))
    scene.height = y + MARGIN - 6
    return scene


def _one_line(text: str, width: float) -> str:
    return "".join(wrap(printable(text), CAPTION, width, most_lines=1))
