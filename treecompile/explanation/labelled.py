"""Reading a table together with the column that a model predicts."""

import os

from .. import tables
from ..model import Model
from ..model.inputs import Data


def label_if_known(model: Model, label: str | None) -> str | None:
    """`label`, or else the model's own, if it has one."""
    return model.targets[0] if label is None and len(model.targets) == 1 else label


def read_labelled(model: Model, data: Data, label: str | None) -> tuple[Data, str | None]:
    """The rows, from a file or as given, and the name of their label if it is known."""
    label = label_if_known(model, label)
    if isinstance(data, str | os.PathLike):
        data = tables.read_for_model(model, data, extra=[] if label is None else [label])
    return data, label
