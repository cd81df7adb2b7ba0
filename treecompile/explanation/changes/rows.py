"""What changes on the rows of a table: who flips, how far the scores move, and the metrics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...model import Feature, Label
from ...model.labels import find_class, read_classes
from ...runtime.evaluation import evaluate_scores, label_cells
from ...runtime.metrics import ClassificationMetrics, Evaluation
from ...runtime.scorer import fast_scores
from ...support.arrays import Bools, Floats
from ...support.errors import OptionError, UnsupportedError
from ...support.options import named
from ...support.threads import thread_pool
from ..formatting import class_phrase
from .answers import Answers
from .groups import Group, GroupFinder
from .reading import SharedTable

_PERCENTILES = {"min": 0, "p5": 5, "p25": 25, "median": 50, "p75": 75, "p95": 95, "max": 100}
_DIRECTIONS_WITH_RULES = 4


class Flip(NamedTuple):
    """A flip counts the rows that go from one class to another."""

    old: Label
    new: Label
    rows: int
    old_right: int | None
    """The number of these rows whose label is the old class. It is None without a label."""
    new_right: int | None


@dataclass(frozen=True, eq=False)
class RowComparison:
    table: SharedTable
    answers: Answers
    is_changed: Bools
    positive: int | None
    """The class whose probability `shifts` follows, if there are two classes."""
    shifts: Floats
    metrics: list[Evaluation]
    """The old model's metrics and the new one's. The list is empty without a label."""

    @classmethod
    def of(cls, table: SharedTable, tolerance: float, notes: list[str]) -> "RowComparison":
        old, new = table.models
        with thread_pool(2) as pool:  # for a large table, each model waits for the C compiler
            old_scores, new_scores = pool.map(fast_scores, table.models, table.encoded)
        answers = Answers.of(old, new, old_scores, new_scores)
        is_binary = len(answers.classes) == len(old.classes) == len(new.classes) == 2
        positive = new.classes[new.positive_index] if is_binary else None
        metrics = []
        if table.label is not None:
            try:
                after = evaluate_scores(new, new_scores, table.frames[1], table.label)
                if is_binary and isinstance(after, ClassificationMetrics):
                    positive = after.positive  # both models are measured on the same class
                notes += (x.replace("the model", "the new model", 1) for x in after.remarks)
                old = old.with_positive(positive)
                metrics = [evaluate_scores(old, old_scores, table.frames[0], table.label), after]
            except UnsupportedError as error:
                notes.append(f"there are no metrics: {error}")
        index = None if positive is None else find_class(answers.classes, positive, "positive")
        return cls(
            table, answers, answers.changed(tolerance), index, answers.shifts(index), metrics
        )

    @property
    def shifted_output(self) -> str:
        """The name of the output whose `shifts` are measured."""
        if self.positive is not None:
            return f"probability of {class_phrase(self.answers.classes[self.positive])}"
        if self.answers.classes:
            return "probability of the old class"
        return "prediction" if self.table.models[1].n_outputs == 1 else "output that moves most"

    @cached_property
    def flips(self) -> list[Flip]:
        """Count the rows that go from each class to each other, with the most common first."""
        classes, table = self.answers.classes, self.table
        if not classes:
            return []
        before, after = self.answers.winners[:, self.is_changed]
        pairs, which, counts = np.unique(
            before * len(classes) + after, return_inverse=True, return_counts=True
        )
        right: Any = [[None] * len(pairs)] * 2
        if self.metrics:
            name, cells = label_cells(table.frames[1], table.label, len(self.is_changed))
            labels = read_classes(name, cells[self.is_changed], classes)[1]
            right = [
                np.bincount(which[labels == x], None, len(pairs)).tolist() for x in (before, after)
            ]
        flips = [
            Flip(classes[pair // len(classes)], classes[pair % len(classes)], *figures)
            for pair, *figures in zip(pairs.tolist(), counts.tolist(), *right, strict=True)
        ]
        return sorted(flips, key=lambda each: -each.rows)

    @cached_property
    def spread(self) -> dict[str, float]:
        """Summarize the finite shifts by their means and percentiles."""
        shifts = self.shifts[np.isfinite(self.shifts)]
        if not shifts.size:
            return {}
        ends = np.percentile(shifts, list(_PERCENTILES.values())).tolist()
        means = {"mean": float(shifts.mean()), "mean_absolute": float(np.abs(shifts).mean())}
        return means | dict(zip(_PERCENTILES, ends, strict=True))

    def groups(self, features: list[Feature], encoded: Floats) -> list[Group]:
        """Describe the changed rows by a few rules on these columns."""
        if not self.is_changed.any():
            return []
        finder, answers = GroupFinder(features, encoded, self.shifts), self.answers
        if not answers.classes:
            return finder.moving(self.is_changed)
        groups = []
        for old, new, *_ in self.flips[:_DIRECTIONS_WITH_RULES]:
            pair = [[answers.classes.index(old)], [answers.classes.index(new)]]
            found = finder.flipping((answers.winners == pair).all(axis=0))
            groups += [each._replace(old=old, new=new) for each in found]
        return groups

    def changed_rows(self) -> pd.DataFrame:
        """Return each changed row's number, its kept columns, and the outputs of both models."""
        rows, answers, new = np.flatnonzero(self.is_changed), self.answers, self.table.models[1]
        results: dict[str, Any] = {}
        if answers.classes:
            classes = pd.Series(answers.classes).array
            before, after = map(classes.take, answers.winners[:, rows])
            results |= {"old_prediction": before, "new_prediction": after}
        names = [f"probability_{label}" for label in answers.classes] or new.output_names
        for at, name in enumerate(names):
            results[f"old_{name}"], results[f"new_{name}"] = answers.outputs[:, rows, at]
        kept = self.table.kept.iloc[rows]
        for name in {"row", *results}.intersection(kept.columns):
            raise OptionError(f"{named('keep', name)} has the name of an output: rename it", "keep")
        cells = {str(name): each.array for name, each in kept.items()}
        return pd.DataFrame({"row": rows + 1, **cells, **results}, kept.index)
