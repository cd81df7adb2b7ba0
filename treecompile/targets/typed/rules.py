"""The trees as functions of nested if statements, none of which is too large for a compiler."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...lowering.conditions import Comparison, SplitTest
from ...lowering.layout import Layout
from ...lowering.program import Program
from ...lowering.rules import StepKind
from ...lowering.sums import chunks
from ...support.arrays import Bools
from ...support.wording import listing
from .language import Language
from .row import Row

_LISTED_MEMBERS = 3
_TREES_IN_A_FUNCTION = 200


class Line(NamedTuple):
    is_test: bool
    level: int
    text: str
    """A test has its condition, and any other line has the value to return."""
    note: str


class Function(NamedTuple):
    name: str
    group: int
    """Java spreads the functions over classes, since a class has room for few constants."""
    lines: list[Line]


class Sum(NamedTuple):
    """A function that adds some trees to the scores."""

    name: str
    call: str
    group: int
    terms: list[tuple[int, str]]
    """Each tree has its first score, and the expression for its leaf."""


class RuleFunctions:
    def __init__(self, program: Program, language: Language, row: Row) -> None:
        self._program, self._language, self._row = program, language, row
        self._forest = forest = program.model.forest
        self.returns_number = forest.width > 1 or program.reasons
        """This tells whether a tree returns its leaf's number in a table, or else its value."""
        self.n_groups = self._group(forest.n_nodes - 1) + 1

        sets = program.rules.sets
        tested = {x.set for x in program.rules.tests if x.comparison.endswith("in")}
        long = [number for number in sorted(tested) if len(sets.codes[number]) > _LISTED_MEMBERS]
        self.long_sets = {number: at for at, number in enumerate(long)}
        """By its number, this holds each set's place in the table of sets."""

        self._tests = [(self._test(test), self._test_note(test)) for test in program.rules.tests]
        self.has_constant_test = any(text in ("true", "false") for text, _ in self._tests)

    @cached_property
    def functions(self) -> list[Function]:
        forest, rules = self._forest, self._program.rules
        roots = np.flatnonzero(self._starts_function).tolist()
        sizes = (2 * forest.leaf_counts - 1).tolist()
        trees = rules.steps(forest.roots.tolist(), self._tests, self._leaves)
        steps = [step for tree in trees for step in tree]
        nodes, first_step = rules.nodes.tolist(), np.argsort(rules.nodes)

        def lines(root: int) -> Iterator[Line]:
            at = first = int(first_step[root])
            while at < first + sizes[root]:
                kind, level, item = steps[at]
                node, level = nodes[at], level - steps[first][1]
                is_call = node != root and self._starts_function[node]
                if is_call:
                    yield Line(False, level, self._call(node), "")
                else:
                    yield Line(kind < StepKind.LEAF, level, *item)
                at += sizes[node] if is_call else 1

        return [Function(self._name(root), self._group(root), list(lines(root))) for root in roots]

    @cached_property
    def sums(self) -> list[Sum]:
        forest, sums = self._forest, []
        for number, (trees, _) in enumerate(chunks(forest, _TREES_IN_A_FUNCTION), 1):
            name, root = self._language.function(f"add_trees_{number}"), forest.roots[trees.start]
            terms = [(forest.offsets.item(tree), self.leaf_of(tree)) for tree in trees]
            sums.append(Sum(name, self._qualified(name, root), self._group(root), terms))
        return sums

    def leaf_of(self, tree: int) -> str:
        """Return the expression for what a tree gives."""
        forest, root = self._forest, self._forest.roots.item(tree)
        is_leaf = forest.is_leaf[root]
        return self._leaves[forest.leaves_before[root]][0] if is_leaf else self._call(root)

    @cached_property
    def _starts_function(self) -> Bools:
        forest = self._forest
        starts, size = np.zeros(forest.n_nodes, dtype=bool), np.ones(forest.n_nodes, dtype=int)
        for splits in reversed(forest.levels):
            total = 1 + size[splits + 1] + size[forest.right[splits]]
            starts[splits] = total > self._language.most_nodes // 2  # Its parent may have two.
            size[splits] = np.where(starts[splits], 1, total)
        starts[forest.roots] = ~forest.is_leaf[forest.roots]
        return starts

    @cached_property
    def _leaves(self) -> list[tuple[str, str]]:
        """Return each leaf's text and note. The leaves of a single tree name their answers."""
        program, language, forest = self._program, self._language, self._forest
        values = forest.leaf_values[:, 0].tolist()
        texts = map(language.syntax.literal, range(len(values)) if self.returns_number else values)
        notes, classes = [""] * len(values), program.model.classes
        if forest.n_trees == 1 and (classes or self.returns_number):
            for leaf, (at, outputs) in enumerate(zip(*program.leaf_answers, strict=True)):
                notes[leaf] = (
                    language.comment(f"{classes[at]} ({outputs[at]:.0%})").strip()
                    if classes
                    else listing([f"{each:.6g}" for each in outputs], 4)
                )
        return list(zip(texts, notes, strict=True))

    def _group(self, node: int) -> int:
        return int(node // self._language.most_nodes_in_a_class)

    def _name(self, root: int) -> str:
        tree = self._forest.tree_of[root]
        branch = f"_branch_{at}" if (at := root - self._forest.roots[tree]) else ""
        return self._language.function(f"tree_{tree + 1}{branch}")

    def _qualified(self, name: str, node: int) -> str:
        return f"Trees{self._group(node) + 1}.{name}" if self.n_groups > 1 else name

    def _call(self, root: int) -> str:
        return self._qualified(f"{self._name(root)}(x)", root)

    def _test(self, test: SplitTest) -> str:
        is_terse = self._program.layout is Layout.SPEED
        value = self._row.cell(test.feature)
        return self._language.syntax.test(test, value, self._membership, is_terse)

    def _membership(self, test: SplitTest, value: str) -> str:
        language, is_in = self._language, test.comparison is Comparison.IN
        if test.set in self.long_sets:
            text = f"{language.function('in_set')}({value}, {self.long_sets[test.set]})"
            return text if is_in else f"!{text}"
        members = self._program.rules.sets.members(test.set, self._program.model).tolist()
        tests = (f"{value} {'==' if is_in else '!='} {language.syntax.literal(x)}" for x in members)
        return (" || " if is_in else " && ").join(tests)

    def _test_note(self, test: SplitTest) -> str:
        """Name the categories that the test has only as codes."""
        feature = self._program.model.features[test.feature]
        if feature.is_number or test.comparison not in (Comparison.IN, Comparison.NOT_IN):
            return ""
        members = listing([f'"{each}"' for each in self._program.set_members[test.set]], 6)
        return self._language.comment(f"{test.comparison} {members}")
