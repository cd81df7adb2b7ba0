"""A dataset made ready for growing trees, and the ways to deal its rows out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from ..model.errors import OptionError
from .criteria import Criterion, Measure
from .dataset import Dataset
from .level import Level
from .options import Algorithm, Options
from .ranking import Ranked
from .runs import Runs

Progress = Callable[[str], None]

LEVEL_SAMPLES = 1 << 18
"""The most samples that several nodes share a level with. Its arrays then stay in cache."""

MANY_ROWS = 50_000
"""Past this, a single fold holds out enough rows to judge a tree by."""

_FEW_ROWS = 10_000


class Sample(NamedTuple):
    """What one tree is grown on."""

    rows: Ints
    weights: Floats | None


class Fold(NamedTuple):
    kept: Ints
    held: Ints


@dataclass(frozen=True, eq=False)
class Problem:
    dataset: Dataset
    ranked: Ranked

    @classmethod
    def of(cls, dataset: Dataset, options: Options) -> "Problem":
        keep_heap(3 * 8 * len(dataset) * len(dataset.columns))
        return cls(dataset, Ranked.of(dataset.features, dataset.columns, options.max_bins))

    def criterion(self, options: Options) -> Criterion:
        n_classes = len(self.dataset.classes)
        if options.algorithm in (Algorithm.ID3, Algorithm.C45):
            return Criterion(Measure.ENTROPY, n_classes)
        usual = Measure.GINI if n_classes else Measure.SQUARED_ERROR
        if options.criterion and (options.criterion is Measure.SQUARED_ERROR) == bool(n_classes):
            raise OptionError(f"the criterion {options.criterion} does not suit this label")
        return Criterion(options.criterion or usual, n_classes)

    def sample(self, rows: Ints | None = None) -> Sample:
        weights = self.dataset.weights
        if rows is None:
            return Sample(np.arange(len(self.dataset)), weights)
        return Sample(rows, None if weights is None else weights[rows])

    def roots(self, samples: list[Sample], options: Options) -> Level:
        rows = np.concatenate([sample.rows for sample in samples], dtype=np.intp)
        weights = [sample.weights for sample in samples if sample.weights is not None]
        return Level(
            self.criterion(options),
            Runs(np.array([len(sample.rows) for sample in samples])),
            rows,
            self.dataset.labels.take(rows),
            np.concatenate(weights) if weights else None,
        )

    def folds(self, options: Options) -> list[Fold]:
        """None are made from a single row."""
        count = len(self.dataset)
        if options.folds is not None and options.folds > count:
            raise OptionError(f"--folds {options.folds} needs as many rows, but there are {count}")
        n_folds = options.folds or min(
            count, 10 if count <= _FEW_ROWS else 5 if count <= MANY_ROWS else 3
        )
        fold_of = np.empty(count, dtype=np.int64)
        fold_of[_shuffled(self.dataset, options.seed)] = np.arange(count) % n_folds
        return [_parted(fold_of == fold) for fold in range(n_folds) if n_folds > 1]


def hold_out(dataset: Dataset, share: float, seed: int) -> Fold:
    count = len(dataset)
    n_held = max(1, round(share * count))
    if n_held >= count:
        raise OptionError(f"--test-size {share} leaves none of the {count:,} rows to train on")
    is_held = np.zeros(count, dtype=bool)
    places = (2 * np.arange(n_held) + 1) * count // (2 * n_held)
    is_held[_shuffled(dataset, seed)[places]] = True
    return _parted(is_held)


def keep_heap(n_bytes: int) -> None:
    """Stop glibc from handing each level's scratch arrays back to the system, only to fault them in
    again. Once it has freed a block, it keeps up to twice that much. No page is touched here.
    """
    np.empty(min(n_bytes, 30_000_000), dtype=np.uint8)


def _shuffled(dataset: Dataset, seed: int) -> Ints:
    """The rows at random but class by class, so that dealing them out shares each class evenly."""
    rows = np.random.default_rng(seed).permutation(len(dataset))
    return rows[dataset.labels[rows].argsort(kind="stable")] if dataset.classes else rows


def _parted(is_held: Bools) -> Fold:
    return Fold((~is_held).nonzero()[0].astype(np.int32), is_held.nonzero()[0].astype(np.int32))
