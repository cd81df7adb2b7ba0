"""Pictures of a tree and charts of a model, saved in the format that the file's suffix names."""

import math
from dataclasses import dataclass
from typing import Any

from ...model import Model, require_model
from ...model.inputs import Data
from ...runtime.labelled import LabelOptions
from ...support.errors import OptionError
from ...support.files import PathLike, require_path
from ...support.options import choice, named, option, text, whole
from ..nodes import tree_index
from ..options import FullTreeOptions
from .picture import Picture, tree_picture

__all__ = ["KINDS_WITH_LABEL", "Picture", "PlotOptions", "notebook_svg", "plot"]

_MAX_LEAVES = 64
_MAX_LEAVES_IN_A_NOTEBOOK = 16
_MAX_LEAVES_WITH_MAX_DEPTH = 512
KINDS_WITH_LABEL = "confusion", "roc", "precision-recall", "cutoff", "calibration", "lift", "steps"
_KINDS = "tree", "importances", "pruning", "waterfall", "shap", "effect", *KINDS_WITH_LABEL


@dataclass(frozen=True)
class PlotOptions(LabelOptions, FullTreeOptions):
    kind: str = option("tree", choice(_KINDS), f"What to draw: {', '.join(_KINDS)}.")
    feature: str | None = option(
        None, text("NAME"), "For effect and steps: the x axis. By default, the most important one."
    )
    row: int | None = option(None, whole(1), "Draw the waterfall of this row, counted from 1.")


def plot(
    model: Model, path: PathLike | None = None, *, data: Data | None = None, **options: Any
) -> Picture:
    """Draw a tree or a chart, and save it if there is a `path`: .svg, .png, .pdf or .dot.

    The `kind` "tree" takes `tree`, `max_depth` and `full`, as in `show`. "importances" and
    "pruning" need only the model. "waterfall" (of one `row`), "shap" and "effect" (of one
    `feature`) need `data`, a table or a file. "confusion", "roc", "precision-recall", "cutoff",
    "calibration", "lift" and "steps" (along one `feature`) also need its `label` column.
    """
    require_model(model)
    if path is not None:
        require_path(path, ": a table is data=")
    if options.get("row") is not None and options.get("kind") is None:
        options["kind"] = "waterfall"
    view = PlotOptions.parse(**options)
    if view.row is not None and view.kind != "waterfall":
        raise OptionError(f"{named('row')} is for {named('kind', 'waterfall')}", "row")
    if view.feature is not None and view.kind not in ("effect", "steps"):
        kinds = f"{named('kind', 'effect')} or {named('kind', 'steps')}"
        raise OptionError(f"{named('feature')} is for {kinds}", "feature")
    if view.kind == "tree":
        limit = _MAX_LEAVES if view.max_depth is None else _MAX_LEAVES_WITH_MAX_DEPTH
        tree = tree_index(model, view.tree)
        picture = tree_picture(model, tree, view.max_depth, math.inf if view.full else limit)
    else:
        from .kinds import draw_chart  # a tree needs neither metrics nor SHAP

        scene = draw_chart(model, data, view.kind, view.label, view.feature, view.row)
        picture = Picture(view.kind, scene)
    if path is not None:
        picture.save(path)
    return picture


def notebook_svg(model: Model) -> str:
    """Draw the largest branches of the first tree."""
    return tree_picture(model, 0, None, _MAX_LEAVES_IN_A_NOTEBOOK).render().decode()
