"""Scoring groups of samples by the gradients of a loss, as boosting does."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Floats, Ints

L2 = 3.0
"""The ridge penalty on a leaf's value, in units of the hessian. It shrinks small leaves most."""

_LOW_HALF = 2**32 - 1
_TOTAL_UNITS = 2**30  # no sum of samples is larger, so each sum fits in its half


class Gradients(NamedTuple):
    """Each sample's negative gradient and hessian in fixed point, as the halves of one integer.

    One addition then fills two histograms, and every sum and difference is exact.
    """

    packed: Ints
    """The integers, shaped (scores, samples)."""
    gradient_unit: float
    hessian_unit: float
    chance_gain: float
    """The mean gain of a given split for each score, if the gradients are pure noise."""

    @classmethod
    def of(cls, gradients: Floats, hessians: Floats) -> "Gradients":
        curvature = hessians.sum(axis=1) + L2
        gradient_unit = max(abs(gradients).sum(axis=1).max() / _TOTAL_UNITS, 1e-300)
        hessian_unit = curvature.max() / _TOTAL_UNITS
        packed = (gradients * (1 / gradient_unit)).astype(np.int64)
        packed <<= 32
        packed += (hessians * (1 / hessian_unit)).astype(np.int64)
        chance_gain = (np.einsum("ij,ij->i", gradients, gradients) / curvature).mean()
        return cls(packed, gradient_unit, hessian_unit, chance_gain)

    def unpack(self, sums: Ints, penalty: float = L2) -> tuple[Floats, Floats]:
        """Return the gradients, and the hessians plus the penalty. Both stay in their units.

        `sums` has a first axis of scores. Any further amounts on that axis are left out.
        """
        sums = sums[: len(self.packed)]
        hessians = (sums & _LOW_HALF).astype(np.float64)
        hessians += penalty / self.hessian_unit
        return (sums >> 32).astype(np.float64), hessians

    def weight(self, sums: Ints) -> Ints:
        """Return each group's hessian over all scores, to compare the sizes of groups."""
        return np.asarray((sums[: len(self.packed)] & _LOW_HALF).sum(axis=0))

    def newton_step(self, sums: Ints) -> Floats:
        """Return the values that lower the loss of each group most."""
        gradients, hessians = self.unpack(sums)
        return gradients / hessians * (self.gradient_unit / self.hessian_unit)

    def split_score(self, sums: Ints) -> Floats:
        """Return twice the loss that each group's Newton step removes."""
        scores, hessians = self.unpack(sums)
        scores *= scores
        scores /= hessians
        total: Floats = scores[0] if len(scores) == 1 else scores.sum(axis=0)
        total *= self.gradient_unit**2 / self.hessian_unit
        return total
