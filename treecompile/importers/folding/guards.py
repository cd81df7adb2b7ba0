"""A guard is an extra split for numbers that do not follow their split's threshold.

A split may need a threshold, a direction for missing values, and another direction for one number,
such as the zero that XGBoost finds absent from a sparse matrix. A node holds only the first two. So
a guard goes above it: a set test that sends the number to a copy of the subtree that it takes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model import NONE, Draft, Feature
from ...support.errors import UnsupportedError

_MAX_ADDED_NODES = 2_000_000
# A copied subtree gets its origin's cover times this. Contributions need the same ratios between
# its nodes, and a tiny total keeps the baseline as it was.
_COVER_OF_A_COPY = 2.0**-60


class SplitGuard(NamedTuple):
    """The codes of the categories that go each way, against the threshold."""

    left: tuple[int, ...]
    right: tuple[int, ...]


class _KnownOnPath(NamedTuple):
    """What the guards above a node have found out about the row."""

    codes: Mapping[int, int]
    """The category that the row has, by feature."""
    ruled_out: frozenset[tuple[int, int]]
    """Pairs of a feature and a category that the row does not have."""
    is_copy: bool
    scale: float = 1.0
    """The cover of a node here is its origin's cover times this."""


def add_guards(
    draft: Draft, guards: Mapping[int, SplitGuard], features: Sequence[Feature]
) -> Draft:
    """Add the guards to the trees as new nodes. No path makes the same test twice."""
    left, right, tested = draft.left.tolist(), draft.right.tolist(), draft.feature.tolist()

    cover = np.ones(len(left)) if draft.stats.cover is None else draft.stats.cover

    def child_for(node: int, code: int) -> int:
        if node in draft.categories:
            goes_left = code in draft.categories[node]
        else:
            is_low = features[tested[node]].category_values[code] <= draft.threshold[node]
            goes_left = is_low != any(code in codes for codes in guards.get(node, ()))
        return int(left[node] if goes_left else right[node])

    # The new nodes are numbered in preorder. Each is made from one old node, its origin.
    origins, paths, roots = list[int](), list[_KnownOnPath](), list[int]()
    guard_sets: dict[int, tuple[int, ...]] = {}
    new_right: dict[int, int] = {}
    nothing = _KnownOnPath({}, frozenset(), is_copy=False)
    pending = [(root, nothing, NONE) for root in np.asarray(draft.roots).tolist()[::-1]]
    while pending:
        node, known, parent = pending.pop()
        while left[node] >= 0 and tested[node] in known.codes:
            skipped, node = node, child_for(node, known.codes[tested[node]])
            known = known._replace(scale=known.scale * cover[skipped] / (cover[node] or 1))
        new, feature = len(origins), tested[node]
        origins.append(node)
        paths.append(known)
        if new - len(left) > _MAX_ADDED_NODES:
            raise UnsupportedError(
                "the pipeline treats zero, or a number that stands for missing, unlike both nearby "
                f"numbers and missing values, which would take over {_MAX_ADDED_NODES:,} more "
                "nodes: fit it with sparse_threshold=0, and with NaN for every missing value"
            )
        if parent == NONE:
            roots.append(new)
        elif parent != new - 1:
            new_right[parent] = new
        if left[node] < 0:
            continue
        if codes := _untested_codes(guards.get(node), feature, known):
            guard_sets[new] = codes
            found = {**known.codes, feature: codes[0]} if len(codes) == 1 else known.codes
            if_member = known._replace(
                codes=found, is_copy=True, scale=known.scale * _COVER_OF_A_COPY
            )
            if_not = known._replace(ruled_out=known.ruled_out | {(feature, code) for code in codes})
            pending += (node, if_not, new), (child_for(node, codes[0]), if_member, new)
        else:
            pending += (right[node], known, new), (left[node], known, new)
    return replace(_copy_nodes(draft, origins, paths, guard_sets, new_right), roots=roots)


def _untested_codes(guard: SplitGuard | None, feature: int, known: _KnownOnPath) -> tuple[int, ...]:
    """Return some categories that still need a guard above a split, and that go the same way."""
    for codes in guard or ():
        if untested := tuple(code for code in codes if (feature, code) not in known.ruled_out):
            return untested
    return ()


def _copy_nodes(
    draft: Draft,
    origins: list[int],
    paths: list[_KnownOnPath],
    guard_sets: Mapping[int, tuple[int, ...]],
    new_right: Mapping[int, int],
) -> Draft:
    source, guards = np.array(origins), list(guard_sets)
    is_copy = np.array([known.is_copy for known in paths])
    right = np.full(len(source), NONE)
    right[list(new_right)] = list(new_right.values())
    missing_left = draft.missing_left[source]
    missing_left[guards] = False
    # The training rows stay with the original nodes, so importances and baselines do not change.
    stats = draft.stats.map(lambda values: values[source] * ~is_copy)
    if stats.cover is not None and draft.stats.cover is not None:
        stats.cover[:] = draft.stats.cover[source] * [known.scale for known in paths]
    if stats.gain is not None:
        stats.gain[guards] = 0
    old_sets = draft.categories
    sets = {new: old_sets[old] for new, old in enumerate(origins) if old in old_sets}
    return Draft(
        left=np.where(right == NONE, NONE, np.arange(1, len(source) + 1)),
        right=right,
        feature=draft.feature[source],
        threshold=draft.threshold[source],
        missing_left=missing_left,
        values=draft.values[source],
        categories={**sets, **guard_sets},
        offsets=draft.offsets,
        stats=stats,
    )
