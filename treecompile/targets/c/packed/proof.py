"""Rounded votes for a small forest. They save the recount, which is about 800 bytes of code.

They are used only if an exhaustive check shows that they always give the model's class.
"""

import math
from dataclasses import replace
from functools import reduce

import numpy as np

from ....model import NONE, Forest, Head, Model
from ....support.arrays import Bools, Ints
from .fixed_point import FixedPointLeaves

_MOST_LEAVES = 400
_MOST_CASES = 100_000
_MOST_SUMS = 2_000_000  # This limits the number of cases times the number of classes.
_CLOSEST = 200  # A rounding is first tried on this many closest votes, where it usually fails.
# What one tree's whole vote may be worth. The larger ones are multiples of many small numbers, so
# that thirds and fifths which tie still tie after rounding.
_WHOLES = (*range(255, 191, -1), *range(65_520, 40_000, -840))


def proven_votes(model: Model) -> FixedPointLeaves | None:
    cases = _reachable_cases(model.forest) if model.n_scores > 1 else None
    if cases is None or len(cases) * model.n_scores > _MOST_SUMS:
        return None
    scores = reduce(np.add, (model.forest.leaf_values[leaves] for leaves in cases.T))
    scores = scores / model.divisor
    winners = scores.argmax(axis=1)
    closest = np.argsort(np.diff(np.sort(scores)[:, -2:])[:, 0], kind="stable")[:_CLOSEST]

    counted = _as_one_score(model) if model.n_scores == 2 else model
    for whole in _WHOLES:
        rounded = FixedPointLeaves("votes", counted, (2 if counted.is_binary else 1) / whole)
        votes = np.pad(rounded.leaves, ((0, 0), (1, 0))) if counted.is_binary else rounded.leaves
        if all(
            np.array_equal(reduce(np.add, votes[cases[some].T]).argmax(axis=1), winners[some])
            for some in (closest, slice(None))
        ):
            return rounded
    return None


def _as_one_score(model: Model) -> Model:
    """Return a model whose one score is the second class's lead over the first."""
    forest = replace(model.forest, leaf_values=np.diff(model.forest.leaf_values))
    return replace(model, forest=forest, base=(0.0,), head=Head(model.head.link))


def _reachable_cases(forest: Forest) -> Ints | None:
    """List each combination of leaves that a row may reach, or None if there are too many."""
    if forest.n_leaves > _MOST_LEAVES:
        return None
    compatible = _compatible_leaves(forest)
    firsts = forest.first_leaves.tolist()
    cases = np.zeros((1, 0), dtype=np.int64)
    allowed = compatible.diagonal()[None]
    for first, end in zip(firsts, [*firsts[1:], forest.n_leaves], strict=True):
        count = end - first
        if np.count_nonzero(allowed[:, :count]) > _MOST_CASES:
            return None
        case, leaf = np.nonzero(allowed[:, :count])
        cases = np.column_stack([cases[case], first + leaf])
        allowed = allowed[case, count:] & compatible[first + leaf, end:]
    return cases


def _compatible_leaves(forest: Forest) -> Bools:
    """Mark the pairs of leaves that a row may reach together. A set test rules out no number."""
    compatible = np.ones((forest.n_leaves, forest.n_leaves), dtype=bool)
    for feature in forest.used_features:
        lowest, highest = np.full(forest.n_leaves, -np.inf), np.full(forest.n_leaves, np.inf)
        allows_missing = np.ones(forest.n_leaves, dtype=bool)
        for split in np.flatnonzero(forest.feature == feature).tolist():
            left, right = (_leaves_below(forest, x) for x in (split + 1, forest.right[split]))
            allows_missing[right if forest.missing_left[split] else left] = False
            if forest.category_set[split] == NONE:
                threshold = forest.threshold[split]
                highest[left] = np.minimum(highest[left], threshold)
                lowest[right] = np.maximum(lowest[right], math.nextafter(threshold, math.inf))
        overlaps = np.maximum.outer(lowest, lowest) <= np.minimum.outer(highest, highest)
        compatible &= overlaps | np.outer(allows_missing, allows_missing)
    return compatible


def _leaves_below(forest: Forest, node: int) -> slice:
    return slice(first := forest.leaves_before[node], first + forest.leaf_counts[node])
