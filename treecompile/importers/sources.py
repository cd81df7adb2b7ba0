"""A model's file opens as a *source*: a saved model, or the Python object that the file held."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..model.json_reader import from_json
from ..support.files import PathLike, read_file
from ..support.signatures import FileKind, identify_folder
from .formats import ModelFormat, identify, not_a_model
from .options import ImportOptions


class SavedModel(NamedTuple):
    """A file in a library's own format."""

    format: ModelFormat
    content: bytes
    parsed: Any
    """The document that the file holds. For a format without one, this is `content`."""


def open_source(given: PathLike, options: ImportOptions) -> tuple[Any, ImportOptions]:
    """Open a file or an MLflow folder. Return its source, and the options with any signature."""
    path = Path(given).parent if Path(given).name == "MLmodel" else Path(given)
    if path.is_dir():
        if (kind := identify_folder(path)) is not FileKind.MLFLOW:
            raise not_a_model(kind or "a folder without a file named MLmodel")
        from .mlflow import read_mlflow_model

        path, names, dtypes = read_mlflow_model(path)
        options = replace(options, signature_names=names, signature_dtypes=dtypes)
    content = read_file(path)
    form, parsed = identify(content)
    if form is ModelFormat.SKLEARN:
        from .sklearn.files import open_sklearn

        return open_sklearn(content, options.trust_pickle), options
    if form is ModelFormat.TREECOMPILE:
        return from_json(parsed), options
    return SavedModel(form, content, parsed), options
