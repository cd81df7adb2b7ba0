"""scikit-learn estimators and Pipelines, in memory or saved."""

from collections.abc import Callable
from typing import Any

from ...model import Model
from ...model.errors import UnsupportedError


def convert_sklearn(fitted: Any, convert_final: Callable[[Any], Model]) -> Model:
    from .estimators import convert_estimator, native_encoder

    model = convert_estimator(fitted)
    if model is None or native_encoder(fitted) is not None:
        raise UnsupportedError(f"{type(fitted).__name__} is not supported")
    return model
