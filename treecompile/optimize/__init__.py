"""Exact simplification: smaller trees that give every row the same scores, bit for bit."""

from collections.abc import Callable

from ..model import Model
from .branches import drop_unreachable_branches, merge_equal_leaves, merge_equal_subtrees
from .trees import drop_constant_trees

__all__ = ["PASSES", "simplify"]

PASSES: tuple[Callable[[Model], Model], ...] = (
    drop_unreachable_branches,
    merge_equal_leaves,
    merge_equal_subtrees,
    drop_constant_trees,
)
"""The passes, in an order that needs one round: each creates work only for later passes."""


def simplify(model: Model) -> Model:
    """Remove splits and trees that affect no score. If there are none, return `model` itself.

    A feature stays in the model even if no split tests it any more, so rows keep their shape.
    """
    for simplification in PASSES:
        model = simplification(model)
    return model
