"""Printing a split's test as a condition on integers, floats or doubles."""

from typing import NamedTuple

import numpy as np

from ....lowering.conditions import OPPOSITE, Comparison, SplitTest
from ....lowering.layout import Layout
from ....lowering.sets import CategorySets
from ..interface import Interface
from ..readable import INLINE_MEMBERS, name_categories
from .plan import PackedModel

_MISSING_IS_HIGH = ((Comparison.AT_MOST, False), (Comparison.ABOVE, True))


class Operand(NamedTuple):
    """The expression that a test compares."""

    feature: int
    kind: str
    """It is "x" for the input, "slot" for its slot, or "last" if missing sorts last in it."""
    text: str


class ConditionPrinter:
    def __init__(self, plan: PackedModel, api: Interface, name: str, sets: CategorySets) -> None:
        self._plan, self._api, self._name, self._sets = plan, api, name, sets
        self._model, self._whole = plan.splits.model, api.options.whole_numbers

    def operand(self, test: SplitTest) -> Operand:
        name, constant = self._name, self._api.features[test.feature].name
        value = f"x[{constant}]"
        slot = f"{name.upper()}_SLOT(x, {constant})"
        if test.is_set and not self._few_members(test):
            return Operand(test.feature, "slot", slot)
        if self._model.features[test.feature].missing_spans:
            value = f"({slot} ? {value} : {self._api.missing})"
        if not self._whole:
            return Operand(test.feature, "x", f"{name.upper()}_PREPARE({value})")
        is_quick = self._plan.program.layout is Layout.LATENCY
        if is_quick and (test.comparison, test.missing) in _MISSING_IS_HIGH:
            return Operand(test.feature, "last", f"{name.upper()}_MISSING_LAST({value})")
        return Operand(test.feature, "x", value)

    def condition(self, test: SplitTest, variables: dict[str, str]) -> str:
        """Return what follows `if`. `variables` has the names of the operands that are held."""
        _, kind, text = self.operand(test)
        condition = self._expression(test, kind, variables.get(text, text))
        return f"({condition}) {{{name_categories(test, self._model, self._sets)}"

    def _expression(self, test: SplitTest, kind: str, operand: str) -> str:
        feature, comparison, threshold, number, missing = test
        is_negated = comparison is Comparison.NOT_IN
        if kind == "slot":
            start = self._plan.splits.set_starts[feature, self._sets.codes[number]]
            if_missing = int(bool(missing) != is_negated)
            return f"{'!' * is_negated}{self._name}_is_in({operand}, {start}, {if_missing})"
        if self._whole:
            is_missing, is_present = (f"{operand} {x} {self._api.missing}" for x in ("==", "!="))
        else:
            is_missing = f"{self._name.upper()}_IS_MISSING({operand})"
            is_present = f"!{is_missing}"
        if comparison is Comparison.ALWAYS:
            return is_present if missing is False else "1"
        if comparison is Comparison.NEVER:
            return is_missing if missing else "0"

        if test.is_set:
            operator, joiner = ("!=", " && ") if is_negated else ("==", " || ")
            text = joiner.join(f"{operand} {operator} {each}" for each in self._few_members(test))
            passes_missing = is_negated
        elif kind == "last":
            return f"{operand} {comparison} {int(threshold) - 1}"
        elif self._whole:
            text, passes_missing = f"{operand} {comparison} {int(threshold)}", "<" in comparison
        else:
            operator = OPPOSITE[comparison] if missing else comparison
            literal = self._api.value.literal(threshold)
            return f"{'!' * bool(missing)}{self._name.upper()}_IS({operand}, {operator}, {literal})"
        if missing in (None, passes_missing):
            return text
        return f"{text} || {is_missing}" if missing else f"{text} && {is_present}"

    def _few_members(self, test: SplitTest) -> list[int]:
        """Return the integers in a test's set, or none if they are too many to compare with."""
        if (whole := self._whole) is None:
            return []
        spans, members = self._model.features[test.feature].category_spans, list[int]()
        for low, high in (spans[code] for code in self._sets.codes[test.set]):
            first, last = np.clip([np.ceil(low), np.floor(high)], whole.start - 1, whole.stop)
            inside = range(max(int(first), whole.start), min(int(last) + 1, whole.stop))
            members += inside[: INLINE_MEMBERS + 1]
        return members if len(members) <= INLINE_MEMBERS else []
