"""The steps that give a head's outputs, through its members and its adjustments."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from .adjustments import normalized
from .expressions import Expression, call, variable
from .head import Combination, Head, Member
from .links import OF_ALL_SCORES, OF_EACH_SCORE
from .steps import StepWriter, choose, items

_SHORT_NAME = re.compile(r"(?=.{,16}\Z)[a-z][a-z0-9]*(_[a-z0-9]+)*")
_TERMS_IN_A_GROUP = 30  # so that a long sum does not nest deeply


class Values(NamedTuple):
    outputs: list[Expression]
    votes: list[Expression] | None = None
    """The values that decide the label, where the outputs do not."""


def head_values(
    writer: StepWriter, head: Head, scores: Sequence[Expression], n_classes: int
) -> Values:
    """Return an expression for each output, and add the steps that they need to the writer."""
    if head.members:
        values = _combined(writer, head, scores, n_classes)
    elif head.link in OF_ALL_SCORES:
        vector = writer.name("own_scores", call("vector", *scores))
        linked = writer.name(head.link, OF_ALL_SCORES[head.link](writer, vector, len(scores)))
        values = Values(items(linked, len(scores)))
    else:
        outputs = list(map(OF_EACH_SCORE[head.link], scores))
        outputs = writer.name_each("probability" if n_classes else "value", outputs)
        is_binary = (n_classes, len(scores)) == (2, 1)
        values = Values([1.0 - outputs[0], outputs[0]] if is_binary else outputs)
    for adjustment in head.adjustments:
        values = Values(adjustment.apply(writer, values.outputs, bool(n_classes)))
    return values


def _combined(
    writer: StepWriter, head: Head, scores: Sequence[Expression], n_classes: int
) -> Values:
    results, first = [], 0
    for number, member in enumerate(head.members, 1):
        own = scores[first : (first := first + member.n_scores)]
        own = own if member.divisor == 1 else [score / float(member.divisor) for score in own]
        name = member.name if _SHORT_NAME.fullmatch(member.name) else f"member_{number}"
        inner = writer.within(name)
        own = inner.name_each("mean", own)
        outputs = head_values(inner, member.head, own, head.classes_of_members(n_classes)).outputs
        is_short = n_classes == 2 and outputs[0] == 1.0 - outputs[1]
        results.append(outputs if is_short else inner.name_each("output", outputs))

    lasts = [outputs[-1] for outputs in results]
    match head.combination:
        case Combination.MEAN:
            means = [_mean(writer, head.members, each) for each in zip(*results, strict=True)]
            return Values(writer.name_each("probability" if n_classes else "value", means))
        case Combination.MEDIAN:
            return Values([_median(writer, head.members, lasts)])
        case Combination.SIDE_BY_SIDE:
            return Values(lasts)
    # Scores still differ where their probabilities have rounded to the same number.
    kinds = {(member.n_scores, member.head, member.divisor) for member in head.members}
    are_alike = len(kinds) == 1 and len(scores) == n_classes and head.members[0].head.is_plain
    return Values(normalized(writer, lasts, if_all_zero=0.0), list(scores) if are_alike else lasts)


def _mean(
    writer: StepWriter, members: Sequence[Member], values: Sequence[Expression]
) -> Expression:
    weights = [float(member.weight) for member in members]
    terms = [x if weight == 1 else x * weight for x, weight in zip(values, weights, strict=True)]
    return writer.total(terms) / float(np.sum(weights))


def _median(writer: StepWriter, members: Sequence[Member], values: list[Expression]) -> Expression:
    """Return the highest value that has less than half of the weight below it."""
    vector, value = writer.name("values", call("vector", *values)), variable("candidate")
    negated = writer.name("negated", call("map", vector, "candidate", -value))
    lowest = -writer.name("minus_lowest", call("highest", negated))
    terms = [
        choose(call("<", other, value), float(member.weight), 0.0)
        for other, member in zip(items(vector, len(values)), members, strict=True)
    ]
    size = _TERMS_IN_A_GROUP
    below = reduce(add, (reduce(add, terms[at : at + size]) for at in range(0, len(terms), size)))
    is_low = call("<", below, sum(member.weight for member in members) / 2)
    lower = writer.name(
        "lower_half", call("map", vector, "candidate", choose(is_low, value, lowest))
    )
    return writer.name("median", call("highest", lower))
