"""What each column adds to a row's scores, by the reference code, which runs no generated code."""

import numpy as np

from ..model import NONE, Model
from ..model.evaluate import walk
from ..support.arrays import Floats
from .players import Players
from .reason_options import Method
from .reasons import node_scores
from .shap import TreeShap


def contributions(model: Model, encoded: Floats, method: Method = Method.SHAP) -> Floats:
    """Return the contributions of encoded rows, shaped (rows, columns, scores)."""
    if method is Method.SHAP:
        return TreeShap(model).values(encoded)
    return _along_paths(model, encoded)


def _along_paths(model: Model, encoded: Floats) -> Floats:
    """In the Saabas method, each split's player gets the change in score on the row's step down."""
    forest, means, players = model.forest, node_scores(model), Players(model)
    totals = np.zeros((len(encoded), len(players), model.n_scores))
    for rows, trees, leaves in walk(forest, model.features, encoded):
        block = totals[rows].reshape(-1)
        row_starts = np.arange(leaves.shape[1]) * totals[0].size
        node, start = leaves.ravel(), (forest.offsets[trees, None] + row_starts).ravel()
        while (below_root := np.flatnonzero(forest.parent[node] != NONE)).size:
            node, start = node[below_root], start[below_root]
            parent = forest.parent[node]
            first = start + players.of_feature[forest.feature[parent]] * model.n_scores
            places = first[:, None] + np.arange(forest.width)
            np.add.at(block, places.ravel(), (means[node] - means[parent]).ravel())
            node = parent
    return players.to_columns(totals)
