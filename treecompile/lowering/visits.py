"""How often each node is visited, so that a layout can favour the busy ones."""

import numpy as np

from ..model import Forest
from ..support.arrays import Floats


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
