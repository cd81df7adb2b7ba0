"""A function that is monotone in theory, such as log, may not be monotone as it is computed.

A rounding error can put a cell next to a cut on the wrong side of its threshold. A span of such
cells is an *inversion*. It becomes a category, which a guard then handles.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...model import Span
from ...support.arrays import Bools, Floats, Ints
from ...support.doubles import from_ordinals, ordinals
from .transforms import Monotone, Transform

# We try these distances from a cut, counted in doubles. An inversion is far from the cut only where
# many cells round to one value before the inexact function, and then it is wide too.
_DISTANCES = np.append(np.arange(1, 48), np.geomspace(48, 2**44, 160).astype(np.int64))
_OFFSETS = np.concatenate([-_DISTANCES[::-1], [0], _DISTANCES])
_LAST = ordinals(np.array([np.inf])).item()


def find_inversions(
    transform: Transform, bounds: Floats, cuts: Floats
) -> Iterator[tuple[int, Span]]:
    """Yield each inversion near the cuts that `last_at_most` gave, with its bound's position."""
    if not _is_inexact(transform):
        return
    sign, centers = transform.sign, ordinals(np.nan_to_num(cuts, posinf=np.inf, neginf=-np.inf))

    def is_low(offsets: Ints) -> Bools:
        cells = from_ordinals((centers + offsets).clip(-_LAST, _LAST))
        return np.asarray(~(sign * transform.apply_ordinary(cells) > bounds))

    rows = max(1_000_000 // len(cuts), 1)
    blocks = (_OFFSETS[at : at + rows, None] for at in range(0, len(_OFFSETS), rows))
    sampled = np.vstack(list(map(is_low, blocks)))
    changes = (sampled[1:] != sampled[:-1]) & np.isfinite(cuts)
    changes[len(_DISTANCES)] = False  # this one is the cut itself
    if not (most := changes.sum(axis=0).max()):
        return
    # Bisect each change. Row k has the kth change at each bound, or anything if there is none.
    order = np.argsort(~changes, axis=0, kind="stable")[:most]
    low, high, before = _OFFSETS[order], _OFFSETS[order + 1], np.take_along_axis(sampled, order, 0)
    is_change = np.take_along_axis(changes, order, 0)
    while (high - low)[is_change].max() > 1:
        middle = (low + high) // 2
        is_same = is_low(middle) == before
        low, high = np.where(is_same, middle, low), np.where(is_same, high, middle)
    for index in np.flatnonzero(is_change[0]).tolist():
        ends = centers[index] + low[is_change[:, index], index]
        for last_good, last_bad in zip(ends[::2], ends[1::2], strict=False):
            first, last = from_ordinals(np.array([last_good + 1, last_bad])).tolist()
            yield index, (first, last)


def inversions_at_ends(transform: Transform, spans: Sequence[Span]) -> Floats:
    """Return the inversions at the ends of the spans that `pull_back` gives for these spans."""
    if not (spans and _is_inexact(transform)):
        return np.empty((0, 2))
    lows, highs = np.sort(transform.sign * np.array(spans, dtype=np.float64), axis=1).T
    bounds = np.append(np.nextafter(lows, -np.inf), highs)
    found = find_inversions(transform, bounds, transform.last_at_most(bounds))
    return np.reshape([span for _, span in found], (-1, 2))


def _is_inexact(transform: Transform) -> bool:
    return any(isinstance(each, Monotone) and each.is_inexact for each in transform.operations)
