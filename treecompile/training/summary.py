"""What training decided, in a few lines for the user."""

from collections.abc import Iterator

import numpy as np

from ..model import ColumnType, Feature
from ..support.options import named
from ..support.wording import counted, listing, printable
from .data import Dataset
from .options import Metric, Options
from .selection.scoring import evaluate_rows
from .trainer import Training

_MAX_NAMES = 7
_MAX_CLASSES = 50  # a label with up to this many whole numbers may be meant as classes
_MAX_ROWS_SCORED = 20_000  # when there are only training rows to score on
_METRIC_NAMES = {
    Metric.ACCURACY: "accuracy",
    Metric.F1: "F1",
    Metric.AUC: "AUC",
    Metric.AVERAGE_PRECISION: "average precision",
    Metric.LOG_LOSS: "log loss",
    Metric.RMSE: "RMSE",
}


def summarize(training: Training, options: Options) -> list[str]:
    return [printable(f"{topic:<10}{text}") for topic, text in _lines(training, options)]


def _lines(training: Training, options: Options) -> Iterator[tuple[str, str]]:
    dataset, forest = training.dataset, training.model.forest
    yield "task", _task(dataset, options)
    yield "rows", _rows(dataset)
    for kind in "numeric", "category", "boolean":
        if names := [feature.name for feature in dataset.features if _kind(feature) == kind]:
            yield kind, listing(names, _MAX_NAMES)
    if dataset.left_out:
        yield "left out", ", ".join(f"{name} ({why})" for name, why in dataset.left_out.items())
    trees = f"{counted(forest.n_trees, 'tree')}, " if forest.n_trees > 1 else ""
    size = f"{trees}{counted(forest.n_leaves, 'leaf', 'leaves')}, depth {forest.depths.max()}"
    yield "model", f"{training.model.source.name.removeprefix('treecompile ')}, {size}"
    chosen = [named(key, value) for key, value in training.chosen.items() if value is not None]
    if training.trials:
        best = f"the best of {counted(len(training.trials), 'trial')}"
        yield "tuned", f"{' '.join(chosen) or 'no limits'}, {best}"
    elif training.cross_validated and chosen:
        yield "pruned", f"at alpha {training.chosen['ccp_alpha']:g}, chosen by cross-validation"
    if found := training.cross_validated:
        name = ("" if dataset.weights is None else "weighted ") + _METRIC_NAMES[found.metric]
        score = f"{found.score:.4f}" if dataset.classes else f"{found.score:.5g}"
        yield "score", f"{name} {score} in {found.folds}-fold cross-validation"
    elif training.held_out is None:
        rows = np.arange(0, len(dataset), len(dataset) // _MAX_ROWS_SCORED + 1)
        fit = evaluate_rows(training.model, dataset, rows)
        remedy = f"{named('folds')} or {named('test_size')} gives a fair one"
        yield "score", f"{fit.headline} on training rows; {remedy}"
    if held := training.held_out:
        yield "held out", f"{held.headline} on {counted(held.rows, 'row')}"


def _task(dataset: Dataset, options: Options) -> str:
    is_guess = options.implied_task is None and dataset.target not in options.categorical
    if not dataset.classes:
        some = np.unique(dataset.labels[:_MAX_ROWS_SCORED])
        are_few = len(some) <= min(_MAX_CLASSES, len(dataset) // 3)
        may_be_classes = is_guess and are_few and (some % 1 == 0).all()
        hint = f" (if its values are classes, pass {named('task', 'classification')})"
        return f"regression of {dataset.target}{hint if may_be_classes else ''}"
    classes = counted(len(dataset.classes), "class", "classes")
    names = listing(list(map(str, dataset.classes)), _MAX_NAMES)
    text = f"classification of {dataset.target} into {classes}: {names}"
    if is_guess and type(dataset.classes[0]) is int and len(dataset.classes) > 2:
        return f"{text} (if they are amounts, pass {named('task', 'regression')})"
    return text


def _rows(dataset: Dataset) -> str:
    reasons = " and ".join(f"{count:,} {why}" for why, count in dataset.skipped.items())
    return f"{len(dataset):,}" + (f", leaving out {reasons}" if reasons else "")


def _kind(feature: Feature) -> str:
    if feature.type is ColumnType.BOOLEAN:
        return "boolean"
    return "category" if feature.categories else "numeric"
