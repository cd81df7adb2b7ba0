"""This package imports CatBoost's JSON. The library exports .cbm files and objects as that."""

import json
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from ...model import Head, Label, Link, Model, Source, assemble
from ...support.errors import ModelError, UnsupportedError, import_extra
from ...support.limits import MAX_LEAF_NUMBERS, MAX_SCORES, check_limit
from ..documents import Document, entry, parse_json
from ..hashes import with_category_names
from ..options import ImportOptions
from ..outputs import MULTI_LABEL_NOTE, as_classifier, link_named, with_notes
from .conditions import SplitConditions
from .exporting import binary_to_json, object_to_json
from .trees import draft_nested, draft_symmetric

_LOSSES = {
    Link.IDENTITY: (
        "RMSE", "MAE", "MAPE", "Quantile", "MultiQuantile", "Expectile", "Huber", "Lq", "LogCosh",
        "LogLinQuantile", "MultiRMSE", "MultiRMSEWithMissingValues", "Cox", "SurvivalAft", "RMSPE",
        "PairLogit", "PairLogitPairwise", "YetiRank", "YetiRankPairwise", "LambdaMart",
        "StochasticFilter", "StochasticRank", "QueryRMSE", "QuerySoftMax", "QueryCrossEntropy",
        "GroupQuantile", "PythonUserDefinedPerObject", "PythonUserDefinedMultiTarget",
    ),
    Link.SIGMOID: (
        "Logloss", "CrossEntropy", "Focal", "MultiClassOneVsAll", "MultiLogloss",
        "MultiCrossEntropy",
    ),
    Link.SOFTMAX: ("MultiClass",),
    Link.EXP: ("Poisson", "Tweedie"),
    Link.MEAN_VARIANCE: ("RMSEWithUncertainty",),
}  # fmt: skip
_REGRESSOR_LINKS = {
    "RawFormulaVal": Link.IDENTITY, "Exponent": Link.EXP, "RMSEWithUncertainty": Link.MEAN_VARIANCE
}  # fmt: skip
_UNDERFLOW = 750.0  # exp(-750) is exactly 0
_MULTI_LABEL = ("MultiLogloss", "MultiCrossEntropy")
_LABEL_TYPES = {"Boolean": bool, "Integer": int, "Float": float, "String": str}


def read(content: Document | bytes, options: ImportOptions) -> Model:
    document = parse_json(binary_to_json(content)) if isinstance(content, bytes) else content
    return _import(document, options, caller=None)


def convert(fitted: Any, options: ImportOptions) -> Model:
    catboost = import_extra("catboost", "catboost", "importing a CatBoost object")
    if not isinstance(fitted, catboost.CatBoost):
        raise UnsupportedError(f"CatBoost's {type(fitted).__name__} is not a model")
    if not fitted.is_fitted():
        raise ModelError(f"the {type(fitted).__name__} is not fitted")
    return _import(parse_json(object_to_json(fitted)), options, caller=fitted)


def _import(document: Document, options: ImportOptions, caller: Any) -> Model:
    info = entry(document, "model_info", dict, default={})
    scale, bias = document.get("scale_and_bias", (1, 0))
    is_symmetric = "oblivious_trees" in document
    trees = entry(document, "oblivious_trees" if is_symmetric else "trees", list)
    if not trees:
        raise ModelError("the model has no trees")
    width = _width(trees[0], is_symmetric)
    conditions = SplitConditions(document)
    draft = (draft_symmetric if is_symmetric else draft_nested)(trees, width, conditions.number)
    classes, scored = _classes(info.get("class_params") or info.get("multiclass_params"))
    features = conditions.apply(draft, [classes[at] for at in scored] if classes else ())

    loss = _loss(info)
    link = _link(loss, info, width, caller)
    # CatBoost's second score is the logarithm of a standard deviation, but ours is of a variance.
    factor = np.array([1, 2] if link is Link.MEAN_VARIANCE else [1] * width)
    draft.values *= float(scale) * factor
    build = str(info.get("catboost_version_info", info.get("model0:catboost_version_info")))
    version = re.search(r"tags/v([\d.]{1,20})", build)
    model = Model(
        features,
        assemble([draft]),
        base=tuple((np.broadcast_to(np.array(bias or 0, dtype=float), width) * factor).tolist()),
        head=Head(link),
        source=Source(f"CatBoost {version[1]}" if version else "CatBoost"),
    )
    saved = document["features_info"].get("cat_features_hash") or []
    names = {each["hash"] & 0xFFFFFFFF: entry(each, "value", str) for each in saved}
    model = with_category_names(model, options.data_columns, names)
    if loss in _MULTI_LABEL and link is Link.SIGMOID:
        return with_notes(model, MULTI_LABEL_NOTE)
    if link not in (Link.SIGMOID, Link.SOFTMAX):
        return model
    if classes and 1 < width == len(scored) < len(classes):
        model = _with_unseen_classes(model, scored, len(classes))
    return _with_threshold(as_classifier(model, classes), info)


def _link(loss: str, info: Document, width: int, caller: Any) -> Link:
    """Return the link that `predict` applies. For a file, assume the class that would load it."""
    link = link_named(_LOSSES, loss, "CatBoost loss")
    is_classifier = hasattr(caller, "predict_proba") or (caller is None and "class_params" in info)
    if is_classifier and loss.startswith("PythonUserDefined"):
        return Link.SIGMOID if width == 1 else Link.SOFTMAX
    if hasattr(caller, "_get_default_prediction_type"):  # a regressor, which goes by its settings
        return _REGRESSOR_LINKS[caller._get_default_prediction_type()]
    if link in (Link.EXP, Link.MEAN_VARIANCE) and (caller is not None or "params" not in info):
        return Link.IDENTITY
    return link


def _width(tree: Document, is_symmetric: bool) -> int:
    if is_symmetric:
        width = len(tree["leaf_values"]) >> len(tree["splits"] or ())
    else:
        while "split" in tree:
            tree = tree["left"]
        width = np.size(tree["value"])
    check_limit(width, MAX_SCORES, "classes or outputs")
    return max(width, 1)


def _loss(info: Document) -> str:
    """A sum of models may have no loss. It is then treated as having a custom loss."""
    holder = info.get("params", info)
    if "loss_function" not in holder:
        return "PythonUserDefinedPerObject"
    loss = holder["loss_function"]
    return str(entry(json.loads(loss) if isinstance(loss, str) else loss, "type", str))


def _with_unseen_classes(model: Model, scored: list[int], count: int) -> Model:
    """A class that was declared but never seen gets a score so low that its probability is 0."""
    check_limit(model.forest.n_leaves * count, MAX_LEAF_NUMBERS, "leaf values")
    values = np.zeros((model.forest.n_leaves, count))
    base = np.full(count, -math.ceil(model.largest_sums().max()) - _UNDERFLOW)
    values[:, scored], base[scored] = model.forest.leaf_values, model.base
    return replace(
        model, forest=replace(model.forest, leaf_values=values), base=tuple(base.tolist())
    )


def _with_threshold(model: Model, info: Document) -> Model:
    threshold = float(info.get("binclass_probability_threshold", 0.5))
    if not model.is_binary or threshold == 0.5:
        return model
    if not 0 < threshold < 1:
        raise UnsupportedError(
            f"the probability threshold {threshold} always picks one class: set one within (0, 1)"
        )
    return replace(model, head=Head(model.head.link, cutoff=-math.log(1 / threshold - 1)))


def _classes(parameters: Document | None) -> tuple[list[Label] | None, list[int]]:
    """Return the declared classes, and the positions of those that training saw and scored."""
    if parameters is None:
        return None, []
    scored = [int(place) for place in entry(parameters, "class_to_label", list)]
    kind = _LABEL_TYPES[parameters.get("class_label_type", "String")]
    if names := entry(parameters, "class_names", list, default=[]):
        return list(map(kind, names)), scored
    count = entry(parameters, "classes_count", int, default=0)
    check_limit(count, MAX_SCORES, "classes or outputs")
    return (list(range(count)), scored) if count else (list(scored), list(range(len(scored))))
