"""How often rows visit each node, and after how many tests. Layouts favour the busy nodes."""

import numpy as np

from ..model import Forest
from ..support.arrays import Floats, Ints


def visits(forest: Forest) -> Floats:
    """Estimate the share of rows that reach each node. Without cover, leaves count as equal."""
    size = np.abs(forest.leaf_counts if forest.stats.cover is None else forest.stats.cover)
    shares = np.ones(forest.n_nodes)
    for splits in forest.levels:
        left, right = splits + 1, forest.right[splits]
        both = size[left] + size[right]
        goes_left = np.divide(size[left], both, out=np.full(len(splits), 0.5), where=both > 0)
        shares[left], shares[right] = shares[splits] * goes_left, shares[splits] * (1 - goes_left)
    return shares


def mean_depths(forest: Forest) -> Floats:
    """Estimate how many tests a row meets in each tree."""
    return np.add.reduceat(visits(forest) * ~forest.is_leaf, forest.roots)


def node_depths(forest: Forest) -> Ints:
    """Count the tests above each node. Unlike `Forest.depths`, this knows no multiway splits."""
    depths = np.zeros(forest.n_nodes, dtype=np.int64)
    for depth, splits in enumerate(forest.levels, 1):
        depths[splits + 1] = depths[forest.right[splits]] = depth
    return depths
