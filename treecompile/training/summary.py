"""What training decided, in a few lines for the user."""

from collections.abc import Iterator

import numpy as np

from ..model import ColumnType, Feature, Formula
from ..runtime.metrics import ClassificationMetrics, Evaluation
from ..support.options import named
from ..support.wording import counted, listing, plain_number, printable
from .data import Dataset
from .option_types import Metric
from .options import Options
from .selection.flash import flash_of
from .selection.scoring import evaluate_rows, unweighted_metrics
from .selection.tuning import metric_of
from .trainer import Training

_MAX_NAMES = 7
_MAX_CLASSES = 50  # a label with up to this many whole numbers may be meant as classes
_MAX_ROWS_SCORED = 20_000  # without held-out rows, at most this many training rows are scored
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
    if (positive := dataset.positive) is not None:
        count = np.count_nonzero(dataset.labels == positive)
        share = f"{counted(int(count), 'row')}, {count / len(dataset):.1%}"
        yield "positive", f"{dataset.classes[positive]} ({share})"
    yield "rows", _rows(dataset)
    if dataset.weights is not None:
        yield "weights", "the model's outputs are weighted, so they differ from the table's own"
    visible = [each for at, each in enumerate(dataset.features) if at not in dataset.hidden]
    for kind in "numeric", "category", "boolean", "date":
        if names := [feature.name for feature in visible if _kind(feature) == kind]:
            yield kind, listing(names, _MAX_NAMES)
    if dataset.left_out:
        yield "left out", ", ".join(f"{name} ({why})" for name, why in dataset.left_out.items())
    trees = f"{counted(forest.n_trees, 'tree')}, " if forest.n_trees > 1 else ""
    size = f"{trees}{counted(forest.n_leaves, 'leaf', 'leaves')}, depth {forest.depths.max()}"
    yield "model", f"{training.model.source.name.removeprefix('treecompile ')}, {size}"
    yield from _choices(training, options)
    yield from _scores(training)
    yield from _budget(training, options)
    for remark in training.remarks:
        yield "note", remark


def _choices(training: Training, options: Options) -> Iterator[tuple[str, str]]:
    dataset, settings = training.dataset, training.chosen
    chosen = " ".join(named(key, value) for key, value in settings.items() if value is not None)
    if training.trials:
        metric = _METRIC_NAMES[metric_of(dataset, options)]
        best = f"the best of {counted(len(training.trials), 'trial')} by {metric}"
        yield "tuned", f"{chosen or 'no limits'}, {best}"
    elif "trees" in settings:
        yield "chosen", f"{chosen}, by cross-validation"
    elif training.cross_validated and "ccp_alpha" in settings:
        how = f"at alpha {settings['ccp_alpha']:g}, chosen by cross-validation"
        if "criterion" in settings:
            how += f", with {named('criterion', 'entropy')} for the rare class"
        yield "pruned", how
    if (head := training.model.head).threshold is not None:
        rule = f"{dataset.classes[head.threshold_class]} where its probability is at least"
        goal = {"f1": "F1", "balanced": "balanced accuracy"}.get(str(options.threshold))
        why = f", for the best {goal} in cross-validation" if goal else ""
        yield "threshold", f"{rule} {plain_number(head.threshold)}{why}"


def _scores(training: Training) -> Iterator[tuple[str, str]]:
    dataset = training.dataset
    if found := training.cross_validated:
        where = f"in {found.folds}-fold cross-validation"
        if (n_rows := len(found.predictions.labels)) < len(dataset):
            where = f"on {n_rows:,} rows that cross-validation held out"
        yield from _metrics("score", unweighted_metrics(dataset, found.predictions), where)
        if dataset.weights is not None:
            yield "", f"weighted {_METRIC_NAMES[found.metric]} {found.score:.4g}"
    elif training.held_out is None:
        rows = np.arange(0, len(dataset), len(dataset) // _MAX_ROWS_SCORED + 1)
        where = f"on training rows; {named('folds')} or {named('test_size')} gives a fair one"
        yield from _metrics("score", evaluate_rows(training.model, dataset, rows), where)
    if held := training.held_out:
        yield from _metrics("held out", held, f"on {counted(held.rows, 'row')}")


def _budget(training: Training, options: Options) -> Iterator[tuple[str, str]]:
    if not (cost := training.budget_cost):
        return
    used = []
    if options.total_leaves:
        used.append(f"{training.model.forest.n_leaves:,} of {options.total_leaves:,} leaves")
    if options.max_flash:
        used.append(f"{flash_of(training.model):,} of {options.max_flash:,} bytes of flash")
    free = f"without a budget, boosting takes about {cost.leaves_without:,.0f} leaves"
    yield "budget", f"uses {' and '.join(used)}; {free}"
    for metric in (Metric.ACCURACY, Metric.AUC) if training.dataset.classes else (Metric.RMSE,):
        within, without = getattr(cost.within, metric), getattr(cost.without, metric)
        if within is not None:
            form = ".5g" if metric is Metric.RMSE else ".4f"
            is_free = metric.loss(within) <= metric.loss(without)
            lost = "nothing" if is_free else format(abs(within - without), form)
            both = f"{within:{form}} with it, {without:{form}} without"
            name = "weighted " * (training.dataset.weights is not None) + _METRIC_NAMES[metric]
            yield "", f"it costs {lost} in {name}: {both}"


def _metrics(topic: str, found: Evaluation, where: str) -> Iterator[tuple[str, str]]:
    if not isinstance(found, ClassificationMetrics):
        yield topic, f"{found.headline} {where}"
        return
    yield topic, f"accuracy {found.accuracy:.4f} {where}"
    yield (
        "",
        f"baseline {found.baseline:.4f} (always {found.commonest}), log loss {found.log_loss:.4f}",
    )
    scores = {"F1": found.f1, "AUC": found.auc, "average precision": found.average_precision}
    listed = ", ".join(f"{name} {score:.4f}" for name, score in scores.items() if score is not None)
    yield "", f"{listed} ({found.scope})"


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
    if feature.type is ColumnType.DATE or isinstance(feature.source, Formula):
        return "date"
    return "category" if feature.categories else "numeric"
