"""The speed layout for ensembles of small trees: a bit a leaf, and one lookup a feature.

The generated module builds, for every range of a feature's values, one big integer whose bits are
the leaves that such a value can reach. ANDing a row's integers leaves one bit in each tree.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...model import NONE, Model
from ...model.arrays import Ints
from .reading import Reading
from .spelling import literal, wrapped

_MAX_LEAVES = 256  # a tree's leaf is found as one byte
_BLOCK_LEAVES = (20_000, 10_000, 5_000, 2_500)  # longer integers are faster, but take more memory
_MAX_MASK_BYTES = 48_000_000
_MAX_CATEGORY_STEPS = 3_000_000  # at import, each set test visits each category of its feature
_TERMS = 100  # in one expression; CPython's compiler recurses on each

# Nanoseconds, measured on CPython 3.11.
_STEP_COST, _CALL_COST = 22, 70
_LOOKUP_COST, _PLANE_COST, _BYTE_COST, _LEAF_COST = 170, 170, 3, 25


@dataclass(frozen=True)
class Block:
    leaf_variables: str
    leaf_counts: str
    thresholds: list[tuple[int, str, str]]
    """For each feature: its place in the values read, its variable, and its splits."""
    sets: list[tuple[int, str, str]]


def block_bounds(model: Model) -> Ints | None:
    """Where each block of trees starts, or None if plain rules would serve the model better."""
    forest = model.forest
    leaves = forest.leaf_counts[forest.roots]
    known = np.array([len(feature.categories) for feature in model.features])
    category_steps = known[forest.feature[forest.category_set != NONE]].sum()
    if leaves.max() > _MAX_LEAVES or category_steps > _MAX_CATEGORY_STEPS:
        return None
    for size in _BLOCK_LEAVES:
        block_of = (np.cumsum(_padded(leaves)) - 1) // size
        bounds = np.append(np.flatnonzero(np.diff(block_of, prepend=-1)), forest.n_trees)
        memory, time = np.sum([_cost(model, *trees) for trees in pairwise(bounds)], axis=0)
        if memory <= _MAX_MASK_BYTES:
            rules_time = (_STEP_COST * np.log2(leaves) + _CALL_COST).sum()
            return bounds if time < rules_time else None
    return None


def _padded(leaves: Ints) -> Ints:
    return (leaves + 7) // 8 * 8


def _cost(model: Model, first: int, end: int) -> tuple[int, int]:
    """A block's bytes of masks, and nanoseconds a row."""
    forest = model.forest
    leaves = forest.leaf_counts[forest.starts[first:end]]
    size = int(_padded(leaves).sum()) // 8
    nodes = slice(forest.starts[first], forest.starts[end])
    feature, threshold = forest.feature[nodes], forest.threshold[nodes]
    is_set, is_cut = forest.category_set[nodes] != NONE, ~np.isnan(threshold)
    masks = len(set(zip(feature[is_cut].tolist(), threshold[is_cut].tolist(), strict=True)))
    masks += sum(len(model.features[index].categories) for index in np.unique(feature[is_set]))
    lookups = len(np.unique(feature)) - 1
    time = lookups * (_LOOKUP_COST + size // 16) + _PLANE_COST * (int(leaves.max()) // 8 + 3)
    return masks * (size + 64), time + _BYTE_COST * size + _LEAF_COST * len(leaves)


def mask_tables(model: Model, reading: Reading, bounds: Ints) -> dict[str, object]:
    forest = model.forest
    leaves = forest.leaf_counts[forest.roots]
    # Within a block the largest tree comes first, so that small trees leave no gaps in the masks.
    block_of = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    order = np.lexsort((-leaves, block_of))
    slot = np.argsort(order)
    blocks = [
        _block(model, reading, slice(first, end), slot - first)
        for first, end in pairwise(bounds.tolist())
    ]

    terms: list[list[tuple[str, str]]] = [[] for _ in model.base]
    for tree, first_leaf in enumerate(forest.leaves_before[forest.roots].tolist()):
        columns = forest.leaf_values[first_leaf : first_leaf + leaves[tree]].T.tolist()
        for score, values in enumerate(columns, forest.offsets[tree]):
            terms[score].append((wrapped(list(map(repr, values)), 2), _leaf_variable(tree)))
    sums = [
        (score, each[start : start + _TERMS])
        for score, each in enumerate(terms)
        for start in range(0, len(each), _TERMS)
    ]
    return {"blocks": blocks, "sums": sums}


def _block(model: Model, reading: Reading, trees: slice, slot: Ints) -> Block:
    forest = model.forest
    first, end = np.searchsorted(forest.splits, forest.starts[[trees.start, trees.stop]])
    splits = forest.splits[first:end]
    splits = splits[np.lexsort((forest.threshold[splits], forest.feature[splits]))]
    tree = forest.tree_of[splits]
    first_leaf = forest.leaves_before[splits] - forest.leaves_before[forest.starts[tree]]
    left_end, right_end = (first_leaf + forest.leaf_counts[node] for node in (splits + 1, splits))
    numbers = [slot[tree], first_leaf, left_end, right_end, forest.missing_left[splits]]

    thresholds, sets = defaultdict(list), defaultdict(list)
    for feature, threshold, category_set, place in zip(
        forest.feature[splits].tolist(),
        forest.threshold[splits].tolist(),
        forest.category_set[splits].tolist(),
        np.column_stack(numbers).tolist(),
        strict=True,
    ):
        rest = str(place)[1:-1]
        if category_set == NONE:
            thresholds[feature].append(f"({literal(threshold)}, {rest})")
        else:
            categories = model.features[feature].categories
            members = [literal(categories[code]) for code in forest.category_sets[category_set]]
            sets[feature].append(f"({wrapped(members, 4, 30)}, {rest})")

    def spell(tables: dict[int, list[str]]) -> list[tuple[int, str, str]]:
        position = reading.position
        return [(position[f], reading.variables[f], wrapped(rows, 3)) for f, rows in tables.items()]

    in_slot_order = trees.start + np.argsort(slot[trees])
    leaves = forest.leaf_counts[forest.roots[in_slot_order]]
    return Block(
        wrapped(list(map(_leaf_variable, in_slot_order.tolist())), 1, 40),
        wrapped(list(map(str, leaves.tolist())), 2),
        spell(thresholds),
        spell(sets),
    )


def _leaf_variable(tree: int) -> str:
    return f"leaf_{tree + 1}"
