"""This package imports ONNX tree ensembles, with the meaning that onnxruntime gives them."""

from typing import Any

from ...model import Model
from ...support.errors import ModelError, UnsupportedError, import_extra
from ..options import ImportOptions


def read(content: bytes, options: ImportOptions) -> Model:
    proto = import_extra("onnx", "onnx", "reading an ONNX file").ModelProto()
    protobuf = import_extra("google.protobuf.message", "onnx", "reading an ONNX file")
    try:
        proto.ParseFromString(content)
    except protobuf.DecodeError as error:
        raise ModelError("the ONNX model is cut short or damaged") from error
    return convert(proto, options)


def convert(fitted: Any, options: ImportOptions) -> Model:
    from .ensemble import import_graph  # imports onnx

    if not hasattr(fitted, "opset_import") or not hasattr(fitted, "graph"):
        raise UnsupportedError(f"ONNX's {type(fitted).__name__} is not a model: give a ModelProto")
    return import_graph(fitted)
