"""Reading one table for two models. Each model reads the cells by its own rules."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from ...importers.hashes import with_category_names
from ...model import Model
from ...model.inputs import Data, encode
from ...support.arrays import Floats
from ...support.errors import DataError
from ...support.files import PathLike
from ...support.frames import as_frame
from ...support.names import find_column, match_columns
from ...tables import ReadOptions
from ...tables.reader import ColumnReader
from ...tables.sources import open_table
from .alignment import with_names_from


class Request(NamedTuple):
    """A request says what to read beside the models' own columns."""

    label: Any
    needs_label: bool
    keep: Sequence[str]
    options: ReadOptions

    def settled(self, names: list[str]) -> "Request":
        """Drop a label that the user did not ask for, if the table does not have it."""
        is_absent = isinstance(self.label, str) and not match_columns([self.label], names)
        return self._replace(label=None) if is_absent and not self.needs_label else self

    def named(self, model: Model, names: list[str]) -> Model:
        """Give a model without names those of the table, except the label and the kept columns."""
        wanted = [*self.keep, self.label] if isinstance(self.label, str) else self.keep
        others = {find_column(name, names) for name in wanted} - set(model.column_names)
        return with_names_from(model, [name for name in names if name not in others])


class SharedTable(NamedTuple):
    models: list[Model]
    """The old model and the new one, with the table's column names if they had none."""
    frames: list[pd.DataFrame]
    encoded: list[Floats]
    kept: pd.DataFrame
    label: Any
    """The label's name or its values, or None if there is no label."""


def read_for_both(models: list[Model], data: Data, request: Request) -> SharedTable:
    read = _read_file if isinstance(data, str | os.PathLike) else _read_frame
    table = read(models, data, request)
    if not (count := min(map(len, table.frames))):
        raise DataError("the table has no rows")
    # If one reader saw that the last row holds totals, that row is left out for both.
    frames = [frame[:count] for frame in table.frames]
    models = [
        with_category_names(model, {str(name): cells for name, cells in frame.items()})
        for model, frame in zip(table.models, frames, strict=True)
    ]
    pairs = zip(models, frames, strict=True)
    encoded = [encode(model.columns, frame, model.used_columns) for model, frame in pairs]
    return SharedTable(models, frames, encoded, table.kept[:count], table.label)


def _read_frame(models: list[Model], data: Data, request: Request) -> SharedTable:
    request.options.check_for_frame()
    frame = as_frame(data)
    keys = {str(key): key for key in frame.columns}
    request = request.settled(list(keys))
    kept = pd.DataFrame({x: frame[keys[find_column(x, keys)]] for x in request.keep}, frame.index)
    if any(isinstance(key, str) for key in frame.columns):
        models = [request.named(model, list(keys)) for model in models]
    return SharedTable(models, [request.options.mask_tokens(frame)] * 2, [], kept, request.label)


def _read_file(models: list[Model], path: PathLike, request: Request) -> SharedTable:
    expected = {model.columns[at].name for model in models for at in model.used_columns}
    with open_table(path, replace(request.options, expected=expected)) as table:
        request = request.settled(table.names)
        models = [request.named(model, table.names) for model in models]
        inputs = {name for model in models for name in model.column_names}
        # The batches are kept, because stdin and a query cannot be read twice.
        batches = list(table.batches(len(match_columns(inputs, table.names)) == len(table.names)))
        table = replace(table, batches=lambda keeps_empty_rows: iter(batches))
        label = request.label if isinstance(request.label, str) else None
        frames = [
            ColumnReader(table, model.columns, model.used_columns).read_all(
                label, [each for each in model.classes if isinstance(each, str)]
            )
            for model in models
        ]
        kept = pd.DataFrame(index=frames[0].index)
        if request.keep:
            parts = ColumnReader(table, [], []).batches(request.keep)
            kept = pd.concat([pd.DataFrame(part.extra) for part in parts], ignore_index=True)
    return SharedTable(models, frames, [], kept, request.label)
