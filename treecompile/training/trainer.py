"""Training from start to end: from a table to a model, with a record of what was decided."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..model import Model
from ..model.unused import without_unused_categories
from ..runtime.metrics import Evaluation
from ..runtime.predictions import Predictions
from ..support.errors import OptionError
from ..support.options import named
from ..support.wording import counted
from ..tables import ReadOptions
from .algorithms.base import Progress, RankedDataset
from .algorithms.fitting import fit, to_model
from .data.dataset import Dataset, prepare
from .observed import with_observed_rates
from .option_types import Algorithm, Impurity, Metric
from .options import Options
from .remarks import find_remarks
from .selection.alpha import grow_and_prune
from .selection.boosting import BoostingValidation, BudgetCost, is_searched
from .selection.dates import with_useful_dates
from .selection.flash import cut_to_flash
from .selection.folds import hold_out, make_folds
from .selection.scoring import choose_threshold, evaluate_rows, predictions_of
from .selection.tuning import TuningTrial, metric_of, out_of_fold, tune
from .selection.validation import CrossValidation

_QUICK_TO_VALIDATE = 500_000  # the most cells of the table times trees that count as quick
_OF_ALL_CLASSES = (Metric.ACCURACY, Metric.LOG_LOSS)


class CrossValidatedScore(NamedTuple):
    metric: Metric
    folds: int
    predictions: Predictions
    """Each row's answer from the fold that left it out."""

    @property
    def score(self) -> float:
        """The metric, with the weights of the rows."""
        return float(getattr(self.predictions, self.metric))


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
    remarks: tuple[str, ...]
    """Sentences about what may mislead, such as a column that gives the label away."""
    held_out: Evaluation | None = None
    budget_cost: BudgetCost | None = None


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
        index = None if found.metric in _OF_ALL_CLASSES else training.dataset.positive
        name = found.metric + ("" if index is None else f" of {training.dataset.classes[index]}")
        notes.append(f"{found.folds}-fold cross-validated {name}: {found.score:.4g}")
    notes += training.remarks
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
    held_out = hold_out(dataset, options.test_size, options.seed) if options.test_size else None
    dataset = with_useful_dates(dataset, held_out.train if held_out else None, options, progress)
    if held_out is None:
        return _train(dataset, options, progress, wants_score)
    training = _train(dataset.take(held_out.train), options, progress, wants_score)
    return replace(training, held_out=evaluate_rows(training.model, dataset, held_out.test))


def _train(dataset: Dataset, options: Options, progress: Progress, wants_score: bool) -> Training:
    implied = _for_rare_class(dataset, options)
    options = replace(options, **implied)
    data = RankedDataset.of(dataset, options)
    is_quick = wants_score and data.ranked.ranks.size * options.n_trees <= _QUICK_TO_VALIDATE
    folds = make_folds(dataset, options) if options.needs_folds or is_quick else []
    validation = CrossValidation(data, folds, options, progress)
    rows, n_folds, budget_cost = np.arange(len(dataset)), len(folds), None
    trials: list[TuningTrial] = []
    chosen: dict[str, Any]
    if options.cross_validates_alpha:
        draft, alpha, outputs = grow_and_prune(validation)
        drafts, chosen = [draft], {"ccp_alpha": alpha}
    elif is_searched(dataset, options):
        search = BoostingValidation(data, options, progress)
        best, trials = search.tuned() if options.tune else (search.best(), [])
        chosen = best.settings
        drafts = fit(data, data.select(), replace(options, **chosen), progress)
        if options.folds:
            outputs = out_of_fold(validation, chosen)
        else:
            rows, outputs, n_folds = search.rows, best.outputs, len(search.folds)
        if wants_score and (options.total_leaves or options.max_flash):
            budget_cost = search.budget_cost(best)
    else:
        trials = tune(validation) if options.tune else []
        chosen = trials[0].settings if trials else {}
        drafts = fit(data, data.select(), replace(options, **chosen), progress)
        outputs = out_of_fold(validation, chosen) if folds else None
    found, threshold = None, options.threshold
    if outputs is not None:
        predictions = predictions_of(dataset, rows, outputs, threshold)
        threshold = choose_threshold(dataset, rows, outputs, threshold)
        found = CrossValidatedScore(metric_of(dataset, options), n_folds, predictions)
    if isinstance(threshold, str):
        raise OptionError(f"{named('threshold', threshold)} needs at least 2 rows", "threshold")
    del data, folds, validation  # assembling a large tree is the peak of memory use
    model = to_model(dataset, drafts, options).with_threshold(threshold)
    model = cut_to_flash(model, options.max_flash) if options.max_flash else model
    if "trees" in chosen:  # a budget may have ended the final model sooner than those of the folds
        chosen = chosen | {"trees": model.forest.n_trees}
    model = with_observed_rates(model, dataset)
    remarks = tuple(find_remarks(model, dataset))
    model = without_unused_categories(model)
    return Training(
        model, dataset, implied | chosen, found, tuple(trials), remarks, None, budget_cost
    )


def _for_rare_class(dataset: Dataset, options: Options) -> dict[str, Any]:
    """Choose entropy where a class is rare, unless the user has fixed the tree's size or criterion.

    Gini impurity hardly tells a rate of 1% from one of 5%, so its trees rank such rows badly.
    """
    is_free = options.algorithm is Algorithm.CART and options.criterion is None
    is_sized_here = options.cross_validates_alpha or options.tune is True
    is_wanted = is_free and is_sized_here and dataset.has_rare_class
    return {"criterion": Impurity.ENTROPY} if is_wanted else {}
