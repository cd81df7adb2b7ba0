"""Reading a table together with the column that a model predicts."""

import os

from .. import tables
from ..model import Model
from ..model.inputs import Data


def read_labelled(
    model: Model, data: Data, label: str | None, reading: tables.ReadOptions | None = None
) -> tuple[Data, str | None]:
    """The rows, from a file or as given; and `label`, or else the model's own, if it has one."""
    if label is None and len(model.targets) == 1:
        label = model.targets[0]
    if isinstance(data, str | os.PathLike):
        data = tables.read_for_model(model, data, reading, extra=[] if label is None else [label])
    return data, label
