"""Grid search and random search: scoring options by cross-validation, to find the best."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...support.arrays import Floats, Ints
from ...support.errors import OptionError
from ...support.options import named
from ..algorithms.fitting import fit, to_model
from ..data import Dataset
from ..option_types import Algorithm, Metric
from ..options import DEFAULT_TRIALS, Options
from .scoring import outputs_of, predictions_of
from .validation import CrossValidation

Settings = dict[str, Any]
_Results = Iterator[tuple[int, Ints, Floats, int]]
"""A candidate's index, some test rows, its outputs for them, and its number of leaves."""

# A tree that is grown without these limits can be pruned to any of them, so it is grown only once.
_BY_PRUNING = ("max_depth", "max_leaf_nodes", "min_samples_split", "ccp_alpha")
_GRIDS: dict[Algorithm, dict[str, tuple[Any, ...]]] = {
    Algorithm.CART: {
        "max_depth": (2, 3, 4, 6, 8, 12, None),
        "max_leaf_nodes": (3, 6, 12, 24, 48, 100, 200, 500, None),
        "min_samples_split": (2, 20),
        "min_samples_leaf": (1, 3, 10, 30),
    },
    Algorithm.ID3: {"max_depth": (1, 2, 3, 4, 6, None), "min_samples_split": (2, 10, 40)},
    Algorithm.C45: {"min_samples_leaf": (2, 5, 15), "confidence": (0.05, 0.1, 0.25)},
    Algorithm.FOREST: {"max_depth": (6, 12, None), "min_samples_leaf": (1, 5)},
    Algorithm.BOOSTED: {
        "max_leaf_nodes": (2, 4, 12, 32),
        "min_samples_leaf": (1, 20),
        "learning_rate": (0.05, 0.15, 0.5),
    },
}


class TuningTrial(NamedTuple):
    settings: Settings
    score: float
    leaves: float
    """The mean number of leaves in a fold's model."""


def metric_of(dataset: Dataset, options: Options) -> Metric:
    """Return the metric to tune by. Accuracy would favour a model that ignores a rare class."""
    for_classes = Metric.AUC if dataset.has_rare_class else Metric.ACCURACY
    return options.metric or (for_classes if dataset.classes else Metric.RMSE)


def undefined_metric(metric: Metric) -> OptionError:
    return OptionError(f"{named('metric', metric)} needs rows of two classes", "metric")


def tune(validation: CrossValidation) -> list[TuningTrial]:
    """Return every trial, the best first. In a tie, the trial with fewer leaves is better."""
    data, folds, options, _ = validation
    if not folds:
        raise OptionError(f"{named('tune')} needs at least 2 rows", "tune")
    trials = _cross_validate(validation, candidates_of(options))
    metric = metric_of(data.dataset, options)
    return sorted(trials, key=lambda trial: (metric.loss(trial.score), trial.leaves))


def _cross_validate(validation: CrossValidation, candidates: list[Settings]) -> list[TuningTrial]:
    """Score each candidate on the test rows of the folds."""
    dataset, options = validation.data.dataset, validation.options
    metric = metric_of(dataset, options)
    power = 2 if metric is Metric.RMSE else 1  # RMSE is averaged as its square
    threshold = options.threshold if metric in (Metric.ACCURACY, Metric.F1) else None
    totals, weights, leaves = np.zeros((3, len(candidates)))
    for index, rows, outputs, n_leaves in _run(validation, candidates):
        found = predictions_of(dataset, rows, outputs, threshold)
        if (score := getattr(found, metric)) is not None:
            totals[index] += score**power * found.weights.sum()
            weights[index] += found.weights.sum()
        leaves[index] += n_leaves / len(validation.folds)
    if not weights.all():
        raise undefined_metric(metric)
    scores = (totals / weights) ** (1 / power)
    return list(map(TuningTrial, candidates, scores.tolist(), leaves.tolist()))


def out_of_fold(validation: CrossValidation, settings: Settings) -> Floats:
    """Return each row's outputs from the model of the fold that left it out."""
    dataset = validation.data.dataset
    found = np.empty((len(dataset), len(dataset.classes) or 1))
    for _, rows, outputs, _ in _run(validation, [settings]):
        found[rows] = outputs
    return found


def _run(validation: CrossValidation, candidates: list[Settings]) -> _Results:
    run = _prune_each if validation.options.algorithm is Algorithm.CART else _fit_each
    return run(validation, candidates)


def _fit_each(validation: CrossValidation, candidates: list[Settings]) -> _Results:
    data, folds, n_fits = validation.data, validation.folds, len(candidates) * len(validation.folds)
    for index, settings in enumerate(candidates):
        tried, outputs, n_leaves = replace(validation.options, **settings), [], 0
        for count, fold in enumerate(folds, index * len(folds) + 1):
            progress = validation.step(f"cross-validating, fit {count} of {n_fits}").progress
            trees = fit(data, data.select(fold.train), tried, progress)
            model = to_model(data.dataset, trees, tried)
            outputs.append(outputs_of(model, data.dataset, fold.test))
            n_leaves += model.forest.n_leaves
        yield index, np.concatenate([fold.test for fold in folds]), np.vstack(outputs), n_leaves


def _prune_each(validation: CrossValidation, candidates: list[Settings]) -> _Results:
    """Score CART trees. Candidates that differ only in pruning share their trees."""
    options = validation.options
    groups: dict[tuple[Any, ...], list[int]] = {}
    for index, settings in enumerate(candidates):
        growth = tuple(item for item in settings.items() if item[0] not in _BY_PRUNING)
        groups.setdefault(growth, []).append(index)
    # These two limits apply after the others, so they must wait if any of them is tuned.
    is_pruning_tuned = any(key in settings for settings in candidates for key in _BY_PRUNING)
    deferred: Settings = {"max_leaf_nodes": None, "ccp_alpha": 0.0} if is_pruning_tuned else {}
    for count, (growth, members) in enumerate(groups.items(), 1):
        step = validation.step(f"cross-validating, round {count} of {len(groups)}")
        for batch in step._replace(options=replace(options, **dict(growth), **deferred)).batches():
            trees, rows, leaves = batch.grow()
            for index in members:
                step.progress(f"candidate {index + 1:,} of {len(candidates):,}")
                is_kept = trees.splits_within(replace(options, **candidates[index]))
                after = trees.nodes_after_pruning(is_kept)
                n_leaves = len(trees.roots) + np.count_nonzero(is_kept & is_kept[after])
                yield index, rows, trees.draft.values.take(after[leaves], axis=0), int(n_leaves)


def candidates_of(options: Options) -> list[Settings]:
    if isinstance(options.tune, Mapping):
        grid = dict(options.tune)
    else:
        default = _GRIDS[options.algorithm]
        grid = {key: values for key, values in default.items() if getattr(options, key) is None}
        if not grid:
            message = "has nothing left to choose: every option that it tries is given"
            raise OptionError(f"{named('tune')} {message}", "tune")
    candidates = [dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values())]
    if options.tune is True:
        candidates = list(filter(_every_limit_matters, candidates))
    if options.search == "random" or options.trials:
        shuffled = np.random.default_rng(options.seed).permutation(len(candidates))
        return [candidates[index] for index in sorted(shuffled[: options.trials or DEFAULT_TRIALS])]
    return candidates


def _every_limit_matters(settings: Settings) -> bool:
    """Return False if one limit is so strict that another has no effect."""
    depth, leaves = settings.get("max_depth"), settings.get("max_leaf_nodes")
    if depth and leaves and not depth < leaves < 2**depth:
        return False
    return not 2 < settings.get("min_samples_split", 2) <= 2 * settings.get("min_samples_leaf", 1)
