"""Encoded rows are turned into a table with the types that a Pipeline was fitted on."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...analysis.clauses import has_bins
from ...model import NONE, ColumnType, Model
from ...model.cells import decode_column
from ...model.dates import as_datetimes
from ...model.expressions import parts
from ...model.features import Formula
from ...support.arrays import Bools, Floats
from ...support.names import are_placeholders
from .predictor import has_named_categories


class CategoryDtype(Enum):
    """A table can hold categories in these ways. A model does not record which one was used."""

    CATEGORIES = auto()
    """All are pandas categories, which XGBoost and LightGBM need."""
    TEXT_CATEGORIES = auto()
    """Only text is held as pandas categories."""
    PLAIN = auto()
    OBJECTS = auto()
    """Even numbers are held as Python objects."""


@dataclass(frozen=True, eq=False)
class TableForm:
    """One way to hold a model's columns: the container, the types, and the missing cells."""

    model: Model
    float_types: list[np.dtype[Any]]
    """This has the float type of each column."""
    is_sparse: bool
    known_missing: set[str | None]
    """The Pipeline may expect these ways to write a missing cell, besides NaN."""
    category_dtype: CategoryDtype
    is_array: bool = False
    none_columns: frozenset[int] = frozenset()
    """In these columns a missing cell is None, and not NaN."""

    @classmethod
    def of(cls, model: Model, fitted: Any, like: Any) -> "TableForm":
        """`like` is the caller's frame, array or sparse matrix of the model's columns, or None."""
        rounded = _rounded_in_formulas(model)
        types = [_float_type(model, at, rounded.get(at)) for at in range(len(model.columns))]
        # A column that no split reads can still widen the type in which a step computes.
        used = set(model.used_columns)
        narrowest = min((types[index] for index in used), default=np.dtype("f8"))
        given = getattr(like, "dtypes", [getattr(like, "dtype", narrowest)] * len(types))
        for index, dtype in enumerate(given):
            if index not in used and not model.features[index].categories:
                is_plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
                types[index] = np.result_type(dtype if is_plain else "f8", "f2")
        are_sparse = like is not None and all(isinstance(x, pd.SparseDtype) for x in given)
        is_sparse, steps = sparse.issparse(like) or are_sparse, _estimators_in(fitted)
        return cls(model, types, is_sparse, _missing_cells(steps), _likely_category_dtype(steps))

    def largest_numbers(self, limit: float) -> Floats:
        return np.array([min(float(np.finfo(each).max), limit) for each in self.float_types])

    def changes_missing(self, rows: Floats) -> Bools:
        """Mark the rows with a number that its float type rounds into or out of a missing span."""
        is_changed = np.zeros(len(rows), dtype=bool)
        columns = zip(self.model.features, self.float_types, rows.T, strict=False)
        for feature, dtype, cells in columns:
            if feature.missing_spans:
                narrowed = cells.astype(dtype).astype(np.float64)
                is_changed |= np.isnan(feature.read(cells)) != np.isnan(feature.read(narrowed))
        return is_changed

    def table(self, rows: Floats) -> Any:
        names = self.model.column_names
        labels = range(len(names)) if are_placeholders(names) else names
        frame = pd.DataFrame({x: self._column(at, rows[:, at]) for at, x in enumerate(labels)})
        if self.is_sparse:
            matrix = sparse.csr_matrix(frame.to_numpy(np.result_type("f4", *self.float_types)))
            stored = {x: pd.SparseDtype(matrix.dtype, 0) for x in labels}
            return matrix if self.is_array else frame.astype(stored)
        return frame.to_numpy() if self.is_array else frame

    def _column(self, index: int, encoded: Floats) -> "pd.Series[Any]":
        feature, is_missing = self.model.features[index], np.isnan(encoded)
        if feature.type is ColumnType.DATE:
            return pd.Series(as_datetimes(encoded))
        cells = decode_column(feature.column, encoded)
        if feature.type is ColumnType.BOOLEAN:
            cells = np.array([False, True, 2], dtype=object)[feature.codes(encoded)]
        tokens = (each for each in feature.column.missing_tokens if each in self.known_missing)
        missing: Any = next(tokens, None if index in self.none_columns else np.nan)
        as_category = self.category_dtype is CategoryDtype.CATEGORIES or (
            self.category_dtype is CategoryDtype.TEXT_CATEGORIES and not feature.is_number
        )
        is_category = feature.categories and has_named_categories(feature) and not self.is_sparse
        if is_category and as_category and missing is np.nan:
            present = cells[~is_missing].tolist()
            if feature.is_number and all(value.is_integer() for value in present):
                return pd.Series(pd.Categorical(cells, sorted(set(map(int, present)))))
            return pd.Series(pd.Categorical(np.where(is_missing, np.nan, cells)))
        as_objects = missing is None or self.category_dtype is CategoryDtype.OBJECTS
        if feature.is_number and not as_objects:
            return pd.Series(encoded.astype(self.float_types[index]))
        return pd.Series(np.where(is_missing, np.array(missing, dtype=object), cells), dtype=object)


def _rounded_in_formulas(model: Model) -> dict[Any, bool]:
    """Say, for each column that formulas read, whether they always round it to float32 first."""
    bare: Counter[Any] = Counter()
    formulas = (each.source for each in model.features if isinstance(each.source, Formula))
    for part in (part for formula in formulas for part in parts(formula.expression)):
        inner: Any = part.arguments[0] if part.arguments else None
        if part.operation == "column":
            bare[inner] += 1
        elif part.operation == "float32" and getattr(inner, "operation", "") == "column":
            bare[inner.arguments[0]] -= 1
    return {column: not count for column, count in bare.items()}


def _float_type(model: Model, index: int, is_rounded: bool | None) -> np.dtype[Any]:
    """Return the narrowest float type whose rounding is folded into the tests of a column."""
    feature, forest = model.features[index], model.forest
    has_points = any(low == high for low, high in feature.category_spans + feature.missing_spans)
    if has_points or is_rounded is False:
        return np.dtype("f8")
    cuts = forest.threshold[(forest.feature == index) & (forest.category_set == NONE)]
    if has_bins(feature):  # a step compared the number with their ends before the trees rounded it
        cuts = np.append(cuts, [high for _, high in feature.spans])
    if not (cuts := cuts[np.isfinite(cuts)]).size:
        cuts = np.array([high for _, high in feature.spans + feature.missing_spans])
    for dtype in map(np.dtype, ("f2", "f4") if cuts.size else ()):
        if (cuts.astype(dtype) < np.nextafter(cuts, np.inf).astype(dtype)).all():
            return dtype
    return np.dtype("f4" if feature.column.float32 or (is_rounded and not cuts.size) else "f8")


def _estimators_in(fitted: Any) -> list[Any]:
    """Return a fitted object, and every step and member that it holds at any depth."""
    pending, seen, found = [fitted], set(), []
    while pending:
        if id(each := pending.pop()) in seen:
            continue
        seen.add(id(each))
        if isinstance(each, list | tuple):
            pending += each
        elif hasattr(each, "get_params") and not isinstance(each, type):
            found.append(each)
            pending += vars(each).values()
    return found


def _missing_cells(estimators: list[Any]) -> set[str | None]:
    """Return the texts that any step takes as missing, and None if a step was fitted on None."""
    values = [getattr(each, "missing_values", 0) for each in estimators]
    known = (x for each in estimators for own in getattr(each, "categories_", ()) for x in own)
    return {x for x in values if isinstance(x, str | None)} | {x for x in known if x is None}


def _likely_category_dtype(estimators: list[Any]) -> CategoryDtype:
    """XGBoost and LightGBM need pandas categories. Other steps are written for plain columns."""
    is_needed = any(hasattr(x, "get_booster") or hasattr(x, "booster_") for x in estimators)
    return CategoryDtype.CATEGORIES if is_needed else CategoryDtype.PLAIN
