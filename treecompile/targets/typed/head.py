"""The head as statements, for languages that must declare a vector and loop over it."""

from typing import Any

from ...lowering.program import Program
from ...model.computation import SCORES
from ...model.expressions import Expression, Term, call
from ...model.steps import StepWriter, items
from .functions import Statement
from .language import Language
from .names import distinct_names, field_names


class HeadStatements:
    def __init__(self, program: Program, language: Language) -> None:
        self._syntax, steps = language.syntax, program.head
        names = field_names(distinct_names(steps), language.variable, language.keywords)
        self._names: dict[str | int, str] = dict(zip(steps, names, strict=True))

        has_classes = bool(program.model.classes)
        needed = StepWriter(steps).needed_for
        outputs, decision = steps["outputs"], program.decision
        if outputs == call("vector", *items(SCORES, program.model.n_scores)):
            outputs = SCORES
        self.outputs = self._text(outputs) if outputs.operation == "variable" else "outputs"
        """The variable that holds the outputs after the statements `for_outputs`."""
        last = {"outputs": outputs} if self.outputs == "outputs" else {}
        self.for_outputs = [self._statement(*x) for x in (needed([outputs]) | last).items()]
        self.for_class = [self._statement(*x) for x in needed([decision]).items()]
        self.decision_is_condition = decision.operation == "if"
        choice: Any = decision.arguments[0] if self.decision_is_condition else decision
        self.decision = self._text(choice)
        """The expression for the class, or the condition under which the second class wins."""
        self.operations = program.operations({**steps, "": choice} if has_classes else steps)

    def _text(self, term: Term) -> str:
        return self._syntax.expression(term, self._names)

    def _statement(self, step: str, value: Expression) -> Statement:
        name = self._names[step]
        match value.operation, value.arguments:
            case "vector", numbers:
                return Statement("vector", list(map(self._text, numbers)), name=name)
            case "map", (source, str(item), body):
                text = self._text(body)
                return Statement("map", text, name=name, source=self._text(source), item=item)
            case "sorted", (source,):
                return Statement("sorted", None, name=name, source=self._text(source))
        return Statement("number", self._text(value), name=name)
