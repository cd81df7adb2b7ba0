"""The answers of two models to the same rows, side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model import Label, Model
from ...model.labels import class_indices
from ...support.arrays import Bools, Floats, Ints
from ...support.options import named
from ...support.wording import counted, listing
from ..formatting import class_name

_ROUNDING = 1e-9  # relative; generated code is verified to this standard too


def obstacle(old: Model, new: Model) -> str | None:
    """Say why the answers of these models cannot be compared, if they cannot."""
    if old.task is not new.task:
        return f"the old model is for {old.task}, and the new one is for {new.task}"
    if not old.classes and old.n_outputs != new.n_outputs:
        outputs = counted(old.n_outputs, "output")
        return f"the old model has {outputs}, and the new one has {new.n_outputs}"
    if old.classes and set(class_indices(old.classes, new.classes)) == {None}:
        before, after = (listing(list(map(class_name, x.classes)), 3) for x in (old, new))
        return (
            f"the old classes ({before}) are none of the new ones ({after}): "
            f"name them with {named('classes')}"
        )
    return None


@dataclass(frozen=True, eq=False)
class Answers:
    """Each array has the old model's answers first, and the new model's second."""

    classes: tuple[Label, ...]
    """The old classes, and then those that only the new model has."""
    outputs: Floats
    """The values or the probabilities of `classes`, shaped (2, rows, outputs)."""
    winners: Ints
    """The predicted class of each row, shaped (2, rows). It is 0 for a regression."""

    @classmethod
    def of(cls, old: Model, new: Model, old_scores: Floats, new_scores: Floats) -> "Answers":
        before, after = old.outputs(old_scores), new.outputs(new_scores)
        if not old.classes:
            return cls((), np.stack([before, after]), np.zeros((2, len(before)), dtype=np.int64))
        classes, places = list(old.classes), []
        for label, place in zip(new.classes, class_indices(old.classes, new.classes), strict=True):
            if place is None or place in places:
                place = len(classes)
                classes.append(label)
            places.append(place)
        outputs = np.zeros((2, len(before), len(classes)))
        outputs[0][:, : len(old.classes)], outputs[1][:, places] = before, after
        winners = old.class_indices(old_scores), np.take(places, new.class_indices(new_scores))
        return cls(tuple(classes), outputs, np.stack(winners))

    @property
    def are_identical(self) -> bool:
        before, after = self.outputs
        return np.array_equal(*self.winners) and np.array_equal(before, after, equal_nan=True)

    def changed(self, tolerance: float = 0) -> Bools:
        """Tell for each row whether its class differs, or a value moves by over `tolerance`."""
        if self.classes:
            return np.asarray(self.winners[0] != self.winners[1])
        before, after = self.outputs
        is_close = np.isclose(before, after, rtol=_ROUNDING, atol=tolerance, equal_nan=True)
        return np.asarray(~is_close.all(axis=1))

    def shifts(self, positive: int | None) -> Floats:
        """Return how far one output of each row moves.

        That is the probability of the `positive` class, or else of the row's old class. For a
        regression, it is the value that moves most.
        """
        with np.errstate(invalid="ignore"):
            moves = self.outputs[1] - self.outputs[0]
        if positive is not None:
            return np.asarray(moves[:, positive])
        chosen = self.winners[0] if self.classes else np.abs(moves).argmax(axis=1)
        return np.asarray(moves[np.arange(len(moves)), chosen])

    def predictions(self, row: int) -> tuple[Any, Any]:
        """Return the old prediction for one row, and the new one."""
        if self.classes:
            return self.classes[self.winners[0, row]], self.classes[self.winners[1, row]]
        before, after = self.outputs[:, row].tolist()
        return (before, after) if after[1:] else (before[0], after[0])
