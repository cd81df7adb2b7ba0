"""Each split's test in its final form, so that a target only has to print it."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..analysis.regions import previous_constraints
from ..model import NONE, Forest
from ..support.arrays import Bools, Floats, Ints
from .sets import CategorySets


class Comparison(StrEnum):
    """What a test asks of a value that is present."""

    AT_MOST = "<="
    ABOVE = ">"
    BELOW = "<"
    AT_LEAST = ">="
    IN = "in"
    NOT_IN = "not in"
    ALWAYS = "always"
    NEVER = "never"


_COMPARISONS = list(Comparison)  # each is next to its opposite
OPPOSITE = {each: _COMPARISONS[at ^ 1] for at, each in enumerate(_COMPARISONS)}
_MISSING = (False, True, None)


class SplitTest(NamedTuple):
    feature: int
    comparison: Comparison
    threshold: float
    """The number to compare with, which is finite. Only the four inequalities use it."""
    set: int
    """For IN and NOT_IN, the number of a set that is not empty. An unseen category is in none."""
    missing: bool | None
    """Whether a missing value passes. None if no missing value can reach the test."""

    @property
    def is_set(self) -> bool:
        return self.comparison in (Comparison.IN, Comparison.NOT_IN)

    @property
    def reads_value(self) -> bool:
        """Whether the answer depends on the value. If not, the test is printed as a constant."""
        if self.comparison is Comparison.ALWAYS:
            return self.missing is False
        return self.comparison is not Comparison.NEVER or bool(self.missing)


def split_tests(
    forest: Forest, sets: CategorySets, is_negated: Bools, single: bool = False
) -> tuple[list[SplitTest], Ints]:
    """Return the distinct tests, and for each split the position of its own among them.

    A test is true of the rows that go left, or of those that go right where `is_negated`.
    With `single`, the thresholds are float32 numbers and are compared with float32 values.
    """
    splits = forest.splits
    number, threshold_number = _number_tests(forest, sets)
    missing = np.where(_meets_missing(forest), forest.missing_left != is_negated, 2)[splits]
    keys = 6 * number + 2 * missing + is_negated[splits]
    _, first, test_of_split = np.unique(keys, return_index=True, return_inverse=True)
    nodes = splits[first]

    thresholds = np.zeros(threshold_number.max(initial=0) + 1)
    thresholds[threshold_number] = forest.threshold[splits]
    literals, is_strict = (
        each[threshold_number[first]] for each in shortest_literals(thresholds, single)
    )
    is_empty = np.array([not codes for codes in sets.codes] + [False])[sets.of_node[nodes]]
    cases = {
        Comparison.NEVER: is_empty,
        Comparison.IN: sets.of_node[nodes] != NONE,
        Comparison.ALWAYS: literals == np.inf,
        Comparison.BELOW: is_strict,
    }
    to_left = np.select(list(cases.values()), list(map(_COMPARISONS.index, cases)), 0)
    tests = map(
        SplitTest,
        forest.feature[nodes].tolist(),
        map(_COMPARISONS.__getitem__, (to_left ^ is_negated[nodes]).tolist()),
        literals.tolist(),
        sets.of_node[nodes].tolist(),
        map(_MISSING.__getitem__, missing[first].tolist()),
    )
    return list(tests), test_of_split


def _number_tests(forest: Forest, sets: CategorySets) -> tuple[Ints, Ints]:
    """Number each split by its feature and operand together, and by its threshold alone."""
    splits = forest.splits
    thresholds, threshold_number = np.unique(forest.threshold[splits], return_inverse=True)
    # The threshold of a set test is NaN, which sorts last.
    operand = threshold_number + sets.of_node[splits] + 1
    return forest.feature[splits] * (len(thresholds) + len(sets)) + operand, threshold_number


def shortest_literals(thresholds: Floats, single: bool = False) -> tuple[Floats, Bools]:
    """Return the number to print for each threshold, and whether it needs `<` in place of `<=`.

    `x <= 0.9999999999999999` is the same test as `x < 1.0`, which is easier to read.
    """
    with np.errstate(over="ignore", under="ignore"):
        held = thresholds.astype(np.float32 if single else np.float64)
        following = np.nextafter(held, np.inf) + 0  # adding 0 turns -0.0 into 0.0
    saved = np.strings.str_len(held.astype(str)) - np.strings.str_len(following.astype(str))
    is_strict = ((saved > 2) & (following < np.inf)) | (held == -np.inf)
    return np.where(is_strict, following, held).astype(np.float64), is_strict


def _meets_missing(forest: Forest) -> Bools:
    """Return whether a row that lacks a split's feature can reach that split."""
    previous = previous_constraints(forest)
    lets_missing_in = np.ones(forest.n_nodes + 1, dtype=bool)  # the extra entry is for NONE
    for splits in forest.levels:
        arrives = lets_missing_in[previous[splits]]
        lets_missing_in[splits + 1] = arrives & forest.missing_left[splits]
        lets_missing_in[forest.right[splits]] = arrives & ~forest.missing_left[splits]
    return lets_missing_in[previous]
