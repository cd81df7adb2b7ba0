"""Spreading a tree's nodes across its levels, as close as they can be without touching."""

from collections.abc import Mapping

from ..outline import Entry

Extent = tuple[float, float]
"""Where something starts and ends, from the point that its branch leads to."""


def spread(entries: list[Entry], extents: Mapping[Entry, Extent], gap: float) -> dict[Entry, float]:
    """Each node's position, with every parent midway between its outer children.

    Subtrees are pushed together until their contours, one extent a level, are `gap` apart.
    """
    contours: dict[Entry, list[Extent]] = {}
    offsets = {entries[0]: 0.0}
    for entry in reversed(entries):
        merged: list[Extent] = []
        for child in entry.children:
            contour = contours.pop(child)
            facing = list(zip(merged, contour, strict=False))
            offsets[child] = shift = max((a[1] - b[0] + gap for a, b in facing), default=0.0)
            merged[: len(facing)] = [(old[0], new[1] + shift) for old, new in facing]
            merged += [(start + shift, end + shift) for start, end in contour[len(facing) :]]
        middle = offsets[entry.children[-1]] / 2 if entry.children else 0.0
        for child in entry.children:
            offsets[child] -= middle
        contours[entry] = [extents[entry], *((a - middle, b - middle) for a, b in merged)]

    positions: dict[Entry, float] = {}
    margin = -min(start for start, _ in contours[entries[0]])
    for entry in entries:
        origin = margin if entry.parent is None else positions[entry.parent]
        positions[entry] = origin + offsets[entry]
    return positions
