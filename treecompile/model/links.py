"""The links: the functions that libraries apply to scores."""

import math
from collections.abc import Callable
from enum import StrEnum

from .expressions import Expression, call, variable
from .steps import StepWriter, choose, items

EXPECTILE_GAP = 1e-6


class Link(StrEnum):
    IDENTITY = "identity"
    SIGMOID = "sigmoid"
    SOFTMAX = "softmax"
    EXP = "exp"
    SOFTPLUS = "softplus"
    SIGNED_SQUARE = "signed_square"
    STEP = "step"
    SORTED = "sorted"
    EXPECTILES = "expectiles"
    MEAN_VARIANCE = "mean_variance"
    ISOLATION = "isolation"


def sigmoid(score: Expression) -> Expression:
    return 1.0 / (1.0 + call("exp", -score))


def _softplus(score: Expression) -> Expression:
    """Compute log(1 + exp(score)), in a form that cannot overflow."""
    positive_part = choose(call(">", score, 0.0), score, 0.0)
    return positive_part + call("log1p", call("exp", -call("abs", score)))


def softmax(writer: StepWriter, scores: Expression, _length: int) -> Expression:
    highest = writer.name("highest", call("highest", scores))
    power = call("exp", variable("score") - highest)
    powers = writer.name("powers", call("map", scores, "score", power))
    total = writer.name("total", call("total", powers))
    return call("map", powers, "power", variable("power") / total)


def _expectiles(writer: StepWriter, scores: Expression, length: int) -> Expression:
    """Each expectile lies above the one before it, so they cannot cross."""
    first, *others = items(scores, length)
    expectiles = [first]
    for number, score in enumerate(others, 2):
        gap = EXPECTILE_GAP + _softplus(score)
        expectiles.append(writer.name(f"expectile_{number}", expectiles[-1] + gap))
    return call("vector", *expectiles)


def _mean_variance(_writer: StepWriter, scores: Expression, length: int) -> Expression:
    mean, *others = items(scores, length)
    return call("vector", mean, *(call("exp", score) for score in others))


OF_EACH_SCORE: dict[Link, Callable[[Expression], Expression]] = {
    Link.IDENTITY: lambda score: score,
    Link.SIGMOID: sigmoid,
    Link.EXP: lambda score: call("exp", score),
    Link.SOFTPLUS: _softplus,
    Link.SIGNED_SQUARE: lambda score: score * call("abs", score),
    Link.STEP: lambda score: choose(call(">", score, 0.0), 1.0, 0.0),
    Link.ISOLATION: lambda score: 1.0 - call("exp", -score * math.log(2)),
}
OF_ALL_SCORES: dict[Link, Callable[[StepWriter, Expression, int], Expression]] = {
    Link.SOFTMAX: softmax,
    Link.SORTED: lambda _writer, scores, _length: call("sorted", scores),
    Link.EXPECTILES: _expectiles,
    Link.MEAN_VARIANCE: _mean_variance,
}
"""Each takes a named vector and its length, and gives a vector."""
