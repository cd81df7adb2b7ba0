"""An ensemble's scores, as sums that follow the order of the trees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model import Forest, Model
from ...support.errors import UnsupportedError
from ...support.options import named
from .features import FeatureTests
from .lookups import look_up
from .nodes import Literal, Node, apply, infix
from .trees import project, tree_cases, value_cases

_TERM_COLUMNS = 500  # in one stage
_MOST_TERM_STAGES = 40


class TreeSum(NamedTuple):
    name: str
    terms: list[Node]
    divisor: float = 1


def score_sums(model: Model, tests: FeatureTests) -> list[TreeSum]:
    forest, dialect = model.forest, tests.dialect
    # Where a list is cheap to index, a tree that adds to several scores is walked only once.
    shares_walks = (
        forest.width == model.n_scores > 1
        and dialect.operations.pick is not None
        and not (tests.stages.is_inline or tests.is_readable or dialect.plan.no_jit)
        and forest.n_trees <= dialect.limits.columns // 2
    )
    leaves = _find_leaves(forest, tests) if shares_walks else []
    sums = []
    for score, base in enumerate(model.base):
        if leaves:
            values = np.split(forest.leaf_values[:, score], forest.first_leaves[1:])
            terms = [look_up(leaf, values[at].tolist(), dialect) for at, leaf in enumerate(leaves)]
        else:
            terms = score_terms(forest, tests, score)
        if base or not terms:
            terms.insert(0, Literal(float(base)))
        name = f"score_{score + 1}" if model.n_scores > 1 else "score"
        sums.append(TreeSum(name, terms, model.divisor))
    return sums


def _find_leaves(forest: Forest, tests: FeatureTests) -> list[Node]:
    """For each tree, define the position of the row's leaf among that tree's leaves."""
    firsts = forest.first_leaves[forest.tree_of[forest.is_leaf]]
    positions = (np.arange(forest.n_leaves) - firsts + 1).tolist()
    trees = tree_cases(forest, tests, list(map(Literal, positions)))
    tests.stages.begin("leaves")
    return [tests.stages.define(f"leaf_{at}", tree, "INTEGER") for at, tree in enumerate(trees, 1)]


def score_terms(forest: Forest, tests: FeatureTests, score: int) -> list[Node]:
    """Build what each tree adds to one score, and leave out the trees that add nothing."""
    place = score - forest.offsets[forest.tree_of[forest.is_leaf]]
    is_within = (place >= 0) & (place < forest.width)
    values = forest.leaf_values[np.arange(forest.n_leaves), place.clip(0, forest.width - 1)]
    values = values * is_within
    trees = np.flatnonzero(np.logical_or.reduceat(values != 0, forest.first_leaves))
    return value_cases(project(forest, values, trees), tests) if trees.size else []


def add_up(sums: Sequence[TreeSum], tests: FeatureTests) -> list[Node]:
    """Add each sum's terms in order. A long sum goes from stage to stage as a running total."""
    stages, limits, plan = tests.stages, tests.dialect.limits, tests.dialect.plan
    longest = max(len(each.terms) for each in sums)
    size = longest if stages.is_inline or plan.fold else limits.terms
    if size > limits.expression_terms and not plan.fold:
        raise UnsupportedError(
            f"one expression in {tests.dialect.engines} can add up {limits.expression_terms:,} "
            f"terms, and this model needs {longest:,}: use {named('form', 'query')}"
        )
    share = min(size, _TERM_COLUMNS // len(sums))
    names_terms = plan.names_terms and not (stages.is_inline or tests.is_readable)
    names_terms &= longest <= share * _MOST_TERM_STAGES
    size = share if names_terms else size

    totals: dict[int, Node] = {}
    for first in range(0, longest, size):
        parts = {at: each.terms[first : first + size] for at, each in enumerate(sums)}
        if names_terms:
            stages.begin("terms", is_fenced=False)
            for at, terms in parts.items():
                name, numbered = f"{sums[at].name}_term", enumerate(terms, first + 1)
                parts[at] = [stages.define(f"{name}_{number}", term) for number, term in numbered]
        stages.begin("scores" if first + size >= longest else "totals")
        for at, (name, all_terms, divisor) in enumerate(sums):
            if not (terms := parts[at]):
                continue
            total = infix("+", *([totals[at]] if first else []), *terms)
            if plan.fold and len(terms) > limits.terms:
                total = apply(plan.fold, Literal(0.0), items=terms)
            if first + size < len(all_terms):
                name = f"{name}_so_far"
            elif divisor > 1:
                total = infix("/", total, Literal(divisor))
            totals[at] = stages.define(name, total)
    return list(totals.values())
