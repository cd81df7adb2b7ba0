"""Rows that are not yet decided. A *box* holds the values that each feature may still take."""

from collections.abc import Iterator

import numpy as np

from ...model import NONE
from ...support.arrays import Bools, Ints
from .cases import Cases
from .space import MISSING, Space, as_mask


class Boxes:
    """A feature may take the positions from `low` to before `high`. With none, it is missing.

    A feature with set tests is also limited to the bits of a mask, which is a Python integer.
    """

    def __init__(self, space: Space, count: int) -> None:
        self.space, starts = space, space.regions.starts
        self.low, self.high = np.tile(starts[:-1], (count, 1)), np.tile(starts[1:], (count, 1))
        self.is_tested = np.zeros(self.low.shape, dtype=bool)
        """Whether any case of the row depends on the feature."""
        self._with_sets = np.flatnonzero(space.has_sets)
        self._mask_of = np.cumsum(space.has_sets) - 1
        sizes = np.diff(starts)[self._with_sets].astype(object)
        self._masks = np.tile((1 << sizes) - 1, (count, 1))

    def holds(self, rows: Ints, features: Ints, positions: Ints) -> Bools:
        low, high = self.low[rows, features], self.high[rows, features]
        is_held = np.where(
            low < high, (low <= positions) & (positions < high), positions == MISSING
        )
        at = np.flatnonzero(is_held & (low < high) & self.space.has_sets[features])
        masks = self._masks[rows[at], self._mask_of[features[at]]]
        is_held[at] = (masks & self._bits(features[at], positions[at])) != 0
        return is_held

    def fitting(self, rows: Ints, cases: Cases, chosen: Ints) -> Ints:
        """Return the indices of the pairs of a row and a case where the case fits the row."""
        space = self.space
        pinned = space.forest.feature[cases.split[chosen]]
        fits = self.holds(rows, pinned, cases.position[chosen])
        for at, nodes in self._conditions(cases, chosen, fits):
            row, features = rows[at], space.tested[nodes]
            low, high = self.low[row, features], self.high[row, features]
            overlap = np.maximum(low, space.low[nodes]) < np.minimum(high, space.high[nodes])
            masked = np.flatnonzero(overlap & space.has_sets[features])
            masks = self._masks[row[masked], self._mask_of[features[masked]]]
            overlap[masked] = (masks & space.masks[nodes[masked]]) != 0
            fits[at] = overlap | ((low >= high) & space.regions.allows_missing[nodes])
        return np.flatnonzero(fits)

    def add(self, rows: Ints, cases: Cases, chosen: Ints) -> None:
        """Narrow each of these distinct rows to its case."""
        features, positions = self.space.forest.feature[cases.split[chosen]], cases.position[chosen]
        self.is_tested[rows, features] = True
        self.low[rows, features] = positions
        self.high[rows, features] = positions + (positions != MISSING)
        at = np.flatnonzero(self.space.has_sets[features] & (positions != MISSING))
        self._masks[rows[at], self._mask_of[features[at]]] = self._bits(features[at], positions[at])
        for at, nodes in self._conditions(cases, chosen, np.ones(len(rows), dtype=bool)):
            self.narrow(rows[at], nodes)

    def narrow(self, rows: Ints, nodes: Ints) -> None:
        """Keep the values that each node allows, of the feature that its parent tests."""
        space, features = self.space, self.space.tested[nodes]
        self.is_tested[rows, features] = True
        self.low[rows, features] = np.maximum(self.low[rows, features], space.low[nodes])
        high = np.minimum(self.high[rows, features], space.high[nodes])
        masked = np.flatnonzero(space.has_sets[features])
        place = rows[masked], self._mask_of[features[masked]]
        self._masks[place] = masks = self._masks[place] & space.masks[nodes[masked]]
        high[masked[masks == 0]] = MISSING
        self.high[rows, features] = high

    def prefer_plain(self) -> None:
        """Drop the values that some libraries refuse, wherever a box has others."""
        starts, is_plain = self.space.regions.starts, self.space.is_plain
        plain = np.concatenate([[MISSING], np.flatnonzero(is_plain), [len(is_plain)]])
        low = np.maximum(self.low, plain[np.searchsorted(plain, starts[:-1])])
        high = np.minimum(self.high, plain[np.searchsorted(plain, starts[1:]) - 1] + 1)
        has_plain = (low < high) & ~self.space.has_sets
        self.low[has_plain], self.high[has_plain] = low[has_plain], high[has_plain]
        for masks, index in zip(self._masks.T, self._with_sets, strict=True):
            kept = masks & as_mask(is_plain[starts[index] : starts[index + 1]])
            masks[:] = np.where(kept != 0, kept, masks)

    def pick(self, shares: np.ndarray) -> Ints:
        """Choose a position in each box, at a share of the way from its lowest to its highest."""
        positions = self.low + (shares * (self.high - self.low)).astype(np.int64)
        starts = self.space.regions.starts[self._with_sets]
        wanted = (positions[:, self._with_sets] - starts).clip(min=0).astype(object)
        positions[:, self._with_sets] = starts + _member_near(self._masks, wanted)
        return np.where(self.low < self.high, positions, MISSING)

    def _bits(self, features: Ints, positions: Ints) -> np.ndarray:
        return np.asarray(1 << (positions - self.space.regions.starts[features]).astype(object))

    def _conditions(self, cases: Cases, chosen: Ints, going: Bools) -> Iterator[tuple[Ints, Ints]]:
        """Walk up from `near` and `far`, and yield some cases with a node that each must enter.

        A case is dropped once the caller clears it in `going`.
        """
        space, parent, splits = self.space, self.space.forest.parent, cases.split[chosen]
        pinned = space.forest.feature[splits]
        for ends, is_far in (cases.near, False), (cases.far, True):
            at, nodes = np.arange(len(chosen)), ends[chosen]
            while True:
                above = parent[nodes]
                kept = np.flatnonzero(going[at] & (above != (splits[at] if is_far else NONE)))
                if not kept.size:
                    break
                at, nodes = at[kept], nodes[kept]
                # The case's own value meets the conditions on its feature.
                is_other = space.tested[nodes] != pinned[at]
                yield at[is_other], nodes[is_other]
                nodes = above[kept]


def _next_member(mask: int, wanted: int) -> int:
    above = mask >> wanted << wanted
    return (above & -above or mask).bit_length() - 1


_member_near = np.frompyfunc(_next_member, 2, 1)
