"""Scoring a model on a table that has its label."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..model import Column, Label, Link, Model, require_model
from ..model.cells import encode_column
from ..model.inputs import encode
from ..model.labels import read_classes
from ..support.arrays import Floats, Ints
from ..support.errors import DataError, OptionError, UnsupportedError, suggestion
from ..support.frames import as_frame, as_pandas
from ..support.names import find_column
from ..tables import ReadOptions
from .labelled import label_of, read_for_model
from .metrics import Evaluation, compute_metrics
from .predictions import Predictions, rarer_class
from .scorer import fast_scores

_LARGEST = 1e150  # the sum of such squares does not overflow


def evaluate(
    model: Model,
    data: Any,
    label: Any = None,
    *,
    positive: Label | None = None,
    threshold: float | None = None,
    **options: Any,
) -> Evaluation:
    """Score a model on a frame, a mapping of columns, a 2-D array, a file or a database's URL.

    `label` names a column, or holds a value for each row. By default it is the column that the
    model was trained for. Rows without a label are counted and left out. A label that is not one of
    the model's classes counts as an error. `positive` and `threshold` are as in
    `Model.with_positive` and `Model.with_threshold`. The other keywords are those of `read_table`.
    """
    require_model(model)
    model = model.with_positive(positive).with_threshold(threshold)
    label, reading = label_of(model, label), ReadOptions().updated(**options)
    if not isinstance(data, str | os.PathLike):
        reading.check_for_frame()
        data = reading.mask_tokens(as_frame(data)) if reading.missing else data
    data = read_for_model(model, data, label, options=reading)
    scores = fast_scores(model, encode(model.columns, data, model.used_columns))
    return evaluate_scores(model, scores, data, label, reading)


def evaluate_scores(
    model: Model, scores: Floats, data: Any, label: Any, reading: ReadOptions | None = None
) -> Evaluation:
    """Compute the metrics from the scores that the model gave to the rows of `data`."""
    if not model.classes and model.n_outputs > 1 and model.head.link is not Link.MEAN_VARIANCE:
        raise UnsupportedError(f"evaluate scores one output, and this model has {model.n_outputs}")
    name, cells = label_cells(data, label, len(scores))
    cells, outputs = (reading or ReadOptions()).mask_tokens(cells), model.outputs(scores)
    labels: Ints | Floats
    if model.classes:
        classes, labels = _as_classes(name, cells, model.classes)
        has_label = labels >= 0
        predicted = model.class_indices(scores)[has_label]
    else:
        classes, labels, predicted = [], encode_column(Column(name), cells), None
        has_label = ~np.isnan(labels)
        if (is_huge := np.fmax(abs(labels), abs(outputs[:, 0])) > _LARGEST).any():
            row = is_huge.argmax() + 1
            raise DataError(f"row {row} has a label or prediction too large to score")
    if not has_label.any():
        raise DataError(f"no row has a value for the label {name!r}")
    if not has_label.all():
        labels, outputs = labels[has_label], outputs.compress(has_label, axis=0)
    found = Predictions(labels, outputs, predicted, np.ones(len(labels)), _positive(model, labels))
    return replace(compute_metrics(classes, found), unlabelled=len(has_label) - len(labels))


def _positive(model: Model, labels: Ints | Floats) -> int | None:
    """Return the model's own positive class, the class of its threshold, or the rarer of two."""
    if model.positive_class is not None or len(model.classes) != 2:
        return model.positive_class
    return rarer_class(labels) if model.head.threshold is None else model.head.threshold_class


def label_cells(data: Any, label: Any, count: int) -> tuple[str, Any]:
    import pandas as pd

    if not isinstance(label, str):
        if np.shape(label := as_pandas(label)) != (count,):
            raise DataError(f"expected {count:,} labels, but their shape is {np.shape(label)}")
        return "label", pd.Series(label)
    if not isinstance(data, Mapping) and not hasattr(data, "columns"):
        raise OptionError("these rows have no column names: pass the labels themselves", "label")
    keys = {str(key): key for key in data}
    cells = as_pandas(data[keys[find_column(label, keys)]])
    if np.ndim(cells) != 1:
        raise DataError(f"the data has several columns named {label!r}")
    return label, pd.Series(cells)


def _as_classes(name: str, cells: Any, known: Sequence[Label]) -> tuple[list[Label], Ints]:
    """Refuse labels that cannot be meant for this model: none is its class, or too many are not."""
    classes, indices = read_classes(name, cells, known)
    others, is_known = classes[len(known) :], (indices >= 0) & (indices < len(known))
    if others and (not is_known.any() or len(others) > max(100, len(known))):
        raise DataError(
            f"column {name!r} has labels such as {others[0]!r} that are not the model's classes: "
            f"{suggestion(str(others[0]), map(str, known))}"
        )
    return list(classes), indices.astype(np.int64)
