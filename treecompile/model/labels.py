"""The one reader of labels: it turns the cells of a label column into classes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..support.arrays import Ints
from ..support.errors import OptionError, suggestion
from ..support.options import named
from .cells import cell_text, factorize
from .grammar import BOOLEAN_VALUES, parse_number

Label = str | int | float | bool


def read_classes(
    name: str, cells: Any, known: Sequence[Label] = ()
) -> tuple[tuple[Label, ...], Ints]:
    """Return the classes, and each row's index among them, or -1 if the row has no label.

    The `known` classes come first. Any others follow in sorted order.
    """
    positions, distinct = factorize(name, cells)
    if known:
        pairs = zip(distinct, class_indices(known, distinct), strict=True)
        labels = [cell_text(cell) if index is None else known[index] for cell, index in pairs]
    else:
        labels = _of_one_type(distinct)
    classes = (*known, *sorted(set(labels) - {*known, ""}))
    index_of = {label: index for index, label in enumerate(classes)}
    # The narrowest type is the fastest for training to gather and sort.
    dtype = np.min_scalar_type(-len(classes) - 1)
    return classes, np.array([*(index_of.get(x, -1) for x in labels), -1], dtype).take(positions)


def class_indices(classes: Sequence[Label], cells: Sequence[object]) -> list[int | None]:
    """Find the class that each cell names, or None. A cell matches by its text, or else by value.

    So "1.0" in a file is the class 1, and True in a frame is the class "yes".
    """
    by_text = {cell_text(label): index for index, label in enumerate(classes)}
    by_value: dict[float | str, int | None] = {}
    for text, index in by_text.items():
        by_value[_value(text)] = None if _value(text) in by_value else index
    return [by_text.get(text, by_value.get(_value(text))) for text in map(cell_text, cells)]


def find_class(classes: Sequence[Label], label: Label, key: str) -> int:
    """Return the index of the class that the option `key` names."""
    if (index := class_indices(classes, [label])[0]) is None:
        hint = suggestion(str(label), map(str, classes)) if classes else "this is a regression"
        raise OptionError(f"{named(key)} names {label!r}, which is not a class: {hint}", key)
    return index


def _value(text: str) -> float | str:
    text = text.strip()
    value = BOOLEAN_VALUES.get(text.lower(), parse_number(text))
    return text if value is None or math.isnan(value) else value


def _of_one_type(cells: list[Any]) -> list[Any]:
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
    types = set(map(type, cells))
    if types == {bool}:
        return cells
    if types <= {int, float}:
        is_whole = all(isinstance(x, int) or (x.is_integer() and abs(x) < 2**53) for x in cells)
        return list(map(int if is_whole else float, cells))
    return list(map(cell_text, cells))
