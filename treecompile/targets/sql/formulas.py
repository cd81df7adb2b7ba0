"""Derived features as SQL. NULL stands for NaN, and a date is the dialect's timestamp."""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice
from typing import Any

from ...lowering.derivation import Dictionary
from ...lowering.program import Program
from ...model import ColumnType
from ...model.dates import EXACT_SECONDS, SECOND
from ...model.expressions import Expression, Term, call, column_index, variable
from ...model.operations import FUNCTIONS, Function
from ...support.errors import UnsupportedError
from ...support.options import named
from .date_rules import DATE_RULES
from .expressions import ExpressionBuilder, typed
from .nodes import Call, Cast, Identifier, Literal, Node, among, apply, case, infix, walk
from .reading import ColumnReading
from .stages import Stage, Stages

_MOST_INLINE_NODES = 5000
_LARGEST_INTEGER = 2**31 - 1
_ARITHMETIC = {"add", "subtract", "multiply", "divide", "floor"}  # these alone can give NaN


def _floor(number: Expression) -> Expression:
    return call("floor", number)


_YEAR, _MONTH, _DAY, _HOUR, _MINUTE, _SECOND, _YEARS, _MONTHS, _DAYS = map(
    variable, ("year", "month", "day", "hour", "minute", "second", "years", "months", "days")
)
_SECONDS = Function(
    "The seconds since 1970. The years and the months here start in March.",
    ("year", "month", "day", "hour", "minute", "second"),
    {
        "years": _YEAR + _floor((_MONTH - 3.0) / 12.0),
        "months": (_YEAR - _YEARS) * 12.0 + _MONTH - 3.0,
        "days": _floor(_YEARS * 365.25) - _floor(_YEARS / 100.0) + _floor(_YEARS / 400.0)
        + _floor((_MONTHS * 153.0 + 2.0) / 5.0) + _DAY - 719469.0,
        "result": ((_DAYS * 24.0 + _HOUR) * 60.0 + _MINUTE) * 60.0 + _SECOND,
    },
)  # fmt: skip


class FormulaBuilder(ExpressionBuilder):
    """Builds formulas. `columns` has each column's value, and `readings` how it was read."""

    def __init__(
        self,
        program: Program,
        stages: Stages,
        columns: Mapping[int, Node],
        readings: Mapping[int, ColumnReading],
    ) -> None:
        super().__init__(program, stages, dict(columns))
        self._readings, self._rules = readings, DATE_RULES[self.dialect.name]
        self._formula = ""  # the name of the derived feature that is being built
        self._known: dict[str, Node] = {}

    def formulas(self, names: dict[int, Identifier]) -> dict[int, Node]:
        """Define the derived features under these names, and return their values."""
        steps = iter(self.program.formulas.items())
        for index, own_name in names.items():
            self._formula = self.program.model.features[index].name
            while f"feature_{index}" not in self.variables:
                step, expression = next(steps)
                name = own_name if step == f"feature_{index}" else Identifier(step)
                self.variables[step] = self._step(name, expression)
        return {index: self.variables[f"feature_{index}"] for index in names}

    def value(self, term: Any) -> Any:
        if isinstance(term, int):  # a digit
            return Literal(term)
        if isinstance(term, float):
            return self._constant(term)
        operation, arguments = term.operation, term.arguments
        if dictionary := self.program.derivation.dictionaries.get(operation):
            return self._search(dictionary, arguments[0])
        if self._is_date(term):
            return self._microseconds(arguments[0])
        if operation in self._rules.parts and self._is_date(arguments[0]):
            return self._part(self._rules.parts[operation], arguments[0].arguments[0])
        if operation in FUNCTIONS:
            values = [self._step(Identifier("part"), each) for each in arguments]
            return self._call(operation, FUNCTIONS[operation], values)
        match operation, arguments:
            case "floor", (number,) if self.dialect.operations.floor:
                return apply(self.dialect.operations.floor, self._step(Identifier("part"), number))
            case "floor", (number,):
                return Call("FLOOR", [typed(self.value(number))])
            case "append_digit", (number, radix, digit):
                return infix("+", infix("*", self.value(number), Literal(radix)), self.value(digit))
        return super().value(term)

    def _step(self, name: Identifier, term: Term) -> Any:
        if isinstance(value := self.value(term), list):  # a row, whose items get their own names
            return value
        if isinstance(term, Expression) and term.operation in _ARITHMETIC:
            value = apply(self.dialect.operations.nan_to_null, value)
        return self._named_part(name, typed(value))

    def _named_part(self, name: Identifier, value: Node) -> Node:
        if self.stages.is_inline and any(islice(walk(value), _MOST_INLINE_NODES, None)):
            raise UnsupportedError(
                f"the formula of {self._formula!r} is too long for one SQL expression: "
                f"use {named('form', 'query')}"
            )
        return self.stages.derive(name, value, Stage("formulas", is_fenced=True))

    def _call(self, name: str, function: Function, arguments: list[Node]) -> Node:
        """Write a function's steps inline. Equal calls share their steps."""
        if (key := repr((name, arguments))) not in self._known:
            outer, (*steps, (_, result)) = dict(self.variables), function.steps.items()
            self.variables.update(zip(function.parameters, arguments, strict=True))
            for step, expression in steps:
                own = Identifier(step, is_quoted=True)
                if function.rounds:
                    self.variables[step] = self._step(own, expression)
                else:
                    self.variables[step] = self._named_part(own, self.value(expression))
            self._known[key] = self.value(result)
            self.variables = outer
        return self._known[key]

    def _is_date(self, term: Term) -> bool:
        index = column_index(term)
        return index is not None and self.program.model.columns[index].type is ColumnType.DATE

    def _part(self, pattern: str, index: int) -> Node:
        value, widen = apply(pattern, self.variables[index]), self.dialect.reading.widen
        return apply(widen, value) if widen else Cast(value, self.dialect.types.double)

    def _microseconds(self, index: int) -> Node:
        """Compute a date's microseconds since 1970, which is how the model encodes it."""
        if (key := f"column {index}") not in self._known:
            rules, name = self._rules, self.program.model.columns[index].name
            if rules.seconds:
                seconds = self._part(rules.seconds, index)
            else:
                fields = [self._part(rules.parts[each], index) for each in _SECONDS.parameters]
                seconds = self._call("seconds", _SECONDS, fields)
            seconds = self._named_part(Identifier(f"{name}_seconds", True), seconds)
            is_near = infix("<", Call("ABS", [seconds]), self._constant(float(EXACT_SECONDS)))
            fraction = case([(is_near, self._part(rules.fraction, index))], Literal(0))
            value = infix("+", infix("*", seconds, self._constant(SECOND)), fraction)
            self._known[key] = self._named_part(Identifier(f"{name}_microseconds", True), value)
        return self._known[key]

    def _search(self, dictionary: Dictionary, key: Term) -> Node | list[Node]:
        """Look a key up with a CASE for each column of a dictionary. Equal values share a WHEN."""
        listed, index = dictionary.keys.tolist(), column_index(key)
        if dictionary.column and index is not None:
            x = self.value(key)
            literals = [self._readings[index].literals[int(at)] for at in listed]
        elif dictionary.n_combinations:
            key = _in_doubles(key) if dictionary.n_combinations > _LARGEST_INTEGER else key
            x = self._named_part(Identifier("combination"), self.value(key))
            literals = [[Literal(each)] for each in listed]
        else:
            x, literals = self.value(key), [[self._constant(each)] for each in listed]

        results = []
        for *values, default in dictionary.values.T.tolist():
            groups: dict[str, list[Node]] = defaultdict(list)
            by_text = {repr(value): value for value in values}
            for value, members in zip(values, literals, strict=True):
                groups[repr(value)] += members if repr(value) != repr(default) else []
            branches = [
                (members, self.value(by_text[text])) for text, members in groups.items() if members
            ]
            otherwise = typed(self.value(default))
            if all(len(members) == 1 for members, _ in branches):
                results.append(case([(m[0], typed(v)) for m, v in branches], otherwise, of=x))
            else:
                most = self.dialect.plan.max_in_list
                tests = [(among(x, members, most=most), typed(v)) for members, v in branches]
                results.append(case(tests, otherwise))
        return results if dictionary.width > 1 else results[0]

    def _constant(self, value: float) -> Node:
        if math.isinf(value) and not self.dialect.literals.infinity:
            raise UnsupportedError(
                f"the formula of {self._formula!r} needs infinity, which {self.dialect.engines} "
                f"cannot hold: choose another {named('dialect')} or {named('target')}"
            )
        return super()._constant(value)

    def _divide(self, dividend: Term, divisor: Term) -> Node:
        a, b = self._values([dividend, divisor])
        if isinstance(b, Literal) and b.value:
            return infix("/", a, b)
        # Engines give NULL or an error for a division by zero. NumPy gives infinity, or NaN.
        a, b = (self._named_part(Identifier("part"), typed(each)) for each in (a, b))
        is_zero = infix("=", b, Literal(0))
        if self.dialect.literals.infinity:
            sign = apply(self.dialect.operations.sign_of_zero, b)
            return case([(is_zero, infix("*", Literal(math.inf), sign, a))], infix("/", a, b))
        error = self.dialect.error(f"{self._formula} divides by zero: ", self.dialect.to_text(a))
        is_infinite = infix("AND", is_zero, infix("<>", a, Literal(0)))
        return case([(is_infinite, error)], infix("/", a, Call("NULLIF", [b, Literal(0)])))


def _in_doubles(key: Any) -> Any:
    """Combine a key's digits in doubles, which stay exact long after an INTEGER overflows."""
    if key.operation != "append_digit":
        return key
    number, radix, digit = key.arguments
    return call("append_digit", _in_doubles(number), float(radix), digit)
