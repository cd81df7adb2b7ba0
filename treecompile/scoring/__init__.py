"""Running a model over a table: many rows quickly, and against the table's labels."""

from .evaluation import evaluate
from .labelled import label_if_known, label_of, read_labelled
from .scorer import Scorer

__all__ = ["Scorer", "evaluate", "label_if_known", "label_of", "read_labelled"]
