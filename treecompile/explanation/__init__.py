"""Showing what a model does, and why a row gets its prediction: as text, JSON and pictures."""

from typing import TYPE_CHECKING

from ..support.lazy import lazy_exports
from .importances import importances

if TYPE_CHECKING:
    from .pictures import Picture, notebook_svg, plot
    from .row import Explanation, explain
    from .terminal import show

__all__ = ["Explanation", "Picture", "explain", "importances", "notebook_svg", "plot", "show"]

__getattr__ = lazy_exports(  # so that each command loads only its own part
    __name__,
    dict.fromkeys(["Picture", "notebook_svg", "plot"], "pictures")
    | dict.fromkeys(["Explanation", "explain"], "row")
    | {"show": "terminal"},
)
