"""A forest as the probes see it, in which a value is the position of one of the candidates."""

import numpy as np

from ...model import NONE, UNSEEN, Column, Formula
from ...support.arrays import Bools, Floats, Ints
from ..regions import Regions

MISSING = -1
"""The position of a missing value."""
_HUGE = 1e30  # this may overflow a library's float32, at once or after scaling


class Space:
    """What each node asks of a row, and what each split does with a value.

    A split sorts values into *slots*: missing, below, the two next to its threshold, and above. On
    a feature with set tests, each candidate has a slot of its own.
    """

    def __init__(self, regions: Regions) -> None:
        self.regions, self.features = regions, regions.features
        self.forest = forest = regions.forest
        self.n_columns = sum(isinstance(each.source, Column) for each in self.features)
        self.formulas = {
            index: source
            for index in forest.used_features
            if isinstance(source := self.features[index].source, Formula)
        }
        self.formula_columns = sorted({at for x in self.formulas.values() for at in x.columns})
        self.is_discrete = np.zeros(len(self.features), dtype=bool)
        """Whether a feature is a formula with only a few values, so that none can be aimed at."""
        for index, formula in self.formulas.items():
            reads_numbers = any(self.features[at].column.is_ordered for at in formula.columns)
            self.is_discrete[index] = formula.expression.operation == "lookup" or not reads_numbers
        self.values = np.append(regions.candidates, np.nan)
        self.is_plain = np.concatenate([*map(self._are_plain, range(len(self.features))), [False]])
        """Whether every library accepts a value: it is not missing, unseen or huge."""

        self.has_sets = np.zeros(len(self.features), dtype=bool)
        self.has_sets[forest.feature[list(regions.left_masks)]] = True
        self.tested = forest.feature[forest.parent]
        """For each node below a root, the feature that its parent tests."""
        self.masks = np.zeros(forest.n_nodes, dtype=object)
        self.masks[list(regions.masks)] = list(regions.masks.values())
        is_masked = self.has_sets[self.tested]
        self.low = np.where(is_masked, regions.starts[self.tested], regions.low)
        high = np.where(is_masked, regions.starts[self.tested + 1], regions.high)
        self.high = np.where(regions.allows_present, high, self.low)
        self._number_slots()

    def _are_plain(self, index: int) -> Bools:
        feature, values = self.features[index], self.regions.candidates_of(index)
        if feature.categories or not feature.column.is_ordered:
            return np.asarray(feature.codes(feature.read(values)) != UNSEEN)
        return np.abs(values) < _HUGE

    def _number_slots(self) -> None:
        forest, regions = self.forest, self.regions
        is_masked = self.has_sets[forest.feature] & ~forest.is_leaf
        self._lowest = np.where(is_masked, regions.starts[forest.feature], regions.cut - 2)
        self._highest = np.where(is_masked, regions.starts[forest.feature + 1] - 1, regions.cut + 1)
        sizes = np.where(forest.is_leaf, 0, self._highest - self._lowest + 2)
        self._first = np.cumsum(sizes) - sizes
        self.goes_left = np.zeros(sizes.sum(), dtype=bool)
        """For each slot, whether the split sends its values left."""
        self.goes_left[self._first[forest.splits]] = forest.missing_left[forest.splits]
        thresholds = self._first[~is_masked & ~forest.is_leaf]
        self.goes_left[thresholds + 1] = self.goes_left[thresholds + 2] = True
        for split, mask in regions.left_masks.items():
            self.goes_left[self._first[split] + 1 + set_bits(mask)] = True

    def slots(self, splits: Ints, positions: Ints) -> Ints:
        lowest = self._lowest.take(splits)
        steps = np.minimum(np.maximum(positions, lowest), self._highest.take(splits)) - lowest + 1
        return np.asarray(self._first.take(splits) + steps * (positions != MISSING))

    def children(self, splits: Ints, slots: Ints) -> Ints:
        return np.where(self.goes_left.take(slots), splits + 1, self.forest.right.take(splits))

    def leaves(self, positions: Ints, rows: Ints, nodes: Ints) -> Ints:
        """Return the leaf at which each of these rows ends, if it starts at its node."""
        nodes, walking = nodes.copy(), np.arange(len(nodes))
        while (walking := walking[self.forest.feature[nodes[walking]] != NONE]).size:
            splits = nodes[walking]
            held = positions[rows[walking], self.forest.feature[splits]]
            nodes[walking] = self.children(splits, self.slots(splits, held))
        return nodes

    def positions(self, feature: int, values: Floats) -> Ints:
        """For values that the feature has read, find candidates that take the same paths."""
        candidates = self.regions.candidates_of(feature)
        found = np.searchsorted(candidates, values).clip(max=len(candidates) - 1)
        return np.where(np.isnan(values), MISSING, self.regions.starts[feature] + found)


def set_bits(mask: int) -> Ints:
    packed = np.frombuffer(mask.to_bytes(mask.bit_length() // 8 + 1, "little"), dtype=np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))


def as_mask(flags: Bools) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
