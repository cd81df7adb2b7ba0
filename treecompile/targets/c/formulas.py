"""Derived features in C: their statements, and the functions and dictionaries that those use."""

from collections.abc import Iterator, Sequence

from ...lowering.derivation import Derivation
from ...model.expressions import Expression, Term, parts
from ...model.operations import Function
from .expressions import c_syntax
from .literals import DOUBLE
from .slots import HASH_FACTOR, DictionarySlots

_TERM_BYTES = 16  # Each term of a formula takes up to this much code.


class Formulas:
    """This prints the derived features. Templates know it as `api.formulas`."""

    hash_factor = f"0x{HASH_FACTOR:X}u"

    def __init__(self, derivation: Derivation, prefix: str, constants: Sequence[str]) -> None:
        """`constants` has the name of each feature's position in a row."""
        self.derivation = derivation
        self.slots = {x.name: DictionarySlots(x, prefix) for x in derivation.dictionaries.values()}
        self.kinds = {each.kind for each in self.slots.values()}
        self._plain_syntax = c_syntax(DOUBLE, floor="floor({})").for_formulas(
            derivation, f"{prefix}_", lambda each: self.slots[each.name].pattern
        )
        calls = {each: f"{prefix}_{each}({{}}, {{}})" for each in ("multiply", "divide")}
        self._syntax = self._plain_syntax.changed(**calls)
        self._names: dict[str | int, str] = {}
        for index, constant in enumerate(constants):
            self._names |= {index: f"x[{constant}]", f"feature_{index}": f"row[{constant}]"}

    def expression(self, term: Term) -> str:
        return self._syntax.expression(term, self._names)

    def in_function(self, function: Function, term: Term) -> str:
        """Print a term of a function. Exact arithmetic needs no protection from being fused."""
        return (self._syntax if function.rounds else self._plain_syntax).expression(term)

    def protects(self, operation: str) -> bool:
        """Return whether the code needs the function that keeps this operation from being fused."""
        rounding = (each.steps for each in self.derivation.functions.values() if each.rounds)
        steps = (step for each in (self.derivation.steps, *rounding) for step in each.values())
        return any(part.operation == operation for step in steps for part in parts(step))

    def statements(self) -> Iterator[str]:
        for name, step in self.derivation.steps.items():
            yield f"{self._names.get(name) or self._declare(name, step)} = {self.expression(step)};"

    def _declare(self, name: str, step: Expression) -> str:
        if name.startswith("found_"):
            return f"const {self.slots[step.operation].value_array.type} *const {name}"
        return f"const {'uint64_t' if name.startswith('digit_') else 'double'} {name}"


def flash_bytes(derivation: Derivation) -> tuple[int, int]:
    """Return the bytes of the dictionaries, and an allowance for the code."""
    tables = sum(DictionarySlots(each, "").n_bytes for each in derivation.dictionaries.values())
    steps = [derivation.steps, *(each.steps for each in derivation.functions.values())]
    return tables, _TERM_BYTES * sum(1 for each in steps for x in each.values() for _ in parts(x))
