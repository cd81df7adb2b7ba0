"""Printing the top of each tree as if-else statements."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from ....lowering.layout import Layout
from ....lowering.rules import Rules, easiest_to_read, likelier_first
from ....lowering.visits import visits
from ....model import Forest
from ....support.arrays import Ints
from ....support.wording import listing
from ..interface import Interface
from ..literals import identifiers
from ..readable import print_trees
from .conditions import ConditionPrinter, Operand
from .plan import PackedModel
from .pruning import Branches

_READS_FOR_A_VARIABLE = 3  # An integer input gets one if a row's splits read it this often.


def _numbered(nodes: Ints) -> dict[int, int]:
    return {node: number for number, node in enumerate(nodes.tolist())}


class BranchPrinter:
    """This prints the Branches of a plan. Templates know it as `printer`."""

    def __init__(self, plan: PackedModel, api: Interface, name: str) -> None:
        self._plan, self._api, self._name, self._model = plan, api, name, plan.splits.model
        self._whole = api.options.whole_numbers

    def tree_functions(self) -> Iterator[str]:
        """Yield the body of a function for each tree, which returns the row's leaf."""
        branches = self._plan.branches
        assert branches
        forest, cuts = branches.forest, _numbered(branches.cuts)
        exits = [
            f"return {self._name}_leaf_below(x, {cuts[node]});"
            if node in cuts
            else f"return {forest.leaves_before[node]}; /* {self._describe(node)} */"
            for node in branches.exits.tolist()
        ]
        return self._print(branches, exits, {})

    @cached_property
    def variables(self) -> dict[str, str]:
        """The variable for each expression that the quick count reads often, or at some cost."""
        branches = self._plan.quick_branches
        assert branches
        top, rules = branches.top, self._rules(branches)
        shares = visits(top) * branches.shares_of_rows[top.tree_of]
        printer = ConditionPrinter(self._plan, self._api, self._name, rules.sets)
        reads: dict[Operand, float] = defaultdict(float)
        steps = rules.steps(top.roots.tolist(), rules.tests, [None] * top.n_leaves)
        for node, (_, _, test) in zip(rules.nodes.tolist(), chain(*steps), strict=True):
            if test and test.reads_value:
                reads[printer.operand(test)] += shares[node]
        names = identifiers(self._model.feature_names)
        return {
            operand.text: f"{operand.kind}_{names[operand.feature].lower()}"
            for operand, count in sorted(reads.items())
            if operand.kind == "slot" or not self._whole or count >= _READS_FOR_A_VARIABLE
        }

    def quick_trees(self) -> list[str]:
        """Return the statements of `classify` for each tree."""
        branches = self._plan.quick_branches
        assert branches
        forest, cuts, exits = branches.forest, _numbered(branches.cuts), []
        for node in branches.exits.tolist():
            answer = branches.answers[forest.leaves_before[node]].tolist()
            exits.append(self._quick_exit(forest.tree_of[node], answer, cuts.get(node)))
        return list(self._print(branches, exits, self.variables))

    def _quick_exit(self, tree: int, answer: list[int], cut: int | None) -> str:
        below, ballot = f"{self._name}_quick_below(x, {cut}", self._plan.ballot
        if ballot is None:
            return f"return {self._api.outputs[answer[0]].name if cut is None else below + ')'};"
        positions = ballot.offsets[tree] + np.arange(len(answer))
        sums = ["sum"] if ballot.has_two_classes else [f"sums[{at}]" for at in positions]
        if cut is not None:
            return f"{below}, &{sums[0]});" if sums[1:] else f"{sums[0]} += {below});"
        added = (f"{each} += {vote};" for each, vote in zip(sums, answer, strict=True) if vote)
        return "\n".join(added) or "/* no vote */"

    def _describe(self, leaf: int) -> str:
        values = self._model.forest.leaf_values[self._model.forest.leaves_before[leaf]]
        return listing([f"{value:.4g}" for value in values.tolist()], 6)

    def _rules(self, branches: Branches) -> Rules:
        top = self._with_whole_thresholds(branches.top) if self._whole else branches.top
        is_readable = self._plan.program.layout is Layout.READABLE
        order = easiest_to_read if is_readable else likelier_first
        return Rules(top, order(top), self._api.options.is_single and not self._whole)

    def _with_whole_thresholds(self, forest: Forest) -> Forest:
        whole = self._whole
        assert whole
        floors = np.floor(forest.threshold).clip(min=whole.start - 1)
        return replace(forest, threshold=np.where(floors >= whole[-1], np.inf, floors))

    def _print(
        self, branches: Branches, exits: list[str], variables: dict[str, str]
    ) -> Iterator[str]:
        rules = self._rules(branches)
        printer = ConditionPrinter(self._plan, self._api, self._name, rules.sets)
        tests = [printer.condition(test, variables) for test in rules.tests]
        return print_trees(rules, tests, exits, leaves_return=True)
