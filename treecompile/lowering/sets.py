"""The distinct category sets of a forest, numbered so that each is printed only once."""

import numpy as np

from ..model import NONE, Forest, Model
from ..support.arrays import Floats, Ints


class CategorySets:
    """A set is one feature's list of category codes. Splits that test the same set share it."""

    def __init__(self, forest: Forest) -> None:
        nodes = np.flatnonzero(forest.category_set != NONE)
        n_lists = max(len(forest.category_sets), 1)
        pairs = forest.feature[nodes] * n_lists + forest.category_set[nodes]
        distinct, numbers = np.unique(pairs, return_inverse=True)
        self.of_node: Ints = np.full(forest.n_nodes, NONE)
        """The number of each node's set, or NONE if the node tests no set."""
        self.of_node[nodes] = numbers
        self.features: list[int] = (distinct // n_lists).tolist()
        self.codes = [forest.category_sets[each] for each in (distinct % n_lists).tolist()]

    def __len__(self) -> int:
        return len(self.codes)

    def members(self, number: int, model: Model) -> Floats:
        """Return the encoded value of each category in a set, in ascending order."""
        return model.features[self.features[number]].category_values[list(self.codes[number])]
