"""The reference evaluator: it moves many rows down many trees at once, with NumPy."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Bools, Floats, Ints
from .features import Feature, feature_values
from .forest import NONE, Forest

_BLOCK_ROWS = 4096
_BLOCK_WALKS = 32768  # (row, tree) pairs: enough to hide NumPy's overhead, and they fit in cache
_IN_ALL, _IN_NONE, _FIRST_CATEGORY = range(3)  # slots; the unseen code, -1, becomes _IN_NONE


def add_leaves(
    forest: Forest,
    features: Sequence[Feature],
    encoded: Floats,
    base: Sequence[float],
    visits: Ints | None = None,
) -> Floats:
    """For each encoded row, return `base` plus its leaf of every tree, added in tree order.

    `visits`, if given, counts the rows that end at each node.
    """
    sums = np.tile(np.array(base, dtype=np.float64), (len(encoded), 1))
    offsets = forest.offsets.tolist()
    for rows, trees, leaves in walk(forest, features, encoded):
        if visits is not None:
            np.add.at(visits, leaves.ravel(), 1)
        block = sums[rows]
        for offset, values in zip(
            offsets[trees], forest.leaf_values[forest.leaves_before[leaves]], strict=True
        ):
            block[:, offset : offset + forest.width] += values
    return sums


def find_leaves(forest: Forest, features: Sequence[Feature], encoded: Floats) -> Ints:
    """Return the node at which each encoded row ends in each tree, shaped (rows, trees)."""
    found = np.empty((len(encoded), forest.n_trees), dtype=np.int64)
    for rows, trees, leaves in walk(forest, features, encoded):
        found[rows, trees] = leaves.T
    return found


def walk(
    forest: Forest, features: Sequence[Feature], encoded: Floats
) -> Iterator[tuple[slice, slice, Ints]]:
    """Yield a block of rows, a group of trees, and the leaves reached, shaped (trees, rows)."""
    walker = _Walker(forest, features, min(len(encoded), _BLOCK_ROWS))
    for first_row in range(0, len(encoded), _BLOCK_ROWS):
        rows = slice(first_row, first_row + _BLOCK_ROWS)
        walker.view_rows(block := encoded[rows])
        group = _BLOCK_WALKS // len(block)
        for first_tree in range(0, forest.n_trees, group):
            trees = slice(first_tree, first_tree + group)
            yield rows, trees, walker.descend(len(block), forest.roots[trees])


class _Walker:
    """A forest arranged so that one comparison or one bit decides a test, even on a missing value.

    Each feature has up to four views. A threshold test sees the value, and a missing value is NaN
    to go right or -inf to go left. A set test sees a slot, which is a position in the set's bitmap.
    """

    def __init__(self, forest: Forest, features: Sequence[Feature], block_rows: int) -> None:
        self.features = features
        self.forest = forest
        self.is_set = forest.category_set != NONE
        view = 4 * forest.feature + 2 * self.is_set + forest.missing_left
        is_viewed = np.bincount(view[forest.splits], minlength=1) > 0
        self.views: list[int] = np.flatnonzero(is_viewed).tolist()
        starts = (np.cumsum(is_viewed) - 1).clip(min=0) * block_rows
        self.view_start = starts[view.clip(min=0)]
        self.viewed = np.zeros((max(len(self.views), 1), block_rows))
        """A block of rows in each view."""
        # A leaf's threshold is NaN, so it steps "right", to itself.
        nodes = np.arange(forest.n_nodes)
        self.children = np.column_stack([np.where(forest.is_leaf, nodes, forest.right), nodes + 1])
        self.first_slot, self.bits = sets_as_bits(forest, features)

    def view_rows(self, encoded: Floats) -> None:
        known: dict[Any, Any] = {}
        for view_index, view in enumerate(self.views):
            feature, is_slot, missing_left = self.features[view // 4], view & 2, view & 1
            values = feature_values(self.features, view // 4, encoded, known)
            if is_slot:
                slots = feature.codes(values) + _FIRST_CATEGORY
                values = np.where(np.isnan(values), _IN_ALL if missing_left else _IN_NONE, slots)
            elif missing_left:
                values = np.where(np.isnan(values), -np.inf, values)
            self.viewed[view_index, : len(encoded)] = values

    def descend(self, n_rows: int, roots: Ints) -> Ints:
        forest = self.forest
        node = np.repeat(roots, n_rows)
        row = np.tile(np.arange(n_rows), len(roots))
        leaves = np.empty_like(node)
        place = np.arange(len(node))
        while node.size:
            for _ in range(min(len(forest.levels), 3)):
                value = self.viewed.take(self.view_start.take(node) + row)
                goes_left = value <= forest.threshold.take(node)
                if forest.category_sets:
                    at_set = np.flatnonzero(self.is_set.take(node))
                    goes_left[at_set] = self._in_set(node.take(at_set), value.take(at_set))
                node = self.children.take(2 * node + goes_left)
            walking = np.flatnonzero(~forest.is_leaf.take(node))
            if walking.size < 0.75 * node.size:
                leaves[place] = node
                node, row, place = node[walking], row[walking], place[walking]
        return leaves.reshape(len(roots), n_rows)

    def _in_set(self, node: Ints, slot: Floats) -> Bools:
        place = self.first_slot.take(node) + slot.astype(np.int64)
        return np.asarray(self.bits.take(place >> 3) >> (place & 7).astype(np.uint8) & 1, bool)


def sets_as_bits(forest: Forest, features: Sequence[Feature]) -> tuple[Ints, NDArray[np.uint8]]:
    """Return where each node's bitmap starts, and the bitmaps of all the sets in one array."""
    sets, nodes = forest.category_sets, np.flatnonzero(forest.category_set != NONE)
    sizes = np.array([len(feature.categories) for feature in features])
    slots = np.array([codes[-1] + 1 if codes else 0 for codes in sets], dtype=np.int64)
    np.maximum.at(slots, forest.category_set[nodes], sizes[forest.feature[nodes]])
    starts = np.append(0, np.cumsum(slots + _FIRST_CATEGORY))
    members = np.fromiter(chain.from_iterable(sets), dtype=np.int64) + _FIRST_CATEGORY
    members += np.repeat(starts[:-1], [len(codes) for codes in sets])
    ones = np.append(members, starts[:-1] + _IN_ALL)
    bits = np.zeros(starts[-1] // 8 + 1, dtype=np.uint8)
    np.bitwise_or.at(bits, ones >> 3, (1 << (ones & 7)).astype(np.uint8))
    return starts[forest.category_set], bits
