"""The closed set of functions that turn a row's scores into its outputs."""

from enum import StrEnum
from typing import assert_never

import numpy as np

from .arrays import Floats

EXPECTILE_GAP = 1e-6


class Link(StrEnum):
    IDENTITY = "identity"
    SIGMOID = "sigmoid"
    SOFTMAX = "softmax"
    EXP = "exp"
    SOFTPLUS = "softplus"
    """log(1 + exp(score))"""
    SIGNED_SQUARE = "signed_square"
    """score * abs(score)"""
    STEP = "step"
    """1 if the score is above 0, else 0."""
    SORTED = "sorted"
    """The scores in ascending order: quantiles that cannot cross."""
    EXPECTILES = "expectiles"
    """The first score; each later output adds EXPECTILE_GAP + softplus(score) to the one before."""
    MEAN_VARIANCE = "mean_variance"
    """The first score, and exp of the second."""


def apply_link(link: Link, scores: Floats) -> Floats:
    """The link of each row of scores."""
    with np.errstate(over="ignore", under="ignore"):
        match link:
            case Link.IDENTITY:
                return scores
            case Link.SIGMOID:
                return np.asarray(1 / (1 + np.exp(-scores)))
            case Link.SOFTMAX:
                powers = np.exp(scores - scores.max(axis=1, keepdims=True))
                return np.asarray(powers / powers.sum(axis=1, keepdims=True))
            case Link.EXP:
                return np.exp(scores)
            case Link.SOFTPLUS:
                return np.logaddexp(0, scores)
            case Link.SIGNED_SQUARE:
                return scores * np.abs(scores)
            case Link.STEP:
                return (scores > 0).astype(np.float64)
            case Link.SORTED:
                return np.sort(scores, axis=1)
            case Link.EXPECTILES:
                gaps = EXPECTILE_GAP + np.logaddexp(0, scores[:, 1:])
                return np.hstack([scores[:, :1], gaps]).cumsum(axis=1)
            case Link.MEAN_VARIANCE:
                return np.hstack([scores[:, :1], np.exp(scores[:, 1:])])
            case _:
                assert_never(link)
