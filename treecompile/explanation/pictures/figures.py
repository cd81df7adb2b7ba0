"""Saving a scene as PNG or PDF, with matplotlib."""

import io
import math
import warnings
from typing import Any

import numpy as np

from ...support.errors import import_extra
from .palette import WHITE
from .scene import LINE_WIDTH, Dots, Scene

_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 72 / _PIXELS_PER_INCH
_MAX_PIXELS = 40e6
_MAX_SIDE = 60_000
_STYLE = {
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "pdf.fonttype": 42,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
}
# Without a date in it, the same picture always gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "png": {}}
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def render_figure(scene: Scene, file_format: str) -> bytes:
    import_extra("matplotlib", "plot", "a PNG or a PDF")
    from matplotlib import style
    from matplotlib.figure import Figure

    stream = io.BytesIO()
    width, height = scene.width / _PIXELS_PER_INCH, scene.height / _PIXELS_PER_INCH
    max_dpi = min(math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The picture shows a box for such a glyph, and the manual says to use SVG instead.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = Figure((width, height), facecolor=WHITE)
        _draw(scene, figure.add_axes((0, 0, 1, 1), xlim=(0, scene.width), ylim=(scene.height, 0)))
        dpi = min(2 * _PIXELS_PER_INCH, max_dpi)
        figure.savefig(stream, format=file_format, dpi=dpi, metadata=_METADATA[file_format])
    return stream.getvalue()


def _draw(scene: Scene, axes: Any) -> None:
    from matplotlib.collections import PatchCollection
    from matplotlib.patches import FancyBboxPatch

    def stroke(width: float, is_dashed: bool) -> dict[str, Any]:
        return {"linewidth": width * _POINTS_PER_PIXEL, "linestyle": "--" if is_dashed else "-"}

    axes.set_axis_off()
    look: dict[str, Any]
    for mark in scene.marks:
        if isinstance(mark, Dots):
            size = 2 * mark.radius * _POINTS_PER_PIXEL
            look = {"marker": "o", "ms": size, "mew": 0, "alpha": mark.opacity, "linestyle": ""}
        else:
            look = stroke(mark.width, mark.is_dashed)
        axes.plot(*np.transpose(mark.points), color=mark.colour, zorder=1, **look)
    patches = []
    for x, y, width, height, fill, edge, radius, is_dashed in scene.boxes:
        look = {"facecolor": fill, "edgecolor": edge, **stroke(LINE_WIDTH, is_dashed)}
        shape = f"round,pad=0,rounding_size={radius}"
        patches.append(FancyBboxPatch((x, y), width, height, shape, **look))
    axes.add_collection(PatchCollection(patches, match_original=True, zorder=2))
    for x, baseline, text, (size, colour, is_bold), anchor, is_rotated in scene.texts:
        font = {"size": size * _POINTS_PER_PIXEL, "weight": "bold" if is_bold else "normal"}
        turn = {"rotation": 90 * is_rotated, "rotation_mode": "anchor"}
        axes.text(x, baseline, text, color=colour, ha=_ALIGNMENTS[anchor], **font, **turn)
