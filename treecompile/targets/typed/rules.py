"""The trees as functions of nested if statements, none of which is too large for a compiler."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ...lowering.conditions import Comparison, SplitTest
from ...lowering.layout import Layout
from ...lowering.program import Program
from ...lowering.sums import chunks
from ...support.arrays import Bools
from ...support.wording import listing
from .functions import Statement, TypedFunction
from .language import Language
from .row import Row

_LISTED_MEMBERS = 3
_TREES_IN_A_FUNCTION = 200


class RuleFunctions:
    def __init__(self, program: Program, language: Language, row: Row) -> None:
        self._program, self._language, self._row = program, language, row
        self._forest = forest = program.model.forest
        self.returns_number = forest.width > 1 or program.reasons
        """Whether a tree returns its leaf's number in a table, and not the leaf's value."""

        sets, tests = program.rules.sets, program.rules.tests
        tested = {test.set for test in tests if test.is_set}
        long = [number for number in sorted(tested) if len(sets.codes[number]) > _LISTED_MEMBERS]
        self.long_sets = {number: at for at, number in enumerate(long)}
        """The position of each long set in the table of sets, by the set's number."""

        self._tests = [(self._test(test), self._test_comment(test)) for test in tests]
        has_lone_leaf = forest.is_leaf[forest.roots].any()
        self.has_constant_test = has_lone_leaf or not all(test.reads_value for test in tests)

    @property
    def only_addition(self) -> str:
        """Return the statement that replaces `add_trees`, if one tree gives one value."""
        is_simple = self._program.model.n_scores == self._forest.n_trees == 1
        return f"scores[0] += {self.leaf_of(0)}" if is_simple and not self.returns_number else ""

    def functions(self) -> list[TypedFunction]:
        """Return `add_trees`, which adds every tree to the scores, and all that it calls."""
        if self.only_addition:
            return list(self._trees())
        forest, name = self._forest, self._language.function
        add = (
            f"{name('add_leaf')}(scores, {{}}, {{}})" if self.returns_number else "scores[{}] += {}"
        )
        sums = []
        for number, (trees, _) in enumerate(chunks(forest, _TREES_IN_A_FUNCTION), 1):
            body = [Statement("do", add.format(forest.offsets[x], self.leaf_of(x))) for x in trees]
            group = self._group(forest.roots[trees.start])
            sums.append(TypedFunction(name(f"add_trees_{number}"), "sum", body, group=group))
        if len(sums) == 1:
            return [TypedFunction(name("add_trees"), "sum", sums[0].statements), *self._trees()]
        calls = [Statement("do", f"{_qualified(x.name, x.group)}(scores, x)") for x in sums]
        return [TypedFunction(name("add_trees"), "sum", calls), *sums, *self._trees()]

    def _trees(self) -> Iterator[TypedFunction]:
        forest, rules = self._forest, self._program.rules
        roots = np.flatnonzero(self._starts_function).tolist()
        sizes, is_leaf = (2 * forest.leaf_counts - 1).tolist(), forest.is_leaf.tolist()
        trees = rules.steps(forest.roots.tolist(), self._tests, self._leaves)
        steps = [step for tree in trees for step in tree]
        nodes, first_step = rules.nodes.tolist(), np.argsort(rules.nodes)

        def statements(root: int) -> Iterator[Statement]:
            at = first = int(first_step[root])
            while at < first + sizes[root]:
                _, level, (text, comment) = steps[at]
                node, level = nodes[at], level - steps[first][1]
                is_call = node != root and self._starts_function[node]
                if is_call:
                    yield Statement("return", self._call(node), level)
                else:
                    yield Statement("return" if is_leaf[node] else "if", text, level, comment)
                at += sizes[node] if is_call else 1

        for root in roots:
            name, body, group = self._name(root), list(statements(root)), self._group(root)
            yield TypedFunction(name, "leaf" if self.returns_number else "value", body, group=group)

    def leaf_of(self, tree: int) -> str:
        """Return the expression for what a tree gives."""
        forest, root = self._forest, self._forest.roots.item(tree)
        is_leaf = forest.is_leaf[root]
        return self._leaves[forest.leaves_before[root]][0] if is_leaf else self._call(root)

    @cached_property
    def _starts_function(self) -> Bools:
        """Whether each node is the root of a tree, or of a branch with a function of its own."""
        forest = self._forest
        starts, size = np.zeros(forest.n_nodes, dtype=bool), np.ones(forest.n_nodes, dtype=int)
        for splits in reversed(forest.levels):
            total = 1 + size[splits + 1] + size[forest.right[splits]]
            starts[splits] = total > self._language.most_nodes // 2  # Two siblings must fit.
            size[splits] = np.where(starts[splits], 1, total)
        starts[forest.roots] = ~forest.is_leaf[forest.roots]
        return starts

    @cached_property
    def _leaves(self) -> list[tuple[str, str]]:
        """Return each leaf's text and comment. The leaves of a single tree name their answers."""
        program, language, forest = self._program, self._language, self._forest
        values = forest.leaf_values[:, 0].tolist()
        texts = map(language.syntax.literal, range(len(values)) if self.returns_number else values)
        comments, classes = [""] * len(values), program.model.classes
        if forest.n_trees == 1 and (classes or self.returns_number):
            for leaf, (at, outputs) in enumerate(zip(*program.leaf_answers, strict=True)):
                comments[leaf] = (
                    language.comment(f"class {classes[at]} ({outputs[at]:.0%})")
                    if classes
                    else listing([f"{each:.6g}" for each in outputs], 4)
                )
        return list(zip(texts, comments, strict=True))

    def _group(self, node: int) -> int:
        most = self._language.most_nodes_in_a_class
        return int(node // most) + 1 if self._forest.n_nodes > most else 0

    def _name(self, root: int) -> str:
        tree = self._forest.tree_of[root]
        branch = f"_branch_{at}" if (at := root - self._forest.roots[tree]) else ""
        return self._language.function(f"tree_{tree + 1}{branch}")

    def _call(self, root: int) -> str:
        return _qualified(f"{self._name(root)}(x)", self._group(root))

    def _test(self, test: SplitTest) -> str:
        is_terse = self._program.layout is Layout.SPEED
        value = self._row.entry(test.feature)
        return self._language.syntax.test(test, value, self._membership, is_terse)

    def _membership(self, test: SplitTest, value: str) -> str:
        language, is_in = self._language, test.comparison is Comparison.IN
        if test.set in self.long_sets:
            text = f"{language.function('in_set')}({value}, {self.long_sets[test.set]})"
            return text if is_in else f"!{text}"
        members = self._program.rules.sets.members(test.set, self._program.model).tolist()
        tests = (f"{value} {'==' if is_in else '!='} {language.syntax.literal(x)}" for x in members)
        return (" || " if is_in else " && ").join(tests)

    def _test_comment(self, test: SplitTest) -> str:
        """Name the categories that the test has only as codes."""
        feature = self._program.model.features[test.feature]
        if feature.is_number or not test.is_set:
            return ""
        members = listing([f'"{each}"' for each in self._program.set_members[test.set]], 6)
        return self._language.comment(f"{test.comparison} {members}")


def _qualified(name: str, group: int) -> str:
    return f"Trees{group}.{name}" if group else name
