"""A model file is recognised by its content, and an object by the library that defines it."""

import re
from enum import StrEnum
from typing import Any

from ..model.json_reader import is_model_json
from ..support.errors import ModelError, UnsupportedError
from ..support.signatures import FileKind, decompressor, identify_file
from .documents import parse_json


class ModelFormat(StrEnum):
    """Each library's importer is the package of the same name."""

    TREECOMPILE = "treecompile"
    XGBOOST = "XGBoost"
    LIGHTGBM = "LightGBM"
    CATBOOST = "CatBoost"
    ONNX = "ONNX"
    SKLEARN = "scikit-learn"
    """A saved Python object: skops, pickle or joblib, which may be compressed."""


_FORMATS = {
    FileKind.LIGHTGBM: ModelFormat.LIGHTGBM,
    FileKind.CATBOOST: ModelFormat.CATBOOST,
    FileKind.ONNX: ModelFormat.ONNX,
}
_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[{\[]")
# A file starts like this if it is a pickle of protocol 0 or 1, or if joblib compressed it in a way
# that `identify_file` does not unpack.
_MAY_BE_PICKLE = re.compile(
    rb"c[\w.]+\n\w+\n[pq]|\x78[\x01\x5e\x9c\xda]|\x5d\x00\x00|\x04\x22\x4d\x18"
)
_REMEDIES: dict[str, str] = {
    FileKind.GIT_LFS: "fetch the model with `git lfs pull`",
    FileKind.R: "save the booster in it with xgb.save, lgb.save or catboost.save_model",
    FileKind.SPARK: "save an XGBoost or LightGBM stage with its native booster, or convert to ONNX",
    FileKind.MOJO: "convert it to ONNX",
    FileKind.PMML: "import the model that it was made from",
    FileKind.OTHER_ARCHIVE: "unpack the model's file",
}
_XGBOOST_DUMP = "an XGBoost dump lacks the base score: save it with save_model('model.json')"
_PACKAGES = {key: ModelFormat[key.upper()] for key in ("xgboost", "lightgbm", "catboost", "onnx")}


def identify(content: bytes) -> tuple[ModelFormat, Any]:
    """Return a file's format, and its parsed document if it has one, or else its bytes."""
    kind, is_compressed = identify_file(content), decompressor(content) is not None
    may_be_pickle = kind is None and (is_compressed or _MAY_BE_PICKLE.match(content))
    if may_be_pickle or kind in (FileKind.PICKLE, FileKind.SKOPS, FileKind.ZIP):
        return ModelFormat.SKLEARN, content
    if is_compressed and kind not in _REMEDIES:
        raise ModelError(f"this is {kind}, and it is compressed: unpack a model's file first")
    if kind in _FORMATS:
        return _FORMATS[kind], content
    if kind is FileKind.XGBOOST_BINARY:
        from .xgboost.binary import parse_binary

        return ModelFormat.XGBOOST, parse_binary(content)
    if kind is FileKind.UBJSON:
        from .xgboost.ubjson import parse_ubjson

        return _identify_document(parse_ubjson(content))
    if _JSON.match(content):
        return _identify_document(parse_json(content))
    if content.startswith(b"booster["):
        raise UnsupportedError(_XGBOOST_DUMP)
    raise not_a_model(kind) if content else ModelError("the file is empty")


def not_a_model(kind: str | None) -> ModelError | UnsupportedError:
    if kind in _REMEDIES:
        return UnsupportedError(
            f"this is {kind}, which treecompile does not read: {_REMEDIES[kind]}"
        )
    return ModelError(
        f"this is {f'{kind}, and ' if kind else ''}not a model.json, or an XGBoost, LightGBM, "
        "CatBoost, ONNX, skops or pickle file"
    )


def _identify_document(document: Any) -> tuple[ModelFormat, Any]:
    if is_model_json(document):
        return ModelFormat.TREECOMPILE, document
    if isinstance(document, dict):
        if "learner" in document:
            return ModelFormat.XGBOOST, document
        if "features_info" in document:
            return ModelFormat.CATBOOST, document
        if "tree_info" in document:
            raise UnsupportedError(
                "LightGBM's JSON dump alters thresholds: save it with save_model('model.txt')"
            )
    elif document and isinstance(document[0], dict) and "nodeid" in document[0]:
        raise UnsupportedError(_XGBOOST_DUMP)
    raise ModelError("this JSON is not a treecompile, XGBoost or CatBoost model")


def library_of(fitted: object) -> ModelFormat:
    """Return the library of an object. Any unknown object goes to the scikit-learn importer."""
    lineage = type(fitted).__mro__
    for index, ancestor in enumerate(lineage):
        if library := _PACKAGES.get(ancestor.__module__.partition(".")[0]):
            for subclass in lineage[:index]:
                if {"predict", "predict_proba"} & vars(subclass).keys():
                    raise UnsupportedError(
                        f"{subclass.__name__} replaces {library}'s own way to predict: "
                        "import the model's saved file, and apply the change outside"
                    )
            return library
    return ModelFormat.SKLEARN
