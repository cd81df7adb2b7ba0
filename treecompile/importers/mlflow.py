"""In an MLflow folder, the file `MLmodel` names the model's file, and may list its columns."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..support.errors import ModelError, UnsupportedError
from ..support.files import read_file
from ..support.wording import listing
from .documents import first_line, refusing_damage

# In each flavor, this key names the model's file.
_FILE_KEYS = {
    "sklearn": "pickled_model",
    "xgboost": "data",
    "lightgbm": "data",
    "catboost": "data",
    "onnx": "data",
}
_NUMBER_TYPES = {"float": "f4", "integer": "i4", "long": "i8", "boolean": "?"}


class MlflowModel(NamedTuple):
    file: Path
    names: tuple[str, ...]
    """The columns in the model's signature."""
    dtypes: tuple[str, ...]
    """The NumPy type that MLflow casts each column to, or one type for a whole array."""


def read_mlflow_model(folder: Path) -> MlflowModel:
    try:
        description = yaml.safe_load(read_file(folder / "MLmodel"))
    except (yaml.YAMLError, RecursionError) as error:
        raise ModelError(f"the file MLmodel is damaged: {first_line(error)}") from error
    with refusing_damage("MLflow"):
        flavors = description["flavors"]
        if (flavor := next((each for each in _FILE_KEYS if each in flavors), None)) is None:
            raise UnsupportedError(
                f"the MLflow model has the flavors {listing(list(map(repr, flavors)), 3)}, and "
                f"treecompile reads {', '.join(_FILE_KEYS)}: log the tree model by itself"
            )
        file = Path(flavors[flavor][_FILE_KEYS[flavor]])
        if file.is_absolute() or ".." in file.parts or "\0" in str(file):
            raise ModelError("the file MLmodel names a file outside its folder")
        inputs = json.loads((description.get("signature") or {}).get("inputs") or "[]")
        names = tuple(str(each["name"]) for each in inputs if "name" in each)
        return MlflowModel(folder / file, names, tuple(map(_dtype, inputs)))


def _dtype(column: Any) -> str:
    if column["type"] == "tensor":
        return {"float16": "f2", "float32": "f4"}.get(column["tensor-spec"]["dtype"], "f8")
    return _NUMBER_TYPES.get(column["type"], "f8")
