"""Trees as CASE expressions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...model import NONE, Draft, Forest, Model, assemble
from ...model.arrays import Bools, Floats, Ints
from ...model.regions import Regions
from ...model.rules import Rules, StepKind
from .inputs import Inputs

SpellLeaf = Callable[[int, bool], str]
"""Spells a leaf, given its row and whether it follows ELSE, where it sets the CASE's type."""


class Cases:
    """Spells the trees of one forest."""

    def __init__(self, model: Model, forest: Forest, inputs: Inputs) -> None:
        self.forest = forest
        self.inputs = inputs
        # NULL fails every comparison, so nesting the child that it avoids needs no second test.
        self.rules = Rules(forest, None if inputs.readable else forest.missing_left)
        self._meets_missing: list[bool] = _meets_missing(model, forest).tolist()
        self._leaf_rows: list[int] = forest.leaves_before.tolist()

    def case(self, tree: int, spell_leaf: SpellLeaf, remarks: Sequence[str] = ()) -> str:
        """One tree, with a line a leaf. `remarks`, if given, has a comment for each leaf."""
        deepest = self.inputs.dialect.max_nesting - 1
        lines: list[str] = []
        # Past the deepest level no CASE opens: its WHENs repeat the tests that led there.
        tests: list[str] = []
        opening = ""
        for kind, level, node in self.rules.steps(tree):
            margin = "  " * min(level, deepest)
            if kind is StepKind.LEAF:
                row = self._leaf_rows[node]
                if not opening:
                    return spell_leaf(row, True)
                line = f"{opening} {spell_leaf(row, opening.endswith('ELSE'))}"
                lines.append(f"{line}  -- {remarks[row]}" if remarks else line)
            elif kind is StepKind.END:
                if level <= deepest:
                    lines.append(f"{margin}END")
            else:
                if kind is StepKind.IF and level <= deepest:
                    lines.append(f"{opening} CASE" if level else "CASE")
                del tests[max(level - deepest, 0) :]
                if kind is not StepKind.ELSE:
                    tests.append(self._test(node))
                opening = (
                    f"{margin}  WHEN {' AND '.join(tests)} THEN" if tests else f"{margin}  ELSE"
                )
        return "\n".join(lines)

    def _test(self, split: int) -> str:
        condition = self.rules.condition(split)
        if condition.or_missing and not self._meets_missing[split]:
            condition = condition._replace(or_missing=False)
        return self.inputs.test(condition)


def _meets_missing(model: Model, forest: Forest) -> Bools:
    """Whether a row that lacks a split's feature can get as far as the split."""
    regions = Regions(forest, model.features)
    return np.asarray((regions.previous == NONE) | regions.allows_missing[regions.previous])


def project(forest: Forest, values: Floats, trees: Ints) -> Forest:
    """Some of the trees, with one value a leaf, and no split whose leaves all have the same."""
    lowest = np.zeros(forest.n_nodes)
    lowest[forest.is_leaf] = values
    highest = lowest.copy()
    for splits in reversed(forest.levels):
        left, right = splits + 1, forest.right[splits]
        lowest[splits] = np.minimum(lowest[left], lowest[right])
        highest[splits] = np.maximum(highest[left], highest[right])
    draft = Draft.of(replace(forest, leaf_values=values[:, None]))
    draft.left[lowest == highest] = NONE
    return assemble([replace(draft, values=lowest[:, None], roots=forest.roots[trees], offsets=0)])
