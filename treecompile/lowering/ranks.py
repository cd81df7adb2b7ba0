"""The rank layout, in which each test compares two small integers.

A value is ranked once among its feature's thresholds or categories, as in histogram boosting.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model import NONE, Model
from ..support.arrays import Bools, Ints
from .sets import CategorySets
from .spans import with_thresholds_between_spans

Keys = NDArray[np.unsignedinteger[Any]]
"""The bits of numbers, rearranged so that they compare as the numbers do."""


@dataclass(frozen=True, eq=False)
class RankedInput:
    """One way in which the code reads a feature.

    For thresholds, the rank is 1 plus the number of edges below the value. For sets, the edges
    enclose the categories that some set holds, and the rank is the number of the value's
    category, counted from 2, or 1 for any other value.
    """

    feature: int
    edges: Keys
    missing_rank: int
    """The rank that sends a missing value the right way at every test, or 0 if none does."""
    is_plain: bool
    """Whether it is for thresholds, and its feature has no spans of either kind."""
    codes: Ints | None = None
    """The categories that the edges enclose, or None if the input is for thresholds."""

    @property
    def n_ranks(self) -> int:
        return 2 + len(self.edges) if self.codes is None else 3 + len(self.codes)

    @property
    def steps(self) -> int:
        """About how many steps a search for a rank takes."""
        return (len(self.edges) + 3).bit_length()

    def ranks(self, keys: Keys) -> Ints:
        """Return the ranks of values that are not missing."""
        below = np.searchsorted(self.edges, keys)
        return 1 + (below if self.codes is None else below % 2 * (below + 1) // 2)


def keys_of_bits(bits: Keys) -> Keys:
    sign = bits.dtype.type(1 << 8 * bits.itemsize - 1)
    return np.where(bits >= sign, ~bits, bits | sign)


class Ranking:
    """A model's ranked inputs, and which of them each node tests.

    A ranked row has an *entry* for each input. If any input has a missing rank of 0, each input
    also has a second entry, in which a missing value ranks highest. A threshold test goes right
    if its entry is at least `least`. A set test has a `least` of 1, and goes right unless its
    set holds the entry.
    """

    def __init__(self, model: Model, single: bool = False) -> None:
        self.model, self.single = with_thresholds_between_spans(model, single), single
        forest = self.model.forest
        self.sets = CategorySets(forest)
        self.input = np.zeros(forest.n_nodes, dtype=np.int64)
        self.least = np.ones(forest.n_nodes, dtype=np.int64)
        self.is_set: Bools = forest.category_set != NONE

        kind = (self.is_set * len(model.features) + forest.feature)[forest.splits]
        order = np.argsort(kind.astype(np.min_scalar_type(2 * len(model.features))), kind="stable")
        readers = {}
        for nodes in np.split(forest.splits[order], np.flatnonzero(np.diff(kind[order])) + 1):
            describe = self._for_sets if self.is_set[nodes[0]] else self._for_thresholds
            readers[describe(forest.feature.item(nodes[0]), nodes)] = nodes
        self.inputs: list[RankedInput] = sorted(
            readers, key=lambda each: (each.codes is not None, not each.is_plain)
        )
        """The plain inputs come first, then the others for thresholds, then those for sets."""
        for index, source in enumerate(self.inputs):
            self.input[readers[source]] = index

        self.n_ranked = sum(each.codes is None for each in self.inputs)
        """How many of the inputs are for thresholds."""
        self.n_plain = sum(each.is_plain for each in self.inputs)
        self.top = max(each.n_ranks for each in self.inputs) - 1
        """The highest rank."""
        has_second = np.array([each.missing_rank == 0 for each in self.inputs])
        self.views = 2 if has_second.any() else 1
        """How many entries each input has."""
        self.n_entries = self.views * len(self.inputs)
        self.reads_second: Bools = has_second[self.input] & ~forest.missing_left & ~forest.is_leaf
        self.entry: Ints = self.views * self.input + self.reads_second

        identity = 2 * self.sets.of_node + forest.missing_left
        self.test: Ints = np.where(
            self.is_set, -1 - identity, self.least * self.n_entries + self.entry
        )
        """A number that is equal for splits with the same test."""

    def enclosing(self, spans: ArrayLike) -> Keys:
        """For each closed range of numbers, return the last key below it and the last key in it."""
        low, high = np.reshape(spans, (-1, 2)).T
        return np.column_stack([self.keys(np.where(low == 0, -0.0, low)) - 1, self.keys(high + 0)])

    def keys(self, numbers: ArrayLike) -> Keys:
        with np.errstate(over="ignore", under="ignore"):
            floats = np.asarray(numbers, dtype=np.float32 if self.single else np.float64)
        return keys_of_bits(floats.view(f"u{floats.itemsize}"))

    def _for_thresholds(self, index: int, nodes: Ints) -> RankedInput:
        forest, feature = self.model.forest, self.model.features[index]
        # Adding 0 turns -0.0, which has a key of its own, into 0.0.
        keys = self.keys(forest.threshold[nodes] + 0)
        edges, place = np.unique(keys, return_inverse=True)
        self.least[nodes] = least = place + 2
        goes_left = forest.missing_left[nodes]
        missing_rank = int(least[~goes_left].max(initial=1))
        if (least[goes_left] <= missing_rank).any():
            missing_rank = 0
        return RankedInput(index, edges, missing_rank, not (feature.spans or feature.missing_spans))

    def _for_sets(self, index: int, nodes: Ints) -> RankedInput:
        numbers = np.unique(self.sets.of_node[nodes]).tolist()
        codes = sorted({code for number in numbers for code in self.sets.codes[number]})
        spans = self.model.features[index].category_spans
        edges = self.enclosing([spans[code] for code in codes]).ravel()
        return RankedInput(index, edges, len(codes) + 2, False, np.array(codes, dtype=np.int64))
