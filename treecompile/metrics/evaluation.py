"""Scoring a model on a table that has its label."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import tables
from ..model import Feature, Label, Link, Model
from ..model.arrays import Floats, Ints
from ..model.errors import DataError, OptionError, UnsupportedError, suggestion
from ..model.features import FALSE_WORDS, TRUE_WORDS
from ..model.inputs import cell_text, encode, encode_column
from .scores import Evaluation, score_predictions

_BOOLEAN_WORDS = dict.fromkeys(FALSE_WORDS, 0.0) | dict.fromkeys(TRUE_WORDS, 1.0)
_LARGEST = 1e150  # whose square can still be summed


def evaluate(
    model: Model,
    data: Any,
    label: Any = None,
    *,
    reading: tables.ReadOptions | None = None,
    score: Callable[[Floats], Floats] | None = None,
) -> Evaluation:
    """Score a model on a DataFrame, a mapping of columns, a 2-D array, or the path of a table.

    `label` names a column, or holds a value for each row; by default it is the column that the
    model was trained for. Rows without a label are counted and left out. A label that is none of
    the model's classes is a further class, which the model always gets wrong. `score` is a
    faster stand-in for `model.scores`.
    """
    if not model.classes and model.n_scores > 1 and model.link is not Link.MEAN_VARIANCE:
        raise UnsupportedError(f"evaluate scores one output, and this model has {model.n_scores}")
    label = label_of(model, label)
    if isinstance(data, str | os.PathLike):
        extra = [label] if isinstance(label, str) else []
        data = tables.read_for_model(model, data, reading, extra=extra)
    scores = (score or model.scores)(encode(model.features, data, model.forest.used_features))
    name, cells = _label_cells(data, label, len(scores))

    labels: Ints | Floats
    predicted: Ints | Floats
    if model.classes:
        classes, labels = _as_classes(name, cells, model.classes)
        predicted, has_label = model.class_indices(scores), labels >= 0
    else:
        classes, labels = [], encode_column(Feature(name), cells)
        predicted, has_label = model.outputs(scores)[:, 0], ~np.isnan(labels)
        if (is_huge := np.fmax(abs(labels), abs(predicted)) > _LARGEST).any():
            raise DataError(
                f"row {is_huge.argmax() + 1} has a label or prediction too large to score"
            )
    if not has_label.any():
        raise DataError(f"no row has a value for the label {name!r}")
    evaluation = score_predictions(classes, labels[has_label], predicted[has_label])
    return replace(evaluation, unlabelled=int(np.count_nonzero(~has_label)))


def label_of(model: Model, given: Any) -> Any:
    """The label that was given, or else the column that the model was trained for."""
    if given is None and not model.targets:
        raise OptionError("the model does not record its label: name the column with --label")
    return model.targets[0] if given is None else given


def class_indices(classes: Sequence[Label], cells: Sequence[object]) -> list[int | None]:
    """The class that each cell names: by its text, or failing that by its value, so that "1.0" in
    a file is the class 1, and True in a DataFrame is the class "TRUE". None if there is none.
    """
    by_text = {cell_text(label): index for index, label in enumerate(classes)}
    by_value: dict[float | str, int | None] = {}
    for text, index in by_text.items():
        by_value[_value(text)] = None if _value(text) in by_value else index
    return [by_text.get(text, by_value.get(_value(text))) for text in map(cell_text, cells)]


def _value(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return _BOOLEAN_WORDS.get(text.strip().lower(), text.strip())


def _label_cells(data: Any, label: Any, count: int) -> tuple[str, Any]:
    if not isinstance(label, str):
        if np.shape(label) != (count,):
            raise DataError(f"expected {count:,} labels, but their shape is {np.shape(label)}")
        return "label", label
    if not isinstance(data, Mapping) and not hasattr(data, "columns"):
        raise OptionError("these rows have no column names: pass the labels themselves as `label`")
    keys = {str(key): key for key in data}
    cells = data[keys[tables.find_column(label, keys)]]
    if np.ndim(cells) != 1:
        raise DataError(f"the data has several columns named {label!r}")
    return label, cells


def _as_classes(name: str, cells: Any, classes: Sequence[Label]) -> tuple[list[Label], Ints]:
    """The model's classes and then any others; and each row's index in them, or -1."""
    import pandas as pd

    position, found = pd.factorize(pd.Series(cells))
    distinct = found.tolist()
    texts, indices = list(map(cell_text, distinct)), class_indices(classes, distinct)
    others = sorted({text for text, at in zip(texts, indices, strict=True) if at is None} - {""})
    if others and (set(indices) == {None} or len(others) > max(100, len(classes))):
        raise DataError(
            f"column {name!r} has labels such as {others[0]!r} that are not the model's classes: "
            f"{suggestion(others[0], map(str, classes))}"
        )
    place = {text: index for index, text in enumerate(others, len(classes))}
    codes = [
        place.get(text, -1) if at is None else at for text, at in zip(texts, indices, strict=True)
    ]
    return [*classes, *others], np.array([*codes, -1])[position]
