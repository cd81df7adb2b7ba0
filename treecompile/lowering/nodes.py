"""The node-table layout: plain arrays that a short loop walks, in any language."""

from typing import NamedTuple

import numpy as np

from ..model import NONE, Forest
from ..support.arrays import Bools, Floats, Ints
from .sets import CategorySets


class NodeTable(NamedTuple):
    """Splits are numbered from 0 in preorder. A leaf's number is the number of splits plus its row.

    The first six arrays have an entry for each split.
    """

    feature: Ints
    threshold: Floats
    """This is 0 for a split that tests a set."""
    set: Ints
    """The number of each split's set in `sets`, or NONE."""
    missing_left: Bools
    left: Ints
    right: Ints
    sets: CategorySets
    leaves: Floats
    """Each leaf has a row of values."""
    number: Ints
    """The number in the table of each of the forest's nodes."""


def node_table(forest: Forest, share_leaves: bool = False) -> NodeTable:
    """With `share_leaves`, equal leaves have one row."""
    splits, leaves, rows = forest.splits, forest.leaf_values, np.arange(forest.n_leaves)
    if share_leaves:
        leaves, rows = np.unique(leaves, axis=0, return_inverse=True)
    number = np.empty(forest.n_nodes, dtype=np.int64)
    number[splits] = np.arange(len(splits))
    number[forest.is_leaf] = len(splits) + rows.ravel()
    sets = CategorySets(forest)
    return NodeTable(
        feature=forest.feature[splits],
        threshold=np.where(sets.of_node == NONE, forest.threshold, 0)[splits],
        set=sets.of_node[splits],
        missing_left=forest.missing_left[splits],
        left=number[splits + 1],
        right=number[forest.right[splits]],
        sets=sets,
        leaves=leaves,
        number=number,
    )
