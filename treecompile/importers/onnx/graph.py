"""The operators around an ONNX tree ensemble: what they do to its inputs, and to its outputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ...model.arrays import Floats, Ints
from ...model.errors import ModelError, UnsupportedError
from ...model.limits import MAX_FEATURES, check_limit

ENSEMBLES = ("TreeEnsemble", "TreeEnsembleRegressor", "TreeEnsembleClassifier")

_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_FLOATS = {TensorProto.FLOAT: np.float32, TensorProto.DOUBLE: np.float64}
_WHOLE = (TensorProto.INT32, TensorProto.INT64)
REMEDY = "import the model that the ONNX file was made from"

Step = Callable[[NDArray[Any], Ints], NDArray[Any]]
"""Transforms values, given the column of each."""


@dataclass(frozen=True, eq=False)
class Columns:
    """A matrix in the graph: each column is one input column, passed through monotone steps."""

    names: tuple[str, ...]
    element_type: int
    steps: tuple[Step, ...] = ()
    falls: NDArray[np.bool_] | None = None
    """Whether each column falls as its input rises, if any does."""
    rounds_at_once: bool = False
    """Whether the first thing done to every input is to round it to float32."""

    def transform(self, values: Floats, columns: Ints) -> Floats:
        result: NDArray[Any] = values
        for step in self.steps:
            result = step(result, columns)
        return result.astype(np.float64)

    def cast(self, element_type: int) -> "Columns":
        dtype = _FLOATS[element_type]
        is_first = self.element_type != TensorProto.FLOAT and not self.steps
        return replace(
            self,
            element_type=element_type,
            steps=(*self.steps, lambda values, _: values.astype(dtype)),
            rounds_at_once=self.rounds_at_once or (is_first and dtype is np.float32),
        )

    def as_floats(self) -> "Columns":
        """An operator that is given integers computes in float32."""
        return self.cast(TensorProto.FLOAT) if self.element_type in _WHOLE else self


def attributes_of(node: Any) -> dict[str, Any]:
    """Tensors come as arrays, under their names without `_as_tensor`."""
    attributes = {}
    for each in node.attribute:
        value = helper.get_attribute_value(each)
        is_tensor = isinstance(value, TensorProto)
        attributes[each.name.removesuffix("_as_tensor")] = _array(value) if is_tensor else value
    return attributes


def _array(tensor: Any) -> NDArray[Any]:
    if tensor.data_location == TensorProto.EXTERNAL:
        raise UnsupportedError("the model keeps tensors in other files: save it as one file")
    return np.asarray(numpy_helper.to_array(tensor))


def find_ensemble(graph: Any) -> Any:
    for node in graph.node:
        if node.domain not in _DOMAINS:
            raise _unsupported(node)
    ensembles = [node for node in graph.node if node.op_type in ENSEMBLES]
    if len(ensembles) != 1:
        raise UnsupportedError(f"the graph has {len(ensembles)} tree ensembles, not one: {REMEDY}")
    return ensembles[0]


def data_inputs(graph: Any) -> list[Any]:
    constants = {tensor.name for tensor in graph.initializer}
    return [each for each in graph.input if each.name not in constants]


def input_width(value: Any) -> int:
    """0 if the graph leaves it open."""
    dimensions = value.type.tensor_type.shape.dim
    return int(dimensions[-1].dim_value) if dimensions else 0


def read_inputs(graph: Any, ensemble: Any, n_tested: int) -> Columns:
    """Follow the graph's inputs down to the ensemble."""
    inputs = data_inputs(graph)
    known = {each.name: _input_columns(each, len(inputs) == 1, n_tested) for each in inputs}
    expected = tuple(name for each in known.values() for name in each.names)
    for node in _feeding(graph, ensemble):
        if node.op_type not in _BEFORE:
            raise _unsupported(node)
        known[node.output[0]] = _BEFORE[node.op_type](node, *(known[name] for name in node.input))
    columns = known[ensemble.input[0]]
    if columns.names != expected:
        raise UnsupportedError(f"the graph drops, repeats or reorders its inputs: {REMEDY}")
    return columns.as_floats()


def _input_columns(value: Any, is_alone: bool, n_tested: int) -> Columns:
    element_type = value.type.tensor_type.elem_type
    if element_type not in _FLOATS and element_type not in _WHOLE:
        raise UnsupportedError(
            f"the input {value.name!r} is not 32-bit or 64-bit numbers: {REMEDY}"
        )
    width = input_width(value) or (max(n_tested, 1) if is_alone else 1)
    check_limit(width, MAX_FEATURES, "features")
    prefix = "f" if is_alone else f"{value.name}_"
    names = [value.name] if width == 1 and not is_alone else [f"{prefix}{i}" for i in range(width)]
    columns = Columns(tuple(names), TensorProto.DOUBLE)
    if element_type == TensorProto.FLOAT:
        return columns.cast(element_type)
    return replace(columns, element_type=element_type)


def _feeding(graph: Any, ensemble: Any) -> list[Any]:
    """The nodes that the ensemble depends on, in the graph's order."""
    wanted, nodes = set(ensemble.input), []
    for node in reversed(graph.node):
        if wanted.intersection(node.output):
            nodes.append(node)
            wanted.update(node.input)
    return nodes[::-1]


def _cast(node: Any, columns: Columns) -> Columns:
    element_type = attributes_of(node)["to"]
    if element_type not in _FLOATS:
        raise UnsupportedError(f"a Cast before the trees is not to float or double: {REMEDY}")
    return columns.cast(element_type)


def _scale(node: Any, columns: Columns) -> Columns:
    attributes, width = attributes_of(node), len(columns.names)
    offset, scale = (
        np.broadcast_to(np.array(attributes[key], dtype=np.float32), width)
        for key in ("offset", "scale")
    )
    if not (np.isfinite(offset).all() and np.isfinite(scale).all() and scale.all()):
        raise UnsupportedError(f"a Scaler has a scale of zero, or is not finite: {REMEDY}")
    columns = columns.as_floats()
    return replace(
        columns,
        element_type=TensorProto.FLOAT,
        steps=(*columns.steps, lambda x, at: ((x - offset[at]) * scale[at]).astype(np.float32)),
        falls=(scale < 0) ^ (False if columns.falls is None else columns.falls),
    )


def _concatenate(node: Any, *parts: Columns) -> Columns:
    if attributes_of(node)["axis"] not in (1, -1):
        raise _unsupported(node)
    widths = [len(part.names) for part in parts]
    check_limit(sum(widths), MAX_FEATURES, "features")
    owner, firsts = np.repeat(np.arange(len(parts)), widths), np.cumsum(widths) - widths
    dtype = _FLOATS.get(parts[0].element_type, np.float64)

    def step(values: NDArray[Any], columns: Ints) -> NDArray[Any]:
        result = np.empty(len(values), dtype=dtype)
        for number in np.unique(owner[columns]).tolist():
            own = owner[columns] == number
            result[own] = parts[number].transform(values[own], columns[own] - firsts[number])
        return result

    falls = [np.zeros(len(p.names), dtype=bool) if p.falls is None else p.falls for p in parts]
    names = tuple(name for part in parts for name in part.names)
    rounds = all(part.rounds_at_once for part in parts)
    return Columns(names, parts[0].element_type, (step,), np.concatenate(falls), rounds)


_BEFORE: dict[str, Callable[..., Columns]] = {
    "Identity": lambda _, columns: columns,
    "Cast": _cast,
    "Scaler": _scale,
    "Concat": _concatenate,
}


def check_outputs(graph: Any, ensemble: Any) -> None:
    """Refuse a graph whose outputs are anything but the ensemble's, repackaged."""
    ones = {tensor.name for tensor in graph.initializer if (_array(tensor) == 1).all()}
    *labels, scores = ensemble.output
    is_label = dict.fromkeys(labels, True) | {scores: False}
    for node in graph.node:
        if any(name in is_label for name in node.input):
            if node.input[0] not in is_label or not _keeps(node, is_label[node.input[0]], ones):
                raise _unsupported(node)
            is_label[node.output[0]] = is_label[node.input[0]]
    if not graph.output or any(each.name not in is_label for each in graph.output):
        raise ModelError("the graph has no output, or one that does not come from its trees")


def _keeps(node: Any, is_label: bool, ones: set[str]) -> bool:
    if node.op_type == "Cast":
        return attributes_of(node)["to"] in ((*_WHOLE, TensorProto.STRING) if is_label else _FLOATS)
    if node.op_type in ("Mul", "Div"):
        return node.input[1] in ones
    return node.op_type in ("Identity", "ZipMap", "Reshape")


def _unsupported(node: Any) -> UnsupportedError:
    return UnsupportedError(f"the ONNX operator {node.op_type[:60]!r} is not supported: {REMEDY}")
