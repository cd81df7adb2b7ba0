"""These functions find an ONNX graph's ensemble, inputs and constants."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ...model import Label
from ...support.errors import UnsupportedError

REMEDY = "import the model that the ONNX file was made from"

_ENSEMBLES = ("TreeEnsemble", "TreeEnsembleRegressor", "TreeEnsembleClassifier")
_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


def attributes_of(node: Any) -> dict[str, Any]:
    """Return a node's attributes. A tensor becomes an array, and loses the suffix `_as_tensor`."""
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


def constants_of(graph: Any) -> dict[str, NDArray[Any]]:
    constants = {tensor.name: _array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant":
            (value,) = attributes_of(node).values()
            constants[node.output[0]] = np.asarray(value)
    return constants


def find_ensemble(graph: Any) -> Any:
    for node in graph.node:
        if node.domain not in _DOMAINS:
            raise unsupported(node)
    ensembles = [node for node in graph.node if node.op_type in _ENSEMBLES]
    if len(ensembles) != 1:
        raise UnsupportedError(f"the graph has {len(ensembles)} tree ensembles, not one: {REMEDY}")
    return ensembles[0]


def classes_of(ensemble: Any) -> tuple[Label, ...]:
    """Return the class labels. A regressor has none."""
    if ensemble.op_type != "TreeEnsembleClassifier":
        return ()
    lists = {each.name: each for each in ensemble.attribute}
    texts = lists["classlabels_strings"].strings if "classlabels_strings" in lists else ()
    classes = tuple(map(bytes.decode, texts)) or tuple(lists["classlabels_int64s"].ints)
    if len(classes) < 2:
        raise UnsupportedError(f"the classifier has fewer than two classes: {REMEDY}")
    return classes


def data_inputs(graph: Any) -> list[Any]:
    """Return the inputs that the trees need. Others, such as ML.NET's label, only pass through."""
    ensemble = find_ensemble(graph)
    needed = {name for node in nodes_for(graph, ensemble.output) for name in node.input}
    needed -= {tensor.name for tensor in graph.initializer}
    return [each for each in graph.input if each.name in needed]


def nodes_for(graph: Any, names: Iterable[str]) -> list[Any]:
    """Return the nodes that some values depend on, in the graph's order."""
    wanted, nodes = set(names), []
    for node in reversed(graph.node):
        if wanted.intersection(node.output):
            nodes.append(node)
            wanted.update(node.input)
    return nodes[::-1]


def element_type(code: int) -> np.dtype[Any]:
    """Return the NumPy type of a tensor's elements. Text is held as objects."""
    dtype: np.dtype[Any] = helper.tensor_dtype_to_np_dtype(code)
    return dtype


def input_width(value: Any) -> int:
    """Return the number of columns in an input, or 0 if the graph does not say."""
    dimensions = value.type.tensor_type.shape.dim
    return max(int(dimensions[-1].dim_value), 0) if dimensions else 0


def unsupported(node: Any) -> UnsupportedError:
    return UnsupportedError(f"the ONNX operator {node.op_type[:60]!r} is not supported: {REMEDY}")
