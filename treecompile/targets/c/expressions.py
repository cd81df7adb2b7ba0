"""The syntax of C, and the head's steps as assignments. Templates add the loops."""

from typing import NamedTuple

from ...model.steps import Steps
from ..syntax import C_LIKE, Syntax
from .literals import FloatType

_READS_ONE_VECTOR = ("highest", "total", "sorted", "argmax")


class Assignment(NamedTuple):
    target: str
    operation: str
    """It is "number", or the vector operation at the top of the step."""
    texts: list[str]
    """The number, each item of a "vector", item k of a "map", or else the vector to be read."""
    length: int | None = None
    """The length of the vector that it makes or reads. None stands for the number of scores."""


def c_syntax(type: FloatType, math_prefix: str = "", **patterns: str) -> Syntax:
    functions = {"exp": "exp", "log": "log", "log1p": "log1p", "abs": "fabs"}
    calls = {key: f"{math_prefix}{each}{type.suffix}({{}})" for key, each in functions.items()}
    tests = {"is_missing": "isnan({})", "is_present": "!isnan({})", "true": "1", "false": "0"}
    return Syntax(C_LIKE | calls | tests | patterns, type.literal)


def assignments(steps: Steps, syntax: Syntax) -> list[Assignment]:
    found, lengths = [], dict[str, int | None]()
    for name, step in steps.items():
        match step.operation, step.arguments:
            case "map", (vector, str() as item, body):
                kth = f"{syntax.expression(vector)}[k]"
                operation, texts = "map", [syntax.expression(body, {item: kth})]
            case "variable", (vector,) if name == "outputs":
                operation, texts = "map", [f"{vector}[k]"]
            case operation, arguments if operation in ("vector", *_READS_ONE_VECTOR):
                texts = list(map(syntax.expression, arguments))
            case _:
                operation, texts = "number", [syntax.expression(step)]
        if operation == "vector":
            lengths[name] = len(texts)
        elif operation != "number":
            lengths[name] = lengths.get(syntax.expression(step.arguments[0]))
        found.append(Assignment(name, operation, texts, lengths.get(name)))
    return found
