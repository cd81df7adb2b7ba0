"""This module follows an ONNX graph's inputs down to its ensemble.

A value in the graph is held as a NumPy array of one row, with a Transform for each element. So
NumPy's own functions can act as the operators that select, join and reshape columns.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.errors import UnsupportedError
from ...support.limits import MAX_FEATURES, check_limit
from ..documents import Document
from ..folding.transforms import SINGLE, TO_FLOAT32, Preprocessing, Transform
from .elements import ELEMENTWISE, TEXT, TRUNCATION, as_floats, cast, label_table, one_hot
from .graph import (
    REMEDY,
    attributes_of,
    constants_of,
    data_inputs,
    element_type,
    input_width,
    nodes_for,
    unsupported,
)

Tensor = NDArray[Any]


def read_inputs(graph: Any, ensemble: Any, n_tested: int, version: int) -> Preprocessing:
    """Describe the graph before the ensemble. `version` is that of ai.onnx.ml."""
    inputs, constants = data_inputs(graph), constants_of(graph)
    n_declared = sum(each.name not in constants for each in graph.input)
    names: list[str] = []
    tensors: dict[str, Tensor] = {}
    for each in inputs:
        first = len(names)
        names += _column_names(each, len(inputs) == 1, n_declared == 1, n_tested)
        check_limit(len(names), MAX_FEATURES, "features")
        tensors[each.name] = _input_tensor(each, range(first, len(names)))
    read = {x.column for tensor in tensors.values() for x in tensor.flat if x.dtype != TEXT}
    encoded: list[Transform] = []
    for node in nodes_for(graph, ensemble.input):
        if node.input and node.input[0] in tensors:
            arguments = [tensors[x] if x in tensors else constants[x] for x in node.input if x]
            tensors[node.output[0]] = result = _run(node, arguments, version)
            check_limit(result.size, MAX_FEATURES, "features")
            encoded += list(result.flat) if "Encoder" in node.op_type else []
        elif node.op_type == "LabelEncoder":  # converters make a constant of text this way
            table, default, dtype = label_table(attributes_of(node))
            keys = constants[node.input[0]]
            constants[node.output[0]] = np.array([table.get(x, default) for x in keys.flat], dtype)
        elif node.op_type != "Constant":
            raise unsupported(node)
    outputs = as_floats(list(tensors[ensemble.input[0]].flat))
    if any(TRUNCATION in each.operations and not each.is_discrete for each in outputs):
        raise UnsupportedError(
            f"a Cast to integers before the trees leaves missing values undefined: {REMEDY}"
        )
    return Preprocessing(names, outputs, encoded, read | {each.column for each in encoded})


def _column_names(value: Any, is_alone: bool, is_only_input: bool, n_tested: int) -> list[str]:
    """Name the columns of one input.

    `is_alone` says that the trees need no other input, and `is_only_input` that the graph has none.
    """
    width = input_width(value) or (max(n_tested, 1) if is_alone else 1)
    check_limit(width, MAX_FEATURES, "features")
    if width == 1 and not is_only_input:
        return [value.name]
    prefix = "f" if is_alone else f"{value.name}_"
    return [f"{prefix}{index}" for index in range(width)]


def _input_tensor(value: Any, columns: range) -> Tensor:
    code = value.type.tensor_type.elem_type
    dtype = element_type(code) if code else np.dtype("V")
    if dtype.kind not in "fiubO" or dtype == np.float16:
        raise UnsupportedError(f"the input {value.name!r} is not numbers or text: {REMEDY}")
    rounding = (TO_FLOAT32,) if dtype == SINGLE else ()
    return _tensor([Transform(column, rounding, dtype) for column in columns], (1, -1))


def _tensor(transforms: Sequence[Transform], shape: tuple[int, ...]) -> Tensor:
    return np.fromiter(transforms, object, len(transforms)).reshape(shape)


def _run(node: Any, arguments: list[Tensor], version: int) -> Tensor:
    kind, attributes, first = node.op_type, attributes_of(node) | {"version": version}, arguments[0]
    result = None
    if kind in _ARRANGING:
        result = _ARRANGING[kind](attributes, *arguments)
    elif kind in ELEMENTWISE:
        transforms = ELEMENTWISE[kind](attributes, list(first.flat), *arguments[1:])
        result = None if transforms is None else _tensor(transforms, first.shape)
    if result is None or result.shape[:1] != (1,) or not result.size:  # it mixes rows
        raise unsupported(node)
    if not all(isinstance(each, Transform) for each in result.flat):
        raise unsupported(node)
    return result


def _across_columns(axis: int, tensor: Tensor) -> bool:
    return axis % tensor.ndim != 0


def _gather(attributes: Document, tensor: Tensor, indices: Tensor) -> Tensor | None:
    axis = attributes.get("axis", 0)
    return tensor.take(indices, axis) if _across_columns(axis, tensor) else None


def _slice(
    _: Document, tensor: Tensor, starts: Tensor, ends: Tensor, *rest: Tensor
) -> Tensor | None:
    if len(rest) != 1 or len(starts) != 1 or not _across_columns(axis := rest[0][0], tensor):
        return None
    return tensor.take(np.arange(tensor.shape[axis])[starts[0] : ends[0]], axis)


def _reshape(_: Document, tensor: Tensor, shape: Tensor) -> Tensor:
    return tensor.reshape([size or tensor.shape[at] for at, size in enumerate(shape.tolist())])


def _axes(attributes: Document, given: Sequence[Tensor]) -> tuple[int, ...]:
    """Return a node's axes, which are an attribute before version 13, and an input since."""
    return tuple(given[0].tolist() if given else attributes["axes"])


def _vectorize(attributes: Document, *parts: Tensor) -> Tensor | None:
    if [part.size for part in parts] != list(attributes["inputdimensions"]):
        return None  # it would pad or cut them
    return _tensor([x for part in parts for x in cast(list(part.flat), SINGLE)], (1, -1))


_ARRANGING: dict[str, Callable[..., Tensor | None]] = {
    "ArrayFeatureExtractor": lambda _, tensor, indices: tensor.take(indices.ravel(), -1),
    "Concat": lambda attributes, *parts: np.concatenate(parts, attributes["axis"]),
    "FeatureVectorizer": _vectorize,
    "Flatten": lambda found, tensor: tensor.reshape(1, -1) if found.get("axis", 1) == 1 else None,
    "Gather": _gather,
    "Identity": lambda _, tensor: tensor,
    "OneHotEncoder": lambda found, x: _tensor(one_hot(found, list(x.flat)), (*x.shape, -1)),
    "Reshape": _reshape,
    "Slice": _slice,
    "Squeeze": lambda attributes, tensor, *axes: tensor.squeeze(_axes(attributes, axes)),
    "Unsqueeze": lambda attributes, tensor, *axes: np.expand_dims(tensor, _axes(attributes, axes)),
}
