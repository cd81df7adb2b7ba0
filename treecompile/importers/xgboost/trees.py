"""This module reads all of XGBoost's trees into one draft. `categories` adds the set tests."""

from collections.abc import Sequence

import numpy as np

from ...model import Draft, Stats
from ...support.arrays import Bools, Floats, Ints
from ...support.errors import ModelError, UnsupportedError
from ...support.limits import MAX_LEAF_NUMBERS, MAX_NODES, MAX_SCORES, check_limit
from ..documents import Document, count_of, float32s, integers, lengths_of, unknown
from ..splits import join_children, last_below_float32, send_present_right, starts_of


def draft_trees(trees: Sequence[Document], weights: Floats) -> Draft:
    sizes = lengths_of(trees, "left_children")
    check_limit(int(sizes.sum()), MAX_NODES, "nodes")
    left = join_children(integers(trees, "left_children", sizes), sizes)
    is_leaf = left < 0
    right = integers(trees, "right_children", sizes)
    conditions = float32s(trees, "split_conditions", sizes)
    values = _leaf_values(trees, sizes, conditions, is_leaf, right)
    draft = Draft(
        left=left,
        right=join_children(np.where(is_leaf, -1, right), sizes),
        feature=integers(trees, "split_indices", sizes),
        threshold=last_below_float32(conditions),
        missing_left=integers(trees, "default_left", sizes) != 0,
        values=values * np.repeat(weights, sizes)[:, None],
        roots=starts_of(sizes),
        stats=Stats(
            weight=_statistic(trees, "sum_hessian", sizes),
            gain=_statistic(trees, "loss_changes", sizes),
        ),
    )
    send_present_right(draft, ~is_leaf & (conditions == -np.inf) & ~find_set_tests(trees))
    return draft


def find_set_tests(trees: Sequence[Document]) -> Bools:
    sizes = lengths_of(trees, "left_children")
    if not any("split_type" in tree or "categories" in tree for tree in trees):  # before 1.3
        return np.zeros(sizes.sum(), dtype=bool)
    kinds = integers(trees, "split_type", sizes)
    if (others := kinds[(kinds < 0) | (kinds > 1)]).size:
        raise unknown("XGBoost split type", int(others[0]))
    return np.asarray(kinds == 1)


def _leaf_values(
    trees: Sequence[Document], sizes: Ints, conditions: Floats, is_leaf: Bools, right: Ints
) -> Floats:
    widths = {count_of(t["tree_param"], "size_leaf_vector", MAX_SCORES, "outputs") for t in trees}
    width = max(widths)
    if width <= 1:
        return conditions[:, None]
    if len(widths) > 1:
        raise UnsupportedError(
            "the model mixes vector leaves with plain ones: train with one multi_strategy"
        )
    check_limit(int(is_leaf.sum()) * width, MAX_LEAF_NUMBERS, "leaf values")
    if "leaf_weights" not in trees[0]:
        return float32s(trees, "base_weights", sizes * width).reshape(-1, width)
    # Since 3.2, a leaf's right child is its row in a table of its tree's leaves.
    counts = np.add.reduceat(is_leaf, starts_of(sizes), dtype=np.int64)
    table = float32s(trees, "leaf_weights", counts * width).reshape(-1, width)
    rows = join_children(right[is_leaf], counts)
    if (rows < 0).any():
        raise ModelError("a leaf has no values")
    values = np.zeros((len(is_leaf), width))
    values[is_leaf] = table[rows]
    return values


def _statistic(trees: Sequence[Document], key: str, sizes: Ints) -> Floats | None:
    """Read a statistic of the nodes. Some releases leave it out of trees with vector leaves."""
    if [len(tree.get(key, ())) for tree in trees] != sizes.tolist():
        return None
    values = float32s(trees, key)
    return values if np.isfinite(values).all() else None
