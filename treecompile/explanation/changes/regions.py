"""The regions in which two single trees disagree.

A copy of the new tree is grafted onto each leaf of the old one. Simplifying that tree removes the
branches that no row can reach, and joins the neighbours that have the same pair of answers.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...analysis.reasons import rules_at
from ...analysis.regions import Regions
from ...model import NONE, Draft, Forest, Model, assemble
from ...model.evaluate import find_leaves
from ...optimize import simplify
from ...optimize.branches import drop_unreachable_branches
from ...support.arrays import Bools, Floats
from .alignment import Alignment
from .answers import Answers, obstacle

MAX_LEAF_PAIRS = 250_000


class Region(NamedTuple):
    rule: str
    old: Any
    new: Any
    rows: int | None
    """The number of rows of the data that are in the region."""


class Overlay:
    """An overlay is one tree whose every leaf lies within one old leaf and one new leaf."""

    def __init__(self, aligned: Alignment, old: Forest, new: Forest) -> None:
        grafted = Model(tuple(aligned.features), _graft(old, new), base=(0.0, 0.0))
        self._tree = drop_unreachable_branches(grafted)
        old_leaves, new_leaves = self._tree.forest.leaf_values.astype(np.int64).T
        scores = aligned.old.leaf_scores()[old_leaves], aligned.new.leaf_scores()[new_leaves]
        self.answers = Answers.of(aligned.old, aligned.new, *scores)

    def disagreements(self, tolerance: float, encoded: Floats | None) -> list[Region]:
        """Return the regions with two predictions. Those that hold the most rows come first.

        Ties go to those that need no missing value, then to the largest change, then the shortest.
        """
        answers, tree = self.answers, self._tree
        pairs = answers.winners.T if answers.classes else np.hstack(list(answers.outputs))
        _, first, group = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        # Each leaf now holds the number of the first leaf with its answers, so equal ones merge.
        examples = np.where(answers.changed(tolerance), first[group.ravel()], NONE)
        forest = replace(tree.forest, leaf_values=examples[:, None].astype(np.float64))
        tree = simplify(replace(tree, forest=forest, base=(0.0,)))

        forest = tree.forest
        differs = forest.leaf_values[:, 0] != NONE
        nodes = np.flatnonzero(forest.is_leaf)[differs]
        examples = forest.leaf_values[differs, 0].astype(np.int64)
        rows = np.empty((0, len(tree.columns))) if encoded is None else encoded
        reached = find_leaves(forest, tree.features, rows)[:, 0]
        counts = np.bincount(reached, minlength=forest.n_nodes)[nodes]
        sizes = 0 * counts if answers.classes else np.abs(answers.shifts(None)[examples])
        order = np.lexsort((forest.depths[nodes], -sizes, _needs_missing(tree)[nodes], -counts))
        regions = [
            Region(rule, *answers.predictions(example), None if encoded is None else int(count))
            for rule, example, count in zip(rules_at(tree, nodes), examples, counts, strict=True)
        ]
        return [regions[at] for at in order]


def overlay(aligned: Alignment, notes: list[str]) -> Overlay | None:
    """Lay two single trees over each other. If that cannot be done, a note says why."""
    old, new = aligned.old.forest, aligned.new.forest
    if old.n_trees > 1 or new.n_trees > 1:
        return None
    if old.n_leaves * new.n_leaves > MAX_LEAF_PAIRS:
        reason = f"the trees have more than {MAX_LEAF_PAIRS:,} pairs of leaves"
    elif aligned.forests is None:
        reason = f"{aligned.conflicts[0]!r} does not mean the same in both trees"
    elif not (reason := obstacle(aligned.old, aligned.new) or ""):
        return Overlay(aligned, *aligned.forests)
    notes.append(f"there are no regions: {reason}")
    return None


def _graft(old: Forest, new: Forest) -> Forest:
    """Return a tree whose leaves hold the number of an old leaf and of a new one."""
    top, copy = Draft.of(old), Draft.of(new)
    firsts = old.n_nodes + new.n_nodes * np.arange(old.n_leaves)
    successor = np.arange(old.n_nodes)
    successor[old.is_leaf] = firsts

    def children(above: Any, below: Any) -> Any:
        return np.append(successor[above], np.where(new.is_leaf, NONE, firsts[:, None] + below))

    def joined(above: Any, below: Any) -> Any:
        return np.append(above, np.tile(below, old.n_leaves))

    old_leaf = np.append(old.leaves_before, np.repeat(np.arange(old.n_leaves), new.n_nodes))
    sets = {x + node: codes for x in firsts.tolist() for node, codes in copy.categories.items()}
    draft = Draft(
        left=children(top.left, copy.left),
        right=children(top.right, copy.right),
        feature=joined(old.feature, new.feature),
        threshold=joined(old.threshold, new.threshold),
        missing_left=joined(old.missing_left, new.missing_left),
        values=np.column_stack([old_leaf, joined(old.leaves_before, new.leaves_before)]),
        categories={**top.categories, **sets},
        roots=successor[:1],
    )
    return assemble([draft])


def _needs_missing(tree: Model) -> Bools:
    """Tell for each node whether only rows with a missing value reach it."""
    forest = tree.forest
    needs = ~Regions(forest, tree.features).allows_present
    for splits in forest.levels:
        needs[splits + 1] |= needs[splits]
        needs[forest.right[splits]] |= needs[splits]
    return needs
