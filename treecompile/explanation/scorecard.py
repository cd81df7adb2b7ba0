"""A sum of trees as a scorecard: groups of rules with points, which add up to a row's score."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..analysis.clauses import Clause, ClauseFormatter
from ..analysis.reasons import rules_at
from ..model import Forest, Link, Model
from ..support.arrays import Floats
from ..support.errors import OptionError
from ..support.options import named
from ..support.wording import aligned
from .formatting import class_name, number, percent
from .nodes import each_tree_predicts, score_names

_SMALL_LEAVES, _SMALL_SCORES = 128, 6
_EXACT_DIGITS, _ROUNDED_DIGITS = 6, 4


class Entry(NamedTuple):
    rule: str
    points: Floats
    """What the line adds to each score."""


def is_small_sum(model: Model) -> bool:
    is_small = model.forest.n_leaves <= _SMALL_LEAVES and model.n_scores <= _SMALL_SCORES
    return is_small and not each_tree_predicts(model) and model.divisor == 1 and model.head.is_plain


def scorecard_document(model: Model) -> dict[str, Any]:
    """Return the scorecard as data for JSON, with points that are not rounded."""
    groups = [
        [{"rule": line.rule, "points": line.points.tolist()} for line in group]
        for group in _groups(model, ClauseFormatter(model))
    ]
    return {"scores": score_names(model), "base": _base(model).tolist(), "groups": groups}


def scorecard_lines(model: Model, digits: int | None = None) -> list[str]:
    groups = [[Entry("base", _base(model))], *_groups(model, ClauseFormatter(model, digits))]
    decimals, is_exact = _decimals(np.array([line.points for group in groups for line in group]))
    rows = [[*(score_names(model) if model.n_scores > 1 else ["Points"]), "Rule"]]
    for group in groups:
        rows += [[*(f"{x:+z,.{decimals}f}" for x in line.points), line.rule] for line in group]
        rows.append([""] * len(rows[0]))
    rounding = "" if is_exact else " The points are rounded."
    return [
        f"Scorecard: add to the base the one line of each group that holds.{rounding}",
        *aligned(rows, right=range(model.n_scores)),
        *_meaning(model),
    ]


def _base(model: Model) -> Floats:
    return np.asarray(np.divide(model.base, model.divisor))


def _groups(model: Model, formatter: ClauseFormatter) -> list[list[Entry]]:
    """Return a group for each tree. The trees that test only one feature share its group."""
    forest = model.forest
    if model.head.members:
        message = "needs one sum of trees, and this model combines the outputs of several"
        raise OptionError(f"{named('scorecard')} {message}", "scorecard")
    points = replace(model, base=(0.0,) * model.n_scores).leaf_scores()
    leaves = forest.is_leaf.nonzero()[0]
    lines = list(map(Entry, rules_at(model, leaves, formatter), points))

    members: dict[tuple[str, int], list[int]] = {}
    for tree, nodes in enumerate(np.split(forest.feature, forest.starts[1:-1])):
        tested = np.unique(nodes[nodes >= 0]).tolist()
        key = ("feature", tested[0]) if len(tested) == 1 else ("tree", tree)
        members.setdefault(key, []).append(tree)
    groups = []
    for (_, index), trees in members.items():
        if len(trees) == 1:
            first = forest.first_leaves[trees[0]]
            groups.append(lines[first : first + forest.leaf_counts[forest.roots[trees[0]]]])
        else:
            groups.append(_merged(forest, trees, index, points, formatter))
    return groups


def _merged(
    forest: Forest, trees: list[int], feature: int, points: Floats, formatter: ClauseFormatter
) -> list[Entry]:
    """Divide the feature's values by the splits of all these trees, and add up their points."""

    def leaves_within(root: int, clause: Clause) -> Iterator[tuple[Clause, Floats]]:
        pending = [(root, clause)]
        while pending:
            node, clause = pending.pop()
            if not formatter.is_possible(feature, clause):
                continue
            if forest.is_leaf[node]:
                yield clause, points[forest.leaves_before[node]]
                continue
            pending.append((forest.right.item(node), clause.narrowed(forest, node, False)))
            pending.append((node + 1, clause.narrowed(forest, node, True)))

    parts = [(Clause(), np.zeros(points.shape[1]))]
    for root in forest.roots[trees].tolist():
        parts = [
            (narrower, total + added)
            for clause, total in parts
            for narrower, added in leaves_within(root, clause)
        ]
    parts.sort(key=lambda part: not formatter.is_possible(feature, part[0]._replace(missing=False)))
    return [Entry(formatter.text(feature, clause) or "always", total) for clause, total in parts]


def _decimals(points: Floats) -> tuple[int, bool]:
    """Return the decimal places to print, and whether the points have no more than these."""
    largest = float(abs(points[1:]).max() or abs(points).max() or 1)
    first_digit = -math.floor(math.log10(largest))
    for decimals in range(max(first_digit + _EXACT_DIGITS, 1)):
        if abs(points - points.round(decimals)).max() <= 1e-12 * largest:
            return decimals, True
    return max(first_digit + _ROUNDED_DIGITS - 1, 0), False


def _meaning(model: Model) -> list[str]:
    """Say what a total means. The summary above the scorecard names the link."""
    if not model.classes:
        is_identity = model.head.is_plain and model.head.link is Link.IDENTITY
        return [f"The total is the {'prediction' if is_identity else 'score'}."]
    if not model.is_binary:
        is_plain = model.head.is_plain and model.head.threshold is None
        return ["The highest total wins." if is_plain else "The totals are the scores."]
    totals, positive = np.arange(-4.0, 5), model.positive_index
    shares = model.outputs(totals[:, None])[:, positive]
    rows = [
        ["Total", *map(number, totals.tolist())],
        [f"Probability of {class_name(model.classes[positive])}", *map(percent, shares.tolist())],
    ]
    return aligned(rows, right=range(1, len(totals) + 1))
