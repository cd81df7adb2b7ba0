"""How well a model's predictions match the labels."""

from .classes import class_indices
from .scores import ClassScores, Evaluation, Tally, ValueScores, score_predictions

__all__ = [
    "ClassScores",
    "Evaluation",
    "Tally",
    "ValueScores",
    "class_indices",
    "score_predictions",
]
