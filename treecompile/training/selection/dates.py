"""Choosing which dates and parts of dates to learn from, by their effect on later rows."""

from dataclasses import replace

import numpy as np

from ...model import ColumnType, Feature
from ...support.arrays import Floats, Ints
from ..algorithms.base import Progress, RankedDataset
from ..algorithms.fitting import fit, to_model
from ..data import Dataset
from ..data.dates import date_parts
from ..option_types import Algorithm
from ..options import Options
from .folds import Fold, make_folds, sample_rows

_ROWS = 10_000
_TREES = 16
_STANDARD_ERRORS = 3
_PERIODS = 4
_BATCHES = 30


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
    useful: dict[int, list[str]] = {at: [] for at in dates}
    why = "a date, which the C for chips cannot hold"
    if not options.max_flash:
        sample = dataset if rows is None else dataset.take(rows)
        sample = sample.take(sample_rows(sample, _ROWS, options.seed))
        useful = {at: _helpful(sample, at, options) for at in dates}
        why = "a date that did not help"
    unordered = [at for at in dates if dataset.features[at].name not in useful[at]]
    dropped = [at for at in dates if not useful[at]]
    if dataset.needs_every_column or len(dropped) == len(dataset.features):
        dropped = []
    kept = [at for at in range(len(dataset.features)) if at not in dropped]
    reasons = {dataset.features[at].name: why for at in dropped}
    features, columns = [dataset.features[at] for at in kept], [dataset.columns[at] for at in kept]
    names = {name for each in useful.values() for name in each}
    parts = {each: cells for each, cells in date_parts(features, columns) if each.name in names}
    chosen = replace(
        dataset,
        features=(*features, *parts),
        columns=[*columns, *parts.values()],
        left_out={**dataset.left_out, **reasons},
    )
    return chosen.hiding([new for new, old in enumerate(kept) if old in unordered])


def _helpful(dataset: Dataset, date: int, options: Options) -> list[str]:
    """Return the names of the date and its parts that help to predict later rows.

    On random rows, a date seems to help wherever one day differs from the next, as in a storm.
    Only a date that the user asked for, such as a date of birth, is tested on random rows.
    """
    dates = dataset.columns[date]
    if len(dataset) < _PERIODS or np.isnan(dates).all():
        return []
    # The forest sees no other date, and takes the parts as plain columns.
    pairs = zip(dataset.features, dataset.columns, strict=True)
    others = {each: cells for each, cells in pairs if each.type is not ColumnType.DATE}
    taken = {each.name for each in dataset.features}
    tried = {dataset.features[date]: dates}
    parts = date_parts(list(tried), [dates])
    tried |= {Feature(each.column): x for each, x in parts if each.name not in taken}
    both = tried | others
    dataset = replace(dataset, features=tuple(both), columns=list(both.values()))
    probe = Options(
        algorithm=Algorithm.FOREST,
        trees=_TREES,
        max_features=(len(both) + 1) // 2,
        min_samples_leaf=5,
        max_bins=255,
        folds=2,
        threads=1,
        seed=options.seed,
    )
    folds = make_folds(dataset, probe) if options.features else _later_periods(dates, options.seed)
    rises = _rises_in_error(dataset, folds, len(tried), probe)
    return [each.name for each, rise in zip(tried, rises, strict=True) if _is_clear(rise)]


def _later_periods(dates: Floats, seed: int) -> list[Fold]:
    """Return a fold for each of the last two periods, which trains on the periods before it."""
    # A row without a date goes to a random period.
    others = np.random.default_rng(seed).choice(dates[~np.isnan(dates)], len(dates))
    periods = np.array_split(np.where(np.isnan(dates), others, dates).argsort(), _PERIODS)
    return [Fold(np.sort(np.concatenate(periods[:at])), periods[at]) for at in (-2, -1)]


def _rises_in_error(dataset: Dataset, folds: list[Fold], count: int, probe: Options) -> Floats:
    """Return the permutation importance of the first `count` features, for each test row.

    That is the rise in the row's squared error when it takes the feature from a training row.
    """
    data, rng, by_fold = RankedDataset.of(dataset, probe), np.random.default_rng(probe.seed), []
    for train, test in folds:
        model = to_model(dataset, fit(data, data.select(train), probe, lambda _: None), probe)
        tested, encoded = dataset.take(test), dataset.encoded(test)
        before = _squared_errors(tested, model.scores(encoded))
        by_fold.append(np.empty((count, len(test))))
        for at, rise in enumerate(by_fold[-1]):
            encoded[:, at] = rng.choice(dataset.columns[at][train], len(test))
            rise[:] = _squared_errors(tested, model.scores(encoded)) - before
            encoded[:, at] = tested.columns[at]
    return np.hstack(by_fold)


def _is_clear(rises: Floats) -> bool:
    """Test the mean rise by the method of batch means, because neighbouring rows are alike."""
    rises = rises / (np.abs(rises).max() or 1)  # the variance of huge errors would overflow
    means = [batch.mean() for batch in np.array_split(rises, min(_BATCHES, len(rises)))]
    return bool(np.mean(means) > _STANDARD_ERRORS * np.std(means) / np.sqrt(len(means)))


def _squared_errors(dataset: Dataset, outputs: Floats) -> Floats:
    labels = dataset.labels[:, None]
    wanted = labels == np.arange(len(dataset.classes)) if dataset.classes else labels
    errors = np.square(outputs - wanted).sum(axis=1)
    return np.asarray(errors if dataset.weights is None else errors * dataset.weights)
