"""One tree as the terminal, the pictures and the report show it.

The branches of a multiway split are siblings here, and a big tree is cut to a readable size.
"""

import heapq
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..analysis.clauses import Clause, ClauseFormatter, Phrase
from ..model import NONE, Forest, Model
from .nodes import NodeSummary, summarize_nodes, tree_caption

_READABLE_DEPTH = 20


@dataclass(eq=False, repr=False)
class TreeEntry:
    """One node, and the branch that leads to it."""

    node: int
    parent: "TreeEntry | None"
    phrase: Phrase | None
    """The branch's condition on the feature that the parent tests. It is None at the root."""
    depth: int
    feature_name: str
    """The feature that this node tests. It is empty at a leaf."""
    summary: NodeSummary
    leaves: int
    first_rule: int
    children: list["TreeEntry"] = field(default_factory=list)

    @property
    def condition(self) -> str:
        if self.parent is None or self.phrase is None:
            return "all rows"
        return self.phrase.about(self.parent.feature_name)

    @property
    def is_cut(self) -> bool:
        """Whether the node has a subtree that is not shown."""
        return self.leaves > 1 and not self.children

    @property
    def note(self) -> str:
        if self.is_cut:
            return f"{self.leaves:,} leaves not shown"
        return "" if self.children else f"rule {self.first_rule}"


class Outline(NamedTuple):
    entries: list[TreeEntry]
    """The nodes that are shown, in preorder."""
    caption: str
    cut: str
    """A sentence that says what was left out. It is empty if the tree is whole."""


def outline(
    model: Model, tree: int, formatter: ClauseFormatter, max_depth: int | None, max_leaves: float
) -> Outline:
    """Choose the largest branches of a tree. A cut subtree counts as one of `max_leaves`."""
    forest = model.forest
    root = forest.starts.item(tree)
    default_depth = _READABLE_DEPTH if max_leaves < math.inf else math.inf
    deepest = default_depth if max_depth is None else max_depth
    opened, is_too_wide = _open_splits(forest, root, deepest, max_leaves)
    nodes = sorted([root, *(child for children in opened.values() for child in children)])
    summaries = dict(zip(nodes, summarize_nodes(model, tree, np.array(nodes)), strict=True))

    entries: list[TreeEntry] = []
    pending: list[tuple[int, TreeEntry | None, Phrase | None, int, dict[int, Clause]]]
    pending = [(root, None, None, 0, {})]
    while pending:
        node, parent, phrase, depth, clauses = pending.pop()
        feature = forest.feature.item(node)
        name = "" if feature == NONE else formatter.names[feature]
        leaves, first_rule = forest.leaf_counts.item(node), forest.leaves_before.item(node) + 1
        entry = TreeEntry(node, parent, phrase, depth, name, summaries[node], leaves, first_rule)
        entries.append(entry)
        if parent is not None:
            parent.children.append(entry)
        if node in opened:
            branches = branch_clauses(forest, node, opened[node], clauses.get(feature, Clause()))
            for child, clause in reversed(branches.items()):
                phrase = formatter.phrase(feature, clause)
                pending.append((child, entry, phrase, depth + 1, {**clauses, feature: clause}))

    hidden = sum(entry.leaves for entry in entries if entry.is_cut)
    depth = max(entry.depth for entry in entries)
    where = "to the largest branches" if is_too_wide else f"at depth {depth}"
    cut = f"Cut {where}: {hidden:,} more leaves are not shown" if hidden else ""
    return Outline(entries, tree_caption(model, tree), cut)


def multiway_children(forest: Forest, split: int, most: float = math.inf) -> list[int]:
    """Return the children of a multiway split, which is stored as a chain of binary splits."""
    chained, feature = forest.stats.chained, forest.feature[split]
    children = [split + 1, forest.right.item(split)]
    while chained is not None and len(children) < most:
        last = children[-1]
        if not chained[last] or forest.feature[last] != feature:
            break
        children[-1:] = last + 1, forest.right.item(last)
    return children


def branch_clauses(
    forest: Forest, split: int, children: list[int], inherited: Clause
) -> dict[int, Clause]:
    """Return the clause for each child of a split. `inherited` is the path's on that feature.

    Inherited thresholds are not repeated, but excluded categories and missing values stay excluded.
    """
    rest = inherited._replace(above=None, at_most=math.inf)
    clauses = {}
    for child in children[:-1]:
        clauses[child] = rest.narrowed(forest, split, goes_left=True)
        rest = rest.narrowed(forest, split, goes_left=False)
        split = forest.right.item(split)
    return {**clauses, children[-1]: rest}


def _open_splits(
    forest: Forest, root: int, max_depth: float, max_leaves: float
) -> tuple[dict[int, list[int]], bool]:
    """Open splits in order of cover. Return their children, and whether `max_leaves` was hit."""
    cover = forest.stats.cover
    opened: dict[int, list[int]] = {}
    leaves, is_too_wide = 1, False
    queue = [(0.0, 0, root)]
    while queue:
        _, depth, node = heapq.heappop(queue)
        if forest.is_leaf[node] or depth >= max_depth:
            continue
        children = multiway_children(forest, node, max_leaves)
        if leaves + len(children) - 1 > max_leaves:
            is_too_wide = True
            continue
        opened[node] = children
        leaves += len(children) - 1
        for child in children:
            heapq.heappush(queue, (0.0 if cover is None else -cover.item(child), depth + 1, child))
    return opened, is_too_wide
