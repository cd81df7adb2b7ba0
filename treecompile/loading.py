"""`tc.load` and `tc.convert`: importing a model, and checking it on the caller's data."""

import warnings
from typing import Any

from .importers import ImportOptions, import_source, traced_steps
from .importers.sources import open_source
from .model import Model
from .support.errors import AssumptionWarning, ModelError, UnsupportedError
from .support.files import PathLike, require_path

_LONGEST_MESSAGE = 280


def load(path: PathLike, **options: Any) -> Model:
    """Read model.json or a library's file, recognised by content. See ImportOptions."""
    require_path(path, ": tc.convert takes a fitted model")
    model, source = load_file(path, ImportOptions.parse(**options))
    _warn_of_notes(model, source)
    return model


def convert(fitted: object, **options: Any) -> Model:
    """Import a fitted estimator, Pipeline, Booster or ONNX model. See ImportOptions."""
    parsed = ImportOptions.parse(**options)
    if isinstance(own := getattr(fitted, "model_", None), Model):  # TreeClassifier, TreeRegressor
        fitted = own
    model = _finish(import_source(fitted, parsed), fitted, parsed)
    _warn_of_notes(model, fitted)
    return model


def load_file(path: PathLike, options: ImportOptions) -> tuple[Model, Any]:
    """Return the model in a file, and the source that it was imported from."""
    try:
        source, options = open_source(path, options)
        model = import_source(source, options)
    except (ModelError, UnsupportedError) as error:
        # A message may quote the file, and a damaged file can make the quote very long.
        message = str(error)
        if len(message) > _LONGEST_MESSAGE:
            message = f"{message[: _LONGEST_MESSAGE // 2]}...{message[-_LONGEST_MESSAGE // 2 :]}"
        raise type(error)(f"{path}: {message}", error.option) from error
    return _finish(model, source, options), source


def _finish(model: Model, source: Any, options: ImportOptions) -> Model:
    if options.data is not None and not isinstance(source, Model):
        from .importers.tokens import with_missing_tokens
        from .verification.imports import check_on_data

        if options.given is None:
            model = with_missing_tokens(model, options)
        model = check_on_data(model, source, options)
    elif steps := traced_steps(source):
        from .verification.imports import check_on_probes

        check_on_probes(model, source, options, steps)
    return model.with_positive(options.positive).with_threshold(options.threshold)


def _warn_of_notes(model: Model, source: Any) -> None:
    """Warn of an import's assumptions. Those of a saved model.json were given when it was made."""
    for note in () if isinstance(source, Model) else model.source.notes:
        warnings.warn(note, AssumptionWarning, stacklevel=3)
