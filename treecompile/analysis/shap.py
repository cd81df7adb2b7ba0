"""Path-dependent TreeSHAP, as an integral that Gauss-Legendre quadrature gives exactly.

Let each player be known with probability t. A split on a known player sends the row its own way,
and a split on an unknown player sends it both ways, in the shares of the cover. A player's Shapley
value is the integral, over t from 0 to 1, of the expected score's slope in that player's t (Owen's
multilinear extension). The slope is a polynomial, of degree d - 1 for a path with d players.

At one split, `kept` is the product of the shares at the earlier splits on the same player. If the
row passed all those, `surprise` is 1 - share where it goes left and -share where it goes right.
Otherwise the player cannot be known here, and `surprise` is 0. Then:

    odds   = 1 / (kept + (1 - kept) * t)
    chance = share + surprise * t * odds                 the probability of going left
    slope  = surprise * kept * odds**2 * reach * (left value - right value)

`reach` is the product of the chances above the split, and a node's value is the mean of its leaves
under the chances below it. The generated C and Python follow these formulas and use these names.
"""

from itertools import chain

import numpy as np

from ..model import NONE, Model
from ..model.features import feature_values
from ..support.arrays import Bools, Floats, Ints
from .players import Players
from .reasons import left_shares
from .regions import previous_constraints

_BLOCK_NUMBERS = 1 << 19  # in each working array


class TreeShap:
    """This holds all that does not depend on the row. Its arrays have an entry for each node."""

    def __init__(self, model: Model) -> None:
        self.model, forest = model, model.forest
        self.players = Players(model)
        self.player: Ints = np.where(forest.is_leaf, NONE, self.players.of_feature[forest.feature])
        self.share = left_shares(model)
        self.earlier = previous_constraints(forest, self.player)
        """This is the child, on the way to a split, of the last split on its player, or NONE."""
        self.kept = np.ones(forest.n_nodes)
        kept_below, n_players = np.ones(forest.n_nodes + 1), np.zeros(forest.n_nodes, np.int64)
        for splits in forest.levels:
            left, right, earlier = splits + 1, forest.right[splits], self.earlier[splits]
            self.kept[splits] = kept = kept_below[earlier]
            kept_below[left] = kept * self.share[splits]
            kept_below[right] = kept * (1 - self.share[splits])
            n_players[left] = n_players[right] = n_players[splits] + (earlier == NONE)
        self.n_points = max((int(n_players.max()) + 1) // 2, 1)
        """The quadrature needs at least this many points to be exact."""

    def values(self, encoded: Floats) -> Floats:
        """Return the SHAP values of encoded rows, shaped (rows, columns, scores)."""
        model, forest = self.model, self.model.forest
        splits, tests = forest.splits, SplitTests(model)
        first = self.player[splits] * model.n_scores + forest.offsets[forest.tree_of[splits]]
        places = (first[:, None] + np.arange(forest.width)).ravel()
        totals = np.zeros((len(encoded), len(self.players) * model.n_scores))
        size = max(_BLOCK_NUMBERS // (forest.n_nodes * forest.width * self.n_points), 1)
        for start in range(0, len(encoded), size):
            goes_left = tests.decide(encoded[start : start + size])
            credits = self.credits(goes_left, forest.leaf_values / model.divisor)
            for row, amounts in enumerate(credits[splits].transpose(2, 0, 1), start):
                totals[row] = np.bincount(places, amounts.ravel(), totals.shape[1])
        shape = len(encoded), len(self.players), model.n_scores
        return self.players.to_columns(totals.reshape(shape))

    def credits(self, goes_left: Bools, leaf_values: Floats) -> Floats:
        """Return what each split gives to its player, shaped (nodes, width, rows).

        `goes_left` is shaped (nodes, rows), and `leaf_values` is shaped (leaves, width).
        """
        forest, (n_nodes, n_rows) = self.model.forest, goes_left.shape
        passed = np.ones((n_nodes + 1, n_rows), dtype=bool)  # NONE refers to the last row
        for splits in forest.levels:
            passed[splits + 1] = passed[self.earlier[splits]] & goes_left[splits]
            passed[forest.right[splits]] = passed[self.earlier[splits]] & ~goes_left[splits]
        surprise = passed[self.earlier] * (goes_left - self.share[:, None])
        slopes = np.zeros((n_nodes, leaf_values.shape[1], n_rows))
        points = np.array(quadrature(self.n_points))
        size = max(_BLOCK_NUMBERS // slopes.size, 1)
        for first in range(0, self.n_points, size):
            self._add_slopes(slopes, surprise, leaf_values, *points[:, first : first + size])
        return np.asarray(slopes * surprise[:, None])

    def _add_slopes(
        self, slopes: Floats, surprise: Floats, leaf_values: Floats, t: Floats, weights: Floats
    ) -> None:
        """The axes here are the nodes, the width, the points and the rows."""
        forest, kept = self.model.forest, self.kept[:, None, None, None]
        odds = 1 / (kept + (1 - kept) * t[:, None])
        chance = self.share[:, None, None, None] + surprise[:, None, None] * (t[:, None] * odds)
        reach = np.empty_like(chance)
        reach[forest.roots] = weights[:, None]
        for splits in forest.levels:
            reach[splits + 1] = left = (whole := reach[splits]) * chance[splits]
            reach[forest.right[splits]] = whole - left
        value = np.empty((len(chance), leaf_values.shape[1], *chance.shape[2:]))
        value[forest.is_leaf] = leaf_values[:, :, None, None]
        for splits in reversed(forest.levels):
            gap = value[splits + 1] - (right := value[forest.right[splits]])
            value[splits] = right + chance[splits] * gap
            slopes[splits] += (kept[splits] * odds[splits] ** 2 * reach[splits] * gap).sum(axis=2)


def quadrature(n_points: int) -> tuple[Floats, Floats]:
    """Return the Gauss-Legendre points from 0 to 1, and their weights."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


class SplitTests:
    """This decides every split for a row, including the splits that the row does not reach."""

    def __init__(self, model: Model) -> None:
        self._model, sets = model, model.forest.category_sets
        self._at_sets = np.flatnonzero(model.forest.category_set != NONE)
        # A key stands for a set and a code. The gap between two sets is for the unseen code, -1.
        self._stride = max(len(feature.categories) for feature in model.features) + 1
        starts = np.repeat(np.arange(len(sets)) * self._stride, list(map(len, sets)))
        self._members = starts + np.fromiter(chain.from_iterable(sets), np.int64)

    def decide(self, encoded: Floats) -> Bools:
        """Return whether each row goes left at each node, shaped (nodes, rows)."""
        forest, features, nodes = self._model.forest, self._model.features, self._at_sets
        values = np.zeros((len(features), len(encoded)))
        codes, known = np.zeros(values.shape, np.int64), dict[object, object]()
        for index in forest.used_features:
            values[index] = feature_values(features, index, encoded, known)
            codes[index] = features[index].codes(values[index])
        goes_left = values[forest.feature] <= forest.threshold[:, None]
        keys = forest.category_set[nodes, None] * self._stride + codes[forest.feature[nodes]]
        goes_left[nodes] = np.isin(keys, self._members)
        return np.where(np.isnan(values)[forest.feature], forest.missing_left[:, None], goes_left)
