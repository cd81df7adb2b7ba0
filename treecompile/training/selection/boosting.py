"""Choosing the size of boosted trees, their number and the learning rate by cross-validation."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ...runtime.predictions import Predictions
from ...support.arrays import Floats
from ..algorithms.base import Progress, RankedDataset
from ..algorithms.boosting import MAX_HISTOGRAM_BINS, Booster, default_leaves, histogram_bins
from ..data import Dataset
from ..option_types import Algorithm, Metric
from ..options import Options
from .flash import FlashLimit, sizes_within_flash
from .folds import make_folds
from .scoring import predictions_of
from .tuning import Settings, TuningTrial, candidates_of, metric_of, undefined_metric

MAX_TREES = 1000
"""The most trees that early stopping tries."""

_FOLDS = 5
_ENOUGH_TEST_ROWS = 10_000  # once the folds hold out this many rows, no more of them run
_MAX_OUTPUTS = 400_000  # the limit on folds times rows times classes; one fold always runs
_LEAVES = (2, 4, 12, 32, 96)
_ROWS_A_LEAF = 16  # trees with fewer rows for each leaf are not worth trying
_MANY_ROWS = 100_000  # from here on, trying other sizes is not worth three times the wait
_BUDGET_LEAVES = (2, 3, 4, 6, 8, 16, 32, 64)
_BUDGET_RATES = (0.06, 0.12, 0.25, 0.4, 0.6, 0.8, 1.0)
_BYTES_A_LEAF = 8  # this guess only tells the search where to start
_MIN_IMPROVEMENT = 1e-4  # as a share of the loss after one tree


class BoostingTrial(NamedTuple):
    settings: Settings
    """The options that were tried, with the number of trees that did best."""
    loss: float
    leaves: float
    """The mean number of leaves over the folds."""
    outputs: Floats
    """The outputs for the test rows of the folds."""


class BudgetCost(NamedTuple):
    """The answers for the same test rows of the best models with the budget and without it."""

    within: Predictions
    without: Predictions
    leaves_without: float


def is_searched(dataset: Dataset, options: Options) -> bool:
    """Return whether these options leave the number of boosted trees to cross-validation."""
    is_open = options.trees is None or options.tune or _leaves_in_budget(options)
    return options.algorithm is Algorithm.BOOSTED and bool(is_open) and len(dataset) > 1


class BoostingValidation:
    """Folds that are boosted side by side, so that they stop after the same round."""

    def __init__(self, data: RankedDataset, options: Options, progress: Progress) -> None:
        self.data, self.options, self.progress = data, options, progress
        folds = make_folds(data.dataset, replace(options, folds=min(_FOLDS, len(data.dataset))))
        by_rows = math.ceil(_ENOUGH_TEST_ROWS / len(folds[0].test))
        by_memory = MAX_HISTOGRAM_BINS // histogram_bins(data, _LEAVES[-1])
        by_time = _MAX_OUTPUTS // (len(data.dataset) * max(len(data.dataset.classes), 1))
        self.folds = folds[: max(min(by_rows, by_memory, by_time), 1)]
        self.rows = np.concatenate([fold.test for fold in self.folds])
        self._flash_limit = cache(self._new_flash_limit)

    def best(self) -> BoostingTrial:
        """Search the options that the user has left open."""
        options = self.options
        if not (budget := _leaves_in_budget(options)):
            return self._best_without_budget(options)
        most = min(max(budget, 2), max(len(self.data.dataset) // _ROWS_A_LEAF, 8))
        sizes = [each for each in _BUDGET_LEAVES if each <= most]
        sizes = [options.max_leaf_nodes] if options.max_leaf_nodes else sizes
        if options.max_flash:
            sizes = sizes_within_flash(self.data, options, sizes)
        rates = [options.learning_rate] if options.learning_rate else _BUDGET_RATES
        leaves = min(math.sqrt(budget) / 1.5, default_leaves(len(self.data.dataset)))
        return self._climb(options, sizes, rates, start=(leaves, 1.5 / math.sqrt(budget / leaves)))

    def budget_cost(self, best: BoostingTrial) -> BudgetCost:
        defaults = Options(algorithm=Algorithm.BOOSTED, seed=self.options.seed)
        free = self._best_without_budget(defaults)
        return BudgetCost(self._predictions(best), self._predictions(free), free.leaves)

    def _best_without_budget(self, options: Options) -> BoostingTrial:
        n_rows = len(self.data.dataset)
        is_sized = options.max_leaf_nodes or options.max_depth is not None
        usual = [each for each in _LEAVES if each <= max(n_rows // _ROWS_A_LEAF, 4)]
        usual = usual if n_rows < _MANY_ROWS else [default_leaves(n_rows)]
        sizes: Sequence[int | None] = [options.max_leaf_nodes] if is_sized else usual
        rate = options.learning_rate or _default_rate(self.data.dataset)
        return self._climb(options, sizes, [rate], start=(default_leaves(n_rows), rate))

    def tuned(self) -> tuple[BoostingTrial, list[TuningTrial]]:
        """Try every candidate of `tune`. Return the best, and all of them with the best first."""
        options, dataset = self.options, self.data.dataset
        rate = options.learning_rate or _default_rate(dataset)
        metric, scored = metric_of(dataset, options), []
        for settings in candidates_of(options):
            trial = self._try(options, {"learning_rate": rate} | settings)
            if (score := getattr(self._predictions(trial), metric)) is None:
                raise undefined_metric(metric)
            scored.append((trial, TuningTrial(trial.settings, score, trial.leaves)))
        scored.sort(key=lambda pair: (metric.loss(pair[1].score), pair[0].loss))
        return scored[0][0], [summary for _, summary in scored]

    def _predictions(self, trial: BoostingTrial) -> Predictions:
        return predictions_of(self.data.dataset, self.rows, trial.outputs, self.options.threshold)

    def _climb(
        self,
        options: Options,
        sizes: Sequence[int | None],
        rates: Sequence[float],
        start: tuple[float, float],
    ) -> BoostingTrial:
        """Move through the grid of sizes and rates until no neighbour is better (hill climbing)."""
        fitting = [
            each for each in sizes if histogram_bins(self.data, each or 1) <= MAX_HISTOGRAM_BINS
        ]
        sizes = fitting or sizes[:1]

        @cache
        def trial_at(size: int, rate: int) -> BoostingTrial:
            return self._try(options, {"max_leaf_nodes": sizes[size], "learning_rate": rates[rate]})

        at = _nearest(sizes, start[0]), _nearest(rates, start[1])
        while True:
            around = itertools.product(_around(at[0], sizes), _around(at[1], rates))
            better = (each for each in around if trial_at(*each).loss < trial_at(*at).loss)
            if (step := next(better, None)) is None:
                return trial_at(*at)
            at = step

    def _try(self, options: Options, settings: Settings) -> BoostingTrial:
        """Boost until the loss on the test rows stops falling, or the budget is spent."""
        options = replace(options, **settings, trees=options.trees or MAX_TREES)
        flash = self._flash_limit(options.max_leaf_nodes) if options.max_flash else None
        dataset = self.data.dataset
        booster = Booster(self.data, [fold.train for fold in self.folds], options)
        runs = np.repeat(np.arange(len(self.folds)), [len(fold.test) for fold in self.folds])
        samples = runs * len(dataset) + self.rows
        metric = Metric.LOG_LOSS if dataset.classes else Metric.RMSE
        patience = max(2 / booster.learning_rate, 10)
        best, leaves, tolerance = None, 0.0, 0.0
        for count, (trees, _) in enumerate(booster.rounds(), 1):
            self.progress(f"cross-validating trees of {booster.limits.leaves} leaves: {count:,}")
            outputs, leaves = booster.outputs(samples), leaves + trees.n_leaves.mean()
            loss = getattr(predictions_of(dataset, self.rows, outputs), metric)
            tolerance = tolerance or _MIN_IMPROVEMENT * loss
            if best is None or loss < best.loss - tolerance:
                best = BoostingTrial({"trees": count} | settings, loss, leaves, outputs)
            elif count >= best.settings["trees"] + patience:
                break
            if flash and not flash.allows(count + 1):
                break
        assert best is not None
        return best

    def _new_flash_limit(self, leaves: int | None) -> FlashLimit:
        most = self.options.trees or MAX_TREES
        return FlashLimit(self.data, replace(self.options, max_leaf_nodes=leaves, trees=most))


def _default_rate(dataset: Dataset) -> float:
    """Return a higher rate for more rows or many classes, which would need more trees."""
    rate = max(0.08 * (len(dataset) / 4000) ** 0.25, 0.06)
    return float(round(min(rate * max(len(dataset.classes) / 8, 1) ** 0.5, 0.18), 2))


def _leaves_in_budget(options: Options) -> int | None:
    by_flash = options.max_flash and options.max_flash // _BYTES_A_LEAF + 1
    return min(filter(None, [options.total_leaves, by_flash]), default=None)


def _nearest(values: Sequence[float | None], wanted: float) -> int:
    return int(np.argmin([abs(math.log((each or wanted) / wanted)) for each in values]))


def _around(index: int, values: Sequence[object]) -> range:
    return range(max(index - 1, 0), min(index + 2, len(values)))
