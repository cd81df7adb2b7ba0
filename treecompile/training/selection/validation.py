"""Cross-validation: growing a CART tree for each fold, and finding the leaves of its test rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model import Stats, assemble
from ...model.evaluate import find_leaves
from ...support.arrays import Ints
from ..algorithms.base import Progress, RankedDataset
from ..algorithms.cart import grow_cart
from ..algorithms.pruning import PrunableTrees
from ..options import Options
from .folds import MANY_ROWS, Fold


class FoldTrees(NamedTuple):
    """The trees of some folds, their test rows, and the leaf that each of those rows reaches."""

    trees: PrunableTrees
    rows: Ints
    leaves: Ints


class CrossValidation(NamedTuple):
    data: RankedDataset
    folds: list[Fold]
    options: Options
    progress: Progress

    def step(self, name: str) -> "CrossValidation":
        """Return a copy whose progress messages start with this name."""
        return self._replace(progress=lambda status: self.progress(f"{name}: {status}"))

    def batches(self) -> Iterator["CrossValidation"]:
        """Yield groups of folds that are small enough to grow together."""
        n_rows = len(self.data.dataset)
        size = 1 if n_rows > MANY_ROWS else max(self.data.level_samples // 2 // n_rows, 1)
        for start in range(0, len(self.folds), size):
            folds = self.folds[start : start + size]
            which = f"folds {start + 1} to" if len(folds) > 1 else "fold"
            step = self.step(f"{which} {start + len(folds)} of {len(self.folds)}")
            yield step._replace(folds=folds)

    def grow(self, min_alpha: float = 0) -> FoldTrees:
        data, folds, options, progress = self
        training_rows = [data.select(fold.train) for fold in folds]
        draft = grow_cart(data, training_rows, options, progress, min_alpha=min_alpha)
        # `assemble` renumbers the nodes, so each leaf is given its old number as its value.
        numbers = np.arange(len(draft.left), dtype=float)[:, None]
        forest = assemble([replace(draft, values=numbers, stats=Stats())])
        rows = np.concatenate([fold.test for fold in folds])
        tree = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
        reached = find_leaves(forest, data.dataset.features, data.dataset.encoded(rows))
        leaves = forest.leaf_values[forest.leaves_before[reached[np.arange(len(rows)), tree]], 0]
        return FoldTrees(PrunableTrees(draft), rows, leaves.astype(np.int64))
