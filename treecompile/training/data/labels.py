"""Reading the label, which decides the task, and the weight of each row."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...model import Column, Label, Task
from ...model.cells import encode_column
from ...model.columns import is_text
from ...model.labels import find_class, read_classes
from ...support.arrays import Bools, Floats, Ints
from ...support.errors import DataError
from ...support.limits import MAX_SCORES
from ...support.options import named
from ...tables.columns import InferredTable
from ..options import Options

MOST_GUESSED_CLASSES = 10
"""Whole numbers are classes if they repeat, and have at most this many distinct values."""

_LARGEST = 1e100  # for a label or a weight, so that sums of squares do not overflow
_NARROWEST = 1e-130  # for the range of a label, so that squared errors do not underflow
_WIDEST_RATIO = 1e12  # between two weights; beyond it, rounding loses the lighter one


def read_labels(
    name: str, table: InferredTable, options: Options
) -> tuple[tuple[Label, ...], Ints | Floats, Bools]:
    """Return the classes, each row's class index or value, and whether each row has a label."""
    cells = table.options.mask_tokens(table.cells[name])
    task, cause = options.implied_task or (None, "")
    if name in options.categorical or cells.dtype == "category":
        task = task or Task.CLASSIFICATION
    elif options.task is not Task.CLASSIFICATION:
        if cells.dtype.kind == "O" and (error := table.column(name).error):
            raise error
        cells = _narrowed(name, cells) if cells.dtype == object else cells
    if task is Task.REGRESSION or (task is None and _are_amounts(cells)):
        if cells.dtype.kind in "mMc":
            raise DataError(f"the label {name!r} holds {cells.dtype}, not plain numbers")
        try:
            values = _numbers(name, cells)
        except DataError as error:
            raise DataError(f"{error}; regression{cause and f' ({cause})'} needs numbers") from None
        if 0 < (width := np.fmax.reduce(values) - np.fmin.reduce(values)) < _NARROWEST:
            raise DataError(
                f"the values of the label {name!r} differ by at most {width:.3g}, which is too "
                "little to compute with: multiply them by a constant, or take their logarithm"
            )
        found: tuple[tuple[Label, ...], Ints | Floats, Bools] = (), values, ~np.isnan(values)
    else:
        found = _classes(name, cells)
    if not found[2].any():
        raise DataError(f"no row has a value for the label {name!r}")
    return found


def _narrowed(name: str, cells: pd.Series) -> pd.Series:
    """Give a numeric dtype to objects that are numbers, such as a database driver's Decimals."""
    if pd.api.types.infer_dtype(cells) == "decimal":
        return pd.Series(_numbers(name, cells))
    return cells.infer_objects()


def _are_amounts(cells: pd.Series) -> bool:
    if cells.dtype.kind not in "fiu":
        return cells.dtype.kind in "mMc"
    values = cells.to_numpy(dtype=np.float64, na_value=np.nan)
    if len(values) > 1000 and len(np.unique(values[:1000])) > MOST_GUESSED_CLASSES + 1:
        return True
    distinct = pd.unique(values)
    distinct = distinct[~np.isnan(distinct)]
    if len(distinct) > max(2, min(MOST_GUESSED_CLASSES, len(values) // 3)):
        return True
    return bool((distinct != np.rint(distinct)).any())


def _numbers(name: str, cells: pd.Series) -> Floats:
    values = encode_column(Column(name), cells)
    if (is_huge := np.abs(values) > _LARGEST).any():
        row = int(is_huge.argmax())
        raise DataError(f"column {name!r} has {values[row]} in row {row + 1}, which is too large")
    return values


def _classes(name: str, cells: pd.Series) -> tuple[tuple[Label, ...], Ints, Bools]:
    classes, indices = read_classes(name, cells)
    rows = int(np.count_nonzero(has_label := indices >= 0))
    if len(classes) > MAX_SCORES or len(classes) > max(100, rows // 2):
        raise DataError(
            f"the label {name!r} has {len(classes):,} different values in {rows:,} rows, too many "
            f"to be classes: choose another column, or {named('task', 'regression')} for amounts",
            "task",
        )
    for label in classes:
        if not (is_text(label) if isinstance(label, str) else np.isfinite(float(label))):
            raise DataError(f"the label {name!r} has {label!r}, which cannot be a class")
    return classes, indices, has_label


def read_weights(name: str, cells: pd.Series, has_label: Bools) -> Floats:
    weights = _numbers(name, cells)
    if (is_wrong := has_label & ~(weights >= 0)).any():
        row = int(is_wrong.argmax())
        found = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise DataError(f"the weight of row {row + 1} is {found}: weights must be 0 or more")
    return weights


def combine_weights(
    row_weights: Floats | None,
    classes: tuple[Label, ...],
    labels: Ints | Floats,
    has_label: Bools,
    options: Options,
) -> Floats | None:
    """Return each row's own weight times its class's, or None if there are neither."""
    if row_weights is None and options.class_weight is None:
        return None
    weights = np.where(has_label, 1.0 if row_weights is None else row_weights, 0)
    if options.class_weight is not None:
        indices = labels.astype(np.int64).clip(min=0)
        totals = np.bincount(indices, weights, len(classes)).astype(np.float64)
        weights *= _class_weights(options.class_weight, classes, totals)[indices]
    heaviest = weights.max()
    if not 1 / _LARGEST < heaviest < _LARGEST:
        raise DataError("the weights are all zero, or too extreme to compute with")
    return np.where(weights * _WIDEST_RATIO < heaviest, 0, weights)


def _class_weights(
    given: str | Mapping[Label, float], classes: tuple[Label, ...], totals: Floats
) -> Floats:
    if isinstance(given, str):  # "balanced"
        present = np.count_nonzero(totals)
        return np.asarray(totals.sum() / (present * np.where(totals > 0, totals, np.inf)))
    weights = np.ones(len(classes))
    for label, weight in given.items():
        weights[find_class(classes, label, "class_weight")] = weight
    return weights
