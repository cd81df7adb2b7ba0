"""This package imports models from files and fitted objects. Each importer loads on first use."""

from importlib import import_module
from typing import Any

from ..model import Model
from ..model.unnamed import require_category_names
from ..support.errors import UnsupportedError
from .documents import refusing_damage
from .formats import ModelFormat, library_of
from .names import with_names
from .options import ImportOptions
from .sklearn.kinds import is_sklearn_class, name_of
from .sources import SavedModel

__all__ = ["ImportOptions", "import_source", "traced_steps"]


def import_source(source: Any, options: ImportOptions) -> Model:
    """Import a fitted object, or a source that `sources.open_source` returned."""
    if isinstance(source, SavedModel):
        return with_names(_call_importer(source.format, "read", source.parsed, options), options)
    return with_names(_convert(source, options), options)


def traced_steps(source: Any) -> list[str]:
    """Name the steps of a source that the import reads by running them on symbolic columns."""
    if not _is_sklearn_object(source):
        return []
    from .sklearn.wrappers import find_traced

    return list(dict.fromkeys(find_traced(source)))


def _is_sklearn_object(fitted: Any) -> bool:
    is_subclass = any(map(is_sklearn_class, type(fitted).__mro__))
    return is_subclass and library_of(fitted) is ModelFormat.SKLEARN


def _convert(fitted: Any, options: ImportOptions) -> Model:
    if isinstance(fitted, Model):
        options.check_for(ModelFormat.TREECOMPILE)
        return fitted
    if (form := library_of(fitted)) is not ModelFormat.SKLEARN:
        return _call_importer(form, "convert", fitted, options)
    if not _is_sklearn_object(fitted):
        raise UnsupportedError(
            f"a {name_of(fitted)} is not a model: give a fitted scikit-learn estimator or "
            "Pipeline, or an XGBoost, LightGBM, CatBoost or ONNX model; tc.load reads a file"
        )
    from .sklearn.wrappers import Converter

    with refusing_damage(form):
        return Converter(options, _convert_member).convert(fitted)


def _convert_member(fitted: Any, options: ImportOptions) -> Model:
    """Import a model inside a pipeline or a wrapper, where its categories must have names."""
    require_category_names(model := _convert(fitted, options), options.data_key)
    return model


def _call_importer(form: ModelFormat, function: str, source: Any, options: ImportOptions) -> Model:
    options.check_for(form)
    importer = import_module(f".{form.name.lower()}", __name__)
    with refusing_damage(form):
        model: Model = getattr(importer, function)(source, options)
    return model
