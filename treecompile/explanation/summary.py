"""A summary of the whole model: what it predicts, from which features, and how big it is."""

from typing import Any, NamedTuple

import numpy as np

from ..analysis.clauses import format_category, has_bins
from ..model import NONE, ColumnType, Feature, Formula, Link, Model
from ..model.head_json import write_head
from ..support.arrays import Bools, Ints
from ..support.wording import counted, listing, printable
from .formatting import class_name, formulas, number
from .head import decision_text, output_text
from .importances import importance_basis, importances


class FeatureSummary(NamedTuple):
    name: str
    kind: str
    missing: str
    """This says where the splits send a missing value, and which other values count as missing."""
    importance: float


def title(model: Model) -> str:
    is_forest = model.divisor > 1 and not model.head.members
    shape = "tree" if model.forest.n_trees == 1 else "forest" if is_forest else "ensemble"
    targets = f" for {listing(list(map(printable, model.targets)), 3)}" if model.targets else ""
    return f"{model.task.capitalize()} {shape}{targets}"


def size_text(model: Model) -> str:
    forest = model.forest
    leaves = counted(forest.n_leaves, "leaf", "leaves")
    return f"{counted(forest.n_trees, 'tree')}, {leaves}, depth {forest.depths.max()}"


def overview(model: Model) -> dict[str, str]:
    forest, head = model.forest, model.head
    facts = {"Source": printable(model.source.name) + ", on weighted rows" * model.source.weighted}
    if model.classes:
        facts["Classes"] = listing(list(map(class_name, model.classes)), 20)
    inputs = f"{len(model.used_columns):,} of {counted(len(model.columns), 'input')}"
    facts["Size"] = f"{size_text(model)}; reads {inputs}"
    if forest.n_trees > 1 or head.link is not Link.IDENTITY or not head.is_plain:
        combined = f"the {'mean' if model.divisor > 1 else 'sum'} of the trees"
        combined = "the relative depth of a row" if head.link is Link.ISOLATION else combined
        facts["Output"] = output_text(model, "the score of its trees" if head.members else combined)
    if decision := decision_text(model):
        facts["Decision"] = decision
    return facts


def ranked_features(model: Model, most: int | None = None) -> list[FeatureSummary]:
    """Summarize the features, with the most important first and the untested ones last."""
    forest, shares = model.forest, importances(model)

    def count_splits(is_counted: Bools) -> Ints:
        tested = forest.feature[forest.splits[is_counted[forest.splits]]]
        return np.bincount(tested, minlength=len(model.features))

    total, left = count_splits(~forest.is_leaf), count_splits(forest.missing_left)
    sets = count_splits(forest.category_set != NONE)
    is_read = np.bincount(model.used_columns, minlength=len(model.features)) > 0
    cases = {
        "passed to derived features": (total == 0) & is_read,
        "not read": total == 0,
        "go with low values": (sets == 0) & (left == total),
        "go with high values": (sets == 0) & (left == 0),
        "go with unseen categories": (sets == total) & (left == 0),
    }
    routes = np.select(list(cases.values()), list(cases), "routed at each split")
    order = np.lexsort((~is_read & (total == 0), total == 0, -shares))[:most].tolist()
    return [_summarize(model.features[at], routes[at], shares.item(at)) for at in order]


def summary_document(model: Model) -> dict[str, Any]:
    """Return the summary as data for JSON."""
    features = {each.name: each for each in ranked_features(model)}
    derived = formulas(model)
    return {
        "task": model.task.value,
        "source": model.source.name,
        "targets": list(model.targets),
        "features": model.feature_names,
        "classes": list(model.classes),
        "link": model.head.link.value,
        "head": write_head(model.head),
        "trees": model.forest.n_trees,
        "leaves": model.forest.n_leaves,
        "depth": int(model.forest.depths.max()),
        "importances": {name: features[name].importance for name in model.feature_names},
        "importance_basis": importance_basis(model),
        "inputs": {
            each.name: {
                "kind": each.type.value,
                "categories": list(each.categories),
                "missing": features[each.name].missing,
            }
            for each in model.features[: len(model.columns)]
        },
    } | ({"derived_features": derived} if derived else {})


def _summarize(feature: Feature, route: str, importance: float) -> FeatureSummary:
    kind = "derived" if isinstance(feature.source, Formula) else feature.type.value
    if feature.categories and feature.type is not ColumnType.BOOLEAN:
        nouns = ("bin", "bins") if has_bins(feature) else ("category", "categories")
        kind += f", {counted(len(feature.categories), *nouns)}"
    if isinstance(feature.source, Formula) and feature.source.expression.operation == "weekday":
        kind += ", 0 is Monday"
    if feature.column.is_percentage:
        kind += ", 7% is 0.07"
    missing = [format_category(token) for token in feature.column.missing_tokens]
    for span in feature.missing_spans:
        low, high = (number(end, 6) for end in span)
        missing.append(low if low == high else f"{low} to {high}")
    also_missing = f"; read as missing: {listing(missing, 3)}" if missing else ""
    return FeatureSummary(feature.name, kind, route + also_missing, importance)
