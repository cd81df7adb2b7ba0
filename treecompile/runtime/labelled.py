"""Reading a whole table for a model, together with the column that the model predicts."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..model import Model
from ..model.inputs import Data
from ..support.errors import OptionError
from ..support.frames import as_pandas
from ..support.names import match_columns
from ..support.options import OptionSet, OptionType, named, option
from ..tables import ReadOptions

if TYPE_CHECKING:
    from ..tables.table import Batch, Table


@dataclass(frozen=True)
class LabelOptions(OptionSet):
    label: Any = option(
        None,
        OptionType(lambda name_or_values: name_or_values, metavar="COLUMN"),
        "The true values. By default, the model's own label.",
    )


def label_if_known(model: Model, given: Any) -> Any:
    """Return the given label, or else the one column that the model was trained for, or None."""
    return model.targets[0] if given is None and len(model.targets) == 1 else given


def label_of(model: Model, given: Any) -> Any:
    if (label := label_if_known(model, given)) is None:
        remedy = f"use {named('label')} to name the column"
        raise OptionError(f"the model does not record its label: {remedy}", "label")
    return label


def read_for_model(
    model: Model,
    data: Data,
    label: Any = None,
    needs_label: bool = True,
    options: ReadOptions | None = None,
    rename: Callable[[list[str]], Model] | None = None,
    saved: dict[str, Any] | None = None,
    most_saved: float = math.inf,
) -> Data:
    """Read a path as a frame of the model's columns, and of the label if `label` names a column.

    Other data is returned as it is. `rename` is given the table's column names, and returns the
    model to use instead. It is a callback because stdin cannot be opened twice. `saved`, if
    it is given, is filled with the cells of the model's columns as the file holds them,
    until it has `most_saved` rows.
    """
    if not isinstance(data, str | os.PathLike):
        return as_pandas(data)
    from ..tables.reader import ColumnReader
    from ..tables.sources import open_table

    with open_table(data, expecting(model, options or ReadOptions())) as table:
        model = model if rename is None else rename(table.names)
        has_label = isinstance(label, str) and (needs_label or match_columns([label], table.names))
        class_names = [each for each in model.classes if isinstance(each, str)]
        if saved is not None:
            table = _saving_cells(table, model.column_names, saved, most_saved)
        reader = ColumnReader(table, model.columns, model.used_columns)
        return reader.read_all(label if has_label else None, class_names)


def _saving_cells(
    table: "Table", columns: list[str], saved: dict[str, Any], most: float
) -> "Table":
    """Return a copy of the table that adds each batch's cells to `saved` as it is read."""
    names = match_columns(columns, table.names) or dict(zip(columns, table.names, strict=False))

    def batches(keeps_empty_rows: bool) -> Iterator["Batch"]:
        for batch in table.batches(keeps_empty_rows):
            if max(map(len, saved.values()), default=0) < most:
                cells = batch.read(list(names.values()), set(names.values()))
                for column, name in names.items():
                    saved.setdefault(column, []).extend(cells[name].tolist())
            yield batch

    return replace(table, batches=batches)


def expecting(model: Model, options: ReadOptions) -> ReadOptions:
    """Tell the reader which names the header must have."""
    return replace(options, expected={model.columns[at].name for at in model.used_columns})
