"""A computation as named steps, each of which is a small expression."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import NamedTuple

from .expressions import Expression, Term, call, parts, variable

Steps = dict[str, Expression]
"""Named values in order. Each can use the earlier ones. The last is the result."""

_TERMS_IN_A_STEP = 10


class Curve(NamedTuple):
    """A piecewise linear function. It is flat before its first knot and after its last."""

    xs: tuple[float, ...]
    """The inputs at the knots, in strictly ascending order."""
    ys: tuple[float, ...]


@dataclass(frozen=True)
class StepWriter:
    steps: Steps = field(default_factory=dict)
    curves: list[Curve] = field(default_factory=list)
    """The curves so far. The operation `interpolate(x, i)` is the value of curve i at x."""
    prefix: str = ""

    def within(self, name: str) -> "StepWriter":
        """Return a writer that adds to the same steps, and starts their names with `name`."""
        return replace(self, prefix=f"{self.prefix}{name}_")

    def name(self, name: str, value: Expression) -> Expression:
        """Make a step of a value, so that it can be used twice. A simple value needs none."""
        if value.operation in ("variable", "item"):
            return value
        unique, count = self.prefix + name, 1
        while unique in self.steps:
            unique = f"{self.prefix}{name}_{(count := count + 1)}"
        self.steps[unique] = value
        return variable(unique)

    def name_each(self, name: str, values: Sequence[Expression]) -> list[Expression]:
        if len(values) == 1:
            return [self.name(name, values[0])]
        return [self.name(f"{name}_{at}", value) for at, value in enumerate(values)]

    def total(self, terms: Sequence[Expression]) -> Expression:
        """Add the terms in order. A long sum takes several steps."""
        total = reduce(add, terms[:_TERMS_IN_A_STEP])
        for first in range(_TERMS_IN_A_STEP, len(terms), _TERMS_IN_A_STEP):
            total = reduce(add, terms[first : first + _TERMS_IN_A_STEP], self.name("sum", total))
        return total

    def interpolate(self, x: Expression, curve: Curve) -> Expression:
        self.curves.append(curve)
        return call("interpolate", self.name("value", x), len(self.curves) - 1)

    def needed_for(self, results: Iterable[Term]) -> Steps:
        """Return the steps that the results depend on."""
        needed = set().union(*map(variables_in, results))
        for name, step in reversed(self.steps.items()):
            if name in needed:
                needed |= variables_in(step)
        return {name: step for name, step in self.steps.items() if name in needed}


def variables_in(term: Term) -> set[Term]:
    return {part.arguments[0] for part in parts(term) if part.operation == "variable"}


def items(vector: Expression, length: int) -> list[Expression]:
    return [call("item", vector, at) for at in range(length)]


def choose(condition: Expression, if_true: Term, if_false: Term) -> Expression:
    """Make a conditional. Targets compute only the chosen side, so it can guard a division."""
    return call("if", condition, if_true, if_false)
