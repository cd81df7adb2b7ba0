"""Checking that the parts of a model fit together, whichever producer made it."""

import math
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from ..support.errors import ModelError
from ..support.limits import MAX_FEATURES, MAX_LOOKUP_NUMBERS, MAX_SCORES, check_limit
from .columns import is_text
from .features import Formula
from .forest import NONE

if TYPE_CHECKING:
    from .model import Model


def check_model(model: "Model") -> None:
    check_limit(len(model.features), MAX_FEATURES, "features")
    check_limit(max(model.n_scores, len(model.classes)), MAX_SCORES, "classes or outputs")
    if fault := _input_fault(model) or _output_fault(model):
        raise ModelError(fault)


def _input_fault(model: "Model") -> str | None:
    forest = model.forest
    if not model.features:
        return "the model has no features"
    name, count = Counter(model.feature_names).most_common(1)[0]
    if count > 1:
        return f"two features are named {name!r}"
    for feature in model.features[len(model.columns) :]:
        if not isinstance(feature.source, Formula):
            return "a derived feature comes before a column"
        if fault := feature.source.fault(model.columns):
            return f"formula {feature.name!r} {fault}"
    sizes = (table.keys.size + table.values.size for table in model.lookup_tables)
    check_limit(sum(sizes), MAX_LOOKUP_NUMBERS, "numbers in lookup tables")
    if forest.feature.max() >= len(model.features):
        return "a split tests a feature that the model does not have"
    tested, sets = forest.feature[forest.splits], forest.category_set[forest.splits]
    is_ordered = np.array([feature.column.is_ordered for feature in model.features])
    if (wrong := tested[(sets == NONE) & ~is_ordered[tested]]).size:
        return f"a split compares text feature {model.features[wrong[0]].name!r} with a number"
    if any(codes and codes[0] < 0 for codes in forest.category_sets):
        return "a split lists a negative category code"
    needed = np.array([codes[-1] + 1 if codes else 0 for codes in forest.category_sets] + [0])
    known = np.array([len(feature.categories) for feature in model.features])
    if (wrong := tested[needed[sets] > known[tested]]).size:
        return f"a split lists a category that {model.features[wrong[0]].name!r} does not have"
    return None


def _output_fault(model: "Model") -> str | None:
    forest = model.forest
    if forest.width < 1 or forest.offsets.min() < 0:
        return "a leaf is empty, or its offset is negative"
    if forest.offsets.max() > model.n_scores - forest.width:
        return "a tree adds to a score that the model does not have"
    if not all(map(math.isfinite, (*model.base, model.divisor))) or model.divisor < 1:
        return "the base or the divisor is out of range"
    if fault := next(model.head.faults(model.n_scores, len(model.classes)), None):
        return fault
    if len(set(model.classes)) < len(model.classes) or len(set(map(type, model.classes))) > 1:
        return "the classes are not distinct values of one type"
    if not all(map(_is_label, model.classes)):
        return "a class is not valid text, a finite number or a boolean"
    if model.positive_class not in (None, *range(len(model.classes))):
        return "the positive class is not one of the classes"
    if len(set(model.targets)) not in (0, 1 if model.classes else model.n_outputs):
        return "the model does not have one distinct target name an output"
    if not all(map(is_text, (*model.targets, model.source.name, *model.source.notes))):
        return "a target's name or the source is not valid text"
    return None


def _is_label(label: object) -> bool:
    if isinstance(label, float):
        return math.isfinite(label)
    return isinstance(label, int) or is_text(label)
