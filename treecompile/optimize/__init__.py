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
"""In this order, each can leave work for the later ones, and none for the earlier."""


def simplify(model: Model) -> Model:
    """The model without the tests and trees that decide nothing; itself, if it has none.

    Features stay listed even if no test is left on them, so that rows keep their shape.
    """
    for simplification in PASSES:
        model = simplification(model)
    return model
