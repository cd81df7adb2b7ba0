"""Drawing a tree: from the top down if that fits on a page, or else from left to right."""

from collections.abc import Callable
from itertools import accumulate

from ...model import Model
from ..outline import Outline, TreeEntry
from ..summary import title
from .cards import BAR_HEIGHT, PADDING, Card, card
from .layout import Positions, tidy_positions
from .palette import Colouring
from .scene import MARGIN, Box, Line, Scene

_MIN_WIDTH = 420
_WIDEST_TOP_DOWN = 1300
_LEVEL_GAP = 36

Cards = dict[TreeEntry, Card]


def tree_scene(model: Model, view: Outline) -> Scene:
    entries, colouring = view.entries, Colouring(model, view.entries)
    paints = {entry: colouring.paint(entry.summary) for entry in entries}
    cards = {entry: card(entry, paints[entry], is_narrow=True) for entry in entries}
    halves = {entry: max(each.width, each.label_width) / 2 for entry, each in cards.items()}
    across = tidy_positions({entry: (-half, half) for entry, half in halves.items()}, gap=12)
    width = max(across[entry] + halves[entry] for entry in entries)
    is_top_down = width <= _WIDEST_TOP_DOWN
    if not is_top_down:
        cards = {entry: card(entry, paints[entry], is_narrow=False) for entry in entries}
        columns = _level_sizes(cards, lambda each: max(each.width, each.label_width))
        width = sum(columns) + _LEVEL_GAP * (len(columns) - 1)

    scene = Scene(title(model), width=max(width, _MIN_WIDTH) + 2 * MARGIN)
    top = scene.write_heading([view.caption, view.cut], colouring.legend()) + 14
    if is_top_down:
        left = (scene.width - width) / 2
        _draw_top_down(scene, cards, {entry: left + x for entry, x in across.items()}, top)
    else:
        _draw_sideways(scene, cards, columns, top)
    scene.height = max(box.y + box.height for box in scene.boxes) + MARGIN
    return scene


def _level_sizes(cards: Cards, size: Callable[[Card], float]) -> list[float]:
    sizes = [0.0] * (1 + max(entry.depth for entry in cards))
    for entry, each in cards.items():
        sizes[entry.depth] = max(sizes[entry.depth], size(each))
    return sizes


def _draw_top_down(scene: Scene, cards: Cards, middles: Positions, top: float) -> None:
    labels = _level_sizes(cards, lambda each: each.label_height)
    heights = _level_sizes(cards, lambda each: each.height)
    steps = (above + _LEVEL_GAP + label for above, label in zip(heights, labels[1:], strict=False))
    tops = list(accumulate(steps, initial=top))
    for entry, each in cards.items():
        x, y = middles[entry], tops[entry.depth]
        if (parent := entry.parent) is not None:
            stem = middles[parent], tops[parent.depth] + cards[parent].height
            fork = tops[parent.depth] + heights[parent.depth] + _LEVEL_GAP / 2
            label_top = y - each.label_height - 3
            scene.marks.append(Line([stem, (stem[0], fork), (x, fork), (x, label_top - 1)]))
            scene.write(each.label, x, label_top, "middle")
        _draw_card(scene, entry, each, x - each.width / 2, y, each.width)


def _draw_sideways(scene: Scene, cards: Cards, widths: list[float], top: float) -> None:
    extents = {e: (-c.height / 2 - c.label_height - 2, c.height / 2) for e, c in cards.items()}
    middles = tidy_positions(extents, gap=12)
    lefts = list(accumulate((width + _LEVEL_GAP for width in widths), initial=float(MARGIN)))
    for entry, each in cards.items():
        x, y = lefts[entry.depth], top + middles[entry]
        if (parent := entry.parent) is not None:
            fork, stem = x - _LEVEL_GAP / 2, top + middles[parent]
            scene.marks.append(Line([(x - _LEVEL_GAP, stem), (fork, stem), (fork, y), (x, y)]))
            scene.write(each.label, x + 1, y + extents[entry][0])
        _draw_card(scene, entry, each, x, y - each.height / 2, widths[entry.depth])


def _draw_card(
    scene: Scene, entry: TreeEntry, each: Card, x: float, y: float, width: float
) -> None:
    paint, radius = each.paint, 2 if entry.children else 8
    scene.boxes.append(Box(x, y, width, each.height, paint.fill, paint.edge, radius, entry.is_cut))
    scene.write(each.body, x + width / 2, y + PADDING - 2, "middle")
    start, bar_top = x + PADDING, y + each.height - PADDING - BAR_HEIGHT
    for colour, share in paint.shares:
        length = share * (width - 2 * PADDING)
        scene.boxes.append(Box(start, bar_top, length, BAR_HEIGHT, colour))
        start += length
