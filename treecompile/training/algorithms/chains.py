"""Converting a multiway tree to a Draft, in which each split becomes a chain of binary splits."""

from collections.abc import Sequence

import numpy as np

from ...model import NONE, Draft, Stats
from ...support.arrays import Floats, Ints
from .multiway import MultiwayTree


def to_draft(tree: MultiwayTree, missing_child: Ints, thresholds: Floats) -> Draft:
    """Convert the tree. `missing_child` is the child that each split sends missing values to.

    That child ends the chain, so unseen categories reach it too. The first split of a chain
    records the gain of the whole multiway split.
    """
    count = len(tree)
    left, right, feature = [NONE] * count, [NONE] * count, tree.feature.tolist()
    categories: dict[int, Sequence[int]] = {}
    totals, rows = [tree.totals], [tree.rows]  # the chains add their nodes to these
    predicted = tree.totals.copy()
    for split in (split for splits in tree.splits_by_depth() for split in splits.tolist()):
        first = tree.first_child.item(split)
        if not tree.ranked.is_category[feature[split]]:
            children = [first, first + 1]
            left[split], right[split] = children
        else:
            branches = _branches(tree, split, missing_child.item(split))
            children = [*branches, missing_child.item(split)]
            chain = [split, *range(len(left), len(left) + len(branches) - 1)]
            for column, value in (left, NONE), (right, NONE), (feature, feature[split]):
                column += [value] * (len(chain) - 1)
            for node, child, rest in zip(chain, branches, [*chain[1:], children[-1]], strict=True):
                left[node], right[node], categories[node] = child, rest, branches[child]
            totals.append(tree.totals[children[:0:-1]].cumsum(axis=0)[:0:-1])
            rows.append(tree.rows[children[:0:-1]].cumsum()[:0:-1])
        # A leaf that no row reached predicts what its parent would.
        predicted[[child for child in children if not tree.rows[child]]] = predicted[split]

    weight = np.concatenate(totals).sum(axis=1)
    values = np.concatenate([predicted, *totals[1:]])
    values /= np.maximum(values.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    impurity, gain = tree.root.level.criterion.impurity(values), np.zeros(len(left))
    missing_left = np.zeros(len(left), dtype=bool)
    for splits in tree.splits_by_depth():
        below, siblings = tree.children(splits)
        remaining = siblings.sum(impurity[below] * weight[below])
        gain[splits] = np.maximum(impurity[splits] * weight[splits] - remaining, 0)
        numeric = splits[~tree.ranked.is_category[tree.feature[splits]]]
        missing_left[numeric] = missing_child[numeric] == tree.first_child[numeric]
    return Draft(
        left=np.array(left),
        right=np.array(right),
        feature=np.array(feature),
        threshold=np.resize(thresholds, len(left)),
        missing_left=missing_left,
        values=values,
        categories=categories,
        stats=Stats(
            rows=np.concatenate(rows),
            weight=None if tree.root.level.weights is None else weight,
            impurity=impurity,
            gain=gain,
            chained=np.arange(len(left)) >= count if len(left) > count else None,
        ),
    )


def _branches(tree: MultiwayTree, split: int, missing_child: int) -> dict[int, list[int]]:
    """Return the category codes that lead to each child, except for the missing child.

    Categories that no row had share one leaf. In ID3 they count as unseen instead.
    """
    first = tree.first_child.item(split)
    rows = tree.rows[first : first + tree.n_branches[tree.feature[split]]]
    child_of_code_0 = first + tree.has_missing_branch
    reached = (first + rows.nonzero()[0]).tolist()
    branches = {child: [child - child_of_code_0] for child in reached if child != missing_child}
    empty = (first + (rows == 0).nonzero()[0]).tolist()
    if empty and not tree.has_missing_branch:
        branches[empty[0]] = [child - child_of_code_0 for child in empty]
    return branches
