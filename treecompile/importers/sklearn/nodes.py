"""This module reads the node arrays of scikit-learn's two kinds of tree, and checks each index."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import NONE, Draft, Feature, Label, Stats
from ...support.arrays import Bools, Ints
from ...support.doubles import through_float32
from ...support.errors import ModelError, UnsupportedError
from ..splits import check_children, check_features, check_indices, send_present_right, set_bits

Features = tuple[Feature, ...]
Classes = tuple[Label, ...]

TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor")
_NUMERIC, _BITSET, _HASH = range(3)
_BITSET_WORDS = 8


def draft_tree(tree: Any, features: Sequence[Feature]) -> Draft:
    """Read a `tree_`, which rounds its inputs to float32."""
    state = tree.__getstate__()
    nodes = state["nodes"]
    left, right = nodes["left_child"], nodes["right_child"]
    is_split = left != NONE
    check_children(np.concatenate([left[is_split], right[is_split]]), len(nodes))
    check_features(nodes["feature"][is_split], len(features))
    return Draft(
        left=left,
        right=right,
        feature=nodes["feature"],
        threshold=through_float32(nodes["threshold"]),
        missing_left=nodes["missing_go_to_left"] != 0,
        values=state["values"].reshape(len(nodes), -1),
        categories=_category_sets(nodes, is_split, features),
        stats=_stats(nodes, is_split),
    )


def draft_histogram_tree(predictor: Any, order: Ints, n_categorical: int, offset: int) -> Draft:
    """Read a HistGradientBoosting tree. `order` maps the tree's features to the model's."""
    nodes, bitsets = predictor.nodes, predictor.raw_left_cat_bitsets
    if bitsets.shape[1:] != (_BITSET_WORDS,):
        raise ModelError("a tree's category sets are not 256 bits long")
    is_split, is_set = nodes["is_leaf"] == 0, nodes["is_categorical"] != 0
    at_set, numbers = np.flatnonzero(is_split & is_set), nodes["bitset_idx"]
    check_features(nodes["feature_idx"][is_split], len(order))
    check_indices(nodes["feature_idx"][at_set], n_categorical, "a set test of a numeric feature")
    check_indices(numbers[at_set], len(bitsets), "a category set that its tree lacks")
    draft = Draft(
        left=np.where(is_split, nodes["left"].astype(np.int64), NONE),
        right=nodes["right"].astype(np.int64),
        feature=order[np.where(is_split, nodes["feature_idx"], 0)],
        threshold=nodes["num_threshold"].copy(),
        missing_left=nodes["missing_go_to_left"] != 0,
        values=nodes["value"][:, None],
        categories={node: set_bits(bitsets[numbers[node]]).tolist() for node in at_set.tolist()},
        offsets=offset,
        stats=Stats(rows=nodes["count"], gain=nodes["gain"]),
    )
    # A bin's edge between two infinities is NaN, and no number is at most that.
    send_present_right(draft, is_split & ~is_set & np.isnan(draft.threshold))
    return draft


def _category_sets(
    nodes: NDArray[Any], is_split: Bools, features: Sequence[Feature]
) -> dict[int, list[int]]:
    if "split_kind" not in (nodes.dtype.names or ()):  # native categories came in 1.10
        return {}
    sets = {}
    kinds, bitsets = nodes["split_kind"], nodes["left_cat_bitset"]
    for node in np.flatnonzero(is_split & (kinds != _NUMERIC)).tolist():
        count = len(features[nodes["feature"][node]].categories)
        if kinds[node] not in (_BITSET, _HASH) or not count:
            raise UnsupportedError(
                f"a tree has a split of kind {kinds[node]} that is not supported here: convert "
                "the whole estimator, or fit it without categorical_features"
            )
        if kinds[node] == _BITSET:
            sets[node] = [code for code in set_bits(bitsets[node]).tolist() if code < count]
        else:
            sets[node] = _odd_hashes(bitsets[node, 0], count)
    return sets


def _odd_hashes(seed: np.uint32, count: int) -> list[int]:
    """Return the codes that a random splitter sends left: those whose lowbias32 hash is odd."""
    mixed = np.arange(count, dtype=np.uint32) ^ seed
    mixed = (mixed ^ mixed >> 16) * np.uint32(0x7FEB352D)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x846CA68B)
    return np.flatnonzero((mixed ^ mixed >> 16) & 1).tolist()


def _stats(nodes: NDArray[Any], is_split: Bools) -> Stats:
    rows, weight = nodes["n_node_samples"], nodes["weighted_n_node_samples"]
    if not np.isfinite(nodes["impurity"]).all():
        return Stats(rows=rows, weight=weight)
    total = weight * nodes["impurity"]
    below = total[nodes["left_child"] * is_split] + total[nodes["right_child"] * is_split]
    return Stats(rows=rows, weight=weight, impurity=nodes["impurity"], gain=total - below)
