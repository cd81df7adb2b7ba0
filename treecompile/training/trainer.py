"""One run of training, from a table to a model and an account of what was decided."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..metrics import Evaluation, score_predictions
from ..model import Model
from ..model.wording import counted
from ..tables import ReadOptions
from .dataset import Dataset, prepare
from .fitting import fit
from .options import Metric, Options
from .problem import Problem, Progress, hold_out
from .tuning import Trial, cross_validate, metric_of, predictions, tune
from .validation import prune_by_folds

_QUICK_TO_FOLD = 500_000  # cells of the table, times trees


class CrossValidated(NamedTuple):
    metric: Metric
    score: float
    folds: int


@dataclass(frozen=True, eq=False)
class Training:
    model: Model
    dataset: Dataset
    """The rows that the model was trained on."""
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """The options that cross-validation settled."""
    cross_validated: CrossValidated | None = None
    trials: tuple[Trial, ...] = ()
    """What tuning tried, the best first."""
    held_out: Evaluation | None = None


def train(data: Any, label: Any = None, *, weight: Any = None, **options: Any) -> Model:
    """Train on a DataFrame, a mapping of columns, a 2-D array, or the path of a table.

    `label` and `weight` each name a column, or hold a value for each row. The other keywords mirror
    the options of `treecompile train`. What was left out or measured is in `model.source.notes`.
    """
    training = run_training(data, label, Options.parse(**options), weight=weight)
    notes = left_out_notes(training.dataset)
    if (found := training.cross_validated) and options.get("folds"):
        notes.append(f"{found.folds}-fold cross-validated {found.metric}: {found.score:.4g}")
    if training.held_out is not None:
        rows = counted(training.held_out.rows, "held-out row")
        notes.append(f"on {rows}: {training.held_out.headline}")
    source = replace(training.model.source, notes=tuple(notes))
    return replace(training.model, source=source) if notes else training.model


def run_training(
    data: Any,
    label: Any,
    options: Options,
    *,
    weight: Any = None,
    reading: ReadOptions | None = None,
    progress: Progress = lambda _: None,
    wants_score: bool = False,
) -> Training:
    """With `wants_score`, a model is cross-validated whenever that is quick."""
    dataset = prepare(data, label, weight, options, reading)
    if options.test_size is None:
        return _train(Problem.of(dataset, options), options, progress, wants_score)
    kept, held = hold_out(dataset, options.test_size, options.seed)
    training = _train(Problem.of(dataset.take(kept), options), options, progress, wants_score)
    predicted = predictions(training.model, dataset.encoded(held))
    held_out = score_predictions(dataset.classes, dataset.labels[held], predicted)
    return replace(training, held_out=held_out)


def left_out_notes(dataset: Dataset) -> list[str]:
    notes = [f"left out column {name!r}: {why}" for name, why in dataset.left_out.items()]
    for count, why in (dataset.unlabelled, "without a label"), (dataset.weightless, "of no weight"):
        if count:
            notes.append(f"left out {counted(count, 'row')} {why}")
    return notes


def _train(problem: Problem, options: Options, progress: Progress, wants_score: bool) -> Training:
    dataset, metric = problem.dataset, metric_of(problem.dataset, options)
    if options.prunes_by_folds:
        folds = problem.folds(options)
        draft, alpha, score = prune_by_folds(problem, folds, options, progress)
        found = None if score is None else CrossValidated(metric, score, len(folds))
        return Training(problem.model([draft], options), dataset, {"ccp_alpha": alpha}, found)
    if options.tune:
        folds = problem.folds(options)
        trials = tune(problem, folds, options, progress)
        best = trials[0]
        model = fit(problem, problem.sample(), replace(options, **best.settings), progress)
        found = CrossValidated(metric, best.score, len(folds))
        return Training(model, dataset, best.settings, found, tuple(trials))
    model, found = fit(problem, problem.sample(), options, progress), None
    is_quick = problem.ranked.ranks.size * model.forest.n_trees <= _QUICK_TO_FOLD
    if (options.folds or (wants_score and is_quick)) and (folds := problem.folds(options)):
        (trial,) = cross_validate(problem, folds, options, [{}], progress)
        found = CrossValidated(metric, trial.score, len(folds))
    return Training(model, dataset, cross_validated=found)
