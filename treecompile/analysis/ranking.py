"""The top reasons: the columns that push a row hardest toward its prediction."""

import numpy as np

from ..model import NONE, Head, Model
from ..model.head import Combination
from ..support.arrays import Floats, Ints
from ..support.errors import UnsupportedError
from ..support.options import named


class Ranking:
    """A column's *value* is its contribution to the score of the predicted class.

    Its *push* is that value times the class's sign, or the value's size in a regression. The
    reasons are the columns with a push above 0, the largest first. Of equal ones, the first wins.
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
        columns = np.full((len(values), self.top), NONE)
        rows = np.arange(len(values))
        for place in range(min(self.top, values.shape[1])):
            best = pushes.argmax(axis=1)
            columns[:, place] = np.where(pushes[rows, best] > 0, best, NONE)
            pushes[rows, best] = 0
        return columns, np.where(columns == NONE, np.nan, values[rows[:, None], columns])


def _toward_classes(head: Head, n_scores: int, n_classes: int) -> Floats:
    """Return each score's weight in each class's evidence. Members count by their own weights."""
    if not head.members:
        return np.array([[-1.0], [1.0]]) if (n_classes, n_scores) == (2, 1) else np.eye(n_scores)
    inner = head.classes_of_members(n_classes)
    parts = [_toward_classes(x.head, x.n_scores, inner) / x.divisor for x in head.members]
    if head.combination in (Combination.ONE_VS_REST, Combination.SIDE_BY_SIDE):
        owners = np.eye(len(parts))
        return np.hstack([owners[:, [at]] * part[-1] for at, part in enumerate(parts)])
    total = sum(member.weight for member in head.members)
    return np.hstack(
        [part * (x.weight / total) for part, x in zip(parts, head.members, strict=True)]
    )
