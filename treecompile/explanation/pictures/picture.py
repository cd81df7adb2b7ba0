"""The Picture that `plot` returns, and the picture of a tree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...analysis.clauses import ClauseFormatter
from ...model import Model
from ...support.errors import OptionError
from ...support.files import PathLike, write_file
from ..outline import outline
from .dot import to_dot
from .figures import render_figure
from .scene import Scene, to_svg
from .tree import tree_scene

DIGITS = 7
"""Pictures and pages round thresholds to this many digits."""


@dataclass(frozen=True, repr=False)
class Picture:
    """A picture that can be saved in several formats. A notebook displays it."""

    kind: str
    scene: Scene
    write_dot: Callable[[], str] | None = None
    cut: str = ""
    """A sentence that says what was left out of a big tree."""

    def render(self, file_format: str = "svg") -> bytes:
        if file_format == "svg":
            return to_svg(self.scene).encode()
        if file_format in ("png", "pdf"):
            return render_figure(self.scene, file_format)
        if file_format != "dot":
            raise OptionError(f"unknown format {file_format!r}: use .svg, .png, .pdf or .dot")
        if self.write_dot is None:
            raise OptionError(f"DOT is for trees: save the {self.kind} chart as .svg, .png or .pdf")
        return self.write_dot().encode()

    def save(self, path: PathLike) -> None:
        write_file(path, self.render(Path(path).suffix.lower().removeprefix(".")))

    def _repr_svg_(self) -> str:
        return self.render().decode()

    def __repr__(self) -> str:
        return f"<Picture: {self.kind}>"


def tree_picture(model: Model, tree: int, max_depth: int | None, max_leaves: float) -> Picture:
    formatter = ClauseFormatter(model, DIGITS, max_categories=5)
    view = outline(model, tree, formatter, max_depth, max_leaves)
    return Picture("tree", tree_scene(model, view), partial(to_dot, model, view), view.cut)
