"""An expression for each output and each reason that a model's SQL returns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...analysis.reasons import rule_texts
from ...lowering.program import Program
from ...model.outputs import answer_names
from ...support.errors import UnsupportedError
from ...support.options import named
from .expressions import ExpressionBuilder
from .features import FeatureTests
from .literals import comment
from .lookups import look_up
from .nodes import Literal, Node
from .reasons import contribution_sums, top_reasons
from .sums import add_up, score_sums
from .trees import project, tree_cases, value_cases

_FIRST_TREE = np.array([0])


def output_values(program: Program, tests: FeatureTests, names: Sequence[str]) -> list[Node]:
    """Build the outputs that have these names, and then the reasons if the program has them."""
    model, plan = program.model, program.attribution
    if model.forest.n_trees == 1 and not plan:
        return _of_tree(program, tests, names)
    rule = _of_tree(program, tests, []) if program.gives_rule else []
    totals = add_up(
        score_sums(model, tests) + (contribution_sums(plan, tests) if plan else []), tests
    )
    scores, parts = totals[: model.n_scores], totals[model.n_scores :]
    builder = ExpressionBuilder(program, tests.stages, {"scores": scores})
    answers = builder.head()
    by_name = dict(zip(answer_names(model) + model.score_columns, answers + scores, strict=True))
    values = [*(by_name[name] for name in names), *rule]
    if plan and program.reasons and not rule:
        values += [*map(Literal, plan.baseline), *parts]
    if plan and plan.ranking:
        predicted = builder.class_position() if model.classes else Literal(0)
        values += top_reasons(model, plan.ranking, parts, predicted, tests.stages)
    return values


def _of_tree(program: Program, tests: FeatureTests, names: Sequence[str]) -> list[Node]:
    """Write the tree once. It gives the only output, or a number by which to look outputs up."""
    model, by_name = program.model, _leaf_columns(program)
    columns = [by_name[name] for name in names]
    columns += [[*rule_texts(model)]] if program.reasons else []
    if not tests.dialect.literals.infinity and any(math.inf in each for each in columns):
        raise UnsupportedError(
            f"a leaf's output is infinite, which {tests.dialect.engines} cannot hold: "
            f"use {named('outputs', 'score')}, or choose another {named('dialect')}"
        )
    if len(columns) == 1 and isinstance(columns[0][0], float):
        return value_cases(project(model.forest, np.array(columns[0]), _FIRST_TREE), tests)

    # Leaves that agree share a number, unless it must be the rule's. Sorting makes runs of labels.
    rows = list(zip(*columns, strict=True))
    distinct = rows if program.reasons else sorted(set(rows))
    numbers = {row: number for number, row in enumerate(distinct, 1)}
    tree = project(model.forest, np.array([numbers[row] for row in rows], float), _FIRST_TREE)
    found = [distinct[int(number) - 1] for number in tree.leaf_values[:, 0]]
    if len(columns) == 1 and names:
        return tree_cases(tree, tests, [Literal(label) for (label,) in found])

    labels = [""] * len(found)
    if model.classes and "prediction" in names and tests.is_readable:
        labels = [comment(str(row[names.index("prediction")])) for row in found]
    leaves = [Literal(numbers[x], comment=label) for x, label in zip(found, labels, strict=True)]
    tests.stages.begin("leaves")
    leaf = tests.stages.define("leaf", tree_cases(tree, tests, leaves)[0], "INTEGER")
    lists = zip(*distinct, strict=True)
    values = [look_up(leaf, each, tests.dialect, beside=len(columns) - 1) for each in lists]
    return [*values[:-1], leaf, values[-1]] if program.reasons else values


def _leaf_columns(program: Program) -> dict[str, list[Any]]:
    """Map the name of each output to its value at each leaf of the only tree."""
    model, (classes, outputs) = program.model, program.leaf_answers
    labels = [[model.classes[at] for at in classes]] if model.classes else []
    columns = [*labels, *outputs.T.tolist(), *model.leaf_scores().T.tolist()]
    return dict(zip(answer_names(model) + model.score_columns, columns, strict=True))
