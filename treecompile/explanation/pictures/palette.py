"""Colours that stay apart for colour-blind readers. Words always say what a colour says."""

import math
from dataclasses import dataclass

from ...model import Model
from ..outline import Entry
from ..typesetting import class_name, number, signed
from ..verdicts import Verdict, trees_predict

# Masataka Okabe and Kei Ito's set, less black.
CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
BLUE = CLASS_COLOURS[0]
RED = CLASS_COLOURS[5]
OTHER_CLASSES = "#c4c8cd"  # light, since a middling grey passes for the pink
GREY = "#9aa3ad"
INK = "#1b222b"
SOFT_INK = "#39424d"
WHITE = "#ffffff"

_DEEPEST_TINT = 0.42  # leaves SOFT_INK legible on every colour


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white: all white at strength 0."""
    mixed = (round(255 + (part - 255) * strength) for part in bytes.fromhex(colour[1:]))
    return "#" + bytes(mixed).hex()


@dataclass(frozen=True)
class Paint:
    fill: str
    edge: str
    shares: tuple[tuple[str, float], ...] = ()
    """For a bar of the class shares: a colour and its share."""


class Colouring:
    """Colours one outline by class or by value."""

    def __init__(self, model: Model, entries: list[Entry]) -> None:
        self._model = model
        self._is_signed = not trees_predict(model)
        self._by_class = bool(model.classes) and not self._is_signed
        values = [value for entry in entries for value in entry.verdict.outputs[:1]]
        values = list(filter(math.isfinite, values)) or [0.0]
        self._low, self._high = min(values), max(values)
        coloured = list(range(len(model.classes)))
        if self._by_class and (shares := entries[0].verdict.outputs):
            # No more colours can be told apart, so the commonest classes get them.
            coloured = sorted(sorted(coloured, key=lambda i: -shares[i])[: len(CLASS_COLOURS)])
        self._colour_of = dict(zip(coloured, CLASS_COLOURS, strict=False))

    def paint(self, verdict: Verdict) -> Paint:
        if not verdict.outputs:
            return Paint(WHITE, GREY)
        if verdict.class_index is None:
            return self._paint_value(verdict.outputs[0])
        colour = self._colour_of.get(verdict.class_index, OTHER_CLASSES)
        total = sum(max(share, 0) for share in verdict.outputs) or 1
        shares = {c: max(verdict.outputs[i], 0) / total for i, c in self._colour_of.items()}
        shares[OTHER_CLASSES] = 1 - sum(shares.values())
        certainty = min(max(verdict.outputs[verdict.class_index], 0), 1)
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
        spell = signed if self._is_signed else number
        stops = dict.fromkeys(self._low + (self._high - self._low) * i / 4 for i in range(5))
        return [(spell(value, 3), self._paint_value(value)) for value in stops]

    def _paint_value(self, value: float) -> Paint:
        if self._is_signed:
            colour = BLUE if value > 0 else RED
            strength = abs(value) / (max(self._high, -self._low) or 1)
        else:
            colour, strength = BLUE, (value - self._low) / ((self._high - self._low) or 1)
        strength = strength if 0 <= strength <= 1 else 1  # a link can overflow
        return Paint(tint(colour, 0.03 + (_DEEPEST_TINT - 0.03) * strength), colour)
