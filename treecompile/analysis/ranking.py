"""The top reasons: the columns that push a row hardest toward its prediction."""

import math

import numpy as np

from ..model import NONE, Head, Model
from ..model.head import Combination
from ..support.arrays import Floats, Ints
from ..support.errors import UnsupportedError
from ..support.options import named

_BITS = 40  # pushes are compared to this precision, which is about 12 digits


class ReasonRanking:
    """A column's *value* is its contribution to the score of the predicted class.

    Its *push* is that value times the class's sign, or the value's size in a regression. The
    reasons are the columns with a push above 0, the largest first. Of equal ones, the first wins.
    Each target adds in its own order, so pushes are rounded first. Otherwise the last bit would
    decide a tie, or make a reason of a column that adds nothing.
    """

    def __init__(self, model: Model, top: int) -> None:
        self.top = top
        if model.n_outputs > 1 and not model.classes:
            raise UnsupportedError(
                f"{named('top')} ranks the reasons for one prediction, and this model makes "
                f"{model.n_outputs:,}: use {named('reasons')} for the contributions to each",
                "top",
            )
        self.weights = _toward_classes(model.head, model.n_scores, len(model.classes))
        """This has a row for each class, or one for a regression, with each score's weight."""
        self.signs: list[int] = [1] * len(model.classes)
        """Where all the scores belong to the second of two classes, the first class has -1."""
        if len(model.classes) == 2 and (self.weights[0] == -self.weights[1]).all():
            self.weights, self.signs = self.weights[[1, 1]], [-1, 1]
        self.scale = 2.0 ** (_BITS - max(math.frexp(_score_range(model))[1], -80))
        """A push is multiplied by this, and rounded to a whole number."""

    @property
    def has_weights(self) -> bool:
        """Without weights, a column's value is just its contribution to the only score."""
        return bool(self.weights.shape[1] > 1 or (self.weights != 1).any())

    def values_and_pushes(
        self, contributions: Floats, classes: Ints | None
    ) -> tuple[Floats, Floats]:
        """Return both, shaped (rows, columns). `classes` has each row's predicted class, if any."""
        if classes is None:
            values = contributions @ self.weights[0]
            return values, np.abs(values)
        values = np.einsum("rcs,rs->rc", contributions, self.weights[classes])
        return values, values * np.take(self.signs, classes)[:, None]

    def rank(self, contributions: Floats, classes: Ints | None) -> tuple[Ints, Floats]:
        """Return each row's reasons and their values. Past its last, they are NONE and NaN."""
        values, pushes = self.values_and_pushes(contributions, classes)
        pushes, columns = (
            np.floor(pushes * self.scale + 0.5),
            np.full((len(values), self.top), NONE),
        )
        rows = np.arange(len(values))
        for place in range(min(self.top, values.shape[1])):
            best = pushes.argmax(axis=1)
            columns[:, place] = np.where(pushes[rows, best] > 0, best, NONE)
            pushes[rows, best] = 0
        return columns, np.where(columns == NONE, np.nan, values[rows[:, None], columns])


def _score_range(model: Model) -> float:
    """Return a bound on how far the trees can move a score."""
    leaves, firsts = model.forest.leaf_values, model.forest.first_leaves
    ranges = np.maximum.reduceat(leaves, firsts) - np.minimum.reduceat(leaves, firsts)
    return float(ranges.max(axis=1).sum() / model.divisor)


def _toward_classes(head: Head, n_scores: int, n_classes: int) -> Floats:
    """Return each score's weight in each class's evidence. A calibration can reverse its sign."""
    if head.members:
        weights = _of_members(head, n_classes)
    else:
        weights = np.array([[-1.0], [1.0]]) if (n_classes, n_scores) == (2, 1) else np.eye(n_scores)
    for calibration in head.adjustments if n_classes else ():
        weights = weights * np.array(calibration.directions)[:, None] + 0.0  # + 0 drops -0
    return weights


def _of_members(head: Head, n_classes: int) -> Floats:
    inner = head.classes_of_members(n_classes)
    parts = [_toward_classes(x.head, x.n_scores, inner) / x.divisor for x in head.members]
    if head.combination in (Combination.ONE_VS_REST, Combination.SIDE_BY_SIDE):
        owners = np.eye(len(parts))
        return np.hstack([owners[:, [at]] * part[-1] for at, part in enumerate(parts)])
    total = sum(member.weight for member in head.members)
    return np.hstack(
        [part * (x.weight / total) for part, x in zip(parts, head.members, strict=True)]
    )
