"""A level: nodes of the same depth that are searched together. They may be in several trees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Bools, Floats, Ints
from ..data import RankedFeatures, Segments
from .criteria import Criterion

_FEW_CLASSES = 16


def sample_size(n_classes: int) -> int:
    """Return the relative memory that a sample needs. It is 1 unless there are many classes."""
    return max(n_classes // _FEW_CLASSES, 1)


class NodeStats(NamedTuple):
    """The statistics that a tree records about each node."""

    rows: Ints
    weight: Floats
    values: Floats
    """The class shares or the mean, shaped (nodes, classes or 1)."""
    impurity: Floats

    def take(self, nodes: Ints) -> "NodeStats":
        values = self.values.take(nodes, axis=0)
        return NodeStats(self.rows[nodes], self.weight[nodes], values, self.impurity[nodes])


@dataclass(frozen=True, eq=False)
class Level:
    """Samples, with one segment for each node. A row of the table may be in several nodes."""

    criterion: Criterion
    nodes: Segments
    rows: Ints
    labels: NDArray[Any]
    """Class indices, or the values to predict."""
    weights: Floats | None
    """The weights of the samples, which are all above zero. None means that all are 1."""
    known_stats: NodeStats | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def size(self) -> int:
        """A measure of the memory that histograms need: the samples times their `sample_size`."""
        return len(self) * sample_size(self.criterion.n_classes)

    def take(self, samples: Ints, sizes: Ints, stats: NodeStats | None = None) -> "Level":
        """Return a level of these samples, grouped into nodes of these sizes."""
        weights = None if self.weights is None else self.weights.take(samples)
        rows, labels = self.rows.take(samples), self.labels.take(samples)
        return Level(self.criterion, Segments(sizes), rows, labels, weights, stats)

    def samples_of(self, is_chosen: Bools) -> Ints:
        return self.nodes.repeat(is_chosen).nonzero()[0]

    def only(self, is_chosen: Bools) -> "Level":
        if is_chosen.all():
            return self
        return self.take(self.samples_of(is_chosen), self.nodes.sizes[is_chosen])

    def ranks(self, ranked: RankedFeatures, features: Ints) -> Ints:
        """Return each sample's ranks. `features` is shaped (block, 1) or (block, nodes)."""
        if features.shape[1] > 1:
            index = self.nodes.repeat(features * ranked.ranks.shape[1])
            index += self.rows
            return ranked.ranks.take(index)
        if len(features) > 8:  # one call saves overhead, but it has to compute every index
            return ranked.at(features, self.rows)
        return np.array([ranked.ranks[feature].take(self.rows) for feature in features[:, 0]])

    @cached_property
    def weight(self) -> Floats:
        if self.weights is None:
            return self.nodes.sizes.astype(np.float64)
        return self.nodes.sum(self.weights)

    @cached_property
    def group(self) -> Ints:
        """One index for each sample, which stands for its node and its class together."""
        n_classes = self.criterion.n_classes
        if not n_classes:
            return self.nodes.owner
        return np.asarray(self.nodes.repeat(np.arange(len(self.nodes)) * n_classes) + self.labels)

    def class_totals(self, weights: Floats | None) -> Floats:
        """Return the weight of each class in each node, shaped (nodes, classes)."""
        if self.criterion.n_classes == 2 and weights is not None:  # this is faster than bincount
            second = weights * self.labels
            return np.column_stack([self.nodes.sum(weights - second), self.nodes.sum(second)])
        size = len(self.nodes) * self.criterion.n_classes
        return np.bincount(self.group, weights, size).reshape(len(self.nodes), -1).astype(float)

    @cached_property
    def stats(self) -> NodeStats:
        if self.known_stats is not None:
            return self.known_stats
        if self.criterion.n_classes:
            totals = self.class_totals(self.weights)
            shares = totals / np.einsum("ij->i", totals)[:, None]
            return NodeStats(self.nodes.sizes, self.weight, shares, self.criterion.impurity(shares))
        # Measured from one of the labels, equal labels have an exact mean and a variance of 0.
        labels = self.labels.astype(np.float64, copy=False)
        first = labels.take(self.nodes.starts)
        distances = labels - self.nodes.repeat(first)
        shift = self._mean(distances)
        distances -= self.nodes.repeat(shift)
        distances *= distances
        mean, variance = first + shift, self._mean(distances)
        return NodeStats(self.nodes.sizes, self.weight, mean[:, None], variance)

    @cached_property
    def residuals(self) -> Floats:
        """Each sample's weighted distance from its node's mean, in standard deviations.

        On that common scale, the rounding in one node's sums cannot disturb the next node's.
        """
        nodes, values = self.nodes, self.stats.values
        if self.criterion.n_classes:
            # For two classes, Gini impurity is twice the variance.
            distances = np.sqrt(2) * values[:, ::-1] * [-1, 1]
            return self._weighted(distances.take(self.group))
        distances = self.labels - nodes.repeat(values[:, 0])
        distances -= nodes.repeat(self._mean(distances))  # removes the rounding of a large mean
        distances *= nodes.repeat(1 / np.sqrt(self.stats.impurity))
        return self._weighted(distances)

    @cached_property
    def residuals_and_weights(self) -> NDArray[np.complex128]:
        """The weights are the imaginary parts, so that one pass fills two histograms."""
        both = self.residuals.astype(np.complex128)
        both.imag = 1 if self.weights is None else self.weights
        return both

    def _mean(self, values: Floats) -> Floats:
        return np.asarray(self.nodes.sum(self._weighted(values)) / self.weight)

    def _weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights
