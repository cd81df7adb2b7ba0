"""The trees as nested if-else rules, with one function for each tree."""

from collections.abc import Callable, Iterator
from functools import cached_property

from ...lowering.conditions import Comparison, SplitTest
from ...lowering.rules import Rules, StepKind
from ...lowering.sets import CategorySets
from ...model import Model
from ...support.wording import listing
from .expressions import c_syntax
from .interface import Interface
from .literals import CArray, quoted

INLINE_MEMBERS = 3
_NAMED_MEMBERS = 6
# C99 promises 127 nested blocks, and MSVC stops there. Each `else if` opens two, so the leaves of
# a deeper tree return instead.
MOST_NESTED_LEVELS = 60


class RulePrinter:
    """This prints the rules of a Program. Templates know it as `rules`."""

    def __init__(self, api: Interface) -> None:
        self._api, self._forest, self._syntax = api, api.model.forest, c_syntax(api.value)

    def functions(self, returns_rule: bool = False) -> Iterator[str]:
        """Yield each tree's body. A leaf adds to the scores, or returns its rule's id."""
        rules = self._api.program.rules
        ids = (f"return {leaf + 1};" for leaf in range(self._forest.n_leaves))
        leaves = list(ids if returns_rule else self._additions())
        return print_trees(rules, list(map(self._test, rules.tests)), leaves, returns_rule)

    @cached_property
    def features_read(self) -> set[int]:
        return {test.feature for test in self._api.program.rules.tests if test.reads_value}

    @cached_property
    def long_sets(self) -> dict[int, CArray]:
        """The members of each set that is too long to be listed in its test, by its number."""
        api, sets = self._api, self._api.program.rules.sets
        return {
            number: CArray.of_floats(sets.members(number, api.model), api.value)
            for number, codes in enumerate(sets.codes)
            if len(codes) > INLINE_MEMBERS
        }

    def _additions(self) -> Iterator[str]:
        """Yield the statements that add each leaf's values. They leave out zeros."""
        forest, outputs, count = self._forest, self._api.outputs, self._api.model.n_scores
        are_outputs = len(outputs) == count and not self._api.model.head.members
        scores = [each.name for each in outputs] if are_outputs else range(count)
        offsets = forest.offsets[forest.tree_of[forest.is_leaf]].tolist()
        for offset, values in zip(offsets, forest.leaf_values.tolist(), strict=True):
            terms = [term for term in enumerate(values, offset) if term[1]] or [(offset, 0.0)]
            yield "\n".join([f"scores[{scores[at]}] += {value!r};" for at, value in terms])

    def _test(self, test: SplitTest) -> str:
        api = self._api
        value = f"x[{api.features[test.feature].name}]"
        if test.feature in api.program.span_tables:
            value = f"{api.options.name}_read_{test.feature}({value})"
        text = f"({self._syntax.test(test, value, self._membership)}) {{"
        return text + name_categories(test, api.model, api.program.rules.sets)

    def _membership(self, test: SplitTest, value: str) -> str:
        api, name, is_in = self._api, self._api.options.name, test.comparison is Comparison.IN
        if array := self.long_sets.get(test.set):
            text = f"{name}_is_in({value}, {name}_set_{test.set}, {array.length})"
            return text if is_in else f"!{text}"
        sets = api.program.rules.sets
        members = list(map(str, sets.codes[test.set]))
        if api.model.features[test.feature].is_number:
            members = api.value.literals(sets.members(test.set, api.model))
        operator, joiner = ("==", " || ") if is_in else ("!=", " && ")
        return joiner.join(f"{value} {operator} {each}" for each in members)


def print_trees(
    rules: Rules, tests: list[str], leaves: list[str], leaves_return: bool
) -> Iterator[str]:
    """Yield the statements of each tree, given the text of each test and of each leaf."""
    is_deep = len(rules.forest.levels) > MOST_NESTED_LEVELS
    printers = _STEPS_WITHOUT_ELSE if is_deep else _STEPS
    ending = "\nreturn;" if is_deep and not leaves_return else ""
    test_items = [(text, test.reads_value) for text, test in zip(tests, rules.tests, strict=True)]
    leaf_items = [(text + ending, False) for text in leaves]
    for steps in rules.steps(rules.forest.roots.tolist(), test_items, leaf_items):
        lines, uses_x = [], False
        for kind, level, (text, reads) in steps:
            uses_x |= reads
            lines.append(printers[kind](text).replace("\n", "\n" + "    " * (level + 1)))
        yield (("" if uses_x else "\n    (void)x;") + "".join(lines)).removeprefix("\n")


def name_categories(test: SplitTest, model: Model, sets: CategorySets) -> str:
    """Return a comment that names the categories of a set, unless they are numbers."""
    feature = model.features[test.feature]
    if feature.is_number or not test.is_set:
        return ""
    names = [quoted(str(feature.categories[code])) for code in sets.codes[test.set]]
    negation = "not " * (test.comparison is Comparison.NOT_IN)
    return f" /* {negation}{listing(names, _NAMED_MEMBERS)} */"


_STEPS: dict[int, Callable[[str], str]] = {
    StepKind.IF: lambda test: f"\nif {test}",
    StepKind.ELIF: lambda test: f"\n}} else if {test}",
    StepKind.LEAF: lambda leaf: f"\n{leaf}",
    StepKind.ELSE: lambda leaf: "\n} else {" + f"\n{leaf}".replace("\n", "\n    ") + "\n}",
}
_STEPS_WITHOUT_ELSE = _STEPS | {
    StepKind.ELIF: lambda test: f"\n}}\nif {test}",
    StepKind.ELSE: lambda leaf: f"\n}}\n{leaf}",
}
