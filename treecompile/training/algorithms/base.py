"""What every algorithm starts from: a ranked dataset, and the rows that each tree is grown on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...support.arrays import Floats, Ints
from ...support.errors import OptionError
from ...support.options import named
from ..data import Dataset, RankedFeatures, Segments
from ..option_types import Algorithm, Impurity
from ..options import Options
from ..search.criteria import Criterion
from ..search.full_histograms import FullHistograms
from ..search.level import Level, sample_size

Progress = Callable[[str], None]

LEVEL_SAMPLES = 1 << 18
"""A level of several nodes has at most this many samples, so that its arrays stay in cache."""


class TreeRows(NamedTuple):
    rows: Ints
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class RankedDataset:
    dataset: Dataset
    ranked: RankedFeatures
    is_one_hot: bool = False

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "RankedDataset":
        raise_trim_threshold(3 * 8 * len(dataset) * len(dataset.columns))
        max_bins, is_boosted = options.max_bins, options.algorithm is Algorithm.BOOSTED
        if is_boosted and max_bins is None:
            # More bins would only cost time. On a wide table, they are most of the work.
            fewest = min(max(10_000 // len(dataset.columns), 24), 48)
            max_bins = min(max(len(dataset) // 32, fewest), 255)
        ranked = RankedFeatures.of(dataset.features, dataset.columns, max_bins, is_boosted)
        return cls(dataset, ranked, options.categorical_splits == "one-hot")

    @cached_property
    def full_histograms(self) -> FullHistograms:
        return FullHistograms(self.ranked, self.is_one_hot)

    @property
    def level_samples(self) -> int:
        """The most samples to work on at once. Many classes lower it, as each node stores them."""
        return LEVEL_SAMPLES // sample_size(len(self.dataset.classes))

    def select(self, rows: Ints | None = None) -> TreeRows:
        """Return these rows, or all rows, with their weights."""
        weights = self.dataset.weights
        if rows is None:
            return TreeRows(np.arange(len(self.dataset)), weights)
        return TreeRows(rows, None if weights is None else weights[rows])

    def roots(self, trees: list[TreeRows], options: Options) -> Level:
        rows = np.concatenate([tree.rows for tree in trees], dtype=np.intp)
        nodes = Segments(np.array([len(tree.rows) for tree in trees]))
        weighted = [tree.weights for tree in trees if tree.weights is not None]
        weights = np.concatenate(weighted) if weighted else None
        return Level(self._criterion(options), nodes, rows, self.dataset.labels.take(rows), weights)

    def _criterion(self, options: Options) -> Criterion:
        n_classes, given = len(self.dataset.classes), options.criterion
        if options.algorithm in (Algorithm.ID3, Algorithm.C45):
            return Criterion(Impurity.ENTROPY, n_classes)
        if given and (given is Impurity.SQUARED_ERROR) == bool(n_classes):
            raise OptionError(f"{named('criterion', given)} does not suit this label", "criterion")
        default = Impurity.GINI if n_classes else Impurity.SQUARED_ERROR
        return Criterion(given or default, n_classes)


def raise_trim_threshold(n_bytes: int) -> None:
    """Stop glibc's malloc from returning each level's temporary arrays to the system.

    The page faults from getting them back can double the training time. After malloc has freed a
    large block, it keeps up to twice that much. This block is never written, so it costs nothing.
    """
    np.empty(min(n_bytes, 30_000_000), dtype=np.uint8)
