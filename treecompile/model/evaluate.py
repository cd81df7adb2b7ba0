"""The reference evaluator: many rows walk many trees in lock step, in NumPy."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from .arrays import Bools, Floats, Ints
from .features import Feature
from .forest import NONE, Forest

_BLOCK_ROWS = 4096
_BLOCK_WALKS = 32768  # (row, tree) pairs at once: enough to hide NumPy's overhead, yet in cache


def add_leaves(
    forest: Forest,
    features: Sequence[Feature],
    encoded: Floats,
    base: Sequence[float],
    visits: Ints | None = None,
) -> Floats:
    """For each encoded row, `base` plus its leaf of every tree, added in tree order.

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
    """The node at which each encoded row ends in each tree, shaped (rows, trees)."""
    found = np.empty((len(encoded), forest.n_trees), dtype=np.int64)
    for rows, trees, leaves in walk(forest, features, encoded):
        found[rows, trees] = leaves.T
    return found


def walk(
    forest: Forest, features: Sequence[Feature], encoded: Floats
) -> Iterator[tuple[slice, slice, Ints]]:
    """Yield a block of rows, a run of trees, and the leaves they reach, shaped (trees, rows)."""
    walker = _Walker(forest, features)
    for first_row in range(0, len(encoded), _BLOCK_ROWS):
        rows = slice(first_row, first_row + _BLOCK_ROWS)
        cells = walker.cells(encoded[rows])
        run = _BLOCK_WALKS // len(cells)
        for first_tree in range(0, forest.n_trees, run):
            trees = slice(first_tree, first_tree + run)
            yield rows, trees, walker.descend(cells, forest.roots[trees])


class _Walker:
    """A forest rearranged so that one comparison decides any threshold test, missing or not.

    Each feature is offered in up to three views. A missing value is NaN in the first, which is at
    most no threshold, and -inf in the second, which is at most every one. The third holds codes.
    """

    def __init__(self, forest: Forest, features: Sequence[Feature]) -> None:
        self.features = features
        self.forest = forest
        is_set = forest.category_set != NONE
        view = 3 * forest.feature + np.where(is_set, 2, forest.missing_left)
        is_viewed = np.bincount(view[forest.splits], minlength=1) > 0
        self.views: list[int] = np.flatnonzero(is_viewed).tolist()
        self.column = (np.cumsum(is_viewed) - 1)[view.clip(min=0)].clip(min=0)
        # A leaf's threshold is NaN, so it steps "right", to itself.
        nodes = np.arange(forest.n_nodes)
        self.children = np.column_stack([np.where(forest.is_leaf, nodes, forest.right), nodes + 1])

        sets = forest.category_sets
        self.stride = 1 + max(len(feature.categories) for feature in features) if sets else 0
        owners = np.repeat(np.arange(len(sets)), [len(codes) for codes in sets])
        members = owners * self.stride + np.fromiter(chain.from_iterable(sets), dtype=np.int64)
        self.members = np.append(members, np.iinfo(np.int64).max)

    def cells(self, encoded: Floats) -> Floats:
        cells = np.zeros((len(encoded), max(len(self.views), 1)))
        for column, view in enumerate(self.views):
            feature = self.features[view // 3]
            values = feature.read(encoded[:, view // 3])
            if view % 3 == 1:
                values = np.where(np.isnan(values), -np.inf, values)
            elif view % 3 == 2:
                values = np.where(np.isnan(values), np.nan, feature.codes(values))
            cells[:, column] = values
        return cells

    def descend(self, cells: Floats, roots: Ints) -> Ints:
        forest = self.forest
        node = np.repeat(roots, len(cells))
        row_start = np.tile(np.arange(len(cells)) * cells.shape[1], len(roots))
        leaves = np.empty_like(node)
        place = np.arange(len(node))
        while node.size:
            for _ in range(min(len(forest.levels), 3)):
                value = cells.take(row_start + self.column.take(node))
                goes_left = value <= forest.threshold.take(node)
                if forest.category_sets:
                    at_set = np.flatnonzero(forest.category_set.take(node) != NONE)
                    goes_left[at_set] = self._in_set(node[at_set], value[at_set])
                node = self.children.take(2 * node + goes_left)
            walking = np.flatnonzero(~forest.is_leaf.take(node))
            if walking.size < 0.75 * node.size:
                leaves[place] = node
                node, row_start, place = node[walking], row_start[walking], place[walking]
        return leaves.reshape(len(roots), len(cells))

    def _in_set(self, node: Ints, code: Floats) -> Bools:
        is_missing = np.isnan(code)
        key = self.forest.category_set[node] * self.stride
        key += np.where(is_missing, 0, code).astype(np.int64)
        is_member = self.members[np.searchsorted(self.members, key)] == key
        return np.where(is_missing, self.forest.missing_left[node], is_member)
