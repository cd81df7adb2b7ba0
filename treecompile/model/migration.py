"""Opening a model.json of an earlier format version, by rewriting it as the current one."""

from typing import Any

from .documents import Document, entry, items


def from_version_1(old: Document) -> Document:
    """Rewrite version 1, which had features but no columns, and ignored unknown keys."""
    source = entry(old, "source", dict)
    float32 = entry(source, "float32_inputs", bool)
    columns, features = [], []
    for index, feature in enumerate(items(old, "features", dict)):
        column = _only(feature, "name", "trim") | {"type": entry(feature, "kind", str)}
        column["missing_tokens"] = feature.get("missing_texts", [])
        tested = _only(feature, "spans", "missing_spans") | {"column": index}
        is_number = column["type"] == "number"
        (tested if is_number else column).update(_only(feature, "categories"))
        columns.append(column | {"float32": float32 and is_number})
        features.append(tested)
    tree_keys = "offset", "feature", "test", "missing_left", "leaves"
    stats = "rows", "weight", "impurity", "gain", "chained"
    return _only(old, "source", "targets", "classes", "base", "divisor") | {
        "head": _only(old, "link", "cutoff", "second_wins_tie"),
        "columns": columns,
        "features": features,
        "trees": [_only(tree, *tree_keys, *stats) for tree in items(old, "trees", dict)],
    }


def _only(document: Document, *keys: str) -> dict[str, Any]:
    return {key: document[key] for key in keys if key in document}
