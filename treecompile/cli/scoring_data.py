"""Reading the table that a command was given beside a model."""

from pathlib import Path
from typing import Annotated

import typer

from .. import tables
from ..model import Model
from ..model.inputs import Data
from .model_options import Opened

LabelOption = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The true values. [default: the model's own label]"),
]


def read_scoring_data(
    opened: Opened, path: Path | None, reading: tables.ReadOptions, label: str | None = None
) -> tuple[Opened, Data]:
    """The model, under the table's column names if its library lost them; and the table, if any."""
    if path is None:
        return opened, None

    def named_after(columns: list[str]) -> Model:
        nonlocal opened
        spelled = None if label is None else tables.find_column(label, columns)
        opened = opened.named_after(columns, spelled)
        return opened.model

    extra = [] if label is None else [label]
    frame = tables.read_for_model(opened.model, path, reading, extra=extra, named_after=named_after)
    return opened, frame
