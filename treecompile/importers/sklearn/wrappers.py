"""Wrappers are estimators that hold others. They nest in any order with pipelines and searches.

The steps before a wrapper are handed down to each of its members. So each innermost estimator is
converted as a whole pipeline of the user's table, and the wrappers only merge such models.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sklearn
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from ...model import Head, Link, Model
from ...model.adjustments import Adjustment
from ...model.head import Combination
from ...support.errors import UnsupportedError
from ...support.limits import MAX_HEAD_DEPTH, check_limit
from ...support.wording import listing
from ..merging import merge
from ..options import ImportOptions
from . import conversion
from .calibration import CalibratorInput, calibrated, calibrator_input
from .ensembles import plain_trees
from .estimators import classes_of
from .flattening import flatten, named_steps
from .kinds import kind_of, name_of, require_fitted
from .responses import (
    as_decision_function,
    second_class_only,
    with_probability_threshold,
    with_score_threshold,
)
from .steps import parse_pipeline, traced_titles
from .targets import inverse_of


@dataclass(frozen=True)
class Converter:
    """A converter imports the estimator at one place in a nest of wrappers and pipelines."""

    options: ImportOptions
    convert_foreign: conversion.ForeignConverter
    steps: tuple[tuple[str, Any], ...] = ()
    """The named steps that the user's table passes through before the estimator gets it."""
    is_decision: bool = False
    """Whether the outputs must be those of `decision_function`."""
    depth: int = 0

    def convert(self, fitted: Any) -> Model:
        check_limit(self.depth, MAX_HEAD_DEPTH, "levels of members")
        *steps, (_, final) = named_steps(fitted) or [("", fitted)]
        inner = replace(self, steps=(*self.steps, *steps), depth=self.depth + 1)
        if not (kind := _wrapper_kind(final)):
            model = conversion.convert(inner.ending_in(final), self.options, self.convert_foreign)
            return as_decision_function(model, final) if self.is_decision else model
        model = _WRAPPERS[kind](inner, final)
        name = f"Pipeline ending in {_title(final)}" if steps else _title(final)
        source = replace(model.source, name=f"scikit-learn {sklearn.__version__} {name}")
        return replace(model, source=source)

    def ending_in(self, final: Any) -> Any:
        return Pipeline([*self.steps, ("", final)]) if self.steps else final

    def classifier(self, wrapper: Any, member: Any, n_classes: int) -> Model:
        """Convert a member, which must know all the classes, in ascending order."""
        model = self.convert(member)
        if len(model.classes) != n_classes or list(model.classes) != sorted(model.classes):
            raise UnsupportedError(
                f"a {name_of(member)} in this {name_of(wrapper)} has the classes "
                f"{listing(list(map(str, model.classes)), 5) or 'of a regression'}, and needs all "
                f"{n_classes} in ascending order: fit it on rows of every class"
            )
        return model

    def members(self, wrapper: Any, members: Iterable[Any]) -> list[Model]:
        if n_classes := len(classes_of(wrapper)):
            return [self.classifier(wrapper, each, n_classes) for each in members]
        return list(map(self.convert, members))

    def selecting(self, wrapper: Any, subsets: Iterable[Sequence[int]]) -> Iterable["Converter"]:
        """Yield a converter for each member of a wrapper that gives it some columns of an array."""
        is_sparse = parse_pipeline(self.ending_in(wrapper), self.options).is_sparse
        is_sparse |= self.options.is_sparse and not self.steps
        names = getattr(wrapper, "feature_names_in_", None)
        for columns in subsets:
            step = ColumnTransformer([("columns", "passthrough", list(map(int, columns)))])
            step.set_output(transform="default").fit(np.zeros((1, wrapper.n_features_in_)))
            step.sparse_output_ = is_sparse
            if names is not None:
                step.feature_names_in_ = names
            yield replace(self, steps=(*self.steps, ("", step)))


def find_traced(fitted: Any) -> Iterator[str]:
    """Yield the title of each traced step, in a pipeline or in the members of a wrapper."""
    *steps, (_, final) = named_steps(fitted)
    yield from traced_titles(steps)
    for member in _members_of(final) if _wrapper_kind(final) else ():
        yield from find_traced(member)


def _wrapper_kind(estimator: Any) -> str | None:
    if (kind := kind_of(estimator, _WRAPPERS)) and kind != "FixedThresholdClassifier":
        require_fitted(estimator, _MEMBERS.get(kind, "estimators_"))
    is_forest = kind in ("BaggingClassifier", "BaggingRegressor") and plain_trees(estimator)
    return None if is_forest else kind


def _members_of(wrapper: Any) -> list[Any]:
    kind = kind_of(wrapper, _WRAPPERS) or ""
    if kind == "FixedThresholdClassifier" and not hasattr(wrapper, "estimator_"):
        return [wrapper.estimator]  # the wrapper need not be fitted if its estimator is
    members = getattr(wrapper, _MEMBERS.get(kind, "estimators_"))
    if kind == "CalibratedClassifierCV":
        return [fold.estimator for fold in members]
    return list(members) if kind not in _MEMBERS else [members]


def _title(estimator: Any) -> str:
    *_, final = flatten(estimator)
    if not kind_of(final, _WRAPPERS):
        return name_of(final)
    inner = list(dict.fromkeys(map(_title, _members_of(final))))
    return f"{name_of(final)} of {inner[0] if len(inner) == 1 else f'({listing(inner, 4)})'}"


def _numbered(noun: str, models: Iterable[Model]) -> dict[str, Model]:
    return {f"{noun}_{number}": model for number, model in enumerate(models, 1)}


def _calibration(converter: Converter, wrapper: Any) -> Model:
    classes, folds = classes_of(wrapper), []
    for fold in wrapper.calibrated_classifiers_:
        given = calibrator_input(fold.estimator)
        inner = replace(converter, is_decision=given is CalibratorInput.SCORES)
        model = inner.classifier(wrapper, fold.estimator, len(classes))
        folds.append(calibrated(model, fold, given))
    if len(folds) == 1:
        return replace(folds[0], classes=classes)
    return merge(_numbered("fold", folds), Combination.MEAN, classes)


def _threshold(converter: Converter, wrapper: Any) -> Model:
    (member,) = _members_of(wrapper)
    model = converter.convert(member)
    if converter.is_decision:
        return model
    if len(model.classes) != 2:
        raise UnsupportedError(f"a {name_of(wrapper)} needs a classifier of two classes")
    method = wrapper.response_method
    is_score = method == "decision_function" or not hasattr(member, "predict_proba")
    if hasattr(wrapper, "best_threshold_"):
        threshold, label = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, label = wrapper.threshold, wrapper.pos_label
    threshold = float((0 if is_score else 0.5) if isinstance(threshold, str) else threshold)
    positive = 1 if label is None else list(wrapper.classes_).index(label)
    if is_score:
        decision = replace(converter, is_decision=True).convert(member)
        return with_score_threshold(model, decision, threshold, positive)
    return with_probability_threshold(model, threshold, positive)


def _transformed_target(converter: Converter, wrapper: Any) -> Model:
    model = converter.convert(wrapper.regressor_)
    adjustments = (*model.head.adjustments, *inverse_of(wrapper.transformer_, model.n_outputs))
    head = replace(model.head, adjustments=adjustments)
    is_exp = head == Head(adjustments=(Adjustment("exp", ((),) * model.n_outputs),))
    return replace(model, head=Head(Link.EXP) if is_exp else head)


def _voting(converter: Converter, wrapper: Any) -> Model:
    if getattr(wrapper, "voting", "soft") != "soft":
        raise UnsupportedError(
            f'a {name_of(wrapper)} with voting="hard" gives no probabilities: use voting="soft"'
        )
    names = [name for name, each in wrapper.estimators if each != "drop"]
    members = dict(zip(names, converter.members(wrapper, wrapper.estimators_), strict=True))
    return merge(members, Combination.MEAN, classes_of(wrapper), wrapper._weights_not_none)


def _bagging(converter: Converter, wrapper: Any) -> Model:
    converters = converter.selecting(wrapper, wrapper.estimators_features_)
    pairs = zip(converters, wrapper.estimators_, strict=True)
    models = (model for inner, member in pairs for model in inner.members(wrapper, [member]))
    return merge(_numbered("member", models), Combination.MEAN, classes_of(wrapper))


def _ada_boost_regressor(converter: Converter, wrapper: Any) -> Model:
    (inner,) = converter.selecting(wrapper, [range(wrapper.n_features_in_)])
    members = _numbered("member", inner.members(wrapper, wrapper.estimators_))
    return merge(members, Combination.MEDIAN, weights=wrapper.estimator_weights_[: len(members)])


def _multi_output(converter: Converter, wrapper: Any) -> Model:
    models = converter.members(wrapper, wrapper.estimators_)
    if any(model.n_outputs > 1 for model in models):
        raise UnsupportedError(
            f"the estimators of this {name_of(wrapper)} have several outputs each: convert its "
            "estimators_ one by one"
        )
    return merge({str(at): model for at, model in enumerate(models)}, Combination.SIDE_BY_SIDE)


def _one_vs_rest(converter: Converter, wrapper: Any) -> Model:
    if wrapper.multilabel_:
        raise UnsupportedError(
            f"this {name_of(wrapper)} predicts several labels at once, and a model has one: "
            "convert its estimators_ one by one"
        )
    classes, members = classes_of(wrapper), wrapper.estimators_
    models = [second_class_only(converter.classifier(wrapper, each, 2)) for each in members]
    by_decision = hasattr(members[0], "decision_function")
    if len(models) == 1:
        model, head = replace(models[0], classes=classes), models[0].head.without_decision()
        if not (by_decision or converter.is_decision):
            head = replace(head, threshold=math.nextafter(0.5, 1))
    elif converter.is_decision:
        values = {str(x): replace(y, classes=()) for x, y in zip(classes, models, strict=True)}
        return merge(values, Combination.SIDE_BY_SIDE, classes)
    else:
        by_class = dict(zip(map(str, classes), models, strict=True))
        model = merge(by_class, Combination.ONE_VS_REST, classes)
        head = model.head
    if by_decision and not converter.is_decision and not all(each.head.is_plain for each in models):
        raise UnsupportedError(
            f"{name_of(wrapper)} labels by the decision_function of {_title(members[0])}, which "
            f"need not agree with its probabilities: put {name_of(wrapper)} inside it instead"
        )
    return replace(model, head=head)


_WRAPPERS: dict[str, Callable[[Converter, Any], Model]] = {
    "AdaBoostRegressor": _ada_boost_regressor,
    "BaggingClassifier": _bagging,
    "BaggingRegressor": _bagging,
    "CalibratedClassifierCV": _calibration,
    "FixedThresholdClassifier": _threshold,
    "MultiOutputRegressor": _multi_output,
    "OneVsRestClassifier": _one_vs_rest,
    "TransformedTargetRegressor": _transformed_target,
    "TunedThresholdClassifierCV": _threshold,
    "VotingClassifier": _voting,
    "VotingRegressor": _voting,
}
_MEMBERS = {
    "CalibratedClassifierCV": "calibrated_classifiers_",
    "FixedThresholdClassifier": "estimator_",
    "TransformedTargetRegressor": "regressor_",
    "TunedThresholdClassifierCV": "estimator_",
}
"""The fitted attribute that holds a wrapper's members, where it is not `estimators_`."""
