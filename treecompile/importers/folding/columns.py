"""The uses of a column in the preprocessing show its type, categories and missing values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from ...model import NONE, Column, ColumnType, Feature, Span
from ...model.cells import encode_column
from ...support.arrays import Bools, Floats
from ...support.errors import ModelError, UnsupportedError
from .formulas import computed_columns
from .inversions import inversions_at_ends
from .tabulation import Replace, Staircase
from .transforms import (
    SINGLE,
    ColumnOperation,
    Encode,
    FillMissing,
    FlagMissing,
    Memo,
    Monotone,
    Preprocessing,
    Transform,
    Values,
    is_nan,
    missing_forms,
)


class FeatureUse(NamedTuple):
    """A feature of the final model, and the transform that computes it."""

    transform: Transform
    feature: Feature
    position: int

    def read(self, cells: Values, memo: Memo | None = None) -> Floats:
        """Return the cells as the final model's splits see them."""
        return self.read_result(self.transform.apply(cells, memo))

    def read_result(self, values: Values) -> Floats:
        return self.feature.read(encode_column(self.feature.column, values))

    @property
    def rounds_first(self) -> bool:
        """Whether a number is rounded to float32 before it is computed with or compared."""
        for operation in self.transform.operations:
            if isinstance(operation, Monotone | Encode):
                return isinstance(operation, Monotone) and operation.dtype == SINGLE
        return self.feature.column.float32


class SpecialValues(NamedTuple):
    """The results of `transform` that the next operation, or the final model, handles specially."""

    transform: Transform
    values: Sequence[Any]
    are_categories: bool
    """Whether they are categories. If not, they may stand for missing values."""
    shows_type: bool = True
    """Whether they show the column's type. If not, the column may be unable to hold them."""

    @property
    def texts(self) -> list[str]:
        return [value for value in self.values if isinstance(value, str)]

    def cell_spans(self) -> Floats:
        """Return the spans of cells that give the special numbers."""
        numbers = filter(_is_number, self.values)
        spans = [value if isinstance(value, tuple) else (value, value) for value in numbers]
        cells = self.transform.pull_back(np.array(spans, dtype=np.float64).reshape(-1, 2))
        return np.vstack([cells, inversions_at_ends(self.transform, spans)])


@dataclass(eq=False)
class ColumnUsage:
    name: str
    is_read: bool
    intermediates: list[Transform] = field(default_factory=list)
    uses: list[FeatureUse] = field(default_factory=list)
    formula_type: ColumnType | None = None
    """The type that formulas compute with, if they do."""
    texts: Sequence[str] | None = None
    """The categories that formulas look up. None if nothing says that the column is text."""
    inversions: list[Span] = field(default_factory=list)

    @cached_property
    def specials(self) -> list[SpecialValues]:
        """All the values that some step, formula or split treats specially."""
        found: dict[ColumnOperation, SpecialValues] = {}
        for transform in (*self.intermediates, *(use.transform for use in self.uses)):
            for index, operation in enumerate(transform.operations):
                if operation not in found and operation.specials:
                    found[operation] = SpecialValues(
                        transform.before(index),
                        operation.specials,
                        are_categories=isinstance(operation, Encode),
                        shows_type=not isinstance(operation, Replace),
                    )
                if isinstance(operation, Encode | FlagMissing):
                    break
        specials = [*found.values(), SpecialValues(Transform(NONE), self.texts or (), True)]
        for transform, feature, _ in self.uses:
            if not transform.is_discrete:
                categories = feature.category_spans if feature.is_number else feature.categories
                missing = feature.missing_spans + feature.column.missing_tokens
                specials.append(SpecialValues(transform, categories, are_categories=True))
                specials.append(SpecialValues(transform, missing, are_categories=False))
        return specials

    @cached_property
    def missing_cells(self) -> Values:
        """The forms of a missing cell that the preprocessing expects: NaN, None, or both."""
        return np.array(missing_forms(value for each in self.specials for value in each.values))

    @cached_property
    def type(self) -> ColumnType:
        if not self.is_read:
            return ColumnType.TEXT  # a text column accepts any cell
        direct = [use for use in self.uses if not use.transform.is_discrete]
        first_operations = {each.operations[0] for each in self.intermediates if each.operations}
        values = [value for each in self.specials if each.shows_type for value in each.values]
        values += [each.value for each in first_operations if isinstance(each, FillMissing)]
        has_text = any(isinstance(value, str) for value in values)
        if has_text or not all(use.feature.is_number for use in direct):
            self._check_text(direct)
            is_boolean = direct and all(use.feature.type is ColumnType.BOOLEAN for use in self.uses)
            return ColumnType.BOOLEAN if is_boolean else ColumnType.TEXT
        if self.formula_type or direct:
            return self.formula_type or ColumnType.NUMBER
        present = [value for value in values if value is not None and not is_nan(value)]
        if present and all(isinstance(value, bool) for value in present):
            return ColumnType.BOOLEAN
        return ColumnType.NUMBER if present or self.texts is None else ColumnType.TEXT

    def _check_text(self, direct: Sequence[FeatureUse]) -> None:
        telling = [each for each in self.specials if each.shows_type]
        if (
            self.formula_type
            or any(each.transform.has(Monotone) for each in telling)
            or any(use.feature.is_number for use in direct)
            or any(_is_number(value) for each in telling for value in each.values)
        ):
            raise UnsupportedError(
                f"the pipeline reads column {self.name!r} both as text and as "
                f"{self.formula_type or 'number'}s: give it one type before fitting"
            )

    def describe(self, thresholds: Floats) -> tuple[Feature, Values]:
        """Return the column's feature, given the thresholds on it, and a cell of each category."""
        if self.type is ColumnType.BOOLEAN:
            return Feature(Column(self.name, self.type, ("false", "true"))), np.array([0.0, 1.0])
        if self.type is ColumnType.DATE:
            return Feature(Column(self.name, self.type)), np.empty(0)
        is_text = self.type is ColumnType.TEXT
        return self._describe_text() if is_text else self._describe_numbers(thresholds)

    def _describe_text(self) -> tuple[Feature, Values]:
        known = {text for each in self.specials if each.are_categories for text in each.texts}
        texts = {text for each in self.specials for text in each.texts}
        others = np.array(sorted(texts - known), dtype=object)
        is_missing = self._act_as_missing(others)
        categories = sorted(known.union(others[~is_missing]))
        tokens = tuple(filter(None, others[is_missing]))
        column = Column(self.name, ColumnType.TEXT, tuple(categories), tokens)
        return Feature(column), np.array(categories, dtype=object)

    def _describe_numbers(self, thresholds: Floats) -> tuple[Feature, Values]:
        is_float32 = bool(self.uses) and all(use.rounds_first for use in self.uses)
        is_float32 = is_float32 and not self.formula_type
        column = Column(self.name, missing_tokens=self._number_tokens(), float32=is_float32)
        found = [(each.cell_spans(), each.are_categories) for each in self.specials if each.values]
        found.append((np.reshape(self.inversions, (-1, 2)), True))
        if not any(spans.size for spans, _ in found):
            return Feature(column), np.empty(0)
        pieces = cut_spans(np.vstack([spans for spans, _ in found]), thresholds)
        cells = np.array([_simplest(low, high) for low, high in pieces.tolist()], dtype=np.float64)
        known = np.vstack([np.empty((0, 2)), *(spans for spans, is_known in found if is_known)])
        is_missing = self._act_as_missing(cells) & ~(_is_covered(cells, known) & np.isfinite(cells))
        # Infinity cannot be a category. Imputers and encoders raise on it, so it need not be.
        is_category = ~is_missing & np.isfinite(cells)
        if not (is_missing | is_category).all() and any(
            x.transform.has(Replace, Staircase) for x in self.uses
        ):
            raise UnsupportedError(
                f"the pipeline treats infinity in {self.name!r} unlike both large numbers and "
                "missing values: replace it with NaN in the first step"
            )
        spans = pieces[is_category]
        feature = Feature(
            column,
            number_categories=tuple(cells[is_category].tolist()),
            spans=as_spans(spans) if (spans[:, 0] < spans[:, 1]).any() else (),
            missing_spans=as_spans(pieces[is_missing]),
        )
        return feature, cells[is_category]

    def _number_tokens(self) -> tuple[str, ...]:
        """Return the texts that stand for a missing number."""
        tokens = {token for use in self.uses for token in use.feature.column.missing_tokens}
        operations = (each for use in self.uses for each in use.transform.operations)
        for operation in (each for each in operations if isinstance(each, Replace)):
            for key, result in zip(operation.specials, operation.results, strict=True):
                if isinstance(key, str) and _is_number(result):
                    raise UnsupportedError(
                        f"the pipeline turns {key!r} in column {self.name!r} into a number, and "
                        "keeps its other cells: map every value, or clean the column before"
                    )
                if isinstance(key, str) and key and is_nan(result):
                    tokens.add(key)
        return tuple(sorted(tokens))

    def _act_as_missing(self, cells: Values) -> Bools:
        """Mark the cells that the final model cannot tell from a missing one."""
        is_same = np.ones(len(cells), dtype=bool)
        memo: Memo = {}
        for use in self.uses if len(cells) else ():
            values, missing = use.read(cells, memo), use.read(self.missing_cells)[0]
            is_same &= np.isnan(values) if np.isnan(missing) else values == missing
        return is_same


def column_usages(preprocessing: Preprocessing, features: Sequence[Feature]) -> list[ColumnUsage]:
    """Collect the uses of each column and then each formula. `features` are the final model's."""
    if len(features) != len(preprocessing.outputs):
        raise ModelError(
            f"the last step was fitted on {len(features)} columns, but is given "
            f"{len(preprocessing.outputs)}"
        )
    read = preprocessing.read
    usages = [ColumnUsage(name, index in read) for index, name in enumerate(preprocessing.names)]
    for index, codes in preprocessing.texts.items():
        usages[index].texts = list(codes)
    for (formula, _), index in preprocessing.formulas.items():
        name = preprocessing.name_of(index)
        usages.append(ColumnUsage(name, is_read=True, formula_type=ColumnType.NUMBER))
        for column in computed_columns(formula):
            usages[column].formula_type = ColumnType.NUMBER
    for index in preprocessing.dates:
        usages[index].formula_type = ColumnType.DATE
    for transform in preprocessing.intermediates:
        # The special values of a Replace matter only if the final model reads its result.
        kept = takewhile(lambda each: not isinstance(each, Replace), transform.operations)
        usages[transform.column].intermediates.append(replace(transform, operations=tuple(kept)))
    for index, transform in enumerate(preprocessing.outputs):
        usages[transform.column].uses.append(FeatureUse(transform, features[index], index))
    return usages


def cut_spans(spans: Floats, thresholds: Floats) -> Floats:
    """Cut spans into disjoint, ordered pieces, at each span's ends and at each threshold."""
    ends = np.concatenate([spans[:, 1], thresholds])
    lows = np.union1d(spans[:, 0], np.nextafter(ends[ends < np.inf], np.inf))
    highs = np.append(np.nextafter(lows[1:], -np.inf), np.inf)
    return np.column_stack([lows + 0.0, highs + 0.0])[_is_covered(lows, spans)]  # avoids -0.0


def as_spans(spans: Floats) -> tuple[Span, ...]:
    return tuple((low, high) for low, high in spans.tolist())


def _is_covered(values: Floats, spans: Floats) -> Bools:
    begun = np.searchsorted(np.sort(spans[:, 0]), values, side="right")
    return np.asarray(begun > np.searchsorted(np.sort(spans[:, 1]), values, side="left"))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | tuple) and not is_nan(value)


def _simplest(low: float, high: float) -> float:
    """Return a number with few digits that can stand for a span, near its end that is nearer 0."""
    near = min(max(0.0, low), high)
    if not math.isfinite(near):
        return near
    whole = float(math.ceil(near) if near > 0 else math.floor(near))
    rounded = (float(f"{near:.{digits}g}") for digits in range(1, 17))
    return next((each for each in (whole, *rounded) if low <= each <= high), near)
