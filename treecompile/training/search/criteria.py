"""The impurity criteria: Gini, entropy and squared error.

The search knows a group of samples by its weight and its *sums*: the weight of each class, or for
regression the sum of the weighted residuals. From these it computes the *split score*, which
scikit-learn calls the proxy impurity improvement. A split's gain is the split score of its
children minus that of their parent.
"""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Floats
from ..option_types import Impurity

TINY = 1e-200
"""This replaces zero under a logarithm or in a divisor."""


@dataclass(frozen=True)
class Criterion:
    kind: Impurity
    n_classes: int
    """The number of classes, which is 0 for regression."""

    @property
    def is_variance(self) -> bool:
        """Whether impurity is proportional to the variance of the labels, taken as numbers."""
        return self.kind is not Impurity.ENTROPY and self.n_classes <= 2

    def term(self, sums: Floats) -> Floats:
        """Return each sum's term. The split score needs only their total, and the weight."""
        return x_log_x(sums) if self.kind is Impurity.ENTROPY else sums * sums

    def split_score_of_terms(self, terms: Floats, weight: Floats) -> Floats:
        return terms - x_log_x(weight) if self.kind is Impurity.ENTROPY else terms / weight

    def split_score(self, sums: Floats, weight: Floats) -> Floats:
        """Return each group's split score. `sums` is shaped (classes or 1, groups)."""
        return self.split_score_of_terms(self.term(sums).sum(axis=0), weight)

    def impurity(self, shares: Floats) -> Floats:
        """Return each group's impurity. `shares` is shaped (groups, classes)."""
        if self.kind is Impurity.ENTROPY:
            return np.asarray(0 - x_log_x(shares).sum(axis=-1))
        # The product is kept out of einsum, as a fused multiply-add would round differently.
        return np.asarray(np.einsum("ij->i", shares * (1 - shares)))


def x_log_x(values: Floats) -> Floats:
    """Return x log2 x, which is 0 at 0."""
    logs = np.log2(np.maximum(values, TINY))
    logs *= values
    return logs
