"""This module reads what an ONNX graph does to the ensemble's scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from ...model import Link
from ...support.errors import ModelError, UnsupportedError
from .graph import REMEDY, attributes_of, constants_of, element_type, unsupported

_LINKS = {"Exp": Link.EXP, "Sigmoid": Link.SIGMOID}


@dataclass(frozen=True)
class OutputFormula:
    """A label, or the formula `link(sum * factor + shift)` on a sum of the ensemble."""

    name: str = field(compare=False)
    """The name of the graph's value that this describes."""
    is_label: bool = False
    factor: float = 1.0
    shift: float = 0.0
    link: Link = Link.IDENTITY
    cutoff: float | None = None
    """If a label is computed from a regressor's sum, it is true where the sum is above this."""

    def score_at(self, total: float) -> float:
        return total * self.factor + self.shift


def read_outputs(
    graph: Any, ensemble: Any, is_plain_sum: bool
) -> tuple[OutputFormula, OutputFormula | None]:
    """Return the graph's scores and label. A graph may only change a regressor's plain sums."""
    constants = constants_of(graph)
    *labels, scores = ensemble.output
    known = {name: OutputFormula(name, is_label=name in labels) for name in ensemble.output}
    for node in graph.node:
        if any(name in known for name in node.input):
            before = known.get(node.input[0])
            formula = None if before is None else _after(node, before, constants)
            if formula is None or (not is_plain_sum and formula != before):
                raise unsupported(node)
            known[node.output[0]] = replace(formula, name=node.output[0])
    # An output that does not come from the trees is an input that passes through.
    if not (outputs := [known[each.name] for each in graph.output if each.name in known]):
        raise ModelError("the graph has no output that comes from its trees")
    label = next((each for each in outputs if each.is_label), None)
    formulas = {each for each in outputs if not each.is_label}
    if label is not None and label.cutoff is not None:
        # ML.NET's classifiers give the sum as a score, beside the probability if they have one.
        formulas = {each for each in formulas if each.link is not Link.IDENTITY}
        formulas = formulas or {OutputFormula(label.name, shift=-label.cutoff, link=Link.STEP)}
        if any(each.factor <= 0 or each.link is Link.EXP for each in formulas):
            raise UnsupportedError(f"the graph's label and its probability disagree: {REMEDY}")
    if len(formulas) > 1 or any(each != label for each in outputs if each.is_label):
        raise UnsupportedError(f"the graph gives its scores in several forms: {REMEDY}")
    return formulas.pop() if formulas else known[scores], label


def _after(
    node: Any, formula: OutputFormula, constants: Mapping[str, NDArray[Any]]
) -> OutputFormula | None:
    kind, is_linear = node.op_type, formula.link is Link.IDENTITY
    if kind in ("Identity", "ZipMap", "Reshape"):
        return formula
    if kind == "Cast":
        dtype = element_type(attributes_of(node)["to"])
        is_wide = dtype.itemsize >= 4 and dtype.kind in ("iO" if formula.is_label else "f")
        return formula if is_wide or formula.cutoff is not None else None
    if kind in ("Mul", "Div", "Add") and node.input[1] in constants:
        numbers = set(constants[node.input[1]].ravel().tolist())
        if numbers == {0 if kind == "Add" else 1}:
            return formula
        return None if len(numbers) > 1 else _with_number(kind, formula, numbers.pop())
    if formula.is_label or not is_linear:
        return None
    if kind == "Binarizer" and formula.factor > 0:
        cutoff = (attributes_of(node).get("threshold", 0.0) - formula.shift) / formula.factor
        return OutputFormula(formula.name, is_label=True, cutoff=cutoff)
    return replace(formula, link=_LINKS[kind]) if kind in _LINKS else None


def _with_number(kind: str, formula: OutputFormula, number: float) -> OutputFormula | None:
    if formula.is_label:
        return None
    if kind == "Add":
        is_linear = formula.link is Link.IDENTITY
        return replace(formula, shift=formula.shift + number) if is_linear else None
    factor = number if kind == "Mul" else 1 / number
    if formula.link is Link.IDENTITY:
        return replace(formula, factor=formula.factor * factor, shift=formula.shift * factor)
    if formula.link is Link.EXP and factor > 0:
        return replace(formula, shift=formula.shift + math.log(factor))
    return None
