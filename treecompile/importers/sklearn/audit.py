"""A .skops file is checked before any object in it is built.

skops trusts scikit-learn's estimators, but not the trees inside them, since the library follows
their indices unchecked. We admit those and a few harmless classes, and check the indices ourselves.
"""

import json
from collections.abc import Collection, Iterator
from inspect import isfunction
from typing import Any
from zipfile import ZipFile

import numpy as np
from sklearn import feature_selection, metrics, model_selection

from ...support.errors import ModelError, UnsupportedError
from ...support.limits import MAX_FILE_BYTES, check_limit
from ...support.options import named
from ...support.wording import printable
from ..documents import Document, parse_json

_ARRAY_AND_LENGTH = ("NdArrayNode", "numpy", "JsonNode")
_OBJECTS = (
    "catboost.core.CatBoostClassifier",
    "catboost.core.CatBoostRegressor",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._MultimetricScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
    "xgboost.sklearn.XGBRFClassifier",
    "xgboost.sklearn.XGBRFRegressor",
)


def read_schema(archive: ZipFile) -> Any:
    if "schema.json" not in archive.namelist():
        raise ModelError("this zip archive is not a .skops file")
    check_limit(sum(each.file_size for each in archive.infolist()), MAX_FILE_BYTES, "bytes")
    return parse_json(archive.read("schema.json"))


def audit(archive: ZipFile, schema: Document, untrusted: Collection[str]) -> None:
    """Refuse the file unless we admit each type that skops does not trust, and its loader."""
    loaders = _admitted_loaders()
    refused = set(untrusted) - loaders.keys()
    nodes = list(_nodes(schema))
    for node in nodes:
        name = f"{node.get('__module__')}.{node.get('__class__')}"
        if name in untrusted and node["__loader__"] not in (loaders.get(name), "CachedNode"):
            refused.add(name)
    if refused:
        raise UnsupportedError(
            f"the file holds {printable(', '.join(sorted(refused)[:5]))}, and loading that could "
            f"run any code: pass {named('trust_pickle', True)} if you trust its source",
            "trust_pickle",
        )
    arguments = [node["__reduce__"]["args"] for node in nodes if node["__loader__"] == "TreeNode"]
    for each in arguments:
        _check_shape(archive, each)
    # skops builds an id once, from its first node: that must be the node that was checked.
    checked = [node for each in arguments for node in (each, *each["content"])]
    by_id = {node["__id__"]: node for node in checked}
    if any(by_id.get(node.get("__id__"), node) != node for node in nodes):
        raise ModelError("two different objects in the file have one id")


def _admitted_loaders() -> dict[str, str]:
    """Map the name of each admitted type or function to the skops loader that may build it."""
    loaders = dict.fromkeys(_OBJECTS, "ObjectNode") | {
        "sklearn.tree._tree.Tree": "TreeNode",
        "collections.OrderedDict": "TypeNode",
        "functools.partial": "PartialNode",
        "numpy.dtype": "DTypeNode",
        "sklearn.utils.validation.check_array": "FunctionNode",
    }
    # A fitted search or selector keeps its splitter and its scoring function.
    for member in vars(model_selection).values():
        if hasattr(member, "get_n_splits"):
            loaders[f"{member.__module__}.{member.__name__}"] = "ObjectNode"
    for member in (*vars(metrics).values(), *vars(feature_selection).values()):
        if isfunction(member) and not member.__name__.startswith("_"):
            loaders[f"{member.__module__}.{member.__name__}"] = "FunctionNode"
    return loaders


def _nodes(schema: Document) -> Iterator[Document]:
    pending: list[Any] = [schema]
    while pending:
        if isinstance(value := pending.pop(), list):
            pending += value
        elif isinstance(value, dict):
            if isinstance(value.get("__loader__"), str):
                yield value
            pending += value.values()


def _check_shape(archive: ZipFile, arguments: Document) -> None:
    """A new Tree copies a count for each output and each feature, however short the arrays are."""
    n_features, class_counts, n_outputs, *category_counts = arguments["content"]
    if arguments["__loader__"] != "TupleNode" or not _has_length(archive, class_counts, n_outputs):
        raise ModelError("a tree does not have a count of classes for each of its outputs")
    if not all(_has_length(archive, counts, n_features) for counts in category_counts):
        raise ModelError("a tree does not have a count of categories for each of its features")


def _has_length(archive: ZipFile, array: Document, length: Document) -> bool:
    """Say whether `array` is an array, and `length` is a number that equals its length."""
    if (array["__loader__"], array["type"], length["__loader__"]) != _ARRAY_AND_LENGTH:
        return False
    with archive.open(array["file"]) as stream:
        return bool(np.load(stream, allow_pickle=False).shape == (json.loads(length["content"]),))
