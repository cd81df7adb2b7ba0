"""Tables for finding a value's rank from its bits, read as an unsigned integer."""

import numpy as np

from ....lowering.ranks import Keys, RankedInput, Ranking, keys_of_bits
from ....support.arrays import Ints
from ..literals import CArray


class RankSearch:
    """Each input's bit patterns are cut into *pieces* of one rank each.

    Negative numbers, NaN, other missing values and categories are all pieces, so one binary search
    and one look-up rank any value. The first `skipped` inputs are never ranked.
    """

    def __init__(self, ranking: Ranking, skipped: int = 0) -> None:
        self.ranking, self.skipped = ranking, skipped
        pieces = [_pieces(ranking, each) for each in ranking.inputs[skipped:]]
        self._ends, self._ranks = zip(*pieces, strict=True)

    def searches(self) -> CArray:
        steps = np.array([len(ends).bit_length() for ends in self._ends])
        sizes = 1 << steps, np.array(list(map(len, self._ranks)))
        return CArray.of_records(steps, *(np.cumsum(each) - each for each in sizes))

    def trees(self) -> CArray:
        return CArray.of_halves(np.concatenate(list(map(_search_tree, self._ends))))

    def ranks(self) -> CArray:
        return CArray.of_unsigned(np.concatenate(self._ranks))


def _pieces(ranking: Ranking, source: RankedInput) -> tuple[Keys, Ints]:
    """Return the last bit pattern of every piece but the final one, and the rank of every piece."""
    missing = ranking.enclosing(ranking.model.features[source.feature].missing_spans).ravel()
    numbers = ranking.enclosing([(-np.inf, np.inf)]).ravel()
    changes = np.concatenate([source.edges, missing, numbers])
    highest = np.iinfo(changes.dtype).max
    sign = changes.dtype.type(highest // 2 + 1)
    # The bits of negative numbers run backwards.
    ends = np.where(changes >= sign, changes ^ sign, ~changes - 1)
    ends = np.union1d(ends, np.array([sign - 1, highest], dtype=ends.dtype))

    keys = keys_of_bits(ends)
    is_missing = (np.searchsorted(missing, keys) % 2 == 1) | (np.searchsorted(numbers, keys) != 1)
    ranks = np.where(is_missing, source.missing_rank, source.ranks(keys))
    is_last = np.diff(ranks, append=-1) != 0
    return ends[is_last][:-1], ranks[is_last]


def _search_tree(ends: Keys) -> Keys:
    """Lay out a binary search in Eytzinger order: node i has the children 2i and 2i + 1."""
    steps = len(ends).bit_length()
    size = 1 << steps
    padded = np.full(size, np.iinfo(ends.dtype).max, ends.dtype)
    padded[1 : 1 + len(ends)] = ends
    levels = [padded[size >> level + 1 :: size >> level] for level in range(steps)]
    return np.concatenate([padded[:1], *levels])
