"""Tables for looking up the ranks of a block of rows, one dictionary at a time.

A model such as CatBoost's has hundreds of derived features that are all lookups. The stack has no
room for a block of their values, so the scan finds each one's ranks just when it needs them.
"""

import math
from collections import defaultdict
from typing import Any

import numpy as np

from ....lowering.ranks import Ranking
from ....model.expressions import Expression, Term, column_index, parts
from ..formulas import Formulas
from ..literals import DOUBLE, CArray, unsigned_type

_MOST_DIGITS = 48  # each takes up to 4 bytes of stack for each row


class _UnsuitableError(Exception):
    """A derived feature is more than a lookup of ranks by the row's own columns."""


class BlockLookups:
    """A *key* is a digit that is computed for each row first, or a test for a range of numbers."""

    def __init__(self, formulas: Formulas, ranking: Ranking) -> None:
        self._formulas, self._steps = formulas, formulas.derivation.steps
        self._ranking = ranking
        self.digits: dict[str, int] = {}
        """The C expression of each digit, with its position."""
        self._keys: list[str] = []
        self._searches: list[str] = []
        self._largest_digit = self._largest_key = 0
        readers: dict[Expression, list[tuple[int, int]]] = defaultdict(list)
        for at, source in enumerate(ranking.inputs):
            if (step := self._steps.get(f"feature_{source.feature}")) is None:
                continue
            search, position = step.arguments if step.operation == "item" else (step, 0)
            search, ranks = self._resolved(search), ranking.keys(np.arange(len(source.edges)))
            if not source.is_plain or not np.array_equal(source.edges, ranks):
                raise _UnsuitableError
            readers[search].append((at, int(str(position))))
        for search, reading in readers.items():
            self._add_search(search, reading)
        self._readers = np.concatenate(list(readers.values()))

    @classmethod
    def of(cls, formulas: Formulas | None, ranking: Ranking) -> "BlockLookups | None":
        try:
            return cls(formulas, ranking) if formulas else None
        except _UnsuitableError:
            return None

    @property
    def digit_type(self) -> str:
        return unsigned_type(self._largest_digit)

    @property
    def key_type(self) -> str:
        return unsigned_type(max(self._largest_key, 2**16))

    @property
    def row_bytes(self) -> int:
        """The stack that each row of a block needs."""
        return 8 + len(self.digits) * np.min_scalar_type(self._largest_digit).itemsize

    def tables(self) -> dict[str, CArray]:
        return {
            "keys": CArray.of("", self._keys),
            "searches": CArray.of("", self._searches),
            "readers": CArray.of_records(*self._readers.T),
        }

    def _resolved(self, term: Any) -> Any:
        return self._steps[term.arguments[0]] if term.operation == "variable" else term

    def _add_search(self, search: Expression, reading: list[tuple[int, int]]) -> None:
        slots, first = self._formulas.slots.get(search.operation), len(self._keys)
        if slots is None or slots.value_array.type != "uint8_t":
            raise _UnsuitableError
        table, key = "NULL, NULL, 0", search.arguments[0]
        if slots.dictionary.n_combinations:
            self._add_keys(key)
            largest = max(slots.dictionary.n_combinations, len(slots.values))
            self._largest_key = max(self._largest_key, largest)
            table = slots.hash_arguments if slots.kind == "hashed" else table
        else:
            self._add_digit(slots.slot_pattern.format(self._text(key)), len(slots.values), 0)
        if any(
            slots.values[:, position].max() > self._ranking.inputs[at].n_ranks - 2
            for at, position in reading
        ):
            raise _UnsuitableError
        fields = slots.name, table, slots.dictionary.width, len(self._keys) - first
        self._searches.append(_record(*fields, len(reading)))

    def _add_keys(self, combined: Any, radix: int = 0) -> None:
        """A first key has a radix of 0, so that it replaces what the last search left."""
        if combined.operation == "append_digit":
            self._add_keys(combined.arguments[0])
            _, radix, combined = combined.arguments
        digit = self._resolved(combined)
        if radix == 2 and (test := self._range_of(digit)):
            self._keys.append(_record(test[0], 2, 1, *DOUBLE.literals(test[1:])))
        else:
            slots = [self._formulas.slots.get(part.operation) for part in parts(digit)]
            largest = max((int(each.values.max()) for each in slots if each), default=1)
            self._add_digit(self._text(digit), largest + 1, radix)

    def _range_of(self, digit: Expression) -> tuple[int, float, float] | None:
        """If the digit tests whether a column lies in a range, return the column and the ends."""
        match digit.operation, digit.arguments:
            case "if", (Expression(">" | "<=" as operator, (x, float(edge))), 1, 0):
                above = math.nextafter(edge, math.inf), math.inf
                if (at := column_index(x)) is not None and math.isfinite(edge):
                    return (at, *above) if operator == ">" else (at, -math.inf, edge)
            case name, (x,) if (at := column_index(x)) is not None and name in self._formulas.slots:
                dictionary = self._formulas.slots[name].dictionary
                if dictionary.values.tolist() == [[1], [0]]:
                    return at, dictionary.keys.item(), dictionary.keys.item()
        return None

    def _add_digit(self, text: str, largest: int, radix: int) -> None:
        self._largest_digit = max(self._largest_digit, largest)
        self._keys.append(_record(self.digits.setdefault(text, len(self.digits)), radix, 0, 0, 0))
        if len(self.digits) > _MOST_DIGITS:
            raise _UnsuitableError

    def _text(self, term: Term) -> str:
        if any(part.operation == "variable" for part in parts(term)):
            raise _UnsuitableError
        return self._formulas.expression(term)


def _record(*fields: object) -> str:
    return "{" + ", ".join(map(str, fields)) + "}"
