"""How a fitted object must be given each raw column, to score it as it did in training."""

from typing import Any, NamedTuple

import numpy as np

from ...model import Kind
from .columns import Arithmetic, is_nan
from .conversion import Converter, take_apart
from .folding import raw_columns
from .raw import Raw


class Input(NamedTuple):
    key: str | int
    """Its name, or else its position."""
    example: Any
    """A cell that no step raises on."""
    gap: float | None
    """A missing cell."""
    is_single: bool
    is_category: bool
    """Whether the last step itself takes it as categories."""


def describe_inputs(fitted: Any, convert_final: Converter) -> list[Input]:
    """Converting comes first, and refuses trees that the library could not walk safely."""
    model, found = take_apart(fitted, convert_final)
    return [
        Input(
            key=raw.name if found.is_named else index,
            example=_example(raw),
            gap=raw.gaps[0],
            is_single=index in found.singles,
            is_category=any(
                use.feature.categories and not use.column.is_discrete for use in raw.uses
            ),
        )
        for index, raw in enumerate(raw_columns(found, model.features))
    ]


def _example(raw: Raw) -> Any:
    categories = [
        value
        for special in raw.specials
        if special.are_categories and not special.before.has(Arithmetic)
        for value in special.values
        if isinstance(value, str | int | float) and not is_nan(value)
    ]
    if raw.kind is Kind.NUMBER and not categories:
        categories = [*raw.describe(np.empty(0))[1], 0.0]
    return next(iter(categories), "text")
