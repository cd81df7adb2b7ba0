"""This package asks the library that a model came from, to check an import or generated code."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ...importers import ImportOptions, import_source
from ...importers.formats import ModelFormat, library_of
from ...importers.sources import SavedModel, open_source
from ...model import Model
from .reference import Reference

__all__ = ["Reference", "find_reference"]

_PREDICTORS = {
    ModelFormat.XGBOOST: ("xgboost", "XGBoostPredictor"),
    ModelFormat.LIGHTGBM: ("lightgbm", "LightGBMPredictor"),
    ModelFormat.CATBOOST: ("catboost", "CatBoostPredictor"),
    ModelFormat.ONNX: ("onnxruntime", "OnnxPredictor"),
    ModelFormat.SKLEARN: ("sklearn", "SklearnPredictor"),
}
"""The package that scores each format, and its predictor in our module of the same name."""


def find_reference(
    against: object, model: Model, options: ImportOptions | None = None
) -> Reference | None:
    """Return a reference for a fitted object, or for the library that wrote a file.

    Return None for treecompile's own models, and if the library is not installed or would misread
    the file. `options` are those that `model` was imported with, if they are known.
    """
    source: Any = against
    if isinstance(against, str | os.PathLike):
        source, implied = open_source(against, options or ImportOptions())
        if options is None and not isinstance(source, SavedModel):
            # This refuses a file whose trees scikit-learn could not walk safely.
            import_source(source, implied)
    if source is None or isinstance(source, Model):
        return None
    form = source.format if isinstance(source, SavedModel) else library_of(source)
    package, class_name = _PREDICTORS[form]
    if find_spec(package) is None:
        return None
    predictor_class = getattr(import_module(f".{package}", __name__), class_name)
    if isinstance(source, SavedModel) and not predictor_class.can_read(source):
        return None
    name = f"{package if form is ModelFormat.ONNX else form} {import_module(package).__version__}"
    return Reference(name, predictor_class, source, model, options)
