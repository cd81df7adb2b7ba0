"""The columns that a model's SQL returns."""

from dataclasses import dataclass

import numpy as np

from ...model import Model
from ...model.reasons import baseline, rule_texts
from .inputs import Inputs
from .links import Head
from .lookup import look_up
from .spelling import comment, double, label, operand, string
from .steps import Steps
from .sums import add_up, contribution_sums, score_sums
from .trees import Cases, project


@dataclass(frozen=True)
class Layout:
    """The names that the output columns should have, in their order."""

    label: list[str]
    outputs: list[str]
    reasons: list[str]

    @classmethod
    def of(cls, model: Model, reasons: bool) -> "Layout":
        names: list[str] = []
        if reasons and model.forest.n_trees == 1:
            names = ["rule_id", "rule"]
        elif reasons:
            ends = [
                name[name.index("_") :] if model.n_scores > 1 else "" for name in model.output_names
            ]
            used = [model.features[index].name for index in model.forest.used_features]
            stems = ["baseline", *(f"contribution_{name}" for name in used)]
            names = [stem + end for stem in stems for end in ends[: model.n_scores]]
        return cls(["prediction"] if model.classes else [], model.output_names, names)

    @property
    def names(self) -> list[str]:
        return [*self.label, *self.outputs, *self.reasons]


def spell_outputs(
    model: Model, inputs: Inputs, steps: Steps, reasons: bool, only: int | None
) -> list[str]:
    """An expression for each column of the Layout, or for the one at `only`, in a last step."""
    if model.forest.n_trees == 1:
        return _of_tree(model, inputs, steps, reasons, only)
    sums = score_sums(model, inputs) + (contribution_sums(model, inputs) if reasons else [])
    totals = add_up(sums, inputs, steps)
    head = Head(model, totals[: model.n_scores], steps)
    columns = [head.label()] if model.classes else []
    if only is None or only >= len(columns):
        columns += head.outputs()
    if reasons:
        columns += [double(value, steps.dialect) for value in baseline(model).tolist()]
        columns += [total.sql for total in totals[model.n_scores :]]
    steps.begin("outputs")
    steps.use([*head.uses, *totals])
    return columns if only is None else [columns[only]]


def _of_tree(
    model: Model, inputs: Inputs, steps: Steps, reasons: bool, only: int | None
) -> list[str]:
    """Every output is known for each leaf, so the query only has to find the leaf."""
    dialect, scores = steps.dialect, model.leaf_scores()
    table = model.outputs(scores) + 0.0
    if model.classes:
        table = np.column_stack([model.class_indices(scores), table])
    labels = [label(each, dialect) for each in model.classes]
    is_label = bool(labels) and not only
    if only is not None:
        table = table[:, [only]]

    if table.shape[1] == 1 and not reasons:
        cases = Cases(model, project(model.forest, table[:, 0], np.array([0])), inputs)
        values: list[float] = cases.forest.leaf_values[:, 0].tolist()

        def spell_leaf(row: int, sets_type: bool) -> str:
            if is_label:
                return labels[int(values[row])]
            return (double if sets_type else operand)(values[row], dialect)

        steps.begin("outputs")
        steps.use(inputs.values)
        return [cases.case(0, spell_leaf)]

    # Leaves that agree share a number, unless it is to name their rule.
    numbers: dict[tuple[float, ...], int] = {}
    rows = [(*row, at) if reasons else tuple(row) for at, row in enumerate(table.tolist())]
    leaf_numbers = [numbers.setdefault(row, len(numbers) + 1) for row in rows]
    remarks = [
        comment(str(model.classes[int(row[0])])) for row in rows if labels and inputs.readable
    ]
    tree = Cases(model, model.forest, inputs).case(
        0, lambda row, _: str(leaf_numbers[row]), remarks
    )
    steps.begin("leaves", is_costly=True)
    leaf = steps.define("leaf", tree, inputs.values, "INTEGER")
    steps.begin("outputs")
    steps.use([leaf])

    columns = [
        [
            labels[int(row[at])] if labels and at == 0 else double(row[at], dialect)
            for row in numbers
        ]
        for at in range(table.shape[1])
    ]
    spelled = [look_up(leaf.sql, column, dialect) for column in columns]
    if reasons:
        texts = [string(text, dialect) for text in rule_texts(model)]
        spelled += [leaf.sql, look_up(leaf.sql, texts, dialect)]
    return spelled
