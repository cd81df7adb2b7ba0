"""A model's features: what its splits test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.errors import ModelError
from ..support.limits import MAX_CATEGORIES, MAX_OPERATIONS, check_limit
from .columns import UNSEEN, Column, ColumnType, is_text
from .expressions import Expression, column_index, parts
from .lookups import LookupTable
from .operations import compute

Span = tuple[float, float]
"""A closed range of numbers."""


@dataclass(frozen=True)
class Formula:
    """A derived feature: a number computed from columns with lookups and FEATURE_OPERATIONS."""

    name: str
    expression: Expression

    def __post_init__(self) -> None:
        check_limit(sum(1 for _ in parts(self.expression)), MAX_OPERATIONS, "terms in a formula")
        if not is_text(self.name) or not self.columns:
            raise ModelError(f"formula {self.name!r} has no valid name, or reads no column")
        terms = (term for part in parts(self.expression) for term in part.arguments)
        if any(term != term for term in terms):
            raise ModelError(f"formula {self.name!r} has a constant that is not a number")

    @cached_property
    def columns(self) -> set[Any]:
        """The positions of the columns that it reads."""
        return {part.arguments[0] for part in parts(self.expression) if part.operation == "column"}

    @cached_property
    def lookups(self) -> list[tuple[LookupTable, int, list[Expression]]]:
        """The table, the position in its rows, and the keys of each lookup."""
        found: list[Any] = [x.arguments for x in parts(self.expression) if x.operation == "lookup"]
        return [(table, position, keys) for table, position, *keys in found]

    def fault(self, columns: Sequence[Column]) -> str | None:
        """Say what is wrong with this formula over these columns, or return None."""
        if not all(0 <= at < len(columns) for at in self.columns):
            return "reads a column that the model does not have"

        def n_codes(term: Any) -> int | None:
            at = column_index(term)
            return None if at is None or columns[at].is_ordered else len(columns[at].categories)

        computing = (x.arguments for x in parts(self.expression) if x.operation != "lookup")
        if any(n_codes(term) is not None for term in chain([self.expression], *computing)):
            return "computes with a column that is not numeric"
        for table, position, keys in self.lookups:
            if len(keys) != table.keys.shape[1] or not 0 <= position < table.values.shape[1]:
                return "does not match the shape of its lookup table"
            for count, known in zip(map(n_codes, keys), table.known_keys, strict=True):
                if count is not None and ((known < 0) | (known >= count) | (known % 1 > 0)).any():
                    return "looks up a category that its column does not have"
        return None


@dataclass(frozen=True)
class Feature:
    """A column or a formula, and how the splits see its value."""

    source: Column | Formula
    number_categories: tuple[float, ...] = ()
    """The numbers that set tests can list, in ascending order."""
    spans: tuple[Span, ...] = ()
    """For each of `number_categories`, the range of numbers that is read as it.

    This is empty if a number must equal its category.
    """
    missing_spans: tuple[Span, ...] = ()
    """Numbers that count as missing, in ascending order."""

    def __post_init__(self) -> None:
        check_limit(len(self.number_categories), MAX_CATEGORIES, f"categories in {self.name!r}")
        if fault := self._fault():
            raise ModelError(f"feature {self.name!r} {fault}")

    def _fault(self) -> str | None:
        numbers = self.number_categories
        if not (numbers or self.spans or self.missing_spans):
            return None
        if not self.is_number:
            return "is not numeric, but has numbers as categories or ranges"
        if not all(isinstance(x, int | float) and math.isfinite(x) for x in numbers):
            return "has a category that is not a finite number"
        if self.spans and len(self.spans) != len(numbers):
            return "does not have one span for each category"
        if not (_ascending(self.category_spans) and _ascending(self.missing_spans)):
            return "has categories or ranges that overlap or are out of order"
        pairs = zip(self.category_values, self.category_spans, strict=True)
        if not all(low <= value <= high for value, (low, high) in pairs):
            return "has a category outside its own span"
        return None

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def column(self) -> Column:
        """The feature's column. For a formula, this is a numeric column with the formula's name."""
        return self.source if isinstance(self.source, Column) else Column(self.name)

    @property
    def type(self) -> ColumnType:
        return self.column.type

    @property
    def is_number(self) -> bool:
        return self.type is ColumnType.NUMBER

    @property
    def categories(self) -> tuple[str, ...] | tuple[float, ...]:
        """The categories that the codes in a set test refer to."""
        return self.number_categories or self.column.categories

    @cached_property
    def category_values(self) -> Floats:
        """The encoded value of each category."""
        if self.is_number:
            return np.array(self.number_categories, dtype=np.float64)
        return np.arange(len(self.categories), dtype=np.float64)

    @cached_property
    def category_spans(self) -> tuple[Span, ...]:
        """For each category, the encoded values that are read as it."""
        return self.spans or tuple((value, value) for value in self.category_values.tolist())

    def with_source(self, **changes: Any) -> "Feature":
        """Return this feature with some fields of its column or formula replaced."""
        return replace(self, source=replace(self.source, **changes))

    def read(self, encoded: Floats) -> Floats:
        """Apply the spans: a value in a missing span becomes NaN, and any other its category."""
        values = encoded
        if self.spans:
            code = _span_holding(encoded, self.spans)
            values = np.where(code == UNSEEN, values, self.category_values[code])
        if self.missing_spans:
            values = np.where(_span_holding(encoded, self.missing_spans) == UNSEEN, values, np.nan)
        return values

    def codes(self, values: Floats) -> Ints:
        """Return the code of each value that `read` gave. A missing value is UNSEEN here."""
        known = self.category_values
        if not known.size:
            return np.full(values.shape, UNSEEN)
        code = np.searchsorted(known, values).clip(max=known.size - 1)
        return np.where(known[code] == values, code, UNSEEN)


def feature_values(
    features: Sequence[Feature], index: int, encoded: Floats, known: dict[Any, Any] | None = None
) -> Floats:
    """Compute one feature of some encoded rows, as the splits see it.

    Calls on the same rows can share a dictionary `known`, to search each lookup table only once.
    """
    feature = features[index]
    if isinstance(feature.source, Column):
        return feature.read(encoded[:, index])
    known = {} if known is None else known
    known |= {at: encoded[:, at] for at in feature.source.columns}
    return feature.read(compute(feature.source.expression, known))


def _ascending(spans: tuple[Span, ...]) -> bool:
    return all(low <= high for low, high in spans) and all(
        first[1] < second[0] for first, second in pairwise(spans)
    )


def _span_holding(values: Floats, spans: tuple[Span, ...]) -> Ints:
    lows, highs = np.array(spans, dtype=np.float64).T
    index = np.searchsorted(lows, values, side="right") - 1
    return np.where((index >= 0) & (values <= highs[index]), index, UNSEEN)
