"""How well a model's predictions match the labels."""

from .evaluation import class_indices, evaluate
from .scores import ClassScores, Evaluation, Tally, ValueScores, score_predictions

__all__ = [
    "ClassScores",
    "Evaluation",
    "Tally",
    "ValueScores",
    "class_indices",
    "evaluate",
    "score_predictions",
]
