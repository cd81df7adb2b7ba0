"""Seeing a model, and why it answers as it does: as text, as data and as pictures."""

from .importances import importances
from .pictures import Picture, notebook_svg, plot
from .row import Explanation, explain
from .terminal import show

__all__ = ["Explanation", "Picture", "explain", "importances", "notebook_svg", "plot", "show"]
