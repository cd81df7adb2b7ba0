"""Which values can reach each node.

A feature's thresholds and categories cut its values into intervals. All values in an interval take
the same path, so a few *candidates* represent them. A region is a set of candidates.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..model import NONE, UNSEEN, ColumnType, Feature, Forest
from ..model.dates import DAY, last_dates, next_dates
from ..support.arrays import Bools, Floats, Ints
from ..support.doubles import with_neighbours

_FAR, _HUGE = 1e6, 1e20


class Regions:
    """For each node, the values that can reach it, of the feature that its parent tests.

    These are `candidates[low:high]`. For a feature with set tests, they are the candidates whose
    bits are set in `masks[node]`. A missing value can reach the node if `allows_missing` is true.
    """

    def __init__(
        self,
        forest: Forest,
        features: Sequence[Feature],
        single: bool = False,
        whole_numbers: range | None = None,
    ) -> None:
        """With `single` or `whole_numbers`, only float32 values or those integers count."""
        self.forest = forest
        self._single, self._whole_numbers = single, whole_numbers
        self.features = features
        self.cut = np.zeros(forest.n_nodes, dtype=np.int64)
        """For a threshold test, the first candidate that goes right."""
        self.candidates, self.starts = self._list_candidates()
        """Encoded values, in ascending order for each feature, and where each feature starts."""
        self.previous = previous_constraints(forest)
        self.low, self.high, self.allows_missing = self._narrow_ranges()
        self.left_masks: dict[int, int] = {}
        """For each split on a feature with set tests, the candidates that it sends left."""
        self.masks = self._narrow_masks()

        self.allows_present = self.low < self.high
        self.allows_present[list(self.masks)] = [mask != 0 for mask in self.masks.values()]
        self.reachable: Bools = self.allows_present | self.allows_missing
        """Whether any row can reach the node, if derived features could take any value."""
        for splits in forest.levels:
            self.reachable[splits + 1] &= self.reachable[splits]
            self.reachable[forest.right[splits]] &= self.reachable[splits]

    def candidates_of(self, feature: int) -> Floats:
        return self.candidates[self.starts[feature] : self.starts[feature + 1]]

    def around(self, edges: Floats) -> Floats:
        """Return the values that an input can have just below the edges, at them, and above."""
        if (whole := self._whole_numbers) is None:
            return with_neighbours(edges, self._single)
        return np.add.outer([-1, 0, 1], np.floor(edges)).ravel().clip(whole[0], whole[-1])

    def _list_candidates(self) -> tuple[Floats, Ints]:
        forest = self.forest
        tests = forest.splits[forest.category_set[forest.splits] == NONE]
        tests = tests[np.argsort(forest.feature[tests], kind="stable")]
        bounds = np.searchsorted(forest.feature[tests], np.arange(len(self.features) + 1))
        lists, starts = [], [0]
        for index, feature in enumerate(self.features):
            nodes = tests[bounds[index] : bounds[index + 1]]
            lists.append(values := _candidates(feature, forest.threshold[nodes], self.around))
            cuts = np.searchsorted(feature.read(values), forest.threshold[nodes], side="right")
            self.cut[nodes] = starts[-1] + cuts
            starts.append(starts[-1] + len(values))
        return np.concatenate(lists), np.array(starts)

    def _narrow_ranges(self) -> tuple[Ints, Ints, Bools]:
        forest = self.forest
        low = np.zeros(forest.n_nodes, dtype=np.int64)
        high = np.ones(forest.n_nodes, dtype=np.int64)
        allows_missing = np.ones(forest.n_nodes, dtype=bool)
        for splits in forest.levels:
            left, right, previous = splits + 1, forest.right[splits], self.previous[splits]
            is_first, feature = previous == NONE, forest.feature[splits]
            low[left] = np.where(is_first, self.starts[feature], low[previous])
            high[right] = np.where(is_first, self.starts[feature + 1], high[previous])
            high[left] = np.minimum(high[right], self.cut[splits])
            low[right] = np.maximum(low[left], self.cut[splits])
            missing = is_first | allows_missing[previous]
            allows_missing[left] = missing & forest.missing_left[splits]
            allows_missing[right] = missing & ~forest.missing_left[splits]
        return low, high, allows_missing

    def _narrow_masks(self) -> dict[int, int]:
        forest = self.forest
        with_sets = np.unique(forest.feature[forest.category_set != NONE])
        codes = {
            index: self.features[index].codes(self.features[index].read(self.candidates_of(index)))
            for index in with_sets.tolist()
        }
        set_masks: dict[tuple[int, int], int] = {}
        masks: dict[int, int] = {}
        splits = np.flatnonzero(np.isin(forest.feature, with_sets))
        arrays = (forest.feature, forest.category_set, forest.right, self.previous, self.cut)
        for split, feature, category_set, right, previous, cut in zip(
            splits.tolist(), *(array[splits].tolist() for array in arrays), strict=True
        ):
            if category_set == NONE:
                goes_left = (1 << (cut - self.starts.item(feature))) - 1
            elif (goes_left := set_masks.get((feature, category_set))) is None:
                is_member = np.zeros(len(self.features[feature].categories) + 1, dtype=bool)
                is_member[list(forest.category_sets[category_set])] = True
                bits = np.packbits(is_member[codes[feature]], bitorder="little")
                goes_left = set_masks[feature, category_set] = int.from_bytes(bits, "little")
            self.left_masks[split] = goes_left
            allowed = (1 << len(codes[feature])) - 1 if previous == NONE else masks[previous]
            masks[split + 1], masks[right] = allowed & goes_left, allowed & ~goes_left
        return masks


def _candidates(feature: Feature, thresholds: Floats, around: Callable[[Floats], Floats]) -> Floats:
    """List values that represent all others: each boundary, its neighbours, and two far away."""
    if feature.type is ColumnType.DATE:
        last, following = last_dates(edges := np.append(thresholds, 0.0)), next_dates(edges)
        return np.unique(last_dates([last - DAY, last - 1, last, following, following + DAY]))
    if not feature.is_number:
        return np.concatenate([[UNSEEN], feature.category_values])
    spans = np.ravel(feature.category_spans + feature.missing_spans)
    edges = np.unique(np.concatenate([thresholds, spans, feature.category_values]))
    values = np.union1d(around(edges), [0.0])
    if not feature.categories:
        # The model treats these like their neighbours, but code from an older model might not.
        far = float(np.float32(2 * np.abs(values[np.abs(values) < _HUGE]).max() + _FAR))
        values = np.union1d(values, around(np.array([-far, far]))[2:4])
    return values[~np.isnan(feature.read(values))]


def previous_constraints(forest: Forest, tested: Ints | None = None) -> Ints:
    """For each split, find the nearest node at or above it whose parent tests the same thing.

    `tested` says what each node tests. By default, that is its feature.
    """
    tested = forest.feature if tested is None else tested
    previous = np.full(forest.n_nodes, NONE)
    splits = ancestor = forest.splits
    while splits.size:
        above = forest.parent[ancestor]
        is_inside = above != NONE
        is_match = is_inside & (tested[above] == tested[splits])
        previous[splits[is_match]] = ancestor[is_match]
        unfinished = np.flatnonzero(is_inside & ~is_match)
        splits, ancestor = splits[unfinished], above[unfinished]
    return previous
