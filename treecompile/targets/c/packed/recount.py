"""Leaves that are stored without loss, so that code can repeat the source's sums exactly.

The source adds doubles, and its rounding decides the closest votes. The *recount* holds each double
as a fixed-point number of many bytes, and rounds it to 53 bits after every operation.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....model import Link, Model
from ....support.arrays import Bools, Floats, Ints
from ....support.doubles import last_true
from .bit_tables import BitTable, distinct_rows
from .vectors import LeafVectors, pack_vectors

_MOST_ROWS = 2**22  # A leaf's shares are stored as counts if they need at most this many rows.
_DOUBLE_BITS, _GUARD_BITS = 53, 5


class RoughCount(NamedTuple):
    """A forest's shares are first added in 32 bits. Only classes near the top are recounted."""

    whole: int
    """What a share of 1 is worth."""
    margin: int
    """A bound on how far the rough count falls below the true one."""


@dataclass(frozen=True, eq=False)
class RecountLeaves:
    model: Model
    kind = "recount"

    @cached_property
    def counts(self) -> Ints | None:
        """Each leaf's rows in each class, if its values are exactly their shares."""
        return _counts(self.model.forest.leaf_values) if is_soft_vote(self.model) else None

    @cached_property
    def vectors(self) -> LeafVectors:
        """The counts, or else the high and the low half of each double."""
        if self.counts is not None:
            return pack_vectors("counts", self.counts)
        bits = (self.model.forest.leaf_values + 0.0).view(np.int64)  # adding 0 turns -0 into 0
        halves = np.stack([bits >> 32, bits], axis=2) & 0xFFFFFFFF
        return pack_vectors("halves", halves.reshape(len(bits), -1))

    @property
    def rough(self) -> RoughCount | None:
        model, forest = self.model, self.model.forest
        if not is_soft_vote(model) or model.computation.cutoff or any(model.base):
            return None
        if self.counts is None:
            return RoughCount(2**31 >> (forest.n_trees - 1).bit_length(), forest.n_trees + 1)
        totals = np.maximum.reduceat(self.counts.sum(axis=1), forest.first_leaves)
        return RoughCount((2**32 - 1) // forest.n_trees, min(int(totals.sum()) + 1, 2**32 - 1))

    @property
    def divisor(self) -> int:
        """The odd part of the model's divisor. Dividing by two rounds nothing."""
        numerator = 1 if self.model.computation.cutoff else Fraction(self.model.divisor).numerator
        return numerator // (numerator & -numerator)

    @property
    def largest_divisor(self) -> int:
        return max(self.divisor, 1 if self.counts is None else int(self.counts.sum(axis=1).max()))

    @cached_property
    def fraction_bits(self) -> int:
        """The bits after the point. They hold every value, and guard bits for each division."""
        values = np.abs(np.append(self.model.forest.leaf_values, self.model.base))
        _, exponent = math.frexp(values[values > 0].min(initial=1))
        return _DOUBLE_BITS - exponent + _GUARD_BITS + self.divisor.bit_length()

    @cached_property
    def n_bytes(self) -> int:
        """The length of a number, with room for a sign and for any sum or count."""
        largest = max(self.model.largest_sums().max() * 1.001, 1)
        largest = max(largest, 0 if self.counts is None else self.counts.max())
        return max((self.fraction_bits + math.frexp(largest)[1] + 8) // 8, 8)

    @cached_property
    def constants(self) -> list[BitTable]:
        """The bytes of each score's base, and of the highest sum that gives the first class."""
        tables = [BitTable("exact_bases", {"exact_base_byte": self._bytes(*self.model.base)})]
        if self.model.computation.cutoff:
            edge = self._bytes(highest_sum_of_first_class(self.model))
            tables.append(BitTable("exact_edge", {"exact_edge_byte": edge}))
        return tables

    @property
    def tables(self) -> list[BitTable]:
        return [*self.vectors.tables, *self.constants]

    def _bytes(self, *numbers: float) -> Ints:
        """Round each number down to fixed point, and return the bytes, highest first."""
        end = 2 ** (8 * self.n_bytes - 1)
        scaled = (math.floor(Fraction(each) * 2**self.fraction_bits) for each in numbers)
        held = (
            min(max(each, -end), end - 1).to_bytes(self.n_bytes, signed=True) for each in scaled
        )
        return np.frombuffer(b"".join(held), np.uint8).astype(np.int64)


def highest_sum_of_first_class(model: Model) -> float:
    """Return the model's cutoff as a finite limit on its last score's sum, before the division."""

    def gives_first_class(sums: Floats) -> Bools:
        scores = np.tile(sums[:, None] / model.divisor, model.n_scores)
        return np.asarray(model.class_indices(scores) == 0)

    beyond = 2 * float(model.largest_sums().max()) + 1
    edge = float(last_true(gives_first_class, 1)[0])
    return -beyond if math.isnan(edge) else min(max(edge, -beyond), beyond)


def is_soft_vote(model: Model) -> bool:
    """Return whether each leaf gives a share to each class, as those of a random forest do."""
    values = model.forest.leaf_values
    return (
        model.head.link is Link.IDENTITY
        and model.forest.width == model.n_scores == len(model.classes)
        and bool(((values >= 0) & (values < 2)).all())
    )


def _counts(shares: Floats) -> Ints | None:
    """Find whole numbers that give exactly these shares when divided by their row's total."""
    distinct, which = distinct_rows(np.ascontiguousarray(shares).view(np.int64))
    rows = distinct.view(np.float64)
    totals = []
    denominators: dict[float, int] = {}
    for row in rows.tolist():
        for share in row:
            if share not in denominators:
                denominators[share] = Fraction(share).limit_denominator(_MOST_ROWS).denominator
        totals.append(math.lcm(*map(denominators.__getitem__, row)))
        if totals[-1] > _MOST_ROWS:
            return None
    counts = np.rint(rows * np.array(totals)[:, None]).astype(np.int64)
    sums = counts.sum(axis=1, keepdims=True)
    return counts[which] if sums.all() and (counts / sums == rows).all() else None
