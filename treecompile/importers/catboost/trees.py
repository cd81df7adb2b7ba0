"""This module reads the shape of CatBoost's trees. `feature` holds the number of a condition."""

from collections.abc import Callable, Sequence

import numpy as np

from ...model import NONE, Draft, Stats
from ...support.arrays import Floats, Ints
from ...support.errors import ModelError
from ...support.limits import MAX_LEAF_NUMBERS, MAX_NODES, check_limit
from ..documents import Document, floats
from ..splits import starts_of

Numbering = Callable[[Document], int]

_MAX_LEVELS = 32


def draft_symmetric(trees: Sequence[Document], width: int, number: Numbering) -> Draft:
    """Symmetric (oblivious) trees have one split for each level. They are expanded in full.

    Split d sets bit d of a leaf's index, so with the last split at the root, leaves are in order.
    """
    splits = [tree["splits"] or [] for tree in trees]
    depths = np.array([min(len(each), _MAX_LEVELS) for each in splits], dtype=np.int64)
    leaf_counts = 2**depths
    sizes = 2 * leaf_counts - 1
    check_limit(int(sizes.sum()), MAX_NODES, "nodes")
    check_limit(int(leaf_counts.sum()) * width, MAX_LEAF_NUMBERS, "leaf values")
    leaves = floats(trees, "leaf_values", leaf_counts * width).reshape(-1, width)
    numbers = np.array([number(split) for each in splits for split in reversed(each)], np.int64)

    root = np.repeat(starts_of(sizes), sizes)
    place = np.arange(len(root)) - root
    level = np.frexp(place + 1)[1] - 1
    is_split = level < np.repeat(depths, sizes)
    left = np.where(is_split, root + 2 * place + 1, NONE)
    condition = np.zeros(len(root), dtype=np.int64)
    condition[is_split] = numbers[(np.repeat(starts_of(depths), sizes) + level)[is_split]]
    has_weights = [len(tree.get("leaf_weights", ())) for tree in trees] == leaf_counts.tolist()
    weights = floats(trees, "leaf_weights") if has_weights else None
    return _draft(left, condition, level, leaves, weights, starts_of(sizes))


def draft_nested(trees: Sequence[Document], width: int, number: Numbering) -> Draft:
    """Read Depthwise and Lossguide trees breadth first, so that siblings lie side by side."""
    nodes, levels = list(trees), [0] * len(trees)
    left, condition, leaves = [], [], []
    for node, level in zip(nodes, levels, strict=True):  # both lists grow as they are read
        if "split" in node:
            left.append(len(nodes))
            condition.append(number(node["split"]))
            nodes += node["left"], node["right"]
            levels += level + 1, level + 1
        else:
            left.append(NONE)
            condition.append(0)
            leaves.append(node)
    values = np.array([leaf["value"] for leaf in leaves])
    if values.dtype.kind not in "iuf" or values.size != len(leaves) * width:
        raise ModelError("a leaf does not have one number for each output")
    has_weights = all("weight" in leaf for leaf in leaves)
    weights = np.array([float(leaf["weight"]) for leaf in leaves]) if has_weights else None
    values, roots = values.reshape(-1, width), np.arange(len(trees))
    return _draft(np.array(left), np.array(condition), np.array(levels), values, weights, roots)


def _draft(
    left: Ints, condition: Ints, level: Ints, leaves: Floats, weights: Floats | None, roots: Ints
) -> Draft:
    is_leaf = left < 0
    values = np.zeros((len(left), leaves.shape[1]))
    values[is_leaf] = leaves
    cover = None
    if weights is not None and np.isfinite(weights).all() and weights.any():
        cover = np.zeros(len(left))
        cover[is_leaf] = weights
        for depth in reversed(range(level.max())):
            splits = np.flatnonzero((level == depth) & ~is_leaf)
            cover[splits] = cover[left[splits]] + cover[left[splits] + 1]
    return Draft(
        left=left,
        right=np.where(is_leaf, NONE, left + 1),
        feature=condition,
        threshold=np.full(len(left), np.nan),
        missing_left=np.zeros(len(left), dtype=bool),
        values=values,
        roots=roots,
        stats=Stats(weight=cover),
    )
