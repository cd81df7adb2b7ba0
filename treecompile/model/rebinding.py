"""Moving formulas to other columns, whose categories may have other codes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..support.arrays import Floats
from .cells import encode_column
from .columns import Column
from .expressions import Expression, call, column, column_index
from .features import Formula
from .lookups import LookupTable


class Rebinding:
    """Rewrites a formula so that it computes the same value from new columns."""

    def __init__(self, positions: Sequence[int], encodings: Mapping[int, Floats]) -> None:
        """Take each old column's new position, and the new encoding of each of its codes."""
        self._positions, self._encodings = positions, encodings
        self._tables: dict[object, LookupTable] = {}

    @classmethod
    def by_text(
        cls, old: Sequence[Column], new: Sequence[Column], positions: Sequence[int]
    ) -> "Rebinding":
        """Match categories by their text. The new columns must have all the old categories."""
        encodings = {
            at: encode_column(new[position], list(before.categories))
            for at, (before, position) in enumerate(zip(old, positions, strict=True))
            if before.categories and before.categories != new[position].categories
        }
        return cls(positions, encodings)

    def __call__(self, formula: Formula) -> Formula:
        return replace(formula, expression=self._moved(formula.expression))

    def _moved(self, term: Any) -> Any:
        if not isinstance(term, Expression):
            return term
        if (index := column_index(term)) is not None:
            return column(self._positions[index])
        arguments: list[Any] = list(term.arguments)
        if term.operation == "lookup":
            arguments[0] = self._recoded(arguments[0], tuple(map(column_index, arguments[2:])))
        return call(term.operation, *map(self._moved, arguments))

    def _recoded(self, table: LookupTable, columns: tuple[int | None, ...]) -> LookupTable:
        if self._encodings.keys().isdisjoint(columns):
            return table
        if (table, columns) not in self._tables:
            keys = table.keys.copy()
            for codes, index in zip(keys.T, columns, strict=True):
                if index is not None and index in self._encodings:
                    is_code = ~np.isnan(codes)
                    codes[is_code] = self._encodings[index][codes[is_code].astype(int)]
            self._tables[table, columns] = LookupTable(keys, table.values)
        return self._tables[table, columns]
