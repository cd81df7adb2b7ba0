"""Dividing rows at random into folds, or into a training set and a test set."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Bools, Ints
from ...support.errors import OptionError
from ...support.options import named
from ..data import Dataset
from ..options import Options

MANY_ROWS = 50_000
"""With more rows than this, one fold holds out enough of them to judge a tree."""


class Fold(NamedTuple):
    train: Ints
    test: Ints


def make_folds(dataset: Dataset, options: Options) -> list[Fold]:
    """Make folds that are stratified by class. A single row gives no folds."""
    count = len(dataset)
    if options.folds is not None and options.folds > count:
        given = named("folds", options.folds)
        raise OptionError(f"{given} needs as many rows, but there are {count}", "folds")
    n_folds = options.folds or min(count, 10 if count <= 10_000 else 5 if count <= MANY_ROWS else 3)
    fold_of = np.empty(count, dtype=np.int64)
    fold_of[_shuffled(dataset, options.seed)] = np.arange(count) % n_folds
    return [_fold(fold_of == fold) for fold in range(n_folds) if n_folds > 1]


def hold_out(dataset: Dataset, share: float, seed: int) -> Fold:
    count = len(dataset)
    n_test = max(1, round(share * count))
    if n_test >= count:
        given = named("test_size", share)
        raise OptionError(f"{given} leaves none of the {count:,} rows to train on", "test_size")
    is_test = np.zeros(count, dtype=bool)
    evenly_spaced = (2 * np.arange(n_test) + 1) * count // (2 * n_test)
    is_test[_shuffled(dataset, seed)[evenly_spaced]] = True
    return _fold(is_test)


def sample_rows(dataset: Dataset, count: int, seed: int) -> Ints:
    """Draw at most `count` rows in random order. Each class may take an equal part of them."""
    rng, n_classes = np.random.default_rng(seed), len(dataset.classes)
    if not n_classes or len(dataset) <= count:
        return rng.choice(len(dataset), min(count, len(dataset)), replace=False)
    members = (np.flatnonzero(dataset.labels == index) for index in range(n_classes))
    most = max(count // n_classes, 5)
    drawn = [rng.choice(rows, min(most, len(rows)), replace=False) for rows in members]
    return rng.permutation(np.concatenate(drawn))


def _shuffled(dataset: Dataset, seed: int) -> Ints:
    """Shuffle the rows and group them by class, so that taking every nth row is stratified."""
    rows = np.random.default_rng(seed).permutation(len(dataset))
    return rows[dataset.labels[rows].argsort(kind="stable")] if dataset.classes else rows


def _fold(is_test: Bools) -> Fold:
    return Fold((~is_test).nonzero()[0].astype(np.int32), is_test.nonzero()[0].astype(np.int32))
