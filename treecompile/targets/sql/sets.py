"""Testing whether a feature's category is in a set."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from .nodes import NULL, Call, Literal, Node, among, apply, case, compact, infix
from .stages import Stages

_ALWAYS, _NEVER = (infix("=", Literal(1), Literal(each)) for each in (1, 0))
_WORD_BITS = 62
_MOST_WORDS = 4
_MISSING = 0  # the number of the group for missing values


class SetTests:
    """Builds the set tests of one feature. `literals` has the literals of each category."""

    def __init__(
        self, x: Node, literals: Sequence[Sequence[Node]], stages: Stages, may_join: bool = False
    ) -> None:
        self.x, self.literals, self.stages, self.may_join = x, literals, stages, may_join
        self.dialect = stages.dialect
        self._groups: dict[int, int] = {}  # by code; a group's categories are in the same sets
        self._words: list[Node] = []
        self._pattern: Node | None = None

    def prepare(self, number: int, sets: Iterable[tuple[int, ...]]) -> None:
        """Match the category once for each row, so that the tests of these sets are cheap."""
        sets_of = defaultdict[int, list[int]](list)
        for at, codes in enumerate(sets):
            for code in codes:
                sets_of[code].append(at)
        numbers: dict[tuple[int, ...], int] = {}
        for code, found in sorted(sets_of.items()):
            self._groups[code] = numbers.setdefault(tuple(found), len(numbers) + 1)

        if self.dialect.operations.bit_and and len(numbers) < _MOST_WORDS * _WORD_BITS:
            for first in range(0, len(numbers) + 1, _WORD_BITS):
                word = self._match({first + bit: 1 << bit for bit in range(_WORD_BITS)}, 0)
                self._words.append(self.stages.define(f"bits{number}", word, "BIGINT"))
        elif self.dialect.plan.max_in_list:  # lists are slow to plan there, and a LIKE is not
            pattern = self._match({at: f"% {at} %" for at in range(len(numbers) + 1)}, "")
            self._pattern = self.stages.define(f"group{number}", pattern, self.dialect.types.text)

    def test(self, codes: tuple[int, ...], is_in: bool, missing: bool) -> Node:
        """Build the test of one set. `missing` says whether a missing value passes it."""
        if not self._words and not self._pattern:
            return self._by_members(codes, is_in, missing)
        groups = {self._groups[code] for code in codes}
        groups |= {_MISSING} if missing == is_in else set()
        if not groups:
            return _NEVER if is_in else _ALWAYS
        if self._pattern:
            members = Literal(f" {' '.join(map(str, sorted(groups)))} ")
            return infix("LIKE" if is_in else "NOT LIKE", members, self._pattern)
        mask, tests = sum(1 << group for group in groups), []
        for word in self._words:
            mask, bits = divmod(mask, 1 << _WORD_BITS)
            if bits:
                masked = apply(self.dialect.operations.bit_and, word, y=Literal(bits))
                tests.append(infix("<>" if is_in else "=", masked, Literal(0)))
        return infix("OR" if is_in else "AND", *tests)

    def _match(self, results: dict[int, int] | dict[int, str], otherwise: int | str) -> Node:
        """Build a CASE that gives the result for the group of the row's category."""
        branches = [
            (literal, Literal(results[group]))
            for code, group in self._groups.items()
            if group in results
            for literal in self.literals[code]
        ]
        found = compact(case(branches, Literal(otherwise), of=self.x), per_line=4)
        if _MISSING not in results:
            return found
        return case([(infix("IS", self.x, NULL), Literal(results[_MISSING]))], found)

    def _by_members(self, codes: tuple[int, ...], is_in: bool, missing: bool) -> Node:
        x, members = self.x, [each for code in codes for each in self.literals[code]]
        while members and is_in != missing and isinstance(x, Call) and x.function == "NULLIF":
            x = x.arguments[0]  # a missing token is in no set, so it already goes the right way
        tests = [self._among(x, members, is_in)] if members else []
        tests += [] if members or is_in else [infix("IS NOT", x, NULL)]
        tests += [infix("IS", x, NULL)] if missing else []
        return infix("OR", *tests) if tests else _NEVER

    def _among(self, x: Node, members: list[Node], is_in: bool) -> Node:
        plan = self.dialect.plan
        if plan.long_list and len(members) > (plan.max_in_list or 0):
            return apply(plan.long_list if is_in else f"NOT {plan.long_list}", x, items=members)
        most = None if self.may_join else plan.max_in_list
        return among(x, members, is_in, most or self.dialect.limits.array)
