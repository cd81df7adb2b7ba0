"""Reading a table with no model to go by: each column's type comes from its cells."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..model.files import PathLike
from .cells import Texts
from .numbers import read_numbers
from .options import ReadOptions
from .provenance import Cleaning, record
from .sources import read_batches


def read_table(
    source: PathLike, options: ReadOptions | None = None, **keywords: Any
) -> pd.DataFrame:
    """Read a CSV, TSV, gzip, Parquet or xlsx file, or stdin for "-". Keywords are ReadOptions.

    Numbers come as int64, or as float64 if any is missing or has a fraction. All else is trimmed
    text, booleans and dates included. Missing cells are NaN. What was trimmed or taken as missing
    travels with each `frame[name]` (in `attrs`), for `describe_column` to put in its Feature.

    A column of numbers with a stray word comes as text, so that it can still be dropped or made
    categorical: `describe_column` and `refuse_stray_text` report the word and its row.
    """
    options = replace(options or ReadOptions(), **keywords)
    raw = pd.concat(read_batches(source, options), ignore_index=True)
    columns: dict[str, Any] = {}
    cleanings = {}
    for name in raw.columns:
        texts = Texts.of(name, raw[name])
        numbers = read_numbers(texts.levels, options.decimal or ".", options.missing)
        if numbers.is_word.any():
            marks = {"", "?", *options.missing}
            levels = [None if text in marks else text for text in texts.trimmed]
            columns[name] = np.array(levels, dtype=object)[texts.codes]
            found = tuple(sorted(marks.intersection(texts.trimmed) - {""}))
            cleanings[name] = Cleaning(texts.trimmed != texts.levels, found)
        else:
            is_whole = (numbers.values == numbers.values.round()).all()
            columns[name] = numbers.values.astype(np.int64 if is_whole else float)[texts.codes]
            cleanings[name] = Cleaning(False, numbers.marks)
    frame = pd.DataFrame(columns)
    record(frame, cleanings)
    return frame
