"""Date columns: reading them for training, and deriving their month, weekday and hour."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from ...model import Column, ColumnType, Feature, Formula
from ...model.cells import encode_column
from ...model.expressions import call, column
from ...model.operations import compute
from ...support.arrays import Floats
from ...support.errors import DataError
from ...tables import ReadOptions
from ...tables.columns import InferredColumn
from ...tables.dates import DateReader

_PARTS = ("month", "weekday", "hour")


def read_dates(
    found: InferredColumn, reading: ReadOptions, is_file: bool
) -> tuple[Column, Floats] | None:
    """Return the date column and its encoded cells, or None if a model could not read them.

    Only a file may write its dates in other ways than ISO 8601. The cells of a frame or of a
    database go to generated code as they are.
    """
    dates = Column(found.name, ColumnType.DATE, missing_tokens=tuple(sorted(found.tokens)))
    try:
        if is_file and found.texts:
            texts = (reader := DateReader(found.tokens, reading.notify)).read(found.texts)
            dates = replace(dates, date_order=reader.order)
            return dates, encode_column(dates, texts.objects())[texts.positions]
        return dates, encode_column(dates, pd.Series(found.cells))
    except DataError:
        return None


def date_parts(
    features: Sequence[Feature], columns: Sequence[Floats]
) -> Iterator[tuple[Feature, Floats]]:
    """Yield a derived feature and its values for each part that varies enough in a date."""
    taken = {feature.name for feature in features}
    for at, feature in enumerate(features):
        for part in _PARTS if feature.type is ColumnType.DATE else ():
            formula = Formula(f"{part}({feature.name})", call(part, column(at)))
            values = compute(formula.expression, {at: columns[at]})
            # Within less than a year, the month is only the order, and later rows have new months.
            needed = 12 if part == "month" else 2
            if formula.name not in taken and pd.Series(values).nunique() >= needed:
                yield Feature(formula), values
