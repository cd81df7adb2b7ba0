"""An ensemble's scores, and its contributions: sums with a term for each tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model import Model
from ...model.arrays import Floats
from ...model.errors import UnsupportedError
from ...model.reasons import node_scores
from .inputs import Inputs
from .spelling import double, operand
from .steps import Steps, Value
from .trees import Cases, project


class Sum(NamedTuple):
    name: str
    terms: list[str]
    divisor: int = 1


def score_sums(model: Model, inputs: Inputs) -> list[Sum]:
    sums = []
    for score, base in enumerate(model.base):
        terms = _terms(model, inputs, model.forest.leaf_values, score)
        if base or not terms:
            terms.insert(0, double(float(base), inputs.dialect))
        sums.append(
            Sum(f"score_{score + 1}" if model.n_scores > 1 else "score", terms, model.divisor)
        )
    return sums


def contribution_sums(model: Model, inputs: Inputs) -> list[Sum]:
    """For each used feature in turn, what it adds to each score."""
    forest, means = model.forest, node_scores(model)
    sums = []
    for feature in forest.used_features:
        added = np.zeros_like(means)
        for splits in forest.levels:
            is_tested = (forest.feature[splits] == feature)[:, None]
            for children in splits + 1, forest.right[splits]:
                added[children] = added[splits] + (means[children] - means[splits]) * is_tested
        for score in range(model.n_scores):
            terms = _terms(model, inputs, added[forest.is_leaf], score)
            name = f"part_{feature + 1}_{score + 1}"
            sums.append(Sum(name, terms or [double(0.0, inputs.dialect)]))
    return sums


def _terms(model: Model, inputs: Inputs, leaf_values: Floats, score: int) -> list[str]:
    """What each tree adds to one score, leaving out the trees that add nothing."""
    forest, dialect = model.forest, inputs.dialect
    place = score - forest.offsets[forest.tree_of[forest.is_leaf]]
    is_within = (place >= 0) & (place < forest.width)
    values = leaf_values[np.arange(forest.n_leaves), place.clip(0, forest.width - 1)] * is_within
    trees = np.flatnonzero(np.logical_or.reduceat(values != 0, forest.leaves_before[forest.roots]))
    if not trees.size:
        return []
    cases = Cases(model, project(forest, values, trees), inputs)
    leaves: list[float] = (cases.forest.leaf_values[:, 0] + 0.0).tolist()

    def spell_leaf(row: int, sets_type: bool) -> str:
        return (double if sets_type else operand)(leaves[row], dialect)

    return [cases.case(tree, spell_leaf) for tree in range(len(trees))]


def add_up(sums: Sequence[Sum], inputs: Inputs, steps: Steps) -> list[Value]:
    """Add each sum's terms in order, handing long ones on from step to step as running totals."""
    dialect = steps.dialect
    longest = max(len(each.terms) for each in sums)
    if steps.inline and longest > dialect.max_expression_terms:
        raise UnsupportedError(
            f"one expression in {dialect.engines} can add up {dialect.max_expression_terms:,} "
            f"trees, and this model needs {longest:,}: use --as query or --as view"
        )
    size = longest if steps.inline else dialect.max_terms
    totals: dict[int, Value] = {}
    for first in range(0, longest, size):
        steps.begin("scores" if first + size >= longest else "totals", is_costly=True)
        steps.use(inputs.values)
        for index, (name, terms, divisor) in enumerate(sums):
            if first < len(terms):
                so_far = [totals[index]] if first else []
                total = "\n+ ".join([*(each.sql for each in so_far), *terms[first : first + size]])
                if first + size < len(terms):
                    name = f"{name}_so_far"
                elif divisor > 1:
                    total = f"({total}) / {divisor}"
                totals[index] = steps.define(name, total, so_far)
    return list(totals.values())
