"""The training file shows which texts stand for a missing value.

A library never sees those texts, because a reader turned them into NaN before fitting.
"""

from dataclasses import replace
from typing import Any

from ..model import Column, ColumnType, Model
from ..model.grammar import parse_number
from ..tables.cells import pandas_tokens
from ..tables.tags import read_tags
from .options import ImportOptions


def with_missing_tokens(model: Model, options: ImportOptions) -> Model:
    """Add the file's missing tokens, so that generated code reads them as the user's reader did."""
    features, words = list(model.features), pandas_tokens(model.columns)
    for index, cells in enumerate(options.cells_of(model.column_names)):
        if cells is not None and (found := _tokens(column := model.columns[index], cells, words)):
            tokens = tuple(dict.fromkeys([*column.missing_tokens, *sorted(found)]))
            features[index] = features[index].with_source(missing_tokens=tokens)
    return replace(model, features=tuple(features))


def _tokens(column: Column, cells: Any, words: set[str]) -> set[str]:
    found = {token.text for token in read_tags(cells).tokens}
    if cells.dtype.kind == "O":
        found |= words.intersection(cells.unique())
    if column.type is ColumnType.NUMBER:  # to the library, a token such as -999 was a number
        found = {text for text in found if parse_number(text) is None}
    return found.difference(column.categories)
