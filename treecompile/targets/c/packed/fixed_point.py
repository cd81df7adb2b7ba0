"""Leaves as fixed-point numbers, which a core can add and compare without floating point."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....lowering.precision import leaf_step
from ....model import Model
from ....support.arrays import Ints
from .bit_tables import BitTable
from .vectors import LeafVectors, pack_vectors

_FLOAT_BITS = 24
_FLOAT_STEP = 2.0**-22
_LARGEST_SUM = 2**31 - 1


@dataclass(frozen=True, eq=False)
class FixedPointLeaves:
    """A score is `step` times a 32-bit sum, over the model's divisor."""

    name: str
    model: Model
    step: float
    kind = "fixed_point"

    @property
    def is_exact(self) -> bool:
        return not (np.append(self.model.forest.leaf_values, self.model.base) % self.step).any()

    @cached_property
    def leaves(self) -> Ints:
        return np.rint(self.model.forest.leaf_values / self.step).astype(np.int64)

    @property
    def bases(self) -> Ints:
        return np.array([round(each / self.step) for each in self.model.base], dtype=np.int64)

    @cached_property
    def vectors(self) -> LeafVectors:
        """Each leaf minus the lowest leaf of its tree. `starts` adds the lowest leaves back."""
        forest = self.model.forest
        return pack_vectors(self.name, self.leaves - self._lowest[forest.tree_of[forest.is_leaf]])

    @cached_property
    def starts(self) -> BitTable:
        """What each sum starts from. Adding 2**31 lets sums be compared as unsigned numbers."""
        starts = self.model.forest.add_by_tree(self.bases + 2**31, self._lowest)
        return BitTable(f"{self.name}_starts", {f"{self.name}_start": starts})

    @property
    def tables(self) -> list[BitTable]:
        return [*self.vectors.tables, self.starts]

    @property
    def first_wins_up_to(self) -> int:
        """Where the model has a cutoff, this is the highest sum that gives the first class."""
        model, cutoff = self.model, self.model.computation.cutoff
        assert cutoff is not None
        nearest = min(max(cutoff.score * model.divisor / self.step, -_LARGEST_SUM), _LARGEST_SUM)
        sums = np.arange(-2, 3) + round(nearest)
        classes = model.class_indices(
            np.tile(sums[:, None] * self.step / model.divisor, model.n_scores)
        )
        highest = int(sums[classes == 0].max(initial=-_LARGEST_SUM))
        return min(highest, _LARGEST_SUM - 1) + 2**31

    @cached_property
    def _lowest(self) -> Ints:
        return np.minimum.reduceat(self.leaves, self.model.forest.first_leaves)


def as_fine_as_floats(model: Model) -> FixedPointLeaves | None:
    """Return leaves that lose no more than adding floats would, if their sums fit 32 bits."""
    forest = model.forest
    smallest = np.minimum.reduceat(np.abs(forest.leaf_values), forest.first_leaves)
    least = forest.add_by_tree(np.abs(model.base), smallest)
    # For a probability, the logit only needs to be as precise as a float near 1.
    coarsest = _FLOAT_STEP * max(least.min(), "exp" in model.computation.operations)
    for bits in range(_FLOAT_BITS, 32):
        # The step is a power of two, so that leaves which are halves or whole numbers lose nothing.
        step = 2.0 ** math.ceil(math.log2(leaf_step(model, bits) * (1 + 2**-16)))
        numbers = np.rint(np.append(forest.leaf_values, model.base) / step).astype(np.int64)
        common = int(np.bitwise_or.reduce(numbers))
        steps = FixedPointLeaves("leaves", model, step * max(common & -common, 1))
        if step <= coarsest or steps.is_exact:
            return steps
    return None
