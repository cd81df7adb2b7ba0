"""Adding up a run of trees, in their order, from an expression for each tree's leaf."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ...model import Forest, Model
from .spelling import wrapped


@dataclass(frozen=True)
class Sum:
    terms: Sequence[str]
    by_score: dict[int, list[str]]
    """The terms, by the first score that they add to."""
    offsets: str
    score_names: str
    leaf_names: str


def plan_sum(model: Model, terms: Sequence[str], first_tree: int = 0) -> Sum:
    offsets = model.forest.offsets[first_tree : first_tree + len(terms)].tolist()
    by_score = defaultdict(list)
    for offset, term in zip(offsets, terms, strict=True):
        by_score[offset].append(term)

    def numbered(stem: str) -> str:
        return wrapped([f"{stem}_{index}" for index in range(model.n_scores)], 1, 20)

    listed = wrapped(list(map(str, offsets)), 1)
    return Sum(terms, by_score, listed, numbered("score"), numbered("leaf"))


def leaf_texts(forest: Forest) -> list[str]:
    """Each leaf as a number, or as a tuple of them."""
    if forest.width == 1:
        return list(map(repr, forest.leaf_values[:, 0].tolist()))
    return list(map(repr, map(tuple, forest.leaf_values.tolist())))
