"""Pictures of a tree, and charts of a model."""

from .plotting import Picture, PictureKind, notebook_svg, plot

__all__ = ["Picture", "PictureKind", "notebook_svg", "plot"]
