"""Reading a table for a model: each column by the type of its feature."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..model import Kind, Model
from ..model.files import PathLike
from ..model.inputs import encode_column
from .names import find_column
from .options import ReadOptions
from .sources import read_batches


def read_for_model(
    model: Model,
    source: PathLike | pd.DataFrame,
    options: ReadOptions | None = None,
    *,
    extra: Sequence[str] = (),
) -> pd.DataFrame:
    """The model's columns of a table, in the model's order and under its names, then `extra`.

    A numeric feature comes as float64. Any other comes as the text that the file has, untrimmed
    and with its missing marks, so that whatever scores it must apply the Feature's own rules; an
    empty cell is None. A feature that no split tests may be absent, and is then all missing.
    `extra` columns, such as the label, come as trimmed text with None where they are missing.
    Anything but a path, such as a DataFrame, is returned as it is.
    """
    if isinstance(source, pd.DataFrame):
        return source
    raw = pd.concat(read_batches(source, options or ReadOptions()), ignore_index=True)
    columns = {}
    for feature in model.features:
        cells = raw[find_column(feature.name, raw.columns)].to_numpy()
        is_number = feature.kind is Kind.NUMBER
        columns[feature.name] = (
            encode_column(feature, cells) if is_number else np.where(cells == "", None, cells)
        )
    for name in extra:
        cells = raw[find_column(name, raw.columns)].str.strip(" ").to_numpy()
        columns.setdefault(name, np.where(cells == "", None, cells))
    return pd.DataFrame(columns)
