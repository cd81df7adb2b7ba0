"""This module reads ONNX's two layouts of an ensemble, and rewrites its seven kinds of test."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import NONE, Column, Draft, Feature, Span
from ...support.arrays import Bools, Floats, Ints
from ...support.errors import ModelError, UnsupportedError
from ...support.limits import MAX_NODES, check_limit
from ..documents import Document, floats, integers, unknown
from ..folding.columns import as_spans, cut_spans
from ..splits import check_children, check_features, send_present_right


class BranchMode(IntEnum):
    """The kinds of test, with the numbers that TreeEnsemble gives them."""

    LEQ, LT, GTE, GT, EQ, NEQ, MEMBER = range(7)


_LEAF = -1
_SMALL_SET, _SMALL_MEMBER = 30, 30  # onnxruntime matches such sets exactly
_SIDES = ("true", "false")
_MODE_NAMES = {b"LEAF": _LEAF} | {
    f"BRANCH_{mode.name}".encode(): mode.value
    for mode in BranchMode
    if mode is not BranchMode.MEMBER
}


@dataclass(frozen=True, eq=False)
class EnsembleNodes:
    """The nodes as arrays, and the *votes*, which are the weights that leaves add to scores."""

    mode: Ints
    feature: Ints
    value: Floats
    if_true: Ints
    """The child for a true test. It is negative at a leaf."""
    if_false: Ints
    nan_is_true: Bools
    members: dict[int, Floats]
    """The values of each node that tests membership, or equality with any of several."""
    roots: Ints
    tree: Ints
    vote_node: Ints
    vote_target: Ints
    vote_weight: Floats


def read_old_layout(attributes: Document, prefix: str) -> EnsembleNodes:
    """Read TreeEnsembleRegressor or -Classifier, whose nodes are named by tree and id."""
    count = [len(attributes["nodes_modes"])]
    check_limit(count[0], MAX_NODES, "nodes")
    if others := set(attributes["nodes_modes"]).difference(_MODE_NAMES):
        raise unknown("ONNX split mode", min(others).decode(errors="replace"))
    mode = np.fromiter(map(_MODE_NAMES.__getitem__, attributes["nodes_modes"]), dtype=np.int64)
    tree_id, node_id, feature, if_true, if_false = (
        integers([attributes], f"nodes_{key}ids", count)
        for key in ("tree", "node", "feature", "truenode", "falsenode")
    )
    keys = tree_id << 32 | node_id
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    if (np.diff(ordered) == 0).any():
        raise ModelError("two nodes of a tree have one id")

    def find(trees: Ints, nodes: Ints) -> Ints:
        wanted = trees << 32 | nodes
        place = np.searchsorted(ordered, wanted).clip(max=len(order) - 1)
        if (ordered[place] != wanted).any():
            raise ModelError("a split or a weight names a node that is not in its tree")
        return np.asarray(order[place])

    is_split = mode != _LEAF
    for child in if_true, if_false:
        child[is_split], child[~is_split] = find(tree_id[is_split], child[is_split]), NONE
    is_root = np.concatenate([[True], np.diff(tree_id) != 0])
    if is_root.sum() != len(np.unique(tree_id)):
        raise ModelError("the nodes of a tree are not listed together")
    weight = floats([attributes], f"{prefix}_weights")
    vote_tree, vote_node, target = (
        integers([attributes], f"{prefix}_{key}ids", [len(weight)]) for key in ("tree", "node", "")
    )
    nodes = EnsembleNodes(
        mode, feature, floats([attributes], "nodes_values", count), if_true, if_false,
        _nan_is_true(attributes, count), {}, np.flatnonzero(is_root), np.cumsum(is_root) - 1,
        find(vote_tree, vote_node), target, weight,
    )  # fmt: skip
    _merge_equalities(nodes)
    return nodes


def _merge_equalities(nodes: EnsembleNodes) -> None:
    """Converters write a set as a chain of equalities that share their true branch."""
    tests = np.flatnonzero(nodes.mode == BranchMode.EQ)
    after = nodes.if_false[tests]
    is_chained = nodes.mode[after] == BranchMode.EQ
    for same in nodes.feature, nodes.if_true:
        is_chained &= same[after] == same[tests]
    following = dict(zip(tests[is_chained].tolist(), after[is_chained].tolist(), strict=True))
    for first in sorted(following.keys() - following.values()):
        chain = [first]
        while chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        nodes.members[first] = nodes.value[chain]
        nodes.nan_is_true[first] = nodes.nan_is_true[chain].any()
        nodes.if_false[first] = nodes.if_false[chain[-1]]


def read_new_layout(attributes: Document) -> EnsembleNodes:
    """Read TreeEnsemble. Its leaves may be shared, so each branch gets a copy."""
    mode = integers([attributes], "nodes_modes")
    count = [len(mode)]
    check_limit(2 * len(mode), MAX_NODES, "nodes")
    if (others := mode[(mode < 0) | (mode > BranchMode.MEMBER)]).size:
        raise unknown("ONNX split mode", int(others[0]))
    child, is_leaf = (
        np.concatenate([integers([attributes], f"nodes_{side}{key}", count) for side in _SIDES])
        for key in ("nodeids", "leafs")
    )
    leaf, roots = child[is_leaf != 0], integers([attributes], "tree_roots")
    weights = floats([attributes], "leaf_weights")
    check_children(np.concatenate([child[is_leaf == 0], roots]), len(mode))
    check_children(leaf, len(weights))
    vote_node = len(mode) + np.arange(len(leaf))
    child[is_leaf != 0] = vote_node

    def padded(array: NDArray[Any], filler: int = 0) -> NDArray[Any]:
        return np.pad(array, (0, len(leaf)), constant_values=filler)

    if_true, if_false = (padded(half, NONE) for half in np.split(child, 2))
    return EnsembleNodes(
        padded(mode, _LEAF), padded(integers([attributes], "nodes_featureids", count)),
        padded(floats([attributes], "nodes_splits", count)), if_true, if_false,
        padded(_nan_is_true(attributes, count)), _members(attributes, mode), roots,
        _tree_of(roots, if_true, if_false), vote_node,
        integers([attributes], "leaf_targetids", [len(weights)])[leaf], weights[leaf],
    )  # fmt: skip


def _nan_is_true(attributes: Document, count: list[int]) -> Bools:
    if not len(attributes.get("nodes_missing_value_tracks_true", ())):
        return np.zeros(count, dtype=bool)
    return np.asarray(integers([attributes], "nodes_missing_value_tracks_true", count) == 1)


def _members(attributes: Document, mode: Ints) -> dict[int, Floats]:
    """Return the members of each set test. The file has them in one list, with a NaN after each."""
    nodes = np.flatnonzero(mode == BranchMode.MEMBER).tolist()
    if not nodes:
        return {}
    values = floats([attributes], "membership_values")
    sets = [part[~np.isnan(part)] for part in np.split(values, np.flatnonzero(np.isnan(values)))]
    if not len(nodes) <= len(sets) <= len(nodes) + 1:
        raise ModelError("'membership_values' does not have a set for each test")
    return dict(zip(nodes, sets, strict=False))


def _tree_of(roots: Ints, if_true: Ints, if_false: Ints) -> Ints:
    """Return each node's tree, or NONE. Pointer jumping ends even if there is a cycle."""
    above = np.arange(len(if_true))
    splits = np.flatnonzero(if_true >= 0)
    above[if_true[splits]] = above[if_false[splits]] = splits
    above[roots] = roots
    for _ in range(len(above).bit_length()):
        if np.array_equal(higher := above[above], above):
            break
        above = higher
    number = np.full(len(above), NONE)
    number[roots] = np.arange(len(roots))
    return number[above]


def draft_trees(
    nodes: EnsembleNodes, names: Sequence[str], values: Floats
) -> tuple[Draft, list[Feature]]:
    """Rewrite the trees with our two kinds of test, on the values that the ensemble is given."""
    is_split, mode = nodes.if_true >= 0, nodes.mode
    check_features(nodes.feature[is_split], len(names))
    is_threshold = is_split & (mode < BranchMode.EQ)
    is_strict = (mode == BranchMode.LT) | (mode == BranchMode.GTE)
    threshold = np.where(is_strict, np.nextafter(nodes.value, -np.inf), nodes.value)
    draft = Draft(
        left=nodes.if_true.copy(),
        right=nodes.if_false.copy(),
        feature=nodes.feature.copy(),
        threshold=np.where(is_threshold, threshold, np.nan),
        missing_left=nodes.nan_is_true | (mode == BranchMode.NEQ),
        values=values,
        roots=nodes.roots,
    )
    # No number passes a comparison with NaN, and none is below minus infinity.
    is_nan = np.isnan(nodes.value)
    is_above = ((mode == BranchMode.GT) | (mode == BranchMode.GTE)) & ~is_nan
    draft.swap_children(is_above | (mode == BranchMode.NEQ))
    send_present_right(draft, is_threshold & (is_nan | (is_strict & (nodes.value == -np.inf))))
    return draft, _add_set_tests(draft, nodes, names)


def _add_set_tests(draft: Draft, nodes: EnsembleNodes, names: Sequence[str]) -> list[Feature]:
    """Each test accepts some spans. They are cut into disjoint pieces, which are the categories."""
    features = [Feature(Column(""))] * len(names)  # folding gives them their names
    by_feature: dict[int, dict[int, list[Span]]] = {}
    for node in np.flatnonzero(nodes.mode >= BranchMode.EQ).tolist():
        by_feature.setdefault(nodes.feature.item(node), {})[node] = _accepted_spans(nodes, node)
    draft.categories = sets = {}
    for index, tests in by_feature.items():
        distinct = sorted({span for accepted in tests.values() for span in accepted})
        spans = np.array(distinct, dtype=np.float64).reshape(-1, 2)
        if np.isinf(spans).any():
            raise UnsupportedError(
                f"{names[index]!r} is tested for equality with infinity: use a threshold"
            )
        thresholds = draft.threshold[nodes.feature == index]
        pieces = cut_spans(spans, thresholds) if distinct else spans
        lows = pieces[:, 0]
        features[index] = Feature(Column(names[index]), tuple(lows.tolist()), as_spans(pieces))
        ends = np.searchsorted(lows, spans[:, 1], side="right")
        codes = dict(zip(distinct, map(range, lows.searchsorted(spans[:, 0]), ends), strict=True))
        for node, accepted in tests.items():
            sets[node] = [code for span in accepted for code in codes[span]]
    return features


def _accepted_spans(nodes: EnsembleNodes, node: int) -> list[Span]:
    """Return the spans of values for which a test of equality or membership is true."""
    members = nodes.members.get(node, nodes.value[node : node + 1])
    members = members[~np.isnan(members)]
    is_small = len(members) <= _SMALL_SET and ((members >= 0) & (members <= _SMALL_MEMBER)).all()
    if nodes.mode[node] != BranchMode.MEMBER or is_small or (members % 1).any():
        return [(value, value) for value in members.tolist()]
    # onnxruntime looks up any other set by integer, so the input loses its fraction.
    lows = np.where(members > 0, members, np.nextafter(members - 1, 0))
    highs = np.where(members < 0, members, np.nextafter(members + 1, 0))
    return list(zip(lows.tolist(), highs.tolist(), strict=True))
