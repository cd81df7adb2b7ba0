"""An XGBoost objective decides the link, and the form in which the base score is saved."""

import json

import numpy as np

from ...model import Link
from ...model.links import EXPECTILE_GAP
from ...support.errors import ModelError, UnsupportedError
from ..outputs import link_named

SORTS_QUANTILES_SINCE = (3, 4)
RAW_BASE_SINCE = (1, 3, 1)
_EPSILON = np.float32(1e-6)

_OBJECTIVES = {
    Link.IDENTITY: (
        "reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror",
        "reg:absoluteerror", "rank:pairwise", "rank:ndcg", "rank:map", "binary:logitraw",
    ),
    Link.SIGMOID: ("binary:logistic", "reg:logistic"),
    Link.EXP: ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"),
    Link.STEP: ("binary:hinge",),
    Link.SOFTMAX: ("multi:softprob", "multi:softmax"),
    Link.SORTED: ("reg:quantileerror",),
    Link.EXPECTILES: ("reg:expectileerror",),
}  # fmt: skip


def objective_link(objective: str, n_scores: int, version: tuple[int, ...]) -> Link:
    link = link_named(_OBJECTIVES, objective, "XGBoost objective")
    if link in (Link.SORTED, Link.EXPECTILES) and n_scores == 1:
        return Link.IDENTITY
    return Link.IDENTITY if link is Link.SORTED and version < SORTS_QUANTILES_SINCE else link


def _link_of_base(objective: str, link: Link, version: tuple[int, ...]) -> Link:
    """Return the link that was applied to the saved base. Before 1.0, there was none."""
    if objective == "binary:logitraw" and version == RAW_BASE_SINCE[:2]:
        raise UnsupportedError(
            "XGBoost 1.3.1 changed the base score of binary:logitraw, and a binary file does not "
            "say which 1.3 wrote it: open it in the release that you use, and save it as JSON"
        )
    if not version[0]:
        return Link.IDENTITY
    return Link.SIGMOID if objective == "binary:logitraw" and version < RAW_BASE_SINCE else link


def base_margins(
    objective: str, link: Link, version: tuple[int, ...], base_score: str, n_scores: int
) -> tuple[float, ...]:
    """Return the base scores. XGBoost saves them after the link, and inverts that in float32.

    `base_score` is text such as "5E-1" or "[5E-1,2E0]".
    `version` has only two numbers if the file does not record the third.
    """
    base = np.array(json.loads(base_score), dtype=np.float32, ndmin=1)
    if base.shape not in ((1,), (n_scores,)):
        raise ModelError("'base_score' does not have one number for each output")
    base = np.resize(base, n_scores)
    match _link_of_base(objective, link, version):
        case Link.SIGMOID:
            base = -np.log(1 / base.clip(_EPSILON, 1 - _EPSILON) - 1)
        case Link.EXP:
            base = np.log(base)
        case Link.EXPECTILES:
            steps = np.maximum(np.diff(base) - np.float32(EXPECTILE_GAP), _EPSILON)
            base[1:] = steps + np.log(-np.expm1(-steps))
    return tuple(base.tolist())
