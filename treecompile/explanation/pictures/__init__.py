"""Pictures of a tree and charts of a model, saved in the format that the file's suffix names."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...analysis.clauses import ClauseFormatter
from ...model import Model, require_model
from ...model.inputs import Data
from ...runtime import evaluate, label_of, read_for_model
from ...runtime.labelled import LabelOptions
from ...runtime.metrics import ClassificationMetrics
from ...support.errors import OptionError
from ...support.files import PathLike, write_file
from ...support.frames import as_pandas
from ...support.options import choice, named, option, text
from ..nodes import tree_index
from ..options import FullTreeOptions
from ..outline import outline
from . import charts
from .dot import to_dot
from .figures import Draw, draw_scene, render_figure
from .scene import to_svg
from .steps import step_chart
from .tree import tree_scene

_MAX_LEAVES = 64
_MAX_LEAVES_IN_A_NOTEBOOK = 16
_MAX_LEAVES_WITH_MAX_DEPTH = 512
_KINDS = ("tree", "importances", "confusion", "pruning", "steps")


@dataclass(frozen=True)
class PlotOptions(LabelOptions, FullTreeOptions):
    kind: str = option("tree", choice(_KINDS), f"What to draw: {', '.join(_KINDS)}.")
    feature: str | None = option(
        None, text("NAME"), "For steps: the x axis. By default, the most important feature."
    )


@dataclass(frozen=True, repr=False)
class Picture:
    """A picture that can be saved in several formats. A notebook displays it."""

    kind: str
    draw: Draw
    writers: Mapping[str, Callable[[], str]] = field(default_factory=dict)
    """A function for each format that is written without matplotlib."""
    cut: str = ""
    """A sentence that says what was left out of a big tree."""

    def render(self, file_format: str = "svg") -> bytes:
        if file_format in self.writers:
            return self.writers[file_format]().encode()
        if file_format == "dot":
            raise OptionError(f"DOT is for trees: save the {self.kind} chart as .svg, .png or .pdf")
        if file_format not in ("svg", "png", "pdf"):
            raise OptionError(f"unknown format {file_format!r}: use .svg, .png, .pdf or .dot")
        return render_figure(self.draw, file_format, "a chart, a PNG or a PDF")

    def save(self, path: PathLike) -> None:
        write_file(path, self.render(Path(path).suffix.lower().removeprefix(".")))

    def _repr_svg_(self) -> str:
        return self.render().decode()

    def __repr__(self) -> str:
        return f"<Picture: {self.kind}>"


def plot(
    model: Model, path: PathLike | None = None, *, data: Data | None = None, **options: Any
) -> Picture:
    """Draw a tree or a chart, and save it if there is a `path`: .svg, .png, .pdf or .dot.

    `kind` is "tree", "importances", "confusion", "pruning" or "steps". A tree takes `tree`,
    `max_depth` and `full`, as in `show`. "confusion" and "steps" need `data`, a table or a file
    with the `label` column. `feature` chooses the x axis of "steps".
    """
    require_model(model)
    view = PlotOptions.parse(**options)
    if view.kind == "tree":
        limit = _MAX_LEAVES if view.max_depth is None else _MAX_LEAVES_WITH_MAX_DEPTH
        tree = tree_index(model, view.tree)
        picture = tree_picture(model, tree, view.max_depth, math.inf if view.full else limit)
    else:
        picture = Picture(view.kind, _chart(model, data, view))
    if path is not None:
        picture.save(path)
    return picture


def notebook_svg(model: Model) -> str:
    """Draw the largest branches of the first tree. This does not need matplotlib."""
    return tree_picture(model, 0, None, _MAX_LEAVES_IN_A_NOTEBOOK).render().decode()


def tree_picture(model: Model, tree: int, max_depth: int | None, max_leaves: float) -> Picture:
    formatter = ClauseFormatter(model, digits=7, max_categories=5)
    view = outline(model, tree, formatter, max_depth, max_leaves)
    scene = tree_scene(model, view)
    writers = {"svg": partial(to_svg, scene), "dot": partial(to_dot, model, view)}
    return Picture("tree", partial(draw_scene, scene), writers, view.cut)


def _chart(model: Model, data: Data | None, view: PlotOptions) -> Draw:
    if view.kind == "importances":
        return charts.importance_chart(model)
    if view.kind == "pruning":
        return charts.pruning_chart(model)
    if data is None:
        raise OptionError(f"the {view.kind} chart needs {named('data')}", "data")
    label = label_of(model, view.label)
    data = read_for_model(model, as_pandas(data), label)
    if view.kind == "steps":
        return step_chart(model, data, label, view.feature)
    if not isinstance(scored := evaluate(model, data, label), ClassificationMetrics):
        remedy = named("kind", "steps")
        raise OptionError(f"a regression model has no confusion matrix: try {remedy}", "kind")
    return charts.confusion_chart(scored)
