"""AdaBoost, Bagging and IsolationForest become one forest, if their members are single trees."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble._iforest import _average_path_length

from ...model import Draft, Head, Link, Model, Stats, assemble
from ...support.doubles import last_true
from ...support.errors import UnsupportedError
from ..splits import check_features, in_float32
from .flattening import flatten
from .kinds import kind_of, name_of
from .nodes import TREES, Classes, Features, draft_tree


def plain_trees(ensemble: Any) -> list[Any] | None:
    """Return the members if each is a tree that reads the ensemble's own numbers, or else None."""
    members = [flatten(each) for each in ensemble.estimators_]
    for first, *others in members:
        if others or not kind_of(first, TREES) or getattr(first, "_preprocessor", None):
            return None
    return [first for first, *_ in members]


def _bagged_trees(ensemble: Any, features: Features, classes: Classes) -> Model:
    trees = plain_trees(ensemble) or []
    pairs = zip(trees, ensemble.estimators_features_, strict=True)
    drafts = [_draft(tree, features, columns) for tree, columns in pairs]
    for tree, draft in zip(trees, drafts, strict=True) if classes else ():
        shares, draft.values = draft.values, np.zeros((len(draft.values), len(classes)))
        draft.values[:, tree.classes_] = shares  # a tree's sample may lack a class
    forest = assemble(drafts)
    return Model(in_float32(features), forest, (0.0,) * forest.width, classes, divisor=len(trees))


def _ada_boost(ensemble: Any, features: Features, classes: Classes) -> Model:
    """In SAMME, each tree gives its weight to its class, and takes as much from the others."""
    if not (trees := plain_trees(ensemble)):
        raise UnsupportedError(
            f"{name_of(ensemble)} counts the labels that each {name_of(ensemble.estimators_[0])} "
            "predicts, which only a single tree can give as a sum: fit it with decision trees"
        )
    if len(classes) < 2 or getattr(ensemble, "algorithm", None) == "SAMME.R":
        raise UnsupportedError(f"{name_of(ensemble)} needs two classes, and the SAMME algorithm")
    total, scale = total_weight(ensemble)
    drafts = [draft_tree(tree.tree_, features) for tree in trees]
    for tree, draft, weight in zip(trees, drafts, ensemble.estimator_weights_, strict=False):
        is_chosen = tree.classes_[draft.values.argmax(axis=1), None] == ensemble.classes_
        votes = np.where(is_chosen, weight, -1 / (len(classes) - 1) * weight) * scale
        draft.values = votes if len(classes) > 2 else 2 * votes[:, 1:]
    forest, head = assemble(drafts), Head(Link.SOFTMAX if len(classes) > 2 else Link.SIGMOID)
    divisor = total * (len(classes) - 1)
    return Model(in_float32(features), forest, (0.0,) * forest.width, classes, head, divisor)


def total_weight(ensemble: Any) -> tuple[float, float]:
    """Return AdaBoost's total weight, scaled to at least 1, and the power of two that scaled it."""
    total = float(ensemble.estimator_weights_.sum())
    scale = 2.0 ** max(1 - math.frexp(total)[1], 0)
    return total * scale, scale


def _isolation_forest(forest: Any, features: Features, _classes: Classes) -> Model:
    """The score is a row's mean depth divided by the expected depth. An outlier's label is -1."""
    divisor = len(forest.estimators_) * _average_path_length([forest._max_samples]).item()
    if divisor < 1 or not (trees := plain_trees(forest)):
        raise UnsupportedError("an IsolationForest needs max_samples of 2 or more")
    drafts, has_subsets = [], forest._max_features != len(features)
    for at, (tree, columns) in enumerate(zip(trees, forest.estimators_features_, strict=True)):
        draft = _draft(tree, features, columns if has_subsets else range(len(features)))
        depths = forest._decision_path_lengths[at] + forest._average_path_length_per_tree[at] - 1.0
        draft.values, draft.stats = depths[:, None], Stats(rows=draft.stats.rows)
        drafts.append(draft)
    last_outlier = last_true(lambda score: -(2**-score) - forest.offset_ < 0, 1).item()
    head = Head(Link.ISOLATION, cutoff=last_outlier)
    return Model(in_float32(features), assemble(drafts), (0.0,), (-1, 1), head, divisor)


def _draft(tree: Any, features: Features, columns: Sequence[int]) -> Draft:
    """Read a tree that was fitted on some of the columns."""
    positions = np.asarray(columns)
    check_features(positions, len(features))
    draft = draft_tree(tree.tree_, [features[at] for at in positions])
    draft.feature = positions[draft.feature.clip(min=0)]
    return draft


ENSEMBLES = {
    "AdaBoostClassifier": (_ada_boost, "estimators_"),
    "BaggingClassifier": (_bagged_trees, "estimators_"),
    "BaggingRegressor": (_bagged_trees, "estimators_"),
    "IsolationForest": (_isolation_forest, "offset_"),
}
