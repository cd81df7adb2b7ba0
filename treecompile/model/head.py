"""The head, which turns a row's scores into its outputs and its class.

This module says what a head is. `computation.py` turns one into the steps that targets print.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..support.limits import MAX_ADJUSTMENTS, MAX_MEDIAN_MEMBERS
from .adjustments import Adjustment
from .columns import is_text
from .links import OF_ALL_SCORES, Link

_GIVE_PROBABILITIES = (Link.IDENTITY, Link.SIGMOID, Link.SOFTMAX, Link.STEP, Link.ISOLATION)


class Combination(StrEnum):
    """How the outputs of members become one set of outputs."""

    MEAN = "mean"
    MEDIAN = "median"
    """The weighted median, for a regression with one output. The mean is weighted too."""
    SIDE_BY_SIDE = "side_by_side"
    """Each member gives one of the outputs."""
    ONE_VS_REST = "one_vs_rest"
    """Each member gives the probability of one class, and these are divided by their total."""


@dataclass(frozen=True)
class Member:
    """A model within a model. Each member takes the next `n_scores` of the model's scores."""

    name: str
    n_scores: int
    head: "Head"
    weight: float = 1.0
    divisor: float = 1
    """The divisor of this member's scores, where members do not share the model's divisor."""


@dataclass(frozen=True)
class Head:
    """A head applies a link or combines members, then adjusts the result, and decides the label."""

    link: Link = Link.IDENTITY
    cutoff: float = 0.0
    """Where two classes share the one score of a plain head, the second wins above this score."""
    second_wins_tie: bool = False
    """Whether the second class also wins at the cutoff."""
    members: tuple[Member, ...] = ()
    combination: Combination = Combination.MEAN
    adjustments: tuple[Adjustment, ...] = ()
    threshold: float | None = None
    """If given, `threshold_class` wins where its probability is at least this."""
    threshold_class: int = 1

    @property
    def is_plain(self) -> bool:
        """Whether the outputs are just the link of the scores."""
        return not (self.members or self.adjustments)

    def without_decision(self) -> "Head":
        """Return a head with the same outputs, and the default rule for the label."""
        return replace(self, cutoff=0.0, second_wins_tie=False, threshold=None, threshold_class=1)

    def n_values(self, n_scores: int) -> int:
        """Return the number of outputs of a regression."""
        if self.combination is Combination.SIDE_BY_SIDE:
            return len(self.members)
        first = self.members[0] if self.members else None
        return first.head.n_values(first.n_scores) if first else n_scores

    def score_names(self, n_scores: int, outputs: Sequence[str]) -> list[str]:
        """Name each score by the members that it belongs to, and then by its output."""
        if n_scores == 1 or not self.members:
            return [""] if n_scores == 1 else list(outputs)
        names, outputs = [], ["0", "1"] if self.combination is Combination.ONE_VS_REST else outputs
        for member in self.members:
            inner = member.head.score_names(member.n_scores, outputs)
            names += [f"{member.name}_{name}" if name else member.name for name in inner]
        return names

    def classes_of_members(self, n_classes: int) -> int:
        by_combination = {Combination.ONE_VS_REST: 2, Combination.SIDE_BY_SIDE: 0}
        return by_combination.get(self.combination, n_classes)

    def faults(self, n_scores: int, n_classes: int) -> Iterator[str]:
        """Yield what is wrong. Take only the first fault: each check relies on those before it."""
        if n_classes and self.link not in _GIVE_PROBABILITIES:
            yield f"a classifier cannot have the {self.link} link"
        if n_scores < 2 and self.link in OF_ALL_SCORES:
            yield f"the {self.link} link needs several scores"
        if self.members:
            yield from self._member_faults(n_scores, n_classes)
        elif self.combination is not Combination.MEAN:
            yield f"the head has the combination {self.combination}, but no members"
        elif n_classes not in (0, n_scores) and (n_classes, n_scores) != (2, 1):
            yield f"the model has {n_classes} classes but {n_scores} scores"
        if len(self.adjustments) > MAX_ADJUSTMENTS:
            yield f"a head has more adjustments than the limit of {MAX_ADJUSTMENTS}"
        for adjustment in self.adjustments:
            yield from adjustment.faults(n_classes, self.n_values(n_scores))
        if self.threshold is not None:
            if n_classes != 2:
                yield "only a model of two classes can have a threshold"
            if not math.isfinite(self.threshold) or self.threshold_class not in (0, 1):
                yield "the threshold or its class is out of range"
        if not math.isfinite(self.cutoff):
            yield "the cutoff is out of range"
        has_cutoff = self.cutoff or self.second_wins_tie
        if has_cutoff and not ((n_classes, n_scores) == (2, 1) and self.is_plain):
            yield (
                "'cutoff' is a score, and this model's label is not decided by one score: give "
                "'threshold', which is a probability"
            )

    def _member_faults(self, n_scores: int, n_classes: int) -> Iterator[str]:
        members, combination = self.members, self.combination
        counts = [member.n_scores for member in members]
        if min(counts) < 1 or sum(counts) != n_scores or self.link is not Link.IDENTITY:
            yield "the members do not share out the scores, or their head also has a link"
        weights = [member.weight for member in members]
        if not (all(map(math.isfinite, weights)) and 0 < abs(sum(weights)) < math.inf):
            yield "the weights of the members are not finite, or add up to zero"
        if not all(is_text(each.name) and 1 <= each.divisor < math.inf for each in members):
            yield "a member's name is not valid text, or its divisor is out of range"
        if len({member.name for member in members}) < len(members):
            yield "two members have one name"
        for member in members:
            if member.head != member.head.without_decision():
                yield "a member has a cutoff or a threshold, which would have no effect"
            yield from member.head.faults(member.n_scores, self.classes_of_members(n_classes))
        n_values = {member.head.n_values(member.n_scores) for member in members}
        fits = {
            Combination.MEAN: n_classes or len(n_values) == 1,
            Combination.MEDIAN: not n_classes and n_values == {1} and min(weights) >= 0,
            Combination.SIDE_BY_SIDE: n_classes in (0, len(members)) and n_values == {1},
            Combination.ONE_VS_REST: n_classes == len(members),
        }
        if not fits[combination]:
            yield f"the outputs of the members do not suit the combination {combination}"
        if combination is Combination.MEDIAN and len(members) > MAX_MEDIAN_MEMBERS:
            yield f"a median has {len(members):,} members; the limit is {MAX_MEDIAN_MEMBERS:,}"
