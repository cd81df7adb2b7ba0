"""The IR: its validation, model.json, the reference evaluator and the if-else view."""

from .draft import Draft, assemble
from .features import UNSEEN, Feature, Kind, Span
from .forest import NONE, Forest, Stats
from .links import Link
from .model import Label, Model, Source, Task, require_model

__all__ = [
    "NONE",
    "UNSEEN",
    "Draft",
    "Feature",
    "Forest",
    "Kind",
    "Label",
    "Link",
    "Model",
    "Source",
    "Span",
    "Stats",
    "Task",
    "assemble",
    "require_model",
]
