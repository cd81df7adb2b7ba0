"""The Reingold-Tilford tidy tree layout, for nodes of different sizes."""

from ..outline import TreeEntry

Positions = dict[TreeEntry, float]
Extent = tuple[float, float]
"""An extent is where a node starts and ends along its level, relative to its position."""


def tidy_positions(extents: dict[TreeEntry, Extent], gap: float) -> Positions:
    """Place each node along its level. A parent is centred between its outer children.

    Subtrees are pushed together until their contours (an extent for each level) are `gap` apart.
    """
    entries = list(extents)  # in preorder
    contours: dict[TreeEntry, list[Extent]] = {}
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

    positions: Positions = {}
    margin = -min(start for start, _ in contours[entries[0]])
    for entry in entries:
        origin = margin if entry.parent is None else positions[entry.parent]
        positions[entry] = origin + offsets[entry]
    return positions
