"""The readable layout: each tree as nested if statements that return early."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from ...model import Model
from ...model.rules import Condition, Operator, Rules, StepKind, likelier_is_right
from .reading import Reading
from .spelling import INDENT, literal, wrapped


def single_tree(model: Model, reading: Reading, terse: bool, reasons: bool) -> dict[str, object]:
    """One tree, whose leaves hold final answers."""
    scores = model.leaf_scores()
    outputs = [list(map(literal, row)) for row in model.outputs(scores).tolist()]
    if model.classes:
        labels = [literal(model.classes[index]) for index in model.class_indices(scores)]
        results = [f"{a}, [{', '.join(b)}]" for a, b in zip(labels, outputs, strict=True)]
    else:
        results = [row[0] if model.n_scores == 1 else f"[{', '.join(row)}]" for row in outputs]
    if reasons:
        results = [f"{result}, {number}" for number, result in enumerate(results, 1)]
    return {"lines": _Writer(model, reading, terse, results).lines(0)}


def ensemble(model: Model, reading: Reading, terse: bool) -> dict[str, object]:
    """A function a tree, taking the columns that it tests."""
    forest = model.forest
    values = forest.leaf_values.tolist()
    writer = _Writer(model, reading, terse, [", ".join(map(repr, leaf)) for leaf in values])
    trees = []
    for tree, offset in enumerate(forest.offsets.tolist()):
        tested = np.unique(forest.feature[forest.starts[tree] : forest.starts[tree + 1]])[1:]
        names = [reading.variables[feature] for feature in tested.tolist()]
        arguments = wrapped(names, 0, 32).replace(",)", ")")
        trees.append((f"_tree_{tree + 1}", arguments, offset, writer.lines(tree)))

    def numbered(stem: str) -> str:
        return wrapped([f"{stem}_{index}" for index in range(model.n_scores)], 1, 20)

    return {"trees": trees, "numbered": numbered}


class _Writer:
    def __init__(self, model: Model, reading: Reading, terse: bool, results: Sequence[str]) -> None:
        """`terse` is quicker but less plain: one comparison a test, the likelier branch first."""
        self.terse = terse
        self.model = model
        self.variables = reading.variables
        self.results = results
        self.rules = Rules(model.forest, likelier_is_right(model.forest) if terse else None)
        self.leaf_rows: list[int] = model.forest.leaves_before.tolist()
        self.test = cache(self._test)

    def lines(self, tree: int) -> Iterator[tuple[str, bool, str]]:
        """An indent, whether the line is a test, and its condition or result."""
        outdent = 0
        for kind, level, node in self.rules.steps(tree):
            if kind is StepKind.LEAF:
                yield INDENT * (level + 1 - outdent), False, self.results[self.leaf_rows[node]]
            elif kind <= StepKind.ELIF:
                yield INDENT * (level + 1), True, self.test(self.rules.condition(node))
            # Every branch returns, so what would be under `else` follows at the same level.
            outdent = kind is StepKind.ELSE

    def _test(self, condition: Condition) -> str:
        name, operator = self.variables[condition.feature], condition.operator
        is_missing, is_present = f"{name} is MISSING", f"{name} is not MISSING"
        is_set = operator in (Operator.IN, Operator.NOT_IN)
        if not condition.codes if is_set else condition.threshold == math.inf:
            if operator in (Operator.AT_MOST, Operator.NOT_IN):  # true of every present value
                return "True" if condition.or_missing else is_present
            return is_missing if condition.or_missing else "False"

        if is_set:
            categories = self.model.features[condition.feature].categories
            members = [literal(categories[code]) for code in condition.codes]
            test = f"{name} {operator} {{{', '.join(members)}}}"
            if len(members) == 1:
                test = f"{name} {'==' if operator is Operator.IN else '!='} {members[0]}"
        elif self.terse and condition.or_missing:
            opposite = Operator.ABOVE if operator is Operator.AT_MOST else Operator.AT_MOST
            return f"not {name} {opposite} {literal(condition.threshold)}"
        else:
            test = f"{name} {operator} {literal(condition.threshold)}"
        # MISSING is NaN, so it fails every test but "not in".
        if operator is Operator.NOT_IN:
            return test if condition.or_missing else f"{test} and {is_present}"
        return f"{test} or {is_missing}" if condition.or_missing else test
