"""The row that the trees test, and the statements that fill in its derived features.

The row starts with the caller's columns. The derived features and their intermediate values
follow, so that the statements share no variables and can be spread over several functions.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...lowering.program import Program
from ...model import Column
from ...model.expressions import PRIMITIVES, Expression, Term, call, parts, variable
from .functions import Statement, TypedFunction
from .language import Language
from .names import distinct_names, field_names

MOST_NAMES = 2000
"""A wider row has bare positions and no typed record. A Java class could not hold them."""
_TERMS_IN_A_FUNCTION = 800  # The JVM does not compile a method of over 8,000 bytes.
_ARITHMETIC = ("add", "subtract", "multiply", "divide")


class Field(NamedTuple):
    """One field of the typed record."""

    name: str
    column: Column
    position: str


class Row:
    def __init__(self, program: Program, language: Language) -> None:
        self._program, self._language = program, language
        model, n_columns = program.model, len(program.model.columns)
        derived = [at for at in model.forest.used_features if at >= n_columns]
        self._words = words = dict(enumerate(distinct_names(model.feature_names)))
        private = {f"feature_{at}": f"derived_{words[at]}" for at in derived}
        private |= {step: step for step in program.formulas if step not in private}
        self.length = n_columns + len(private)

        self.constants = [language.constant(f"feature_{words[at]}") for at in range(n_columns)]
        self.private_constants = list(map(language.private_constant, private.values()))
        positions = self.constants + self.private_constants
        if self.length > MOST_NAMES:
            self.constants, self.private_constants = [], []
            positions = list(map(str, range(self.length)))
        self._positions = positions
        keys: list[str | int] = [*range(n_columns), *private]
        self._entries = {key: f"x[{at}]" for key, at in zip(keys, positions, strict=True)}
        self.position_of = np.arange(len(model.features))
        """The position in the row of each feature that a split tests."""
        self.position_of[derived] = n_columns + np.arange(len(derived))

        calls = {
            name: f"{language.function(f'compute_{name}')}({', '.join(['{}'] * len(x.parameters))})"
            for name, x in program.derivation.functions.items()
        }
        self._syntax = language.syntax.changed(**calls)
        widths = [each.width for each in program.derivation.dictionaries.values()]
        starts = enumerate(np.cumsum([0, *widths]).tolist())
        self._dictionaries = dict(zip(program.derivation.dictionaries, starts, strict=False))
        """Each dictionary's number, and the number of its first list of values, by its name."""

    def entry(self, feature: int) -> str:
        """Return the expression for a feature's value in the row."""
        return f"x[{self._positions[self.position_of[feature]]}]"

    @cached_property
    def fields(self) -> list[Field]:
        """Return a field for each column that the model reads, or none if there are too many."""
        model, language = self._program.model, self._language
        used = model.used_columns if len(model.used_columns) <= MOST_NAMES else []
        names = field_names((self._words[at] for at in used), language.field, language.keywords)
        pairs = zip(names, used, strict=True)
        return [Field(name, model.columns[at], self._positions[at]) for name, at in pairs]

    @cached_property
    def derive_functions(self) -> list[TypedFunction]:
        """Return the functions that compute the formulas and apply the spans, in order."""
        program = self._program
        values = [(self._entries[name], self._plain(x)) for name, x in program.formulas.items()]
        for number, entry in enumerate(map(self.entry, program.span_tables)):
            values.append((entry, call("apply_spans", variable(entry), number)))
        functions: list[TypedFunction] = []
        room = 0
        for entry, value in values:
            size = 2 + len(list(parts(value)))
            if size > room:
                name = self._language.function(f"derive_{len(functions) + 1}")
                functions.append(TypedFunction(name, "derive", [], "Fills in derived features."))
                room = _TERMS_IN_A_FUNCTION
            room -= size
            text = self._syntax.expression(value, self._entries)
            functions[-1].statements.append(Statement("do", f"{entry} = {text}"))
        return functions

    def formulas(self) -> Iterator[TypedFunction]:
        """Yield the functions that the derived features call, such as the month of a date."""
        for name, (summary, parameters, steps, _) in self._program.derivation.functions.items():
            texts = {step: self._syntax.expression(x) for step, x in steps.items()}
            body = [Statement("number", text, name=step) for step, text in texts.items()]
            body[-1] = Statement("return", body[-1].text)
            name = self._language.function(f"compute_{name}")
            yield TypedFunction(name, "formula", body, summary, parameters)

    def _plain(self, term: Any) -> Term:
        """Rewrite a formula so that every value is a double, and lookups are calls of helpers."""
        if not isinstance(term, Expression):
            return float(term)
        operation, arguments = term.operation, term.arguments
        match operation, arguments:
            case "column" | "variable", _:
                return term
            case "item", (Expression(_, (str(found),)) as row, int(position)):
                _, first = self._dictionaries[self._program.formulas[found].operation]
                return call("value_at", first + position, row)
        plain: list[Any] = list(map(self._plain, arguments))
        if operation in self._dictionaries:
            number, first = self._dictionaries[operation]
            row = call("find_row", number, *plain)
            is_wide = self._program.derivation.dictionaries[operation].width > 1
            return row if is_wide else call("value_at", first, row)
        if operation == "append_digit":
            return call("add", call("multiply", *plain[:2]), plain[2])
        if operation in _ARITHMETIC and all(isinstance(each, float) for each in plain):
            with np.errstate(all="ignore"):  # Go would compute constants without rounding them.
                return float(PRIMITIVES[operation](*plain))
        return call(operation, *plain)
