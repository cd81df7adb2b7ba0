"""Trees as CASE expressions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...lowering.rules import Rules, StepKind, easiest_to_read
from ...model import NONE, Draft, Forest, assemble
from ...support.arrays import Floats, Ints
from .features import FeatureTests
from .nodes import Case, DoubleStyle, Literal, Node, infix


def tree_cases(forest: Forest, tests: FeatureTests, leaves: Sequence[Literal]) -> list[Node]:
    """Build a CASE for each tree."""
    # NULL fails every comparison, so nesting the child that it avoids saves a second test. That
    # child is most often the less likely one too, which suits vectorised engines.
    rules = Rules(forest, easiest_to_read(forest) if tests.is_readable else forest.missing_left)
    items = [tests.test(test, rules.sets.codes) for test in rules.tests]
    deepest = tests.dialect.limits.nesting - 1
    return [_nest(steps, deepest) for steps in rules.steps(forest.roots.tolist(), items, leaves)]


def value_cases(forest: Forest, tests: FeatureTests) -> list[Node]:
    """Build a CASE for each tree, whose results are the leaves' own values."""
    style = DoubleStyle.SHORT_RESULT if tests.is_readable else DoubleStyle.OPERAND
    return tree_cases(forest, tests, [Literal(x, style) for x in forest.leaf_values[:, 0].tolist()])


def _nest(steps: Iterable[tuple[int, int, Node]], deepest: int) -> Node:
    """Nest the steps into CASEs. Below `deepest`, each WHEN repeats the tests that led to it."""
    open_cases: list[list[tuple[Node, Node]]] = []
    path: list[Node] = []
    opening, closing = StepKind.IF, StepKind.ELSE
    for kind, level, item in steps:
        if not isinstance(item, Literal):
            path[level:] = [item]
            if kind == opening and level <= deepest:
                open_cases.append([])
            continue
        ends_case = kind == closing and level <= deepest
        if ends_case or level == 0:  # PostgreSQL would convert a CASE of decimals for each row
            item = item._replace(style=DoubleStyle.TYPED)
        if ends_case:
            item = Case(open_cases.pop(), item, per_line=1)
        if level:
            test = path[level - 1] if level <= deepest else infix("AND", *path[deepest:level])
            open_cases[-1].append((test, item))
    return item


def project(forest: Forest, values: Floats, trees: Ints) -> Forest:
    """Keep some trees, give each leaf one value, and drop splits whose leaves are all equal."""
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
