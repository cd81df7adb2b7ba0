"""The plan by which generated code computes contributions, in any language."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..analysis.players import Players
from ..analysis.ranking import ReasonRanking
from ..analysis.reason_options import Method
from ..analysis.reasons import baseline, node_scores
from ..analysis.shap import TreeShap
from ..model import NONE, Model
from ..support.arrays import Floats, Ints
from .nodes import NodeTable, node_table
from .visits import node_depths


class ShapSplits(NamedTuple):
    """Each array has an entry for each split, in preorder. analysis/shap.py has the formulas."""

    share: Floats
    kept: Floats
    earlier: Ints
    """`TreeShap.earlier` as a number in the node table. NONE becomes the number of nodes."""
    earlier_level: Ints
    """The level of the last split above on the same player, counted from 1, or else 0."""


class Attribution:
    """The arrays for contributions. Nodes are numbered as in `nodes`: splits, and then leaves."""

    def __init__(self, model: Model, method: Method, top: int | None) -> None:
        self.model, self.method = model, method
        self.baseline: list[float] = baseline(model).tolist()
        self.players = Players(model)
        self.ranking = ReasonRanking(model, top) if top else None

    @cached_property
    def nodes(self) -> NodeTable:
        return node_table(self.model.forest)

    @cached_property
    def node_scores(self) -> Floats:
        """Return each node's mean. At a leaf, that is its value over the divisor."""
        return node_scores(self.model)[np.argsort(self.nodes.number)]

    @cached_property
    def shap(self) -> TreeShap:
        return TreeShap(self.model)

    @cached_property
    def shap_splits(self) -> ShapSplits:
        forest, shap = self.model.forest, self.shap
        earlier = shap.earlier[splits := forest.splits]
        return ShapSplits(
            shap.share[splits],
            shap.kept[splits],
            np.where(earlier == NONE, forest.n_nodes, self.nodes.number[earlier]),
            np.where(earlier == NONE, 0, node_depths(forest)[earlier]),
        )
