"""This package imports XGBoost up to 3.4: its three file formats, Boosters and wrappers."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...model import Draft, Head, Label, Link, Model, Source, assemble
from ...support.arrays import Floats
from ...support.errors import ModelError, UnsupportedError
from ...support.limits import MAX_SCORES
from ...support.options import named
from ...support.wording import counted
from ..documents import Document, check_count, count_of, entry, float32s, integers
from ..options import ImportOptions, Rounds
from ..outputs import MULTI_LABEL_NOTE, as_classifier, with_notes
from .categories import read_features
from .objectives import base_margins, objective_link
from .trees import draft_trees
from .ubjson import parse_ubjson

_NEWEST = (3, 4)
_BINARY = ("binary:logistic", "binary:hinge")


@dataclass(frozen=True)
class Caller:
    """The object that predicts with the trees. A wrapper and its Booster can answer differently."""

    is_wrapper: bool = False
    is_classifier: bool = False
    missing: float = math.nan
    classes: list[Label] | None = None

    @classmethod
    def of_object(cls, fitted: Any) -> "Caller":
        if not hasattr(fitted, "get_booster"):
            return cls()
        missing = math.nan if fitted.missing is None else float(fitted.missing)
        classes = list(fitted.classes_) if hasattr(fitted, "classes_") else None
        return cls(True, hasattr(fitted, "predict_proba"), missing, classes)

    @classmethod
    def of_file(cls, attributes: Document) -> "Caller":
        """Describe the object that wrote a file. Only wrappers before 2.0 saved their settings."""
        if "scikit_learn" not in attributes:
            return cls()
        saved = json.loads(attributes["scikit_learn"])
        kind = saved.get("_estimator_type") or saved.get("type", "")
        missing = math.nan if saved.get("missing") is None else float(saved["missing"])
        classes = saved.get("classes_") or saved.get("_le", {}).get("classes_")
        return cls(True, "classifier" in kind.lower(), missing, classes)

    def stops_early(self, options: ImportOptions) -> bool:
        return self.is_wrapper if options.rounds is None else options.rounds is Rounds.BEST

    def missing_value(self, options: ImportOptions) -> float:
        return self.missing if options.missing_value is None else options.missing_value


def read(document: Document, options: ImportOptions) -> Model:
    caller = Caller.of_file(entry(document["learner"], "attributes", dict, default={}))
    return _import(document, caller, options)


def convert(fitted: Any, options: ImportOptions) -> Model:
    is_wrapper = hasattr(fitted, "get_booster")
    if not is_wrapper and not hasattr(fitted, "save_raw"):
        raise UnsupportedError(f"XGBoost's {type(fitted).__name__} is not a model")
    try:
        content = (fitted.get_booster() if is_wrapper else fitted).save_raw("ubj")
    except ValueError as error:
        raise ModelError(f"the {type(fitted).__name__} is not fitted") from error
    return _import(parse_ubjson(bytes(content)), Caller.of_object(fitted), options)


def _import(document: Document, caller: Caller, options: ImportOptions) -> Model:
    learner = document["learner"]
    version = tuple(integers([document], "version", [3]).tolist())
    shown = version[:2] if "is_binary" in document else version  # that format has no third number
    name = "XGBoost " + (".".join(map(str, shown)) if version[0] else "before 1.0")
    if version[0] > _NEWEST[0]:
        raise ModelError(f"the model is from {name}, which is too new: upgrade treecompile")
    parameters = learner["learner_model_param"]
    n_targets = count_of(parameters, "num_target", MAX_SCORES, "outputs", default=1)
    n_scores = max(count_of(parameters, "num_class", MAX_SCORES, "classes"), n_targets, 1)
    objective = entry(learner["objective"], "name", str)
    link = objective_link(objective, n_scores, version)
    base = base_margins(objective, link, shown, entry(parameters, "base_score", str), n_scores)

    booster, weights = open_booster(learner["gradient_booster"])
    count, notes = _count_trees(learner, booster, n_scores, caller, options)
    draft = draft_trees(booster["trees"][:count], weights[:count])
    draft.offsets = integers([booster], "tree_info", [len(weights)])[:count]
    missing = caller.missing_value(options)
    on_zeros = _notes_on_zeros(learner, draft, options) if math.isnan(missing) else []
    features, remarks = read_features(document, booster, draft, missing, options)
    model = Model(
        features,
        assemble([draft]),
        base,
        head=Head(link),
        source=Source(name, float32_sums=True, notes=(*notes, *remarks, *on_zeros)),
    )
    if version[:2] > _NEWEST:
        model = with_notes(model, f"{name} is newer than treecompile knows: run verify on the file")
    has_classes = caller.is_classifier if caller.is_wrapper else objective in _BINARY
    has_classes |= link is Link.SOFTMAX
    if has_classes and n_targets > 1:
        return with_notes(model, MULTI_LABEL_NOTE)
    return as_classifier(model, caller.classes) if has_classes else model


def _notes_on_zeros(learner: Document, draft: Draft, options: ImportOptions) -> list[str]:
    """XGBoost does not record that its rows were sparse. It does record the types of a frame."""
    types = learner.get("feature_types")
    is_frame = types and "q" not in types  # "q" (quantitative) is never taken from a frame
    is_known = is_frame or options.knows_sparsity or options.missing_value is not None
    if is_known or not _tells_zero_from_missing(draft):
        return []
    return [
        "took 0 to be a number, though the model may have been fitted on a sparse matrix: pass "
        f"{named('missing_value', 0)} if zeros are absent from your rows, or else "
        f"{named('missing_value', math.nan)}"
    ]


def _tells_zero_from_missing(draft: Draft) -> bool:
    """Say whether training saw missing values, and a split sends them the other way than 0."""
    is_split = draft.left >= 0
    threshold, missing_left = draft.threshold[is_split], draft.missing_left[is_split]
    # Without missing values, XGBoost gives all splits the same default direction. A split that only
    # tells missing from present lies beyond all values: at infinity, just below 0, or for flags
    # just above 2.
    beyond = np.abs(threshold - 1) - 1
    tests_presence = np.isinf(threshold) | ((beyond > 5e-7) & (beyond < 1.1e-5))
    saw_missing = tests_presence.any() or len(np.unique(missing_left)) > 1
    return bool(saw_missing and (missing_left != (threshold >= 0)).any())


def open_booster(outer: Document) -> tuple[Document, Floats]:
    """Return the entry with the trees, and their dart weights, whose place differs by release."""
    name = entry(outer, "name", str)
    if name not in ("gbtree", "dart"):
        raise UnsupportedError(
            f"the booster {name!r} is not made of trees: train with booster='gbtree'"
        )
    booster = outer.get("gbtree", outer)["model"]
    count = len(entry(booster, "trees", list))
    check_count(count, int(booster["gbtree_model_param"]["num_trees"]), "trees")
    holder = booster if "weight_drop" in booster else outer
    if name == "dart" or len(holder.get("weight_drop", ())):
        return booster, float32s([holder], "weight_drop", [count])
    return booster, np.ones(count)


def _count_trees(
    learner: Document, booster: Document, n_scores: int, caller: Caller, options: ImportOptions
) -> tuple[int, list[str]]:
    """Return how many trees to keep, and a note if early stopping left a choice."""
    attributes, total = learner.get("attributes", {}), len(booster["trees"])
    if "best_iteration" not in attributes:
        return total, []
    rounds = int(attributes["best_iteration"]) + 1
    if "iteration_indptr" in booster:
        ends = integers([booster], "iteration_indptr")
        best = int(ends[min(rounds, len(ends) - 1)])
    elif "num_parallel_tree" in booster["gbtree_model_param"]:
        best = rounds * n_scores * int(booster["gbtree_model_param"]["num_parallel_tree"])
    else:
        saved = json.loads(attributes.get("scikit_learn", "{}")) | attributes
        groups = integers([booster], "tree_info")
        # With several scores, the length of the first run of trees shows how many are parallel.
        limit = saved.get("best_ntree_limit", rounds * max(int(np.argmax(groups > 0)), 1))
        best = int(limit) * n_scores
    if min(rounds, best) < 1:
        raise ModelError("the best iteration is out of range")
    is_cut = caller.stops_early(options)
    if best >= total or options.rounds is not None:
        return (min(best, total) if is_cut else total), []
    if is_cut:
        return best, [
            f"kept the {counted(rounds, 'round')} up to the best iteration, as XGBoost's "
            f"scikit-learn wrapper does; {named('rounds', 'all')} keeps them all, as a Booster does"
        ]
    return total, [
        f"kept every round, as an XGBoost Booster does; {named('rounds', 'best')} stops at the "
        f"best iteration, after {counted(rounds, 'round')}, as the scikit-learn wrapper does"
    ]
