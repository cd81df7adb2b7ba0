"""Each source library has a subclass of `LibraryPredictor`. This module has what they share."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ...importers import ImportOptions
from ...importers.sources import SavedModel
from ...model import UNSEEN, ColumnType, Feature, Model
from ...support.arrays import Bools, Floats, Ints


class LibraryAnswers(NamedTuple):
    outputs: Any = ()
    labels: Any = None
    classes: Any = ()
    """These are the library's own labels, in the order of the model's classes."""
    rows: Bools | Ints | slice = slice(None)
    """This selects the rows that the library answered."""


class LibraryPredictor(ABC):
    """A predictor holds one library's copy of a model."""

    takes_columnar = False
    """Whether the library gets a Polars or Arrow table as it is. A booster may crash on one."""

    def __init__(self, source: Any, model: Model, options: ImportOptions | None) -> None:
        """`source` is a fitted object or a SavedModel. `options` are the import's, if known."""
        self.model = model

    @classmethod
    def can_read(cls, saved: SavedModel) -> bool:
        """Say whether the installed release reads a file as the release that wrote it did."""
        return True

    @abstractmethod
    def predict(self, table: Any) -> LibraryAnswers:
        """Answer for a frame, an array or a sparse matrix of the model's columns, or raise."""

    @abstractmethod
    def on_rows(self, rows: Floats, like: Any) -> LibraryAnswers:
        """Answer for those encoded rows that the library accepts.

        `like` is the caller's data as `predict` takes it, or None.
        """


def with_column_names(table: Any, names: Any) -> Any:
    """Give a pandas frame the names that the library knows, as the import may have changed them."""
    return table.set_axis(list(names), axis=1) if hasattr(table, "iloc") else table


def has_named_categories(feature: Feature) -> bool:
    """Say whether the library knows the categories by name, rather than by their codes."""
    return not feature.is_number or bool(feature.categories and not feature.spans)


def is_unseen(feature: Feature, encoded: Floats) -> Bools:
    values = feature.read(encoded)
    return np.asarray((feature.codes(values) == UNSEEN) & ~np.isnan(values))


def category_column(feature: Feature, encoded: Floats) -> Any:
    """Return a pandas category column, in which all unseen values are one extra category."""
    import pandas as pd

    labels: list[Any] = (
        [False, True] if feature.type is ColumnType.BOOLEAN else list(feature.categories)
    )
    codes = feature.codes(encoded)
    if (unseen := is_unseen(feature, encoded)).any() and feature.type is not ColumnType.BOOLEAN:
        codes[unseen] = len(labels)
        last: Any = max(labels, default="")
        labels.append(last + ("!" if feature.type is ColumnType.TEXT else 1))
    return pd.Categorical.from_codes(codes, pd.Index(labels))
