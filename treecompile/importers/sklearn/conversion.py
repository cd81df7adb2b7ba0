"""From a fitted estimator or pipeline to a model of the raw table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import sklearn

from ...model import Draft, Model, assemble
from ...model.errors import UnsupportedError
from .estimators import convert_estimator
from .folding import fold
from .kinds import is_own, name_of
from .steps import Trace, flatten, members, trace

Converter = Callable[[Any], Model]

_FLOAT32_NOTE = "the pipeline was fitted on float32 columns, and is followed as it scores those"


def convert(fitted: Any, convert_final: Converter) -> Model:
    model, found = take_apart(fitted, convert_final)
    if found.steps or any(column.operations for column in found.columns):
        model = fold(model, found)
    return _with_source(model, found)


def take_apart(fitted: Any, convert_final: Converter) -> tuple[Model, Trace]:
    """The last step as a model, and how its inputs come from the raw table."""
    # A last step that nobody can convert is the likelier fault, so it is named first.
    *_, final = flatten(fitted) or [fitted]
    models = [_convert_last(each, fitted, convert_final) for each in members(final)]
    return _side_by_side(models), trace(fitted)


def _convert_last(estimator: Any, fitted: Any, convert_final: Converter) -> Model:
    if model := convert_estimator(estimator):
        return model
    if estimator is fitted or is_own(type(estimator)):
        raise UnsupportedError(
            f"{name_of(estimator)} is not a supported model: use a decision tree, a random forest, "
            "extra trees, GradientBoosting, HistGradientBoosting, XGBoost, LightGBM or CatBoost"
        )
    return convert_final(estimator)


def _side_by_side(models: Sequence[Model]) -> Model:
    """One regression model with the outputs of all of these."""
    first, *others = models
    if not others:
        return first
    shape = (first.features, first.link, first.divisor, 1)
    if any((each.features, each.link, each.divisor, each.n_outputs) != shape for each in models):
        raise UnsupportedError(
            "the estimators of this MultiOutputRegressor differ in their inputs or in how they "
            "combine trees, or have several outputs each: convert its estimators_ one by one"
        )
    drafts = [replace(Draft.of(each.forest), offsets=index) for index, each in enumerate(models)]
    base = tuple(each.base[0] for each in models)
    return replace(first, forest=assemble(drafts), base=base, targets=())


def _with_source(model: Model, found: Trace) -> Model:
    source = model.source
    if found.steps:
        last = source.name.removeprefix(library := f"scikit-learn {sklearn.__version__} ")
        source = replace(source, name=f"{library}Pipeline ending in {last}")
    if found.singles:
        source = replace(source, notes=(*source.notes, _FLOAT32_NOTE))
    return replace(model, source=source)
