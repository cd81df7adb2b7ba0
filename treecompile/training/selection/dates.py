"""Choosing which dates and parts of dates to learn from, by their effect on held-out rows."""

from dataclasses import replace

import numpy as np

from ...model import Column, ColumnType, Feature, Formula
from ...support.arrays import Bools, Floats, Ints
from ..algorithms.base import Progress, RankedDataset
from ..algorithms.fitting import fit, to_model
from ..data import Dataset
from ..data.dates import date_parts
from ..options import Algorithm, Options
from .folds import Fold, make_folds, sample_rows

_ROWS = 10_000
_TREES = 16
_STANDARD_ERRORS = 3
_PERIODS = 4


def with_useful_dates(
    dataset: Dataset, rows: Ints | None, options: Options, progress: Progress
) -> Dataset:
    """Add the parts of dates that help, and leave out each date column that does not help.

    A column stays if one of its parts needs it, but splits see it only if its order helps.
    If `rows` is given, only those rows decide.
    """
    dates = [at for at, each in enumerate(dataset.features) if each.type is ColumnType.DATE]
    if not dates:
        return dataset
    progress("testing whether the dates help")
    full = _with_parts(dataset)
    tried = [*dates, *range(len(dataset.features), len(full.features))]
    are_useful, why = np.zeros(len(tried), dtype=bool), "a date, which the C for chips cannot hold"
    if not options.max_flash:
        are_useful = _are_useful(full if rows is None else full.take(rows), tried, options)
        why = "a date that did not help"
    useful = [full.features[at] for at in np.compress(are_useful, tried)]
    needed = {
        at for each in useful if isinstance(each.source, Formula) for at in each.source.columns
    }
    unordered = [at for at in dates if dataset.features[at] not in useful]
    dropped = [at for at in unordered if at not in needed]
    if dataset.needs_every_column or len(dropped) == len(dataset.features):
        dropped = []
    kept = [at for at in range(len(dataset.features)) if at not in dropped]
    reasons = {dataset.features[at].name: why for at in dropped}
    chosen = replace(
        dataset,
        features=tuple(dataset.features[at] for at in kept),
        columns=[dataset.columns[at] for at in kept],
        left_out={**dataset.left_out, **reasons},
    )
    chosen = _with_parts(chosen, {each.name for each in useful})
    return chosen.hiding([new for new, old in enumerate(kept) if old in unordered])


def _with_parts(dataset: Dataset, names: set[str] | None = None) -> Dataset:
    found = date_parts(dataset.features, dataset.columns)
    parts = {feature: values for feature, values in found if names is None or feature.name in names}
    features, columns = (*dataset.features, *parts), [*dataset.columns, *parts.values()]
    return replace(dataset, features=features, columns=columns)


def _are_useful(dataset: Dataset, tried: list[int], options: Options) -> Bools:
    """Test each feature on random halves of the rows, and a date's order also on later rows.

    On random rows, the order seems to help wherever one week differs from the next. A model is
    used on later rows, and there only a lasting change helps. A date that the user asked for, such
    as a date of birth, is spared that second test.
    """
    plain = [
        each if isinstance(each.source, Column) else Feature(each.column)
        for each in dataset.features
    ]
    sample = replace(dataset, features=tuple(plain)).take(sample_rows(dataset, _ROWS, options.seed))
    if len(sample) < _PERIODS:
        return np.zeros(len(tried), dtype=bool)
    probe = Options(
        algorithm=Algorithm.FOREST,
        trees=_TREES,
        max_features=(len(plain) + 1) // 2,
        min_samples_leaf=5,
        max_bins=255,
        folds=2,
        threads=1,
        seed=options.seed,
    )
    data = RankedDataset.of(sample, probe)
    are_useful = _help(data, make_folds(sample, probe), tried, probe)
    for index, at in enumerate(tried):
        if are_useful[index] and plain[at].type is ColumnType.DATE and not options.features:
            folds = _later_periods(sample.columns[at], options.seed)
            are_useful[index] = _help(data, folds, [at], probe)[0]
    return are_useful


def _later_periods(dates: Floats, seed: int) -> list[Fold]:
    """Return a fold for each of the last two periods, which trains on the periods before it."""
    # A row without a date goes to a random period.
    others = np.random.default_rng(seed).choice(dates[~np.isnan(dates)], len(dates))
    periods = np.array_split(np.where(np.isnan(dates), others, dates).argsort(), _PERIODS)
    return [Fold(np.sort(np.concatenate(periods[:at])), periods[at]) for at in (-2, -1)]


def _help(data: RankedDataset, folds: list[Fold], tried: list[int], probe: Options) -> Bools:
    """Return whether each feature has a clear permutation importance in a small forest.

    That is the rise in the test rows' squared error when they take the feature from training rows.
    """
    sample, rng, by_fold = data.dataset, np.random.default_rng(probe.seed), []
    for train, test in folds:
        model = to_model(sample, fit(data, data.select(train), probe, lambda _: None), probe)
        tested, encoded = sample.take(test), sample.encoded(test)
        before = _squared_errors(tested, model.scores(encoded))
        by_fold.append(np.empty((len(tried), len(test))))
        for rise, at in zip(by_fold[-1], tried, strict=True):
            encoded[:, at] = rng.choice(sample.columns[at][train], len(test))
            rise[:] = _squared_errors(tested, model.scores(encoded)) - before
            encoded[:, at] = tested.columns[at]
    rises = np.hstack(by_fold)
    rises /= np.abs(rises).max() or 1  # the variance of huge errors would overflow
    standard_errors = rises.std(axis=1) / np.sqrt(rises.shape[1])
    return np.asarray(rises.mean(axis=1) > _STANDARD_ERRORS * standard_errors)


def _squared_errors(dataset: Dataset, outputs: Floats) -> Floats:
    labels = dataset.labels[:, None]
    wanted = labels == np.arange(len(dataset.classes)) if dataset.classes else labels
    errors = np.square(outputs - wanted).sum(axis=1)
    return np.asarray(errors if dataset.weights is None else errors * dataset.weights)
