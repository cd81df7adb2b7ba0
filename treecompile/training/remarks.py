"""Noticing what makes a trained model look better or worse than it is, and saying so."""

from collections.abc import Iterator

import numpy as np

from ..model import ColumnType, Model
from ..support.arrays import Floats, Ints
from ..support.options import named
from ..support.wording import counted, listing, plain_number
from .data import Dataset
from .selection.folds import sample_rows

_ROWS = 1000
_LEAST_EVIDENCE = 10  # a leak shows only if a useless column would get this many rows wrong
# A column leaks the label if its error is at most this share of a useless column's.
_LEAKING_ERROR = {"classes": 0.04, "values": 0.005}
_NINES = {float("9" * digits + end) for digits in range(2, 10) for end in ("", ".9", ".99")}


def find_remarks(model: Model, dataset: Dataset) -> list[str]:
    rows = sample_rows(dataset, _ROWS, seed=0)
    about_columns = [*_leaks(dataset, rows), *_sentinels(dataset), *_trends(model)]
    return [*_one_answer(model, dataset, rows), *about_columns]


def _one_answer(model: Model, dataset: Dataset, sample: Ints) -> Iterator[str]:
    if not dataset.classes:
        if model.forest.n_leaves == model.forest.n_trees:
            yield "the model has no split, so it predicts the same value for every row"
        return
    # A single tree's leaves show all its answers. An ensemble scores a sample before all rows.
    parts = (model.scores(dataset.encoded(rows)) for rows in (sample, np.arange(len(dataset))))
    for scores in [model.leaf_scores()] if model.forest.n_trees == 1 else parts:
        if np.ptp(answers := model.class_indices(scores)):
            return
    remark = f"the model predicts {model.classes[answers[0]]!r} for every training row"
    if dataset.positive not in (None, answers[0]):
        missed = np.count_nonzero(dataset.labels == dataset.positive)
        remark += f", so it finds none of the {missed:,} that are "
        remark += repr(model.classes[dataset.positive or 0])
    if len(model.classes) == 2 and model.head.threshold is None and np.ptp(scores[:, 0]):
        remark += f": its probabilities do differ, and {named('threshold', 'f1')} would use them"
    yield remark


def _leaks(dataset: Dataset, rows: Ints) -> Iterator[str]:
    """Find label leakage: sorted by such a column, neighbouring rows have nearly the same label."""
    cells, labels = dataset.encoded(rows).T, dataset.labels[rows]
    order = cells.argsort(axis=1)
    steps = np.diff(labels[order], axis=1)
    if dataset.classes:
        counts = np.bincount(labels)
        errors, by_chance = steps != 0, len(rows) - np.square(counts).sum() / len(rows)
        boundaries, evidence = int(np.count_nonzero(counts)) - 1, by_chance
    else:
        errors, by_chance = np.square(steps), 2 * labels.var() * len(rows)
        boundaries, evidence = 0, len(rows) / 2 * bool(np.ptp(labels))
    if evidence < _LEAST_EVIDENCE:
        return
    limit = _LEAKING_ERROR["classes" if dataset.classes else "values"] * by_chance + boundaries
    names = []
    for feature, values, at, error in zip(dataset.features, cells, order, errors, strict=False):
        if feature.categories:  # categories have no order, so only rows of one are neighbours
            is_within = np.diff(feature.codes(values[at])) == 0
            error = error[is_within] if is_within.mean() > 0.5 else error
        if error.sum() * len(rows) / len(error) <= limit:
            names.append(feature.name)
    if names:
        which = listing(list(map(repr, names)), 5)
        subject = f"each of the columns {which}" if names[1:] else f"column {which} alone"
        yield (
            f"{subject} gives the label away: if it is known only after the outcome, the scores "
            f"are too good, so pass {named('drop', names[0])}"
        )


def _trends(model: Model) -> Iterator[str]:
    for feature in (model.features[at] for at in model.forest.used_features):
        if feature.type is ColumnType.DATE:
            yield (
                f"the model splits on the order of {feature.name!r}, so it takes every later date "
                "for the latest one: the scores are from random rows, so evaluate a later period"
            )


def _sentinels(dataset: Dataset) -> Iterator[str]:
    """Find numbers such as -200 or 999 that repeat, and lie far outside the rest of a column."""
    columns: dict[str, Ints | Floats] = {} if dataset.classes else {dataset.target: dataset.labels}
    for feature, values in zip(dataset.features, dataset.columns, strict=True):
        seen = None if feature.categories else feature.column.seen
        if seen and (_is_low_sentinel(seen.lowest) or seen.highest in _NINES):
            columns[feature.name] = values
    found: dict[float, list[str]] = {}
    for name, cells in columns.items():
        for value in _sentinels_in(cells[:: len(cells) // (20 * _ROWS) + 1].astype(float)):
            found.setdefault(value, []).append(name)
    for value, names in found.items():
        text, which = plain_number(value), listing(list(map(repr, names)), 3)
        yield (
            f"{text} repeats, far from the other values, in {counted(len(names), 'column')} "
            f"({which}): if it means missing, pass {named('missing', [text])}"
        )


def _is_low_sentinel(number: float) -> bool:
    return (number <= -9 and number.is_integer()) or -number in _NINES


def _sentinels_in(values: Floats) -> Iterator[float]:
    values = values[np.isfinite(values)]
    for value in (float(values.min()), float(values.max())) if values.size else ():
        rest = values[values != value]
        repeats = len(values) - len(rest) >= max(3, len(values) / 1000)
        is_usual = _is_low_sentinel(value) or value in _NINES
        if not (repeats and is_usual and len(np.unique(rest)) > 2):
            continue
        lowest, highest = rest.min(), rest.max()
        distance = max(lowest - value, value - highest)
        if value < 0 <= lowest or distance > (highest - lowest) / 2:
            yield value
