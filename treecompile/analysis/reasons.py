"""A tree's rules in words, and the mean scores from which contributions are measured."""

import numpy as np

from ..model import NONE, Model
from ..support.arrays import Floats, Ints
from ..support.errors import UnsupportedError
from .clauses import Clause, ClauseFormatter


def rule_texts(model: Model) -> list[str]:
    """Return the conditions that lead to each leaf, in leaf order.

    Rule ids count from 1 in this order.
    """
    return rules_at(model, np.flatnonzero(model.forest.is_leaf))


def rules_at(model: Model, nodes: Ints, formatter: ClauseFormatter | None = None) -> list[str]:
    """Return the conditions that lead to each of these nodes, which must be in ascending order."""
    forest, formatter = model.forest, formatter or ClauseFormatter(model)
    wanted: list[int] = nodes.tolist()
    rules: list[str] = []
    roots = np.unique(forest.roots[forest.tree_of[nodes]])[::-1].tolist()
    pending: list[tuple[int, dict[int, Clause], dict[int, str]]] = [(x, {}, {}) for x in roots]
    while len(rules) < len(wanted):
        node, clauses, texts = pending.pop()
        feature, next_wanted = forest.feature.item(node), wanted[len(rules)]
        if next_wanted >= forest.ends.item(node):
            continue  # no wanted node is in this subtree
        # Printing is slow, so wait until the next test does not narrow the same clause again.
        if (above := forest.parent.item(node)) != NONE:
            tested = forest.feature.item(above)
            if tested != feature or node == next_wanted:
                texts = {**texts, tested: formatter.text(tested, clauses[tested])}
        if node == next_wanted:
            rules.append(" AND ".join(filter(None, texts.values())) or "always")
        if feature != NONE:
            so_far = clauses.get(feature, Clause())
            for child, goes_left in (forest.right.item(node), False), (node + 1, True):
                clause = so_far.narrowed(forest, node, goes_left)
                pending.append((child, {**clauses, feature: clause}, texts))
    return rules


def left_shares(model: Model) -> Floats:
    """Return the share of each split's cover that went left. It is a half where there is none."""
    forest = model.forest
    if forest.stats.cover is None:
        raise UnsupportedError(
            f"contributions need the training rows or cover of each node, which this model from "
            f"{model.source.name} does not record: use a form of it that keeps node statistics"
        )
    cover = forest.stats.cover.clip(min=0)
    for splits in reversed(forest.levels):
        cover[splits] = cover[splits + 1] + cover[forest.right[splits]]
    shares = np.full(forest.n_nodes, 0.5)
    np.divide(np.roll(cover, -1), cover, out=shares, where=cover > 0)
    return shares


def node_scores(model: Model) -> Floats:
    """Return what each node adds to the scores on average, shaped (nodes, width).

    That is the mean of the leaves below it, weighted by their cover and divided by the divisor.
    """
    forest, shares = model.forest, left_shares(model)[:, None]
    means = np.zeros((forest.n_nodes, forest.width))
    means[forest.is_leaf] = forest.leaf_values / model.divisor
    for splits in reversed(forest.levels):
        share = shares[splits]
        means[splits] = share * means[splits + 1] + (1 - share) * means[forest.right[splits]]
    return means


def baseline(model: Model) -> Floats:
    """Return the mean scores of the training rows, from which the contributions start."""
    roots = node_scores(model)[model.forest.roots]
    return model.forest.add_by_tree(np.divide(model.base, model.divisor), roots)
