"""This module reads all of LightGBM's trees into one draft."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import NONE, Column, Draft, Feature, Stats
from ...support.arrays import Bools, Floats, Ints
from ...support.errors import ModelError, UnsupportedError
from ..documents import unknown
from ..splits import (
    Vocabulary,
    check_children,
    check_features,
    codes_by_feature,
    refuse_mixing,
    set_bits,
    starts_of,
)
from .text import ModelText

ZERO_BAND = float(np.float32(1e-35))
"""LightGBM reads any number this near to zero as zero."""

# These are the bit fields of `decision_type`, and the values of its missing type.
_IS_CATEGORICAL, _DEFAULT_LEFT, _MISSING_SHIFT = 1, 2, 2
_NAN_IS_ZERO, _ZERO_IS_MISSING, _NAN_IS_MISSING = range(3)
_STATISTICS = {b"internal_count", b"leaf_count", b"split_gain"}


def draft_trees(
    text: ModelText, names: Sequence[str], by_name: Mapping[int, Vocabulary]
) -> tuple[Draft, tuple[Feature, ...]]:
    """Return the trees and the features. In the draft, all splits come before all leaves."""
    leaf_counts = text.numbers("num_leaves", 1, np.int64)
    if not leaf_counts.size or leaf_counts.min() < 1:
        raise ModelError("the model has no trees, or an empty one")
    if any(tree.get(b"is_linear", b"0") != b"0" for tree in text.trees):
        raise UnsupportedError(
            "the model has linear leaves, which are not rules: train with linear_tree=False"
        )
    counts = leaf_counts - 1
    values = text.numbers("leaf_value", leaf_counts)
    feature = text.numbers("split_feature", counts, np.int64)
    threshold = text.numbers("threshold", counts)
    decision = text.numbers("decision_type", counts, np.int64)
    missing_type = decision >> _MISSING_SHIFT
    if (others := decision[(decision < 0) | (missing_type > _NAN_IS_MISSING)]).size:
        raise unknown("decision type", int(others[0]))
    check_features(feature, len(names))

    def at_splits(array: NDArray[Any], at_leaves: float = 0) -> NDArray[Any]:
        return np.pad(array, (0, len(values)), constant_values=at_leaves)

    is_set = decision & _IS_CATEGORICAL != 0
    zero_left = threshold >= 0
    missing_left = np.where(missing_type == _NAN_IS_ZERO, zero_left, decision & _DEFAULT_LEFT != 0)
    draft = Draft(
        left=at_splits(_children(text, "left_child", counts), NONE),
        right=at_splits(_children(text, "right_child", counts), NONE),
        feature=at_splits(feature),
        threshold=at_splits(_around_zero(threshold)),
        missing_left=at_splits(missing_left & ~is_set),
        values=np.pad(values, (len(feature), 0))[:, None],
        roots=np.where(counts > 0, starts_of(counts), len(feature) + starts_of(leaf_counts)),
        stats=_stats(text, counts),
    )
    features = [Feature(Column(name)) for name in names]
    drops_zero = ~is_set & (missing_type == _ZERO_IS_MISSING)
    for index in np.unique(feature[drops_zero]).tolist():
        features[index] = replace(features[index], missing_spans=((-ZERO_BAND, ZERO_BAND),))
    keeps_zero = ~is_set & ~drops_zero & (missing_left != zero_left)
    refuse_mixing(
        names, feature[drops_zero], feature[keeps_zero], "with and without zero_as_missing"
    )

    sets = _listed_codes(text, counts, is_set, threshold)
    listed = codes_by_feature(feature, {n: sets[n] for n in sets if feature[n] not in by_name})
    refuse_mixing(names, feature[~is_set], list(listed), "as a number and by category")
    by_code = {index: _of_codes(features[index], codes) for index, codes in listed.items()}
    vocabularies = {**by_name, **by_code}
    draft.categories = {n: vocabularies[feature.item(n)].codes(keys) for n, keys in sets.items()}
    ordered = np.flatnonzero(~is_set & np.isin(feature, list(by_name)))
    draft.categories |= _sets_for_thresholds(draft, ordered, by_name, drops_zero)
    for index, vocabulary in vocabularies.items():
        features[index] = vocabulary.feature
    return draft, tuple(features)


def _children(text: ModelText, key: str, counts: Ints) -> Ints:
    """LightGBM writes a child as the number of a split, or as `~number` for a leaf."""
    child: Ints = text.numbers(key, counts, np.int64)
    check_children(np.maximum(child, ~child), np.repeat(counts, counts) + (child < 0))
    first_leaf = np.repeat(len(child) + starts_of(counts + 1), counts)
    return np.where(child < 0, first_leaf + ~child, np.repeat(starts_of(counts), counts) + child)


def _around_zero(threshold: Floats) -> Floats:
    """Move each threshold off the band of numbers that are read as zero."""
    edge = np.where(threshold >= 0, ZERO_BAND, np.nextafter(-ZERO_BAND, -1))
    return np.where(np.abs(threshold) <= ZERO_BAND, edge, threshold)


def _stats(text: ModelText, counts: Ints) -> Stats:
    if not all(tree.keys() >= _STATISTICS for tree in text.trees):
        return Stats()
    is_grown = counts > 0
    leaf_rows = np.ones(int(counts.sum()) + len(counts))
    leaf_rows[np.repeat(is_grown, counts + 1)] = text.numbers("leaf_count", (counts + 1) * is_grown)
    gain = np.pad(text.numbers("split_gain", counts), (0, len(leaf_rows)))
    rows = np.concatenate([text.numbers("internal_count", counts), leaf_rows])
    return Stats(rows=rows, gain=gain if np.isfinite(gain).all() else None)


def _listed_codes(
    text: ModelText, counts: Ints, is_set: Bools, threshold: Floats
) -> dict[int, list[int]]:
    """Return the codes that go left at each set test, whose threshold is its bitset's index."""
    nodes = np.flatnonzero(is_set)
    if not nodes.size:
        return {}
    n_sets = text.numbers("num_cat", 1, np.int64)
    n_bounds = np.where(n_sets > 0, n_sets + 1, 0)
    bounds = text.numbers("cat_boundaries", n_bounds, np.int64)
    n_words = np.where(n_sets > 0, bounds[(np.cumsum(n_bounds) - 1).clip(min=0)], 0)
    words = text.numbers("cat_threshold", n_words, np.int64)
    tree = np.repeat(np.arange(len(counts)), counts)[nodes]
    number = threshold[nodes].astype(np.int64)
    if ((number < 0) | (number >= n_sets[tree]) | (number != threshold[nodes])).any():
        raise ModelError("a split's categories are out of range")
    first, end = (bounds[starts_of(n_bounds)[tree] + number + step] for step in (0, 1))
    is_inside = (first >= 0) & (first <= end) & (end <= n_words[tree])
    if not is_inside.all() or (end - first).sum() > len(words) or (words >> 32).any():
        raise ModelError("a split's categories are out of range")

    holders = np.flatnonzero(words)
    holder, bit = np.divmod(set_bits(words[holders]), 32)
    members = 32 * holders[holder] + bit
    first, end = (32 * (starts_of(n_words)[tree] + each) for each in (first, end))
    places = np.column_stack([nodes, first, *np.searchsorted(members, [first, end])])
    return {node: (members[a:b] - zero).tolist() for node, zero, a, b in places.tolist()}


def _of_codes(plain: Feature, codes: list[int]) -> Vocabulary:
    """LightGBM truncates a code toward zero, so that -0.5 is code 0."""
    highs = np.nextafter(np.add(codes, 1.0), 0)
    return Vocabulary.of_codes(plain, codes, np.where(np.equal(codes, 0), -highs, codes), highs)


def _sets_for_thresholds(
    draft: Draft, nodes: Ints, by_name: Mapping[int, Vocabulary], drops_zero: Bools
) -> dict[int, list[int]]:
    """An ordered category is compared by its code, and an unseen one is missing."""
    sets = {}
    for node in nodes.tolist():
        keys = np.asarray(by_name[draft.feature.item(node)].keys)
        is_missing = (keys == NONE) | ((keys == 0) & drops_zero[node])
        is_unlike_missing = (keys <= draft.threshold[node]) != draft.missing_left[node]
        sets[node] = np.flatnonzero(is_unlike_missing & ~is_missing).tolist()
    draft.swap_children(nodes[draft.missing_left[nodes]])
    return sets
