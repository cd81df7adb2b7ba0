"""All symbolic tables share this base class, which refuses any method that it does not know."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from . import arithmetic, cleaning, values
from .values import Value, refuse, refuse_across_rows, refuse_branching

Cells = NDArray[np.object_]
"""An array of Values and constants, shaped (1,) or (1, columns). That row stands for every row."""

FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""The symbolic version of each supported function of NumPy, pandas and other libraries."""

REDUCTIONS = ("sum", "mean", "min", "max", "prod", "any", "all")
_ACROSS_ROWS = frozenset(
    "agg aggregate argsort bfill corr count cumcount cummax cummin cumprod cumsum describe diff "  # noqa: SIM905
    "drop_duplicates dropna duplicated ewm expanding factorize ffill groupby head interpolate "
    "max mean median merge min mode nanmax nanmean nanmedian nanmin nanpercentile nanstd nunique "
    "pct_change percentile qcut quantile query rank rolling sample shift skew sort sort_values "
    "std sum tail unique value_counts var".split()
)


def refuse_function(name: str) -> Any:
    if name in _ACROSS_ROWS:
        refuse_across_rows(name)
    refuse(f"it uses {name}, which has no exact equivalent in generated code")


class _AllRows:
    """This stands for the number of rows and for the index. It can only size a new table."""

    def __index__(self) -> int:
        refuse_across_rows("the number of rows")

    __int__ = __float__ = __len__ = __index__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse_across_rows("the index")


ALL_ROWS: Any = _AllRows()


def is_all_rows(key: Any) -> bool:
    return key is Ellipsis or key is ALL_ROWS or (type(key) is slice and key == slice(None))


def row_of(cells: Sequence[Any]) -> Cells:
    return np.fromiter(cells, object, len(cells))[None]


def vector_of(cell: Any) -> Cells:
    return np.fromiter([cell], object, 1)


def cells_of(operand: Any) -> Cells:
    """A constant array keeps its NumPy scalars, whose types take part in promotion."""
    if isinstance(operand, Symbolic):
        return operand.checked_cells()
    if operand is ALL_ROWS:
        refuse_across_rows("the number of rows")
    if not np.ndim(operand):
        return row_of([operand]).reshape(())
    array = np.asarray(operand)
    return row_of(list(array.flat)).reshape(array.shape)


def for_each(function: Callable[..., Any], *operands: Cells) -> Cells:
    together = np.broadcast(*operands, np.zeros(()))
    if together.shape[:1] != (1,):
        refuse_across_rows("an array with an entry for each row")
    return row_of([function(*cells[:-1]) for cells in together]).reshape(together.shape)


class Symbolic(NDArrayOperatorsMixin):
    real: ClassVar[Any]
    """The class that this table stands for, and that `isinstance` takes it to be."""
    cells: Cells
    __pandas_priority__ = 5000  # pandas then leaves mixed arithmetic to us

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self).real

    def like(self, cells: Cells) -> Self:
        """Return a table of the same kind and labels, with these cells."""
        raise NotImplementedError

    def aligned(self, operand: Any) -> Cells:
        """Return an operand's cells, arranged so that they broadcast with this table's."""
        return cells_of(operand)

    def checked_cells(self) -> Cells:
        if self.cells.shape[:1] != (1,) or self.cells.ndim > 2:
            refuse_across_rows("reshaping the table")
        return self.cells

    def combine(self, function: Callable[..., Any], *operands: Any) -> Self:
        """Apply a function to the matching cells of some tables and constants."""
        return self.like(for_each(function, *map(self.aligned, operands)))

    def each(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Self:
        """Apply a function to each cell, as a Value."""

        def on_cell(cell: Any) -> Any:
            return function(values.as_value(cell), *arguments, **keywords)

        return self.combine(on_cell, self)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **keywords: Any) -> Any:
        (out,), mask = keywords.pop("out", [None]), keywords.pop("where", True)
        if method != "__call__" or keywords or ufunc.nout > 1 or ufunc.signature:
            refuse_function(f"{ufunc.__name__}.{method}".removesuffix(".__call__"))
        result = widest(operands).combine(lambda *x: arithmetic.apply(ufunc, *x), *operands)
        if out is None:
            return result
        if not isinstance(out, Symbolic):
            refuse_across_rows("an array with an entry for each row")
        return out.updated(result.combine(cleaning.where, mask, result, out))

    def updated(self, result: "Symbolic") -> Self:
        """Store the result of an in-place operator such as +=."""
        self.cells = result.cells
        return self

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        if function not in FUNCTIONS:
            refuse_function(function.__name__)
        return FUNCTIONS[function](*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(type(self).real, name):
            raise AttributeError(f"{type(self).real.__name__!r} object has no attribute {name!r}")
        if name.startswith("_"):
            self.__array__()
        return refuse_function(name)

    def __array__(self, *_: Any, **__: Any) -> Any:
        refuse("it gives its columns to a function that is unknown, or imported inside the step")

    def __bool__(self) -> bool:
        refuse_branching()

    def __float__(self) -> Any:
        refuse("it makes a Python number of a value: use NumPy's functions on whole columns")

    def __iter__(self) -> Any:
        refuse("it loops over the rows in Python: compute with whole columns")

    def __len__(self) -> int:
        refuse_across_rows("the number of rows")

    def __str__(self) -> str:
        refuse("it makes Python text of a value")

    def __hash__(self) -> int:
        refuse("it looks a value up in Python: give the dictionary to map")

    __int__ = __index__ = __float__

    def __copy__(self) -> Self:
        return self.like(self.cells.copy())

    def __deepcopy__(self, _: Any) -> Self:
        return self.__copy__()

    def copy(self, *_: Any, **__: Any) -> Self:
        return self.__copy__()

    @property
    def shape(self) -> tuple[Any, ...]:
        return (ALL_ROWS, *self.checked_cells().shape[1:])

    @property
    def ndim(self) -> int:
        return self.cells.ndim

    def round(self, decimals: int = 0) -> Self:
        return self.each(arithmetic.round_to, decimals)

    def __round__(self, decimals: int = 0) -> Self:
        return self.each(arithmetic.builtin_round, decimals)

    def reduce_rows(self, name: str, axis: Any, skips_missing: bool) -> Any:
        """Reduce the cells of each row to one."""
        if self.ndim == 1 or axis not in (1, -1, "columns"):
            return self._question(name, axis)
        cells = list(map(values.as_value, self.checked_cells()[0]))
        if name in ("any", "all"):
            flags = [cleaning.as_flag(each, name == "all" or not skips_missing) for each in cells]
            ufunc: Any = np.logical_or if name == "any" else np.logical_and
            return reduce(lambda a, b: arithmetic.apply(ufunc, a, b), flags)
        if name in ("min", "max"):
            ufunc = np.minimum if name == "min" else np.maximum
            return arithmetic.extreme(ufunc, cells, skips_missing)
        if name == "prod":
            factors = [cleaning.fill(each, 1) if skips_missing else each for each in cells]
            return reduce(lambda a, b: arithmetic.apply(np.multiply, a, b), factors)
        return (arithmetic.total if name == "sum" else arithmetic.mean)(cells, skips_missing)

    def _question(self, name: str, axis: Any) -> Any:
        """A step may check its input, as in `if X.isna().any().any(): raise`. See `running`."""
        first: Any = self.cells.flat[0]
        are_flags = all(isinstance(x, Value) and x.dtype == bool for x in self.cells.flat)
        if name not in ("any", "all", "sum") or not are_flags:
            refuse_across_rows(name)
        answer = first.scope.is_usual() == (name == "all")
        shape = () if axis is None else self.cells.shape[1:]
        return np.full(shape, answer, int if name == "sum" else bool)[()]


def widest(operands: Sequence[Any]) -> Symbolic:
    """Return the operand whose kind and labels the result takes."""
    tables = (each for each in operands if isinstance(each, Symbolic))
    return max(tables, key=lambda each: (each.real is not np.ndarray, each.ndim))
