"""The forms of leaves. One table gives the scores, and one, often the same, gives the class."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....model import Model
from ....support.arrays import Floats, Ints
from .bit_tables import BitTable
from .fixed_point import FixedPointLeaves, as_fine_as_floats
from .proof import proven_votes
from .recount import RecountLeaves, is_soft_vote
from .vectors import LeafVectors, pack_vectors


@dataclass(frozen=True)
class FloatLeaves:
    """Leaves as the bits of floats."""

    vectors: LeafVectors
    bases: BitTable
    kind = "floats"

    @property
    def tables(self) -> list[BitTable]:
        return [*self.vectors.tables, self.bases]


@dataclass(frozen=True)
class DoubleLeaves:
    """Leaves as positions in a table of distinct doubles."""

    vectors: LeafVectors
    numbers: BitTable
    bases: BitTable
    kind = "doubles"

    @property
    def tables(self) -> list[BitTable]:
        return [*self.vectors.tables, self.numbers, self.bases]


@dataclass(frozen=True)
class LabelLeaves:
    """The class of each leaf of a single tree."""

    tables: list[BitTable]
    kind = "labels"


class PackedLeaves(NamedTuple):
    scorer: DoubleLeaves | FloatLeaves | FixedPointLeaves | RecountLeaves
    decider: LabelLeaves | FixedPointLeaves | RecountLeaves | None = None
    """It gives the class with integers alone. Without it, the class comes from the scores."""
    rounds_scores: bool = False
    """Whether the class is chosen from rounded scores, so that a near tie can go either way."""

    @property
    def tables(self) -> list[BitTable]:
        both = self.scorer.tables + (self.decider.tables if self.decider else [])
        return list(dict.fromkeys(both))


def pack_leaves(model: Model, step: float | None = None, is_exact: bool = True) -> PackedLeaves:
    """Pack the leaves for single precision.

    If a `step` is given, they are already whole multiples of it. Unless `is_exact`, a boosted
    model's class may come from sums that are only as precise as floats, which saves flash.
    """
    compares_scores = model.computation.compares_scores
    if step is not None:
        narrow = FixedPointLeaves("leaves", model, step)
        decider = narrow if model.classes and compares_scores else None
        return PackedLeaves(narrow, decider, rounds_scores=not compares_scores)
    steps = as_fine_as_floats(model) if model.forest.n_trees > 1 else None
    if not model.classes:
        return PackedLeaves(steps if steps and steps.is_exact else pack_floats(model))
    recount = RecountLeaves(model)
    if model.forest.n_trees > 1 and not compares_scores:
        # Calibration makes ties common, and only the source's own arithmetic breaks them its way.
        return PackedLeaves(pack_doubles(model))
    if steps and steps.is_exact:
        return PackedLeaves(steps, steps)
    if steps and not (is_exact or is_soft_vote(model)) and model.head.is_plain:
        return PackedLeaves(steps, steps, rounds_scores=True)

    scorer = recount if recount.counts is not None and not any(model.base) else pack_floats(model)
    if model.forest.n_trees == 1:
        labels = BitTable("labels", {"label": model.class_indices(model.leaf_scores())})
        return PackedLeaves(scorer, LabelLeaves([labels]))
    return PackedLeaves(scorer, (recount.rough and proven_votes(model)) or recount)


def pack_doubles(model: Model) -> DoubleLeaves:
    values = model.forest.leaf_values
    numbers, places = np.unique(values, return_inverse=True)
    return DoubleLeaves(
        pack_vectors("leaves", places.reshape(values.shape)),
        BitTable.of_doubles("number", numbers),
        BitTable.of_doubles("base", np.array(model.base)),
    )


def float_bits(values: Floats) -> Ints:
    with np.errstate(over="ignore", under="ignore"):
        return values.astype(np.float32).view(np.uint32).astype(np.int64)


def pack_floats(model: Model) -> FloatLeaves:
    bases = BitTable("bases", {"base": float_bits(np.array(model.base, dtype=np.float64))})
    return FloatLeaves(pack_vectors("leaves", float_bits(model.forest.leaf_values)), bases)
