"""Reading the table that a command was given beside a model."""

from pathlib import Path

from .. import tables
from ..model.inputs import Data
from .model_options import Opened


def read_scoring_data(
    opened: Opened, path: Path | None, reading: tables.ReadOptions
) -> tuple[Opened, Data | None]:
    if path is None:
        return opened, None
    return opened, tables.read_for_model(opened.model, path, reading)
