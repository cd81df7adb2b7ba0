"""The IR: columns, features, trees and the head; model.json; and the reference evaluator."""

from .columns import UNSEEN, Column, ColumnType, Seen
from .draft import Draft, assemble
from .features import Feature, Formula, Span
from .forest import NONE, Forest, Stats
from .head import Head
from .labels import Label
from .links import Link
from .lookups import LookupTable
from .model import Model, Source, Task, require_model

__all__ = [
    "NONE", "UNSEEN", "Column", "ColumnType", "Draft", "Feature", "Forest", "Formula", "Head",
    "Label", "Link", "LookupTable", "Model", "Seen", "Source", "Span", "Stats", "Task",
    "assemble", "require_model",
]  # fmt: skip
