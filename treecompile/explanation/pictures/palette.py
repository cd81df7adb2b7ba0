"""Colours that colour-blind readers can tell apart. The text always repeats what a colour means."""

import math
from typing import NamedTuple

from ...model import Model
from ..formatting import class_name, number, signed
from ..nodes import NodeSummary, each_tree_predicts
from ..outline import TreeEntry

# The Okabe-Ito palette, without black.
CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
BLUE = CLASS_COLOURS[0]
RED = CLASS_COLOURS[5]
OTHER_CLASSES = "#c4c8cd"  # a darker grey looks like the pink to some readers
GREY = "#9aa3ad"
INK = "#1b222b"
SOFT_INK = "#39424d"
WHITE = "#ffffff"

_DEEPEST_TINT = 0.42  # SOFT_INK is still legible on every colour at this strength


def tint(colour: str, strength: float) -> str:
    """Mix a colour with white. Strength 0 gives white, and strength 1 gives the colour."""
    mixed = (round(255 + (part - 255) * strength) for part in bytes.fromhex(colour[1:]))
    return "#" + bytes(mixed).hex()


class Paint(NamedTuple):
    fill: str
    edge: str
    shares: tuple[tuple[str, float], ...] = ()
    """The colour and the length of each part of the bar that shows the class probabilities."""


class Colouring:
    """The colours of an outline's nodes, which show their class or their value."""

    def __init__(self, model: Model, entries: list[TreeEntry]) -> None:
        self._model = model
        self._is_signed = not each_tree_predicts(model)
        self._by_class = bool(model.classes) and not self._is_signed
        values = [value for entry in entries for value in entry.summary.outputs[:1]]
        values = list(filter(math.isfinite, values)) or [0.0]
        self._low, self._high = min(values), max(values)
        # A library may put the base score into its first tree, so white is the root's value, not 0.
        self._middle = values[0] if entries[0].summary.outputs else (self._low + self._high) / 2
        coloured = list(range(len(model.classes)))
        if self._by_class and (shares := entries[0].summary.outputs):
            # Readers cannot tell more colours apart, so only the most common classes get one.
            coloured = sorted(sorted(coloured, key=lambda i: -shares[i])[: len(CLASS_COLOURS)])
        self._colour_of = dict(zip(coloured, CLASS_COLOURS, strict=False))

    def paint(self, summary: NodeSummary) -> Paint:
        if not summary.outputs:
            return Paint(WHITE, GREY)
        if summary.class_index is None:
            return self._paint_value(summary.outputs[0])
        colour = self._colour_of.get(summary.class_index, OTHER_CLASSES)
        total = sum(max(share, 0) for share in summary.outputs) or 1
        shares = {c: max(summary.outputs[i], 0) / total for i, c in self._colour_of.items()}
        shares[OTHER_CLASSES] = 1 - sum(shares.values())
        certainty = min(max(summary.outputs[summary.class_index], 0), 1)
        return Paint(
            fill=tint(colour, 0.06 + (_DEEPEST_TINT - 0.12) * certainty**2),
            edge=colour,
            shares=tuple((colour, share) for colour, share in shares.items() if share > 0.002),
        )

    def legend(self) -> list[tuple[str, Paint]]:
        if self._by_class:
            names = {class_name(self._model.classes[i]): c for i, c in self._colour_of.items()}
            others = [("other classes", OTHER_CLASSES)] * (len(names) < len(self._model.classes))
            return [(name, Paint(colour, colour)) for name, colour in [*names.items(), *others]]
        format_value = signed if self._is_signed else number
        low, high = self._low, self._high
        middle = self._middle if self._is_signed else (low + high) / 2
        stops = dict.fromkeys([low, (low + middle) / 2, middle, (middle + high) / 2, high])
        return [(format_value(value, 3), self._paint_value(value)) for value in stops]

    def _paint_value(self, value: float) -> Paint:
        if self._is_signed:
            colour, end = (BLUE, self._high) if value >= self._middle else (RED, self._low)
            strength = (value - self._middle) / (end - self._middle or 1)
        else:
            colour, strength = BLUE, (value - self._low) / ((self._high - self._low) or 1)
        strength = strength if 0 <= strength <= 1 else 1  # a link can overflow
        return Paint(tint(colour, 0.03 + (_DEEPEST_TINT - 0.03) * strength), colour)
