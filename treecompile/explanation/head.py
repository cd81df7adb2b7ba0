"""The head in words: how the scores become the outputs, and how the label is chosen."""

from itertools import groupby

import numpy as np

from ..model import Head, Link, Model
from ..model.adjustments import Adjustment
from ..model.head import Combination, Member
from ..support.wording import counted, listing, printable
from .formatting import class_name, number

_CALIBRATIONS = {
    "score_temperature": "temperature",
    "clipped_temperature": "temperature",
    "logit_sigmoid": "sigmoid",
}
_TARGET_FUNCTIONS = {
    "add": "plus {}",
    "multiply": "times {}",
    "divide": "divided by {}",
    "at_least": "at least {}",
    "at_most": "at most {}",
    "power": "to the power {}",
    "inverse_box_cox": "inverse Box-Cox (lambda {})",
    "inverse_yeo_johnson": "inverse Yeo-Johnson (lambda {})",
    "normal_cdf": "the normal CDF",
    "quantile": "that quantile of the target",
}
_COMBINATIONS = {
    Combination.MEAN: "the {}mean of",
    Combination.MEDIAN: "the {}median of",
    Combination.SIDE_BY_SIDE: "one output from each of",
    Combination.ONE_VS_REST: "one class against the rest from each of",
}


def output_text(model: Model, score: str) -> str:
    """Say how the outputs come from the scores. The text calls one score `score`."""
    return _describe(model.head, score, bool(model.classes))


def cutoff_probability(model: Model, index: int) -> float:
    """Return the probability above which one of two classes wins."""
    head, cutoff = model.head, model.computation.cutoff
    if head.threshold is not None:
        return head.threshold if index == head.threshold_class else round(1 - head.threshold, 15)
    if cutoff and model.is_binary and head.is_plain and head.link is not Link.STEP:
        return float(model.outputs(np.array([[cutoff.score]]))[0, index])
    return 0.5


def decision_text(model: Model) -> str | None:
    """State the rule for the label, or return None if the most probable class wins."""
    head, cutoff = model.head, model.computation.cutoff
    if head.threshold is not None:
        winner, rule = head.threshold_class, f"at least {number(head.threshold, 6)}"
    elif cutoff and head.is_plain and head.link is Link.ISOLATION:
        limit = number(cutoff_probability(model, 0), 6)
        return f"{class_name(model.classes[0])} where the anomaly score is above {limit}"
    elif cutoff and (probability := cutoff_probability(model, 1)) != 0.5:
        winner, rule = 1, f"{_comparison(cutoff.wins_tie)} {number(probability, 6)}"
    else:
        return None
    text = f"{class_name(model.classes[winner])} where its probability is {rule}"
    if cutoff and winner and (head.link is not Link.IDENTITY or not head.is_plain):
        text += f" (a score {_comparison(cutoff.wins_tie)} {number(cutoff.score, 6)})"
    return text


def _comparison(is_inclusive: bool) -> str:
    return "at least" if is_inclusive else "above"


def _describe(head: Head, score: str, is_classifier: bool) -> str:
    if head.members:
        text = _describe_members(head, score, is_classifier)
    elif head.link is Link.ISOLATION:
        text = f"the anomaly score: 2 to the power of minus {score}"
    else:
        text = score if head.link is Link.IDENTITY else f"{head.link} of {score}"
    for each in head.adjustments:
        text += f", then {_calibration(each) if is_classifier else _target_function(each)}"
    return text


def _describe_members(head: Head, score: str, is_classifier: bool) -> str:
    is_weighted = len({member.weight for member in head.members}) > 1

    def describe(member: Member) -> str:
        own = score if member.divisor == 1 else f"{score} divided by {number(member.divisor)}"
        return _describe(member.head, own, is_classifier)

    def name(member: Member) -> str:
        return printable(member.name) + f" (weight {number(member.weight, 3)})" * is_weighted

    groups = [
        f"{listing(list(map(name, members)), 3)}: {text}"
        for text, members in groupby(head.members, describe)
    ]
    combination = _COMBINATIONS[head.combination].format("weighted " * is_weighted)
    shown = "; ".join(groups[:5]) + "; ..." * (len(groups) > 5)
    return f"{combination} {counted(len(head.members), 'member')} [{shown}]"


def _calibration(adjustment: Adjustment) -> str:
    return f"{_CALIBRATIONS.get(adjustment.function, adjustment.function)} calibration"


def _target_function(adjustment: Adjustment) -> str:
    numbers = listing([number(row[0], 6) for row in adjustment.parameters if row], 3)
    text = _TARGET_FUNCTIONS.get(adjustment.function, adjustment.function).format(numbers)
    return text.replace("plus -", "minus ") if len(adjustment.parameters) == 1 else text
