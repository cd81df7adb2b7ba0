"""The last step's importer may need a table that shows which categories it was fitted on."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..folding.tabulation import TABULATED, Staircase
from ..folding.transforms import CodeMap, FlagMissing, Monotone, Transform
from .steps import ParsedPipeline


def final_table(pipeline: ParsedPipeline) -> pd.DataFrame:
    """Return the distinct values of each of the last step's features.

    For example, CatBoost keeps only hashes of its categories, and gets their names from this table.
    """
    names = getattr(pipeline.final, "feature_names_in_", pipeline.output_names)
    labels = range(len(pipeline.outputs)) if names is None else names
    values = (_values(each.dense(), pipeline) for each in pipeline.outputs)
    return pd.DataFrame(dict(zip(labels, values, strict=True))).copy()


def _values(transform: Transform, pipeline: ParsedPipeline) -> "pd.Series[Any]":
    cells = next(iter(pipeline.cells[transform.column :]), None)
    if not transform.has(*TABULATED):
        if cells is None or transform.has(Monotone):
            return pd.Series([], dtype=np.float64 if transform.has(Monotone) else object)
        if not transform.operations:
            return cells.drop_duplicates(ignore_index=True)  # type: ignore[no-any-return]
    given = [] if cells is None else cells.dropna().unique()
    values, first = np.array([*given, math.nan], dtype=object), 0
    for index, operation in enumerate(transform.operations):
        if isinstance(operation, Staircase):
            values, first = np.array([*operation.ends, math.inf, math.nan]), index
        elif isinstance(operation, CodeMap):
            values, first = np.arange(operation.n_codes), index
        elif isinstance(operation, FlagMissing):
            values, first = np.array([0.0, 1.0]), index + 1
    results = transform.starting_at(first).apply(values)
    return pd.Series(results.tolist()).drop_duplicates(ignore_index=True)
