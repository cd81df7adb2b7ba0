"""The derived features as steps in primitive operations, functions and dictionaries.

A dictionary has one key. A lookup by several keys first turns each into a *digit*, a small whole
number, and then combines the digits into one key, as the digits of a mixed-radix number. The
operation for that is "append_digit", which is `number * radix + digit` in exact whole numbers.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..analysis.formula_text import format_keys
from ..model import Column, Formula, LookupTable, Model
from ..model.expressions import Expression, Term, call, column_index, parts, variable
from ..model.operations import COMPARISONS, FUNCTIONS, MACROS, Function
from ..support.arrays import Floats, Ints

_EXACT_KEYS = 2**53


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Values by one key. `call(name, key)` gives the value, or the row if there are several."""

    name: str
    subject: str
    """What the key stands for, for a comment. It holds the user's text."""
    keys: NDArray[Any]
    """The keys in ascending order, with no NaN. Keys made from digits are integers."""
    values: NDArray[Any]
    """The values, shaped (keys + 1, width). The last row is for any other key."""
    column: Column | None = None
    """The text or boolean column whose codes the keys are, if any."""
    n_combinations: int = 0
    """For a key of digits, a whole number that the key is always below."""

    @property
    def width(self) -> int:
        return len(self.values[0])

    @property
    def items(self) -> list[tuple[Any, Any]]:
        """Each key as a category's text or a number, with its value or row."""
        keys = self.keys.tolist()
        keys = [self.column.categories[int(code)] for code in keys] if self.column else keys
        return list(zip(keys, self._results, strict=False))

    @property
    def default(self) -> Any:
        return self._results[-1]

    @cached_property
    def _results(self) -> list[Any]:
        return list((self.values if self.width > 1 else self.values[:, 0]).tolist())


class Derivation:
    """How the used derived features are computed. Feature i is the step named `feature_i`.

    Division follows IEEE 754, so a divisor of zero gives an infinity or NaN. A step named `part_n`
    is a number that a choice depends on, `digit_n` is a digit, and `found_n` is a dictionary's row.
    """

    def __init__(self, model: Model) -> None:
        self._columns = model.columns
        self.steps: dict[str, Expression] = {}
        self.dictionaries: dict[str, Dictionary] = {}
        self._variables: dict[str, Expression] = {}
        self._searches: dict[object, Expression] = {}

        sources = {at: model.features[at].source for at in model.forest.used_features}
        formulas = {at: each for at, each in sources.items() if isinstance(each, Formula)}
        self._positions: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for table, position, keys in (x for each in formulas.values() for x in each.lookups):
            if position not in self._positions[table, *keys]:
                self._positions[table, *keys].append(position)
        listed: dict[Expression, list[Floats]] = defaultdict(list)
        for table, *keys in self._positions:
            for key, known in zip(keys, table.known_keys, strict=True):
                listed[key].append(known)
        self._known = {key: np.unique(np.concatenate(each)) for key, each in listed.items()}
        for index, formula in formulas.items():
            self.steps[f"feature_{index}"] = self._expanded(formula.expression)

    @cached_property
    def functions(self) -> dict[str, Function]:
        """The functions that the steps need, each after those that it calls."""
        called = set(self._called_by(self.steps))
        for name in reversed(FUNCTIONS):
            called.update(self._called_by(FUNCTIONS[name].steps) if name in called else ())
        return {name: function for name, function in FUNCTIONS.items() if name in called}

    @staticmethod
    def _called_by(steps: dict[str, Expression]) -> list[str]:
        return [part.operation for step in steps.values() for part in parts(step)]

    def _named(self, term: Term, kind: str = "part") -> Any:
        if not isinstance(term, Expression) or term.operation in ("column", "variable"):
            return term
        if (text := repr(term)) not in self._variables:  # Equality would confuse 0.0 and -0.0.
            self.steps[name := f"{kind}_{len(self._variables) + 1}"] = term
            self._variables[text] = variable(name)
        return self._variables[text]

    def _expanded(self, term: Any) -> Any:
        if not isinstance(term, Expression):
            return term
        if term.operation == "lookup":
            return self._lookup(*term.arguments)
        arguments = list(map(self._expanded, term.arguments))
        macro = MACROS.get(term.operation)
        return macro(*map(self._named, arguments)) if macro else call(term.operation, *arguments)

    def _lookup(self, table: Any, position: Any, *keys: Any) -> Expression:
        positions = self._positions[search := (table, *keys)]
        if search not in self._searches:
            values = table.values[:, positions]
            if len(keys) == len(positions) == 1:
                self._searches[search] = self._by_one_key(keys[0], table.keys[:, 0], values)
            else:
                self._searches[search] = self._by_digits(keys, table, values)
        if len(positions) == 1:
            return self._searches[search]
        return call("item", self._named(self._searches[search], "found"), positions.index(position))

    def _by_one_key(self, key: Expression, known: Floats, values: NDArray[Any]) -> Expression:
        value, is_missing = self._named(self._expanded(key)), np.isnan(known)
        at = column_index(key)
        column = None if at is None or self._columns[at].is_ordered else self._columns[at]
        found: Term = values[-1].item()
        if not is_missing.all():
            present = values[np.append(~is_missing, True)]
            found = self._search(value, (key,), known[~is_missing], present, column=column)
        if is_missing.any():
            found = call("if", call("is_missing", value), values[is_missing.argmax()].item(), found)
        assert isinstance(found, Expression)
        return found

    def _by_digits(self, keys: tuple[Expression, ...], table: LookupTable, values: Floats) -> Any:
        combined, listed, count = self._digit(keys[0], table.keys[:, 0])
        for at, key in enumerate(keys[1:], 1):
            digit, digits, radix = self._digit(key, table.keys[:, at])
            if count * radix > _EXACT_KEYS:  # A dictionary turns the digits so far into one digit.
                distinct, listed = np.unique(listed, return_inverse=True)
                numbers = np.c_[: len(distinct) + 1]
                found = self._search(combined, keys[:at], distinct, numbers, n_combinations=count)
                combined, count = self._named(found, "digit"), len(numbers)
            combined = call("append_digit", combined, radix, digit)
            listed, count = listed * radix + digits, count * radix
        return self._search(combined, keys, listed, values, n_combinations=count)

    def _digit(self, key: Expression, listed: Floats) -> tuple[Expression, Ints, int]:
        """Return a key's digit, the digits of the `listed` values, and the number of digits."""
        known = self._known[key]
        is_flag = _is_flag(key) and {0, 1}.issuperset(known.tolist())
        if key not in self._searches:
            arguments: Any = key.arguments
            if not is_flag:
                digit = self._by_one_key(key, known, np.c_[: len(known) + 1])
            elif key.operation == "lookup":
                table, _, inner = arguments
                digit = self._by_one_key(inner, table.keys[:, 0], table.values.astype(np.int64))
            else:
                digit = call("if", self._expanded(key).arguments[0], 1, 0)
            self._searches[key] = self._named(digit, "digit")
        if is_flag:
            return self._searches[key], listed.astype(np.int64), 2
        return self._searches[key], np.searchsorted(known, listed), len(known) + 1

    def _search(
        self, key: Term, keys: tuple[Expression, ...], listed: Any, values: Any, **facts: Any
    ) -> Expression:
        name, order = f"lookup_{len(self.dictionaries) + 1}", np.argsort(listed)
        subject = format_keys(self._columns, keys)
        in_order = values[np.append(order, -1)]
        self.dictionaries[name] = Dictionary(name, subject, listed[order], in_order, **facts)
        return call(name, key)


def _is_flag(key: Expression) -> bool:
    """Return whether a key is a comparison or a test of one category, and so already 0 or 1."""
    match key.operation, key.arguments:
        case "lookup", (LookupTable() as table, _, _):
            return bool(table.values.tolist() == [[1], [0]])
    return key.operation in COMPARISONS
