"""The model's own expressions as SQL: the head and the decision. formulas.py adds derived features.

A vector is a list of SQL expressions, and NULL stands for NaN.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ...lowering.program import Program
from ...model import Label
from ...model.expressions import Expression, Term, parts
from ...model.steps import Curve
from .nodes import (
    NULL,
    Call,
    Identifier,
    Infix,
    Literal,
    Node,
    apply,
    case,
    infix,
    search,
    short,
)
from .stages import Stage, Stages

_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "or": "OR", "==": "="}
_SAFE_POWER, _LARGEST_POWER = 700.0, 709.782712893384
_GROUP = 12  # how many scores one comparison takes
_ZERO = Literal(0.0)


class ExpressionBuilder:
    """Builds SQL nodes. `variables` holds each variable by name, and each column by position."""

    def __init__(self, program: Program, stages: Stages, variables: dict[Any, Any]) -> None:
        self.program = program
        self.stages = stages
        self.dialect = stages.dialect
        self.variables = variables
        self._cannot_overflow: set[Term] = set()
        self._highest_of: dict[int, Node] = {}
        self._labels: Sequence[Label] = program.model.classes

    def head(self) -> list[Node]:
        """Return the label, if the model has classes, and then the outputs."""
        *steps, (_, outputs) = self.program.head.items()
        is_plain = self.program.model.head.is_plain
        for name, expression in steps:
            value, stage = self.value(expression), name.rstrip("_0123456789").rpartition("_")[2]
            if isinstance(value, list):
                value = [self._named(f"{name}_{at}", x, stage) for at, x in enumerate(value, 1)]
            elif is_plain and isinstance(value, Infix) and value.operator == "+":
                # Naming the terms, and not the sum, lets a chain of sums share one stage.
                value = infix("+", *(self._named("term", x, "terms") for x in value.operands))
            else:
                value = self._named(name, value, stage, is_fenced=not is_plain)
            self.variables[name] = value
        label = [self.value(self.program.decision)] if self.program.model.classes else []
        return [*label, *self.value(outputs)]

    def class_position(self) -> Node:
        """Return the position of the predicted class. `head` must have been called."""
        self._labels = range(len(self._labels))
        position: Node = self.value(self.program.decision)
        return position

    def value(self, term: Any) -> Any:
        if isinstance(term, int):  # the position of a class
            return Literal(self._labels[term])
        if isinstance(term, float):
            return self._constant(term)
        match term.operation, term.arguments:
            case "variable" | "column", (key,):
                return self.variables[key]
            case "item", (vector, position):
                return self.value(vector)[position]
            case "map", (vector, name, body):
                results = []
                for item in self.value(vector):
                    self.variables[name] = item
                    results.append(self.value(body))
                return results
            case "exp", (power,):
                return self._exp(power)
            case "interpolate", (x, curve):
                return _interpolate(self.value(x), self.program.model.computation.curves[curve])
            case "divide", (dividend, divisor):
                return self._divide(dividend, divisor)
        return self._primitive(term.operation, self._values(term.arguments))

    def _values(self, terms: Sequence[Term]) -> list[Any]:
        values = list(map(self.value, terms))
        # With no double beside them, constants would be integers or decimals.
        return list(map(typed, values)) if all(type(x) is Literal for x in values) else values

    def _primitive(self, operation: str, values: list[Any]) -> Any:
        x = values[0]
        match operation:
            case "vector":
                return values
            case "if":
                return case([(x, typed(values[1]))], typed(values[2]))
            case "is_missing":
                return infix("IS", x, NULL)
            case "negate":
                return apply("-{x}" if isinstance(x, Identifier | Call) else "-({x})", x)
            case "log":
                return Call(self.dialect.operations.log, values)
            case "abs":
                return Call("ABS", values)
            case "add" if isinstance(x, Infix) and x.operator == "+":
                return infix("+", *x.operands, values[1])
            case "log1p" | "highest" | "total" | "sorted" | "argmax":
                return getattr(self, f"_{operation}")(x)
        return infix(_OPERATORS.get(operation, operation), *values)

    def _named(self, name: str, value: Node, stage: str, is_fenced: bool = True) -> Node:
        return self.stages.derive(Identifier(name), value, Stage(f"with_{stage}", is_fenced))

    def _constant(self, value: float) -> Node:
        if math.isnan(value):
            return NULL
        if value == 0 and math.copysign(1, value) < 0:  # a literal would lose the sign
            return infix("*", _ZERO, Literal(-1))
        return short(value)

    def _divide(self, dividend: Term, divisor: Term) -> Node:
        """Divide. A huge divisor gives 0, because PostgreSQL 12 refuses to divide by infinity."""
        powers = [each.arguments[0] for each in parts(divisor) if each.operation == "exp"]
        self._cannot_overflow.update(powers)
        guarded = [] if self.program.exp_is_safe else map(self.value, powers)
        ends = [(infix(">", power, short(_SAFE_POWER)), _ZERO) for power in guarded]
        return case(ends, infix("/", *self._values([dividend, divisor])))

    def _exp(self, power: Term) -> Node:
        """Guard EXP. PostgreSQL fails on overflow and on underflow, and MariaDB on overflow."""
        x, ends = self.value(power), list[tuple[Node, Node]]()
        if not self.program.exp_is_safe:
            ends.append((infix("<", x, short(-_SAFE_POWER)), _ZERO))
            may_overflow = power not in self._cannot_overflow and not self._is_at_most_zero(power)
            if may_overflow and self.dialect.literals.infinity:  # other engines raise an error
                ends.append((infix(">", x, short(_LARGEST_POWER)), Literal(math.inf)))
        return case(ends, Call("EXP", [x]))

    def _is_at_most_zero(self, term: Term) -> bool:
        match term:
            case Expression("subtract", (_, Expression("variable", (str(name),)))):
                return name in self.program.head and self.program.head[name].operation == "highest"
            case Expression("negate", (Expression("abs"),)):
                return True
        return False

    def _log1p(self, x: Node) -> Node:
        """Compute log(1 + x). A small x uses a Taylor series, as adding 1 would lose its digits."""
        x, one = self._named("small", x, "small"), Literal(1)
        series = infix("*", x, infix("-", one, infix("/", x, Literal(2))))
        logarithm = Call(self.dialect.operations.log, [infix("+", one, x)])
        return case([(infix("<", x, short(6e-6)), series)], logarithm)

    def _highest(self, vector: list[Node]) -> Node:
        if id(vector) not in self._highest_of:
            rivals = vector
            while len(rivals) > 1:
                groups = _groups(rivals, _GROUP)
                rivals = [self._named("highest", self._greatest(x), "highest") for x in groups]
            self._highest_of[id(vector)] = rivals[0]
        return self._highest_of[id(vector)]

    def _greatest(self, values: list[Node]) -> Node:
        if self.dialect.operations.greatest and len(values) > 1:
            return Call(self.dialect.operations.greatest, values)
        beats_the_rest = [
            (infix("AND", *(infix(">=", value, rival) for rival in values[at:])), value)
            for at, value in enumerate(values[:-1], 1)
        ]
        return case(beats_the_rest, values[-1])

    def _total(self, vector: list[Node]) -> Node:
        sums = [infix("+", *group) for group in _groups(vector, self.dialect.limits.terms)]
        return self._named("total", infix("+", *sums), "total", len(vector) > _GROUP)

    def _argmax(self, vector: list[Node]) -> Node:
        labels = list(map(self.value, range(len(vector))))
        if len(vector) == 2:
            return case([(infix(">", vector[1], vector[0]), labels[1])], labels[0])
        return case(zip(vector[:-1], labels, strict=False), labels[-1], of=self._highest(vector))

    def _sorted(self, vector: list[Node]) -> list[Node]:
        """Sort a vector. An item's rank is the number of items that come before it."""
        ranks = []
        for at, item in enumerate(vector):
            tests = [infix("<=", other, item) for other in vector[:at]]
            tests += [infix("<", other, item) for other in vector[at + 1 :]]
            count = infix("+", *(case([(test, Literal(1))], Literal(0)) for test in tests))
            ranks.append(self._named(f"rank_{at + 1}", count, "ranks"))
        return [
            case((infix("=", rank, Literal(place)), vector[at]) for at, rank in enumerate(ranks))
            for place in range(len(vector))
        ]


def _interpolate(x: Node, curve: Curve) -> Node:
    """Search for the curve's segment that holds x. Neighbouring flat segments are merged."""
    ends, lines = [], list[Node]([Literal(curve.ys[0])])
    for (x0, y0), (x1, y1) in pairwise([*zip(*curve, strict=True), (math.inf, curve.ys[-1])]):
        rise = infix(
            "*", infix("+" if x0 < 0 else "-", x, short(abs(x0))), short((y1 - y0) / (x1 - x0))
        )
        if (line := Literal(y0) if y0 == y1 else infix("+", rise, short(y0))) != lines[-1]:
            ends.append(infix("<", x, short(x0)))
            lines.append(line)
    return search(ends, lines)


def typed(node: Node) -> Node:
    return Literal(node.value) if isinstance(node, Literal) else node


def _groups(items: list[Node], size: int) -> list[list[Node]]:
    return [items[at : at + size] for at in range(0, len(items), size)]
