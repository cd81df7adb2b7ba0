"""This package imports LightGBM's text files, Boosters and scikit-learn wrappers."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...model import Head, Link, Model, Source, assemble
from ...support.doubles import through_float32
from ...support.errors import ModelError, UnsupportedError
from ...support.limits import MAX_FEATURES, MAX_SCORES
from ...support.names import restore_names
from ..documents import check_count, count_of
from ..names import renamed
from ..options import ImportOptions
from ..outputs import as_classifier, link_named, with_notes
from .columns import find_category_columns
from .text import ModelText
from .trees import draft_trees

LARGE_INTEGER = 2**24
"""From this number up, float32 does not hold every integer."""

_VERSIONS = ("v2", "v3", "v4")

_OBJECTIVES = {
    Link.IDENTITY: (
        "regression", "regression_l1", "huber", "fair", "quantile", "mape", "lambdarank",
        "rank_xendcg", "custom",
    ),
    Link.SIGMOID: ("binary", "multiclassova", "cross_entropy", "xentropy"),
    Link.SOFTMAX: ("multiclass",),
    Link.SOFTPLUS: ("cross_entropy_lambda", "xentlambda"),
    Link.EXP: ("poisson", "gamma", "tweedie"),
}  # fmt: skip
_CLASSIFYING = ("binary", "multiclass", "multiclassova")


def read(content: bytes, options: ImportOptions) -> Model:
    model, objective = _import(content, options)
    return as_classifier(model) if objective in _CLASSIFYING else model


def convert(fitted: Any, options: ImportOptions) -> Model:
    is_wrapper = hasattr(fitted, "fit")
    if is_wrapper and not hasattr(fitted, "booster_"):
        raise ModelError(f"the {type(fitted).__name__} is not fitted")
    booster = fitted.booster_ if is_wrapper else fitted
    if not hasattr(booster, "num_trees") or hasattr(booster, "boosters"):
        raise UnsupportedError(f"LightGBM's {type(fitted).__name__} is not one model")
    if is_wrapper and fitted.get_params().get("pred_early_stop"):
        raise UnsupportedError("pred_early_stop skips trees row by row: set it to False")
    model, objective = _import(booster.model_to_string().encode(), options)
    # Only a Booster that has kept its training frame still knows names with spaces in them.
    frame = getattr(getattr(booster, "train_set", None), "data", None)
    model = renamed(model, restore_names(model.column_names, getattr(frame, "columns", ())))
    if not is_wrapper:
        return as_classifier(model) if objective in _CLASSIFYING else model
    if not hasattr(fitted, "predict_proba"):
        return model
    if objective == "custom":
        return with_notes(model, "with a custom objective, LightGBM predicts scores, not classes")
    return as_classifier(model, list(fitted.classes_))


def _import(content: bytes, options: ImportOptions) -> tuple[Model, str]:
    """Return the model without its classes, and the name of its objective."""
    text = ModelText(content)
    header = text.header
    if "version" not in header and not all(b"num_cat" in tree for tree in text.trees):
        raise UnsupportedError(
            "the model is from before LightGBM 2.0.6, whose splits later releases misread: "
            "train it again"
        )
    if header.get("version", _VERSIONS[0]) not in _VERSIONS:
        raise ModelError(
            f"the model has LightGBM's format {header['version'][:20]!r}, and this treecompile "
            f"reads {_VERSIONS[0]} to {_VERSIONS[-1]}: upgrade treecompile"
        )
    n_features = count_of(header, "max_feature_idx", MAX_FEATURES, "features") + 1
    n_scores = count_of(header, "num_tree_per_iteration", MAX_SCORES, "classes")
    names = header["feature_names"].split(" ")
    check_count(len(names), n_features, "features")
    if not n_scores or int(header["num_class"]) != n_scores or len(text.trees) % n_scores:
        raise ModelError("the model does not have a tree for each class in every round")
    objective, *settings = header.get("objective", "custom").split(" ")
    link, scale = _link(objective, settings)

    draft, features = draft_trees(text, names, find_category_columns(text, names, options))
    if rounds_integers(options.given):
        is_large = np.abs(draft.threshold) >= LARGE_INTEGER
        draft.threshold[is_large] = through_float32(draft.threshold[is_large])
    offsets = np.arange(len(text.trees)) % n_scores
    model = Model(
        features,
        assemble([replace(draft, values=draft.values * scale, offsets=offsets)]),
        base=(0.0,) * n_scores,
        head=Head(link),
        divisor=len(text.trees) // n_scores if "average_output" in header else 1,
        source=Source("LightGBM"),
    )
    return model, objective


def rounds_integers(data: Any) -> bool:
    """LightGBM rounds the integers in an array or a sparse matrix to float32, but not a frame's."""
    return hasattr(data, "dtype") and data.dtype.kind in "iu"


def _link(objective: str, settings: list[str]) -> tuple[Link, float]:
    """Return the link, and the factor that is applied to the scores before it."""
    link = link_named(_OBJECTIVES, objective, "LightGBM objective")
    values = dict(setting.partition(":")[::2] for setting in settings)
    if objective in ("binary", "multiclassova"):
        return link, float(values["sigmoid"])
    return Link.SIGNED_SQUARE if "sqrt" in values and link is Link.IDENTITY else link, 1.0
