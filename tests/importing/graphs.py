"""Seeded random ONNX ensembles, in both layouts and with every kind of test."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

MODES = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]
# onnxruntime matches the first three exactly, and cuts the input's fraction for the others.
SETS = [[1, 3], [0.1, 3], [0, 2, 30], [1, 31], [-1], [-2, 0, 7, 40], list(range(31))]
WIDTH, SPLITS, TREES = 3, 7, 4
FLOAT, DOUBLE, INT64 = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64


def _values(rng, count):
    return rng.choice([-2.5, -1, 0, 0.1, 1, 2, 3, 1e-3, 40, 7.7], count)


def ml_node(kind, inputs, outputs, **attributes):
    return helper.make_node(kind, inputs, outputs, domain="ai.onnx.ml", **attributes)


def old_ensemble(seed, targets=(0,), classes=None, signed=True, double=False, **attributes):
    """Complete trees. Every leaf votes for `targets`; None gives each tree its own."""
    rng = np.random.default_rng(seed)
    size = 2 * SPLITS + 1
    ids, trees = np.tile(np.arange(size), TREES), np.repeat(np.arange(TREES), size)
    is_leaf = ids >= SPLITS
    votes = [
        (tree, node, each)
        for tree, node in zip(trees[is_leaf].tolist(), ids[is_leaf].tolist(), strict=True)
        for each in targets or [tree % 3]
    ]
    weights = rng.normal(size=len(votes)) if signed else rng.random(len(votes)) / TREES
    if attributes.pop("mirrored", False):
        weights[::2] = -weights[1::2]
    prefix = "class" if classes else "target"
    numbers = {"nodes_values": _values(rng, len(ids)), f"{prefix}_weights": weights}
    for key, column in numbers.items():
        if double:
            attributes[f"{key}_as_tensor"] = numpy_helper.from_array(column)
        else:
            attributes[key] = column.tolist()
    for key, column in zip(("treeids", "nodeids", "ids"), zip(*votes, strict=True), strict=True):
        attributes[f"{prefix}_{key}"] = column
    if classes:
        attributes["classlabels_strings" if classes[0] == "a" else "classlabels_int64s"] = classes
    else:
        attributes["n_targets"] = max(each for *_, each in votes) + 1
    return ml_node(
        "TreeEnsembleClassifier" if classes else "TreeEnsembleRegressor",
        ["rows"],
        ["label", "scores"] if classes else ["scores"],
        nodes_treeids=trees.tolist(),
        nodes_nodeids=ids.tolist(),
        nodes_featureids=rng.integers(WIDTH, size=len(ids)).tolist(),
        nodes_modes=["LEAF" if leaf else f"BRANCH_{rng.choice(MODES)}" for leaf in is_leaf],
        nodes_truenodeids=np.where(is_leaf, 0, 2 * ids + 1).tolist(),
        nodes_falsenodeids=np.where(is_leaf, 0, 2 * ids + 2).tolist(),
        nodes_missing_value_tracks_true=rng.integers(2, size=len(ids)).tolist(),
        **attributes,
    )


def new_ensemble(seed, n_targets=1, dtype=np.float32, **attributes):
    rng = np.random.default_rng(seed)
    ids, first = np.tile(np.arange(SPLITS), TREES), np.repeat(np.arange(TREES) * SPLITS, SPLITS)
    modes = rng.permutation(len(ids)) % 7
    sets = [[*SETS[each], np.nan] for each in rng.permutation(len(SETS))[: (modes == 6).sum()]]
    n_leaves = 12  # fewer than the branches, so they are shared
    for side, step in ("true", 1), ("false", 2):
        is_leaf = 2 * ids + step >= SPLITS
        child = np.where(is_leaf, rng.integers(n_leaves, size=len(ids)), first + 2 * ids + step)
        attributes[f"nodes_{side}nodeids"] = child.tolist()
        attributes[f"nodes_{side}leafs"] = is_leaf.astype(int).tolist()
    return ml_node(
        "TreeEnsemble",
        ["rows"],
        ["scores"],
        n_targets=n_targets,
        tree_roots=first[::SPLITS].tolist(),
        nodes_modes=numpy_helper.from_array(modes.astype(np.uint8)),
        nodes_featureids=rng.integers(WIDTH, size=len(ids)).tolist(),
        nodes_splits=numpy_helper.from_array(_values(rng, len(ids)).astype(dtype)),
        nodes_missing_value_tracks_true=rng.integers(2, size=len(ids)).tolist(),
        membership_values=numpy_helper.from_array(np.concatenate(sets).astype(dtype)),
        leaf_targetids=rng.integers(n_targets, size=n_leaves).tolist(),
        leaf_weights=numpy_helper.from_array(rng.normal(size=n_leaves).astype(dtype)),
        **attributes,
    )


def chained_equalities():
    """x[0] in {1, 40, 3}, as converters write it: the tests share their true branch."""
    return ml_node(
        "TreeEnsembleRegressor", ["rows"], ["scores"], n_targets=1,
        nodes_treeids=[0] * 5, nodes_nodeids=range(5), nodes_featureids=[0] * 5,
        nodes_modes=["BRANCH_EQ"] * 3 + ["LEAF"] * 2, nodes_values=[1.0, 40.0, 3.0, 0.0, 0.0],
        nodes_truenodeids=[3, 3, 3, 0, 0], nodes_falsenodeids=[1, 2, 4, 0, 0],
        target_treeids=[0, 0], target_nodeids=[3, 4], target_ids=[0, 0], target_weights=[1.0, 2.0],
    )  # fmt: skip


def graph(ensemble, before=(), after=(), element=FLOAT, inputs=None, **constants):
    """`before` leads from "x", or from `inputs`, to "rows"."""
    before = before or [helper.make_node("Identity", ["x"], ["rows"])]
    widths = dict.fromkeys(inputs, 1) if inputs else {"x": WIDTH}
    given = [helper.make_tensor_value_info(k, element, [None, n]) for k, n in widths.items()]
    outputs = [helper.ValueInfoProto(name=name) for name in (after or [ensemble])[-1].output]
    dtype = helper.tensor_dtype_to_np_dtype(element)
    tensors = [numpy_helper.from_array(np.array(v, dtype), k) for k, v in constants.items()]
    version = 5 if ensemble.op_type == "TreeEnsemble" else 3
    return helper.make_model(
        helper.make_graph([*before, ensemble, *after], "trees", given, outputs, tensors),
        opset_imports=[helper.make_opsetid("ai.onnx.ml", version), helper.make_opsetid("", 17)],
        ir_version=9,
    )
