"""Every test as a question about one small integer: the rank of a value among a feature's edges."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....model import NONE, Feature, Model
from ....model.arrays import Bools, Ints
from ..spelling import Real

Keys = NDArray[np.unsignedinteger[Any]]
"""The bits of numbers, rearranged so that they compare as the numbers do."""


@dataclass(frozen=True, eq=False)
class Input:
    """One way in which the code reads a feature.

    For thresholds, the rank is 1 plus the number of edges below the value. For sets, the edges
    enclose the categories that some set holds, and the rank is the number of the value's
    category, counted from 2, or 1 for any other value.
    """

    feature: int
    edges: Keys
    missing_rank: int
    """0 where no rank would do, as the tests send missing values both ways in no order."""
    codes: Ints | None = None
    """The categories that the edges enclose; None if the input is for thresholds."""

    @property
    def n_ranks(self) -> int:
        return 2 + len(self.edges) if self.codes is None else 3 + len(self.codes)

    @property
    def steps(self) -> int:
        return len(self.edges).bit_length()

    def search_tree(self) -> Keys:
        """The edges as a complete binary tree: node i has the children 2i and 2i + 1."""
        size = 1 << self.steps
        padded = np.full(size, np.iinfo(self.edges.dtype).max, self.edges.dtype)
        padded[1 : 1 + len(self.edges)] = self.edges
        levels = [padded[size >> level + 1 :: size >> level] for level in range(self.steps)]
        return np.concatenate([padded[:1], *levels])


class Ranking:
    """A model's inputs, and for each node how its test reads one.

    A row's ranks are its *cells*. An input whose missing rank is 0 has a second cell, where a
    missing value ranks highest instead. A threshold test goes right if its cell is at least
    `least`; a set test has a `least` of 1, and goes right unless its set holds the cell.
    """

    def __init__(self, model: Model, value: Real) -> None:
        self.model, self.value = model, value
        forest = model.forest
        self.inputs: list[Input] = []
        """Those for thresholds, then those for sets."""
        self.input = np.zeros(forest.n_nodes, dtype=np.int64)
        self.least = np.ones(forest.n_nodes, dtype=np.int64)
        self.is_set: Bools = forest.category_set != NONE

        kind = (self.is_set * len(model.features) + forest.feature)[forest.splits]
        order = np.argsort(kind.astype(np.min_scalar_type(2 * len(model.features))), kind="stable")
        for nodes in np.split(forest.splits[order], np.flatnonzero(np.diff(kind[order])) + 1):
            self.input[nodes] = len(self.inputs)
            describe = self._for_sets if self.is_set[nodes[0]] else self._for_thresholds
            self.inputs.append(describe(forest.feature.item(nodes[0]), nodes))

        self.n_ranked = sum(each.codes is None for each in self.inputs)
        """How many of the inputs are for thresholds."""
        self.top = max(each.n_ranks for each in self.inputs) - 1
        """The highest rank."""
        is_double = np.array([each.missing_rank == 0 for each in self.inputs])
        self.n_cells = len(self.inputs) + int(is_double.sum())
        self.second_cells = np.where(is_double, len(self.inputs) + np.cumsum(is_double) - 1, 0)
        """For each input, its second cell, or 0."""
        self.reads_second: Bools = is_double[self.input] & ~forest.missing_left & ~forest.is_leaf
        self.cell: Ints = np.where(self.reads_second, self.second_cells[self.input], self.input)

        # Sets are the same if they hold the same ranks of the same input.
        identity = (forest.category_set * len(self.inputs) + self.input) * 2 + forest.missing_left
        self.test: Ints = np.where(
            self.is_set, -1 - identity, self.least * self.n_cells + self.cell
        )
        """Equal for splits that ask the same question."""

    def enclosing(self, spans: ArrayLike) -> Keys:
        """For each closed range of numbers, the last key below it and the last key in it."""
        low, high = np.reshape(spans, (-1, 2)).T
        return np.column_stack(
            [self._keys(np.where(low == 0, -0.0, low)) - 1, self._keys(high + 0)]
        )

    def _keys(self, numbers: ArrayLike) -> Keys:
        floats = self.value.nearest(numbers)
        bits = floats.view(f"u{floats.itemsize}")
        sign = bits.dtype.type(1 << 8 * floats.itemsize - 1)
        return np.where(bits >= sign, ~bits, bits | sign)

    def _for_thresholds(self, index: int, nodes: Ints) -> Input:
        forest = self.model.forest
        # Adding 0 turns -0.0, which has a key of its own, into 0.0.
        keys = self._keys(forest.threshold[nodes] + 0)
        edges, place = np.unique(
            self._off_spans(self.model.features[index], keys), return_inverse=True
        )
        self.least[nodes] = least = place + 2
        goes_left = forest.missing_left[nodes]
        missing_rank = int(least[~goes_left].max(initial=1))
        return Input(index, edges, 0 if (least[goes_left] <= missing_rank).any() else missing_rank)

    def _off_spans(self, feature: Feature, keys: Keys) -> Keys:
        """Thresholds moved to the end of any span they cut, as all of it is read as one number."""
        if not feature.spans:
            return keys
        below, last = self.enclosing(feature.spans).T
        span = np.searchsorted(last, keys).clip(max=len(last) - 1)
        ends = np.where(
            self._keys(feature.category_values + 0)[span] <= keys, last[span], below[span]
        )
        return np.where((below[span] < keys) & (keys <= last[span]), ends, keys)

    def _for_sets(self, index: int, nodes: Ints) -> Input:
        forest = self.model.forest
        sets = [
            forest.category_sets[each] for each in np.unique(forest.category_set[nodes]).tolist()
        ]
        codes = sorted(set().union(*sets))
        spans = self.model.features[index].category_spans
        edges = self.enclosing([spans[code] for code in codes]).ravel()
        return Input(index, edges, len(codes) + 2, np.array(codes, dtype=np.int64))
