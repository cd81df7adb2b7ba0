"""A wrapper reads a classifier's `decision_function` or its probabilities, and may cut them."""

import re
from dataclasses import replace
from typing import Any

from ...model import Head, Model
from ...support.errors import UnsupportedError
from ..formats import ModelFormat, library_of
from .ensembles import total_weight
from .float32_sums import safe_threshold
from .kinds import kind_of, name_of


def as_decision_function(model: Model, estimator: Any) -> Model:
    """Make `decision_function` the outputs of the model of an estimator that wraps no other."""
    factor, divisor = 1.0, model.divisor
    if kind_of(estimator, ("GradientBoostingClassifier",)) and estimator.loss == "exponential":
        factor = 2.0
    elif kind_of(estimator, ("AdaBoostClassifier",)):
        divisor, _ = total_weight(estimator)
    elif library_of(estimator) is ModelFormat.LIGHTGBM:
        header = estimator.booster_.model_to_string(num_iteration=1)
        found = re.search(r"^objective=.* sigmoid:(\S+)", header, re.MULTILINE)
        factor, divisor = float(found[1]) if found else 1.0, 1  # raw scores are never averaged
    elif not kind_of(estimator, ("GradientBoostingClassifier", "HistGradientBoostingClassifier")):
        raise UnsupportedError(f"the decision_function of {name_of(estimator)} is not supported")
    forest = replace(model.forest, leaf_values=model.forest.leaf_values / factor)
    base = tuple(score / factor for score in model.base)
    return replace(model, forest=forest, base=base, divisor=divisor, head=Head())


def second_class_only(model: Model) -> Model:
    """Drop the first class's score from a forest of two classes. Leave other models as they are."""
    if (model.n_scores, model.forest.width, model.head.without_decision()) != (2, 2, Head()):
        return model
    forest = replace(model.forest, leaf_values=model.forest.leaf_values[:, 1:].copy())
    return replace(model, forest=forest, base=model.base[1:], head=Head(cutoff=0.5))


def with_probability_threshold(model: Model, threshold: float, positive: int) -> Model:
    """The class at `positive` wins where its probability is at least the threshold."""
    threshold = safe_threshold(model, threshold) if model.source.float32_sums else threshold
    head = replace(model.head.without_decision(), threshold=threshold, threshold_class=positive)
    return replace(model, head=head)


def with_score_threshold(model: Model, decision: Model, threshold: float, positive: int) -> Model:
    """The class at `positive` wins where its `decision_function` is at least the threshold."""
    if not (model.is_binary and model.head.is_plain):
        raise UnsupportedError(
            "a threshold on the decision_function of several members is not supported: use "
            'response_method="predict_proba"'
        )
    own, theirs = (each.largest_sums().item() / each.divisor for each in (model, decision))
    cutoff = threshold * (own / theirs if theirs else 1.0) * (1 if positive else -1)
    head = Head(model.head.link, cutoff=cutoff + 0.0, second_wins_tie=bool(positive))
    return replace(model, head=head)
