"""Pictures of a tree, and charts of a model."""

from .plotting import Picture, PictureKind, plot

__all__ = ["Picture", "PictureKind", "plot"]
