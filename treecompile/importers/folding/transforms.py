"""A Transform describes what preprocessing does to one column. Bisection reverses it.

Every operation is monotone or constant, except on a few *special* values that it lists, such as an
imputer's missing value or an encoder's categories. All other values are *ordinary*.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...model import NONE
from ...model.expressions import Expression
from ...support.arrays import Bools, Floats, Ints
from ...support.doubles import last_true, through_float32
from ...support.errors import UnsupportedError
from ..documents import as_python

Values = NDArray[Any]
"""An array of doubles, or of objects if some may be text or None."""

DOUBLE, SINGLE, OBJECT = np.dtype(np.float64), np.dtype(np.float32), np.dtype(object)
LARGEST = float(np.finfo(np.float64).max)


def is_nan(value: object) -> bool:
    return isinstance(value, float | np.floating) and math.isnan(value)


def as_key(value: Any) -> Hashable:
    """Return a plain Python value. Any NaN becomes `math.nan`, as a dict finds NaN by identity."""
    return math.nan if is_nan(value) else as_python(value)


def plain(value: Any) -> Any:
    """Do as `as_key`, and also turn None and pandas.NA into NaN."""
    return math.nan if value is None or type(value).__name__ == "NAType" else as_key(value)


def missing_forms(specials: Iterable[Any]) -> list[Any]:
    """Return the missing cells that steps with these special values expect: NaN, None or both."""
    values = list(specials)
    if not any(value is None for value in values):
        return [math.nan]
    return [None, math.nan] if any(map(is_nan, values)) else [None]


def none_unlike_nan(name: str) -> UnsupportedError:
    return UnsupportedError(
        f"the pipeline tells None from NaN in column {name!r}, but generated code takes both as "
        "missing: write every missing value as NaN, and fit it again"
    )


def float_type(dtype: DTypeLike) -> np.dtype[Any]:
    """Return the type in which a step computes on values of this type."""
    return np.dtype(dtype) if np.dtype(dtype).kind == "f" else DOUBLE


class ColumnOperation:
    specials: tuple[Any, ...] = ()
    """The values that it handles specially. A pair of numbers stands for a span."""

    def apply(self, values: Values) -> Values:
        return values

    def apply_ordinary(self, values: Values) -> Values:
        """Apply the operation as if none of the values were special."""
        return self.apply(values)


@dataclass(frozen=True, eq=False)
class Monotone(ColumnOperation):
    """This computes `function(values, *arguments)` in `dtype`. It may rise or fall, and be flat.

    The arguments are NumPy scalars, and `stack` replaces them with arrays.
    """

    function: Callable[..., Values]
    dtype: np.dtype[Any]
    arguments: Sequence[Any] = ()
    is_inexact: bool = False
    """Whether rounding errors can put the results of nearby numbers out of order."""

    def apply(self, values: Values) -> Values:
        result = self.function(np.asarray(values, self.dtype), *self.arguments)
        return np.asarray(np.asarray(result, self.dtype), np.float64)


TO_FLOAT32 = Monotone(np.positive, SINGLE)


@dataclass(frozen=True, eq=False)
class _OnMissing(ColumnOperation):
    specials: tuple[Any, ...] = field()
    """The values that stand for missing."""

    def is_missing(self, values: Values) -> Bools:
        # NaN always counts: an imputer that is told of another missing value raises on NaN.
        found = np.asarray(values != values, dtype=bool)
        for missing in self.specials:
            found |= values == missing
        return found


@dataclass(frozen=True, eq=False)
class FillMissing(_OnMissing):
    value: Any
    refuses_infinity: bool = False

    def apply(self, values: Values) -> Values:
        filled = values.astype(values.dtype if isinstance(self.value, int | float) else object)
        filled[self.is_missing(values)] = self.value
        return filled

    def apply_ordinary(self, values: Values) -> Values:
        return values


class FlagMissing(_OnMissing):
    def apply(self, values: Values) -> Values:
        return self.is_missing(values).astype(np.float64)

    def apply_ordinary(self, values: Values) -> Values:
        return np.zeros(len(values))


@dataclass(frozen=True, eq=False)
class Encode(ColumnOperation):
    """This replaces a category with its code, and any other value with the code `unseen`."""

    codes: Mapping[Hashable, int]
    unseen: int

    @cached_property
    def specials(self) -> tuple[Any, ...]:  # type: ignore[override]
        return tuple(self.codes)

    def apply(self, values: Values) -> Values:
        codes = [self.codes.get(as_key(value), self.unseen) for value in values.tolist()]
        return np.array(codes, dtype=np.int64)

    def apply_ordinary(self, values: Values) -> Values:
        return np.full(len(values), self.unseen)


@dataclass(frozen=True, eq=False)
class CodeMap(ColumnOperation):
    """This replaces a code with one output of an encoder. A code that is not listed gives 0."""

    n_codes: int
    codes: Ints
    outputs: Values

    def apply(self, values: Values) -> Values:
        table = np.zeros(self.n_codes, np.result_type(self.outputs, DOUBLE))
        table[self.codes] = self.outputs
        return np.asarray(table[values])


class DropZeros(ColumnOperation):
    """This stores values in a sparse matrix, where a zero is absent in all later steps."""

    specials = (0.0,)


Memo = dict[ColumnOperation, Values]
"""The result of each Encode on some cells, which all the outputs of an encoder can share."""


@dataclass(frozen=True)
class Transform:
    """One of the user's columns or a formula, and the operations applied to it so far."""

    column: int
    """The column's position. The formulas of a Preprocessing are numbered after its columns."""
    operations: tuple[ColumnOperation, ...] = ()
    dtype: np.dtype[Any] = DOUBLE
    """The type in which the library holds the result. It decides the precision of later steps."""

    def then(self, operation: ColumnOperation, dtype: DTypeLike | None = None) -> "Transform":
        result_type = self.dtype if dtype is None else np.dtype(dtype)
        return Transform(self.column, (*self.operations, operation), result_type)

    def before(self, index: int) -> "Transform":
        """Return the transform that has only the operations before this index."""
        return Transform(self.column, self.operations[:index])

    def starting_at(self, index: int) -> "Transform":
        return Transform(self.column, self.operations[index:], self.dtype)

    def dense(self) -> "Transform":
        kept = tuple(each for each in self.operations if not isinstance(each, DropZeros))
        return replace(self, operations=kept)

    def has(self, *kinds: type[ColumnOperation]) -> bool:
        return any(isinstance(each, kinds) for each in self.operations)

    @property
    def is_discrete(self) -> bool:
        """Whether all ordinary cells give the same value."""
        return self.has(Encode, FlagMissing)

    @property
    def sign(self) -> Ints:
        """The direction: -1 if the result falls as ordinary cells rise, and otherwise 1."""
        first, last = self.apply_ordinary(np.array([[-LARGEST], [LARGEST]]))
        return np.where(first > last, -1, 1)

    def apply(self, cells: Values, memo: Memo | None = None) -> Values:
        """Return the result for each cell, or NaN where it is absent from a sparse matrix."""
        memo = {} if memo is None else memo
        values, is_absent = cells, np.zeros(len(cells), dtype=bool)
        for operation in self.operations:
            if isinstance(operation, DropZeros):
                is_absent |= values == 0
            elif isinstance(operation, Encode):
                if operation not in memo:
                    memo[operation] = operation.apply(values)
                values = memo[operation]
            else:
                values = operation.apply(values)
        return np.where(is_absent, np.nan, values) if is_absent.any() else values

    def apply_ordinary(self, values: Floats) -> Floats:
        """Apply the monotone or constant function that this transform is on ordinary cells."""
        for index, operation in enumerate(self.operations):
            values = operation.apply_ordinary(values)
            if isinstance(operation, Encode | FlagMissing):
                # The result is now one value, which may be special to a later operation.
                return self.starting_at(index + 1).apply(values)
        return values

    def last_at_most(self, bounds: Floats) -> Floats:
        """Find the largest ordinary cell whose result, times `sign`, is at most each bound.

        The answer is NaN where there is no such cell.
        """
        if not self.has(Monotone):
            return bounds
        if self.operations == (TO_FLOAT32,):  # the usual case needs no bisection
            return through_float32(bounds)
        sign = self.sign
        # With "not above", a result that overflows into NaN does no harm at an infinite bound.
        return last_true(lambda cells: ~(sign * self.apply_ordinary(cells) > bounds), len(bounds))

    def pull_back(self, spans: Floats) -> Floats:
        """Return the non-empty spans of ordinary cells whose results lie in these spans."""
        if not self.has(Monotone) or not spans.size:
            return spans
        lows, highs = np.sort(self.sign * spans, axis=1).T
        before, last = np.split(self.last_at_most(np.append(np.nextafter(lows, -np.inf), highs)), 2)
        is_open = np.isnan(before) | (lows == -np.inf)
        first = np.where(is_open, -np.inf, np.nextafter(before, np.inf))
        is_reached = (first <= last) & (is_open | (before < np.inf))
        return np.column_stack([first[is_reached], last[is_reached]])


def stack(transforms: Sequence[Transform], owners: Ints) -> Iterator[tuple[Bools, Transform]]:
    """Join transforms that differ only in their arguments, so that one bisection serves them all.

    `owners` gives the transform of each of some values; none may be discrete. For each group, this
    yields which values it has, and one transform whose arguments have an entry for each of those.
    """
    groups: dict[Hashable, dict[int, list[Monotone]]] = {}
    for index in np.unique(owners).tolist():
        chain = [each for each in transforms[index].operations if isinstance(each, Monotone)]
        key = tuple((type(op), op.function, op.dtype, *map(type, op.arguments)) for op in chain)
        groups.setdefault(key, {})[index] = chain
    for chains in groups.values():
        is_member = np.isin(owners, list(chains))
        rows = np.searchsorted(list(chains), owners[is_member])
        operations = []
        for same in zip(*chains.values(), strict=True):
            arguments = zip(*(each.arguments for each in same), strict=True)
            arrays = [np.array(numbers)[rows] for numbers in arguments]
            operations.append(replace(same[0], arguments=arrays) if arrays else same[0])
        yield is_member, Transform(NONE, tuple(operations))


def compute(
    transforms: Sequence[Transform], dtype: np.dtype[Any], function: Any, *arguments: Any
) -> list[Transform]:
    """Apply a monotone function to each. An argument is one number for all, or one for each."""
    numbers = (np.broadcast_to(argument, len(transforms)) for argument in arguments)
    return [
        transform.then(Monotone(function, dtype, own), dtype)
        for transform, *own in zip(transforms, *numbers, strict=True)
    ]


@dataclass(eq=False)
class Preprocessing:
    """Everything that happens to the user's table before the trees see it."""

    names: Sequence[str]
    """The names of the user's columns."""
    outputs: list[Transform] = field(default_factory=list)
    """The transform of each feature of the final model."""
    intermediates: list[Transform] = field(default_factory=list)
    """The outputs of earlier steps. Those that are dropped still tell the types of columns."""
    read: set[int] = field(default_factory=set)
    """The columns that some step or the final model is given. Nothing is known of the others."""
    formulas: dict[tuple[Expression, object], int] = field(default_factory=dict)
    """Each formula and its owner (see `derive`), with its number for Transform.column."""
    formula_names: dict[int, str] = field(default_factory=dict)
    """The user's name for a formula, by its number."""
    dates: set[int] = field(default_factory=set)
    """The columns that are read as dates."""
    texts: dict[int, dict[str, int]] = field(default_factory=dict)
    """For each column that may be text, the codes that formulas have given its categories."""

    def name_of(self, column: int) -> str:
        """Return the name of a column or a formula, for messages."""
        is_column = column < len(self.names)
        return (
            self.names[column] if is_column else self.formula_names.get(column, "a derived feature")
        )
