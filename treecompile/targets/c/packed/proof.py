"""Rounded votes for a small forest, which save the code that recounts a close vote.

They are used only if an exhaustive check shows that they always give the model's class.
"""

from dataclasses import replace
from functools import reduce

import numpy as np

from ....model import NONE, Forest, Head, Model
from ....support.arrays import Bools, Ints
from .fixed_point import FixedPointLeaves

_MOST_LEAVES = 400
_MOST_CASES = 100_000
_MOST_SUMS = 2_000_000  # cases times classes
_CLOSEST = 200  # a candidate is first tried on this many closest votes, where it usually fails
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

    contest = _as_one_score(model) if model.n_scores == 2 else model
    for whole in _WHOLES:
        rounded = FixedPointLeaves("votes", contest, (2 if contest.is_binary else 1) / whole)
        votes = np.pad(rounded.leaves, ((0, 0), (1, 0))) if contest.is_binary else rounded.leaves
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
        lowest, highest = np.full(forest.n_nodes, -np.inf), np.full(forest.n_nodes, np.inf)
        allows_missing = np.ones(forest.n_nodes, dtype=bool)
        for split in forest.splits.tolist():
            left, right = children = [split + 1, forest.right[split]]
            for column in lowest, highest, allows_missing:
                column[children] = column[split]
            if forest.feature[split] == feature:
                allows_missing[right if forest.missing_left[split] else left] = False
                if forest.category_set[split] == NONE:
                    highest[left] = min(highest[left], forest.threshold[split])
                    lowest[right] = max(
                        lowest[right], np.nextafter(forest.threshold[split], np.inf)
                    )
        low, high, missing = (each[forest.is_leaf] for each in (lowest, highest, allows_missing))
        overlaps = np.maximum.outer(low, low) <= np.minimum.outer(high, high)
        compatible &= overlaps | np.outer(missing, missing)
    return compatible
