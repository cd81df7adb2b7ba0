"""The Program: a model with every decision made that does not depend on the language."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..analysis.reason_options import Method, ReasonOptions
from ..model import ColumnType, Model
from ..model.expressions import Expression, Term, parts
from ..model.steps import Steps
from ..model.unused import without_unused_categories
from ..optimize import simplify
from ..support.arrays import Floats
from ..support.wording import counted, listing
from .attribution import Attribution
from .coarsening import with_ranks_in_lookups
from .derivation import Derivation
from .layout import Layout
from .rules import Rules, easiest_to_read, likelier_first
from .sets import CategorySets

_SAFE_POWER = 700  # exp is a normal double for any argument of at most this size


@dataclass(frozen=True, eq=False)
class Program:
    """What a target prints, in this order.

    1. Read the `model.used_columns`, and compute the `formulas`.
    2. Apply each feature's missing spans, and then its spans.
    3. Find a leaf in each tree: by `rules`, or by a layout of plain arrays from this package.
    4. Add the leaves to the base in tree order, and divide by the divisor.
    5. Compute the `head` for the outputs, and the `decision` for the class.

    For a single tree, `leaf_answers` replaces the last two stages.
    """

    model: Model
    layout: Layout
    reasons: bool
    gives_scores: bool = False
    """Whether callers can ask for the scores themselves."""
    given_columns: tuple[int, ...] = ()
    """The columns that the model read before it was simplified. Callers may pass just these."""
    method: Method | None = None
    """How contributions are computed, or None if the code has none."""
    top: int | None = None
    """How many reasons the code ranks."""
    single: bool = False
    """Whether inputs and thresholds are float32: see `precision.in_single_precision`."""

    @property
    def gives_rule(self) -> bool:
        return self.reasons and self.model.forest.n_trees == 1

    @cached_property
    def attribution(self) -> Attribution | None:
        return Attribution(self.model, self.method, self.top) if self.method else None

    @property
    def summary(self) -> str:
        """One sentence for the top of a generated file. It holds the user's text."""
        model, forest = self.model, self.model.forest
        subject = "a class" if model.classes else counted(model.n_outputs, "value")
        trees, leaves = counted(forest.n_trees, "tree"), counted(forest.n_leaves, "leaf", "leaves")
        return (
            f"Predicts {', '.join(model.targets) or subject} with {trees} ({leaves}) "
            f"from {model.source.name}."
        )

    @property
    def unit_note(self) -> str:
        """A sentence that names the columns of percentages, or "". It holds the user's text."""
        columns = [self.model.columns[at] for at in self.model.used_columns]
        names = [column.name for column in columns if column.is_percentage]
        # A percent sign would be a placeholder to some database drivers.
        return f"Give 7 percent as 0.07 in: {listing(names, 5)}." if names else ""

    @cached_property
    def derivation(self) -> Derivation:
        return Derivation(self.model)

    @property
    def formulas(self) -> Steps:
        return self.derivation.steps

    @property
    def scores_summary(self) -> str:
        """What the scores are, for a comment. It holds the user's text."""
        names = self.model.score_names
        return f"the raw scores of {listing(names, 5)}" if names[1:] else "the raw score"

    @property
    def column_types(self) -> set[ColumnType]:
        """The types of the columns that are read."""
        return {self.model.columns[at].type for at in self.model.used_columns}

    @property
    def unused_columns(self) -> list[str]:
        """The names of the columns that a row may lack."""
        used = set(self.model.used_columns)
        return [name for at, name in enumerate(self.model.column_names) if at not in used]

    @cached_property
    def span_tables(self) -> dict[int, list[tuple[float, float, float]]]:
        """By feature, each span's ends and what it is read as. The first span that matches wins."""
        tables = {}
        for index in self.model.forest.used_features:
            feature = self.model.features[index]
            spans = feature.missing_spans + feature.spans
            meanings = [math.nan] * len(feature.missing_spans) + feature.category_values.tolist()
            if spans:
                pairs = zip(spans, meanings, strict=False)
                tables[index] = [(float(low), float(high), x) for (low, high), x in pairs]
        return tables

    @cached_property
    def set_members(self) -> list[list[str | float]]:
        """The categories in each of the forest's CategorySets."""
        sets, features = CategorySets(self.model.forest), self.model.features
        return [
            [features[feature].categories[code] for code in codes]
            for feature, codes in zip(sets.features, sets.codes, strict=True)
        ]

    @cached_property
    def rules(self) -> Rules:
        order = likelier_first if self.layout is Layout.SPEED else easiest_to_read
        return Rules(self.model.forest, order(self.model.forest), self.single)

    @property
    def head(self) -> Steps:
        """From the vector `scores` to the vector `outputs`, which is the last step."""
        return self.model.computation.steps

    @property
    def head_for_one_row(self) -> Mapping[str, Term]:
        """The same, except that a regression with one output gives a number and not a vector."""
        if self.model.classes or self.model.n_outputs > 1:
            return self.head
        return {**self.head, "outputs": self.head["outputs"].arguments[0]}

    @staticmethod
    def operations(steps: Steps) -> set[str]:
        """Return the operations in these steps, for a target that must define some itself."""
        return {part.operation for step in steps.values() for part in parts(step)}

    @property
    def decision(self) -> Expression:
        """The position of the predicted class. Unless `decides_on_scores`, it follows the head."""
        return self.model.computation.decision

    @property
    def decides_on_scores(self) -> bool:
        """Whether the decision needs only the vector `scores`. For a regression this is true."""
        return self.model.computation.decides_on_scores

    @cached_property
    def exp_is_safe(self) -> bool:
        """Whether no `exp` in the head can overflow or underflow, which some targets refuse."""
        return self.model.computation.largest_power < _SAFE_POWER

    @cached_property
    def leaf_answers(self) -> tuple[list[int], Floats]:
        """For each leaf of a single tree, its class's position and its outputs."""
        model, scores = self.model, self.model.leaf_scores()
        classes = model.class_indices(scores) if model.classes else np.zeros(len(scores), int)
        return classes.tolist(), model.outputs(scores)

    def leaf_results(self) -> Iterator[list[Any]]:
        """Yield what each leaf of a single tree returns: its class, outputs, scores and rule's id.

        Each is there only if the program has it. A lone output or score is a number, not a list.
        """
        model, (classes, outputs) = self.model, self.leaf_answers
        parts: list[Any] = [[model.classes[at] for at in classes]] if model.classes else []
        parts.append((outputs if model.classes or model.n_outputs > 1 else outputs[:, 0]).tolist())
        if self.gives_scores:
            scores = model.leaf_scores()
            parts.append((scores if model.n_scores > 1 else scores[:, 0]).tolist())
        if self.reasons:
            parts.append(range(1, len(classes) + 1))
        return map(list, zip(*parts, strict=True))

    @cached_property
    def tree_features(self) -> list[list[int]]:
        """For each tree, the features that it tests."""
        forest = self.model.forest
        return [np.unique(tree)[1:].tolist() for tree in np.split(forest.feature, forest.roots[1:])]


def lower(
    model: Model,
    layout: Layout = Layout.AUTO,
    asked: ReasonOptions | None = None,
    gives_scores: bool = False,
) -> Program:
    given_columns, asked = tuple(model.used_columns), asked or ReasonOptions()
    method, keeps_trees = asked.needed_method(model), asked.reasons or asked.top
    # Reasons name the model's own rules and paths, so those must stay as they are.
    model = without_unused_categories(model if keeps_trees else simplify(model))
    if layout is Layout.AUTO:
        layout = Layout.READABLE if model.forest.n_trees == 1 else Layout.SPEED
    if layout is not Layout.READABLE and not keeps_trees:
        model = with_ranks_in_lookups(model)
    return Program(model, layout, asked.reasons, gives_scores, given_columns, method, asked.top)
