"""A model as text: its summary, and then one tree or that tree's rules."""

import json
import math
from typing import Any

from ..analysis.clauses import ClauseFormatter, format_name
from ..model import Model, require_model
from ..support.options import named
from ..support.wording import aligned, counted, printable
from .formatting import TEXT_DIGITS, formulas, percent
from .importances import importance_basis
from .nodes import caption_lines, tree_index
from .options import ShowOptions
from .outline import TreeEntry, outline
from .rule_list import ListedRule, rule_list
from .scorecard import is_small_sum, scorecard_document, scorecard_lines
from .summary import overview, ranked_features, summary_document, title

_MAX_FEATURES = 40
_MAX_LEAVES = 100
_MAX_RULES = 2000


def show(model: Model, **options: Any) -> str:
    """Return a summary of the model and one of its trees, as text.

    `tree` chooses the tree, counted from 1. `rules=True` lists its IF-THEN rules instead, and
    `json=True` gives JSON. A big tree is cut, unless `full=True` or `max_depth` is given.
    A small sum of trees is shown as a scorecard, and `scorecard=True` does that for any size.
    """
    require_model(model)
    view = ShowOptions.parse(**options)
    tree, depth = tree_index(model, view.tree or 1), view.max_depth
    if view.json:
        document = summary_document(model)
        if view.rules:
            rules, _ = rule_list(model, tree, depth, most=None)
            document["rules"] = [rule.as_document(model) for rule in rules]
        if view.scorecard:
            document["scorecard"] = scorecard_document(model)
        return json.dumps(document, indent=2) + "\n"

    is_limited = not view.full and depth is None
    caption = caption_lines(model, tree)
    if view.scorecard or (is_small_sum(model) and not view.is_of_one_tree):
        caption, body, cut = [], scorecard_lines(model, TEXT_DIGITS), ""
    elif view.rules:
        rules, cut = rule_list(model, tree, depth, _MAX_RULES if is_limited else None)
        body = list(map(_rule_line, rules))
    else:
        formatter = ClauseFormatter(model, TEXT_DIGITS, None if view.full else 12)
        max_leaves = _MAX_LEAVES if is_limited else math.inf
        entries, _, cut = outline(model, tree, formatter, depth, max_leaves)
        body = _tree_lines(entries)
    remedy = f"{named('max_depth')} or {named('full', True)} shows more"
    remedy = remedy if is_limited else f"raise {named('max_depth')} for more"
    sections = [
        [title(model), *aligned(list(overview(model).items()))],
        _feature_lines(model, None if view.full else _MAX_FEATURES),
        caption + body,
        [f"{cut}; {remedy}."] if cut else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _feature_lines(model: Model, most: int | None) -> list[str]:
    features, derived = ranked_features(model, most), formulas(model)
    rows = [("Feature", "Type", "Missing values", "Importance")]
    rows += [(printable(x.name), x.kind, x.missing, percent(x.importance, 1)) for x in features]
    lines = aligned(rows, right=[3])
    lines[0] += f" ({importance_basis(model)})"
    if hidden := len(model.features) - len(features):
        others = counted(hidden, "less important feature")
        lines.append(f"and {others}; {named('full', True)} lists them")
    if names := [each.name for each in features if derived.get(each.name, each.name) != each.name]:
        lines += ["", "Derived features", *(f"  {format_name(x)} = {derived[x]}" for x in names)]
    return lines


def _tree_lines(entries: list[TreeEntry]) -> list[str]:
    lines, indents = [], [""]
    for entry in entries:
        line = entry.condition
        if entry.parent is not None:
            is_last = entry is entry.parent.children[-1]
            indent = indents[entry.depth - 1]
            line = indent + ("└─ " if is_last else "├─ ") + line
            indents[entry.depth :] = [indent + ("   " if is_last else "│  ")]
        if not entry.children and entry.summary.answer:
            line += f" → {entry.summary.headline}"
        details = ", ".join(filter(None, [entry.summary.size, entry.note]))
        lines.append(f"{line}  [{details}]" if details else line)
    return lines


def _rule_line(rule: ListedRule) -> str:
    summary, details = rule.summary, []
    if summary.support is not None:
        details.append(f"support {percent(summary.support, 1)} ({summary.size})")
    if summary.confidence is not None:
        details.append(f"confidence {percent(summary.confidence, 1)}{summary.weighting}")
    line = f"Rule {rule.ids}: IF {rule.text} THEN {summary.answer or '…'}"
    return f"{line}  [{', '.join(details)}]" if details else line
