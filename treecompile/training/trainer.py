"""Training from start to end: from a table to a model, with a record of what was decided."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..model import Model
from ..model.unused import without_unused_categories
from ..runtime.metrics import Evaluation
from ..support.wording import counted
from ..tables import ReadOptions
from .algorithms.base import Progress, RankedDataset
from .algorithms.fitting import fit, to_model
from .data.dataset import Dataset, prepare
from .options import Metric, Options
from .selection.alpha import grow_and_prune
from .selection.folds import hold_out, make_folds
from .selection.scoring import evaluate_rows
from .selection.tuning import TuningTrial, cross_validate, metric_of, tune
from .selection.validation import CrossValidation

_QUICK_TO_VALIDATE = 500_000  # cells of the table, times trees


class CrossValidatedScore(NamedTuple):
    metric: Metric
    score: float
    folds: int


@dataclass(frozen=True, eq=False)
class Training:
    model: Model
    dataset: Dataset
    """The rows that the model was trained on."""
    chosen: Mapping[str, Any]
    """The options that cross-validation chose."""
    cross_validated: CrossValidatedScore | None
    trials: tuple[TuningTrial, ...]
    """The trials of tuning, with the best first."""
    held_out: Evaluation | None = None


def train(data: Any, label: Any = None, *, weight: Any = None, **options: Any) -> Model:
    """Train on a DataFrame, a mapping of columns, a 2-D array, or the path of a table.

    `label` and `weight` each name a column, or hold a value for each row. The other keywords mirror
    the options of `treecompile train`. What was left out or measured is in `model.source.notes`.
    """
    reading = ReadOptions.take_from(options)
    training = run_training(data, label, Options.parse(**options), weight=weight, reading=reading)
    notes = [f"left out column {name!r}: {why}" for name, why in training.dataset.left_out.items()]
    notes += [f"left out {counted(n, 'row')} {why}" for why, n in training.dataset.skipped.items()]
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
    """Train, and return all the details. `wants_score` adds cross-validation if that is quick."""
    dataset = prepare(data, label, weight, options, reading)
    if options.test_size is None:
        return _train(dataset, options, progress, wants_score)
    training_rows, test_rows = hold_out(dataset, options.test_size, options.seed)
    training = _train(dataset.take(training_rows), options, progress, wants_score)
    return replace(training, held_out=evaluate_rows(training.model, dataset, test_rows))


def _train(dataset: Dataset, options: Options, progress: Progress, wants_score: bool) -> Training:
    data = RankedDataset.of(dataset, options)
    size = data.ranked.ranks.size * options.n_trees
    is_validated = options.cross_validates_alpha or options.tune or options.folds
    is_quick = wants_score and size <= _QUICK_TO_VALIDATE
    folds = make_folds(dataset, options) if is_validated or is_quick else []
    validation = CrossValidation(data, folds, options, progress)
    trials = tune(validation) if options.tune else []
    chosen: dict[str, Any]
    if options.cross_validates_alpha:
        draft, alpha, score = grow_and_prune(validation)
        drafts, chosen = [draft], {"ccp_alpha": alpha}
    else:
        chosen, score = (trials[0].settings, trials[0].score) if trials else ({}, None)
        drafts = fit(data, data.select(), replace(options, **chosen), progress)
        if folds and not trials:
            score = cross_validate(validation, [{}])[0].score
    metric = metric_of(dataset, options)
    found = None if score is None else CrossValidatedScore(metric, score, len(folds))
    del data, folds, validation  # assembling a large tree is the peak of memory use
    model = without_unused_categories(to_model(dataset, drafts, options))
    return Training(model, dataset, chosen, found, tuple(trials))
