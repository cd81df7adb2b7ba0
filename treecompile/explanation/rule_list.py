"""One tree as a list of IF-THEN rules."""

from typing import Any, NamedTuple

import numpy as np

from ..analysis.clauses import ClauseFormatter
from ..analysis.reasons import rules_at
from ..model import Forest, Model
from ..support.arrays import Ints
from .nodes import NodeSummary, prediction_of, summarize_nodes


class ListedRule(NamedTuple):
    first_id: int
    last_id: int
    """This is above `first_id` if the rule stands for all the leaves of a subtree that was cut."""
    text: str
    summary: NodeSummary

    @property
    def ids(self) -> str:
        return str(self.first_id) + (f"-{self.last_id}" if self.last_id > self.first_id else "")

    def as_document(self, model: Model) -> dict[str, Any]:
        summary = self.summary
        return {
            "id": self.first_id,
            "last_id": self.last_id,
            "rule": self.text,
            "prediction": prediction_of(model, summary.outputs, summary.class_index),
            "confidence": summary.confidence,
            summary.cover_unit: summary.cover,
            "support": summary.support,
        } | ({"observed": summary.observed} if summary.is_weighted else {})


def rule_list(
    model: Model, tree: int, max_depth: int | None, most: int | None, digits: int | None = None
) -> tuple[list[ListedRule], str]:
    """Return a rule for each leaf or node at `max_depth`, and a sentence on what was left out."""
    forest = model.forest
    nodes = _leaves_at_depth(forest, tree, max_depth)
    cuts = [] if forest.is_leaf[nodes].all() else [f"at depth {max_depth}"]
    if most is not None and len(nodes) > most:
        if (cover := forest.stats.cover) is None:
            cuts.append(f"to the first {most:,} of {len(nodes):,} rules")
            nodes = nodes[:most]
        else:
            cuts.append(f"to the {most:,} of {len(nodes):,} rules with the most support")
            nodes = np.sort(nodes[np.argsort(-cover[nodes], kind="stable")[:most]])
    first_ids = forest.leaves_before[nodes] + 1
    last_ids = first_ids + forest.leaf_counts[nodes] - 1
    texts = rules_at(model, nodes, ClauseFormatter(model, digits))
    summaries = summarize_nodes(model, tree, nodes)
    rules = list(map(ListedRule, first_ids.tolist(), last_ids.tolist(), texts, summaries))
    return rules, f"Cut {', and '.join(cuts)}" if cuts else ""


def _leaves_at_depth(forest: Forest, tree: int, max_depth: int | None) -> Ints:
    """Return the nodes that would be leaves if the tree were cut at this depth."""
    nodes = np.arange(forest.starts[tree], forest.starts[tree + 1])
    if max_depth is None:
        return nodes[forest.is_leaf[nodes]]
    depth, parent_depth = forest.depths[nodes], forest.depths[forest.parent[nodes]]
    parent_depth[0] = -1
    is_last = forest.is_leaf[nodes] | (depth == max_depth)
    return nodes.compress((parent_depth < max_depth) & is_last)
