"""How well a model's predictions match the labels."""

from .evaluation import class_indices, evaluate, label_of
from .scores import ClassScores, Evaluation, Tally, ValueScores, score_predictions

__all__ = [
    "ClassScores",
    "Evaluation",
    "Tally",
    "ValueScores",
    "class_indices",
    "evaluate",
    "label_of",
    "score_predictions",
]
