"""A step may assign to the rows of a mask, as in `df.loc[is_late, "debt"] *= 2`."""

from typing import Any

from numpy.lib.mixins import NDArrayOperatorsMixin

from .symbolic import Symbolic, is_all_rows
from .values import FLAG, common_type, refuse_across_rows, term

_METHODS = ("abs", "astype", "clip", "fillna", "map", "replace", "round")


class MaskedRows(NDArrayOperatorsMixin):
    """A result for the rows of a mask. It can only be assigned to those same rows."""

    def __init__(self, mask: Symbolic, whole: Symbolic) -> None:
        self._mask, self._whole = mask, whole

    def __array_ufunc__(
        self, ufunc: Any, method: str, *operands: Any, out: Any = None
    ) -> "MaskedRows":
        return MaskedRows(self._mask, getattr(ufunc, method)(*map(self._operand, operands)))

    def __getattr__(self, name: str) -> Any:
        if name not in _METHODS:
            refuse_across_rows("picking rows")

        def call(*arguments: Any, **keywords: Any) -> MaskedRows:
            method = getattr(self._whole, name)
            return MaskedRows(self._mask, method(*map(self._operand, arguments), **keywords))

        return call

    def __bool__(self) -> bool:
        refuse_across_rows("picking rows")

    def _operand(self, given: Any) -> Any:
        if isinstance(given, Symbolic):  # the result would have all the rows again
            refuse_across_rows("picking rows")
        return for_rows(self._mask, given)


def for_rows(mask: Any, given: Any) -> Any:
    """Return what is assigned to the rows of a mask, as a table of all rows or a constant."""
    if not isinstance(given, MaskedRows):
        return given
    own = given._mask
    if not isinstance(mask, Symbolic) or (
        own is not mask and list(map(term, own.cells.flat)) != list(map(term, mask.cells.flat))
    ):
        refuse_across_rows("picking rows")
    return given._whole


def as_mask(rows: Any) -> Any:
    """Return the flags that select some rows, or True for all rows."""
    if is_all_rows(rows):
        return True
    if not isinstance(rows, Symbolic) or common_type(*rows.cells.flat) != FLAG:
        refuse_across_rows("picking rows")
    return rows
