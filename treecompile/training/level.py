"""The nodes that are searched together, with their rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from .criteria import Criterion
from .runs import Runs


class Summary(NamedTuple):
    """What a tree records of each node."""

    rows: Ints
    weight: Floats
    values: Floats
    """Shaped (nodes, width): the class shares, or the mean."""
    impurity: Floats

    def take(self, nodes: Ints) -> "Summary":
        return Summary(
            self.rows[nodes],
            self.weight[nodes],
            self.values.take(nodes, axis=0),
            self.impurity[nodes],
        )


@dataclass(frozen=True, eq=False)
class Level:
    """*Samples*, grouped by node. A row of the table may be a sample of several nodes."""

    criterion: Criterion
    nodes: Runs
    rows: Ints
    labels: Ints | Floats
    """Class indices, or the values to predict."""
    weights: Floats | None
    """All above zero. None if each is 1."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, samples: Ints, sizes: Ints) -> "Level":
        """These samples, as nodes of these sizes."""
        return replace(
            self,
            nodes=Runs(sizes),
            rows=self.rows.take(samples),
            labels=self.labels.take(samples),
            weights=None if self.weights is None else self.weights.take(samples),
        )

    def between(self, start: int, end: int, sizes: Ints) -> "Level":
        return self.take(np.arange(start, end), sizes)

    def samples_of(self, is_chosen: Bools) -> Ints:
        return self.nodes.spread(is_chosen).nonzero()[0]

    def only(self, is_chosen: Bools) -> "Level":
        if is_chosen.all():
            return self
        return self.take(self.samples_of(is_chosen), self.nodes.sizes[is_chosen])

    @cached_property
    def weight(self) -> Floats:
        if self.weights is None:
            return self.nodes.sizes.astype(np.float64)
        return self.nodes.totals(self.weights)

    @cached_property
    def group(self) -> Ints:
        """For each sample, a number for its node and class together."""
        n_classes = self.criterion.n_classes
        if not n_classes:
            return self.nodes.owner
        return np.asarray(self.nodes.spread(np.arange(len(self.nodes)) * n_classes) + self.labels)

    def class_totals(self, weights: Floats | None) -> Floats:
        """Shaped (nodes, classes)."""
        size = len(self.nodes) * self.criterion.n_classes
        return np.bincount(self.group, weights, size).reshape(len(self.nodes), -1).astype(float)

    @cached_property
    def summary(self) -> Summary:
        if self.criterion.n_classes:
            totals = self.class_totals(self.weights)
            values = totals / totals.sum(axis=1, keepdims=True)
            impurity = self.criterion.impurity(values)
        else:
            mean, _, impurity = self._moments
            values = mean[:, None]
        return Summary(self.nodes.sizes, self.weight, values, impurity)

    @cached_property
    def residuals(self) -> Floats:
        """Each sample's weighted distance from its node's mean, in units of the node's spread.

        In those units, rounding in one node's sums is too small to disturb the next node's.
        """
        _, distances, variance = self._moments
        if self.criterion.n_classes:
            # Gini impurity counts the distance in each of the two classes.
            return self._weighted(distances) * np.sqrt(2)
        return self._weighted(distances) * self.nodes.spread(1 / np.sqrt(variance))

    @cached_property
    def _moments(self) -> tuple[Floats, Floats, Floats]:
        """Each node's mean, each sample's distance from it, and each node's variance."""
        nodes, labels = self.nodes, self.labels.astype(np.float64, copy=False)
        mean = nodes.totals(self._weighted(labels)) / self.weight
        # The mean of equal numbers can round away from them.
        mean = mean.clip(np.minimum.reduceat(labels, nodes.starts), nodes.highest(labels))
        distances = labels - nodes.spread(mean)
        return mean, distances, nodes.totals(self._weighted(distances * distances)) / self.weight

    def _weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights
