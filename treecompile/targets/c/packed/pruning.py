"""Choosing which splits become branches in the code. A branch is quick, but takes more flash."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....lowering.visits import visits
from ....model import NONE, Draft, Forest, assemble
from ....support.arrays import Bools, Floats, Ints
from ..readable import MOST_NESTED_LEVELS
from .bit_tables import BitTable

# These are the costs of the tables, in units of one branch. They are alike on all the chips.
_CUT_TIME, _RECORD_TIME = 10, 9
_CUT_FLASH, _ANSWER_FLASH = 0.4, 0.07
_LOWEST_PRICE, _HIGHEST_PRICE, _BISECTIONS = 1e-9, 1e5, 14


@dataclass(frozen=True, eq=False)
class Branches:
    """The top of each tree, as code. It ends in *exits*.

    At an exit, either all the leaves below give one answer, or the exit is a *cut* and the row
    goes on through the tables.
    """

    forest: Forest
    answers: Ints
    """A row for each leaf: its number, its class or its votes."""
    shares_of_rows: Floats
    """The share of the rows that each tree is asked about."""
    price: float = 0
    """A split becomes a branch if that saves the mean row this much time. One branch takes 1."""

    @cached_property
    def top(self) -> Forest:
        """The trees without what lies below the exits. A leaf's value is its exit's node."""
        nodes = np.arange(self.forest.n_nodes, dtype=np.float64)[:, None]
        draft = replace(Draft.of(self.forest), values=nodes)
        draft.left[self._is_settled | self._is_too_costly()] = NONE
        return assemble([draft])

    @cached_property
    def exits(self) -> Ints:
        return self.top.leaf_values[:, 0].astype(np.int64)

    @cached_property
    def cuts(self) -> Ints:
        return self.exits[~self._is_settled[self.exits]]

    def at_most(self, count: int) -> "Branches":
        """Keep the busiest branches, up to this many."""
        price = lowest_price(lambda each: replace(self, price=each).top.splits.size <= count)
        return replace(self, price=price)

    def cut_tables(self, name: str) -> list[BitTable]:
        """Return each cut's first split and first answer, and the answers of the cuts' leaves."""
        forest, counts = self.forest, self.forest.leaf_counts[self.cuts]
        firsts = np.append(0, np.cumsum(counts))
        shifts = np.repeat(forest.leaves_before[self.cuts] - firsts[:-1], counts)
        answers = self.answers[np.arange(firsts[-1]) + shifts].ravel()
        splits = np.append(self.cuts - forest.leaves_before[self.cuts], 0)
        cuts = BitTable(f"{name}_cuts", {f"{name}_cut_split": splits, f"{name}_cut_leaf": firsts})
        return [cuts, BitTable(f"{name}_answers", {f"{name}_answer": answers})] * bool(counts.size)

    @cached_property
    def _is_settled(self) -> Bools:
        """Whether all the leaves at or below each node give one answer."""
        changes = np.append(0, np.cumsum((self.answers[1:] != self.answers[:-1]).any(axis=1)))
        first = self.forest.leaves_before
        return np.asarray(changes[first] == changes[first + self.forest.leaf_counts - 1])

    def _is_too_costly(self) -> Bools:
        """Find the cuts with the least time plus price, as CART's cost-complexity pruning does."""
        forest, price = self.forest, self.price
        is_cut = np.zeros(forest.n_nodes, dtype=bool)
        shares = visits(forest) * self.shares_of_rows[forest.tree_of]
        walked, costs = np.zeros((2, forest.n_nodes))
        for depth, splits in reversed(list(enumerate(forest.levels))):
            left, right = splits + 1, forest.right[splits]
            walked[splits] = shares[splits] + walked[left] + walked[right]
            if_cut = _CUT_TIME * shares[splits] + _RECORD_TIME * walked[splits]
            if_cut += price * (_CUT_FLASH + _ANSWER_FLASH * forest.leaf_counts[splits])
            if_kept = shares[splits] + price + costs[left] + costs[right]
            # Code that is nested deeper must return from each leaf, which a vote cannot do.
            is_cut[splits] = price > 0 and (if_cut < if_kept) | (depth >= MOST_NESTED_LEVELS)
            costs[splits] = np.where(is_cut[splits], if_cut, if_kept) * ~self._is_settled[splits]
        return is_cut


def lowest_price(fits: Callable[[float], bool]) -> float:
    """Bisect for the lowest price at which the code fits. If it never does, return the highest."""
    too_low, price = _LOWEST_PRICE, _HIGHEST_PRICE
    if fits(too_low):
        return too_low
    for _ in range(_BISECTIONS if fits(price) else 0):
        middle = math.sqrt(too_low * price)
        too_low, price = (too_low, middle) if fits(middle) else (middle, price)
    return price
