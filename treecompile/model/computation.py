"""A head as named steps, which NumPy evaluates here and every target prints.

Targets can rely on this: a step divides only by a number that is not zero, and takes a logarithm
only of a positive number. `exp` may overflow, unless `largest_power` says otherwise.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.doubles import last_true
from .expressions import PRIMITIVES, Expression, Term, call, evaluate, parts, variable
from .head import Head
from .intervals import Interval, on_intervals
from .links import OF_ALL_SCORES, OF_EACH_SCORE, Link
from .members import head_values
from .steps import Curve, Steps, StepWriter, choose, items, variables_in

SCORES = variable("scores")

_Primitives = Mapping[str, Callable[..., Any]]
# Libraries and generated code call the C library, which can round differently from NumPy.
_C_LIBRARY_EXP = np.vectorize(lambda x: math.exp(min(x, 709.0)), otypes=[float])


class Cutoff(NamedTuple):
    """The second of two classes wins where the last score is above `score`."""

    score: float
    wins_tie: bool


class Contest(NamedTuple):
    """The rule for the label: the class with the highest of the `rivals` wins."""

    rivals: Expression
    """A vector with one number for each class."""
    second_wins_tie: bool = False
    """Whether the second of two classes wins a tie. Otherwise the first class wins it."""

    @property
    def decision(self) -> Expression:
        if self.rivals.operation != "vector":
            return call("argmax", self.rivals)
        first, second = self.rivals.arguments
        if isinstance(second, float):
            return choose(call("<", first, second), 1, 0)
        return choose(call(">=" if self.second_wins_tie else ">", second, first), 1, 0)


@dataclass(frozen=True, eq=False)
class Computation:
    steps: Steps
    """The steps that lead from the vector `scores` to the vector `outputs`, which is the last."""
    curves: tuple[Curve, ...]
    contest: Contest
    """The rule for a classifier's label. It can use `scores`, and any step but the last."""
    reach: Interval
    """The lowest and the highest scores that the trees can give."""
    cutoff: Cutoff | None = None
    """The same rule as `contest`, where that compares one score with a constant."""

    @property
    def decision(self) -> Expression:
        """The position of the predicted class."""
        return self.contest.decision

    @property
    def decides_on_scores(self) -> bool:
        """Whether the label needs none of the steps."""
        return variables_in(self.contest.rivals) == {"scores"}

    @property
    def compares_scores(self) -> bool:
        """Whether the label is decided by the cutoff, or by which score is highest."""
        return self.cutoff is not None or self.contest.rivals == SCORES

    @cached_property
    def operations(self) -> set[str]:
        return {part.operation for step in self.steps.values() for part in parts(step)}

    def outputs(self, scores: Floats) -> Floats:
        return np.asarray(self._run(variable("outputs"), scores, self._primitives))

    def class_indices(self, scores: Floats) -> Ints:
        return np.asarray(self._run(self.decision, scores, self._primitives)[:, 0])

    def rivals(self, scores: Floats) -> Floats:
        """For each row and class, return the number that competes for the label."""
        return np.asarray(self._run(self.contest.rivals, scores, self._primitives))

    def output_range(self, scores: Interval, epsilon: float) -> Interval:
        """Bound the outputs of such scores, if each operation rounds by `epsilon`."""
        return self._range(variable("outputs"), scores, epsilon)

    def rival_range(self, scores: Interval, epsilon: float) -> Interval:
        return self._range(self.contest.rivals, scores, epsilon)

    def segments(self, scores: Floats) -> Ints:
        """For each row and curve, return how many of the curve's knots the row has passed."""
        found = np.zeros((len(scores), len(self.curves)), dtype=np.int64)

        def interpolate(x: Floats, curve: int) -> Any:
            found[:, curve] = np.searchsorted(self.curves[curve].xs, x[:, 0], side="right")
            return self._primitives["interpolate"](x, curve)

        self._run(variable("outputs"), scores, {**self._primitives, "interpolate": interpolate})
        return found

    @cached_property
    def largest_power(self) -> float:
        """A bound on the size of every argument of `exp`."""
        primitives, sizes = on_intervals(self._primitives, 0.0), [0.0]

        def exp(power: Interval) -> Any:
            sizes.append(np.nan_to_num(np.abs(power), nan=np.inf).max())
            return primitives["exp"](power)

        self._run(variable("outputs"), self.reach, {**primitives, "exp": exp})
        return float(max(sizes))

    def _range(self, term: Expression, scores: Interval, epsilon: float) -> Interval:
        return Interval(*self._run(term, scores, on_intervals(self._primitives, epsilon)))

    @property
    def _primitives(self) -> _Primitives:
        return {
            **PRIMITIVES,
            "interpolate": lambda x, curve: np.interp(x, *self.curves[curve]),
            "vector": lambda *numbers: np.hstack(np.broadcast_arrays(*numbers)),
        }

    def _run(self, term: Expression, scores: Floats | Interval, primitives: _Primitives) -> Any:
        variables: dict[str | int, Any] = {"scores": scores}
        for name, step in self.steps.items() if variables_in(term) != {"scores"} else ():
            variables[name] = evaluate(step, variables, primitives)
        return evaluate(term, variables, primitives)


def compute_head(head: Head, n_classes: int, reach: Interval) -> Computation:
    """Turn a head into steps. If one score decides the label, also find its cutoff.

    `reach` has the shape (1, scores).
    """
    n_scores = reach.low.shape[1]
    is_binary, cutoff = (n_classes, n_scores) == (2, 1), None
    if head.is_plain and head.threshold is None:
        cutoff = Cutoff(float(head.cutoff), head.second_wins_tie) if is_binary else None
    else:
        general = _general(head, n_classes, reach)
        if is_binary:
            cutoff = _find_cutoff(general)
        elif head == Head(threshold=head.threshold) and head.threshold is not None:
            cutoff = Cutoff(float(head.threshold), wins_tie=True)
        if cutoff is None:
            return general
    contest = Contest(SCORES)
    if cutoff is not None:
        last = call("item", SCORES, n_scores - 1)
        contest = Contest(call("vector", cutoff.score, last), cutoff.wins_tie)
    if head.is_plain:
        return Computation(_plain_steps(head.link, n_scores, is_binary), (), contest, reach, cutoff)
    outputs = general.steps["outputs"]
    steps = StepWriter(general.steps).needed_for([outputs]) | {"outputs": outputs}
    return Computation(steps, general.curves, contest, reach, cutoff)


def _plain_steps(link: Link, n_scores: int, is_binary: bool) -> Steps:
    writer = StepWriter()
    if link in OF_ALL_SCORES:
        outputs = OF_ALL_SCORES[link](writer, SCORES, n_scores)
    elif is_binary:
        writer.steps["probability"] = OF_EACH_SCORE[link](*items(SCORES, 1))
        outputs = call("vector", 1.0 - variable("probability"), variable("probability"))
    elif n_scores == 1:
        outputs = call("vector", OF_EACH_SCORE[link](*items(SCORES, 1)))
    elif link is Link.IDENTITY:
        outputs = SCORES
    else:
        outputs = call("map", SCORES, "score", OF_EACH_SCORE[link](variable("score")))
    return writer.steps | {"outputs": outputs}


def _general(head: Head, n_classes: int, reach: Interval) -> Computation:
    """Turn any head into steps, with a label that is decided by the outputs."""
    writer, scores = StepWriter(), items(SCORES, reach.low.shape[1])
    outputs, votes = head_values(writer, head, scores, n_classes)
    vector = call("vector", *outputs)
    contest = Contest(SCORES)
    if head.threshold is not None:
        rivals: list[Term] = [float(head.threshold)] * 2
        rivals[head.threshold_class] = outputs[head.threshold_class]
        contest = Contest(call("vector", *rivals), second_wins_tie=head.threshold_class == 1)
    elif n_classes == 2:
        contest = Contest(call("vector", *(votes or outputs)))
    elif n_classes and votes != scores:
        name = "votes" if votes else "probabilities"
        contest = Contest(writer.name(name, call("vector", *(votes or outputs))))
        vector = vector if votes else contest.rivals
    steps = writer.needed_for([vector, contest.rivals]) | {"outputs": vector}
    return Computation(steps, tuple(writer.curves), contest, reach)


def _find_cutoff(general: Computation) -> Cutoff | None:
    """Find by bisection the score at which the label changes from the first class to the second.

    Every link and calibration of one score is monotone, so the label changes once at most. The
    result is None if it never changes, or if it changes in the other direction.
    """
    primitives: _Primitives = {**general._primitives, "exp": _C_LIBRARY_EXP}
    classify = partial(general._run, general.decision, primitives=primitives)
    low, high = general.reach
    if classify(np.vstack([low, high])).ravel().tolist() != [0, 1]:
        return None
    last = last_true(lambda score: classify(score[:, None].clip(low, high))[:, 0] == 0, 1).item()
    cutoffs = Cutoff(last, False), Cutoff(math.nextafter(last, math.inf), True)
    return min(cutoffs, key=lambda cutoff: len(repr(cutoff.score)))
