"""The tables for reasons: a single tree's rules in words, and what contributions are made from."""

import math
from functools import cached_property

import numpy as np

from ...analysis.reason_options import Method
from ...analysis.reasons import rule_texts
from ...analysis.shap import quadrature
from ...lowering.attribution import Attribution
from ...lowering.layout import Layout
from ...lowering.program import Program
from ...model import NONE, Model
from ...model.evaluate import sets_as_bits
from ...support.arrays import Ints
from . import COptions
from .interface import Interface
from .literals import DOUBLE, CArray, string
from .readable import RulePrinter

_MOST_POINTS = 8  # One pass over a tree handles this many points of the quadrature.
_LANES = (64, 32, 16, 8)
_STACK_NUMBERS = 16_384  # 128 KB


def contributions_source(model: Model, method: Method) -> str:
    """Return C with only the functions for contributions, which `tc.compile` builds apart."""
    api = Interface(Program(model, Layout.READABLE, False, method=method), COptions())
    context = {"rules": RulePrinter(api), "reasons": ReasonTables(api)}
    return api.render("c/reasons/alone.c.j2", None, **context).source


class ReasonTables:
    """The tables of the templates under c/reasons. They know it as `reasons`."""

    def __init__(self, api: Interface) -> None:
        self._api, self._model = api, api.model

    @cached_property
    def texts(self) -> list[str]:
        return list(map(string, rule_texts(self._model)))

    @property
    def plan(self) -> Attribution:
        assert self._api.program.attribution
        return self._api.program.attribution

    @cached_property
    def _views(self) -> tuple[Ints, Ints]:
        """Return the distinct views, and each split's view.

        A *view* is a feature, whether it is tested by a set, and where a missing value goes.
        """
        nodes = self.plan.nodes
        views = 4 * nodes.feature + 2 * (nodes.set != NONE) + nodes.missing_left
        return np.unique(views, return_inverse=True)

    @cached_property
    def tests(self) -> dict[str, CArray]:
        """Return the tables from which both methods decide a split."""
        model, forest = self._model, self._model.forest
        nodes, value = self.plan.nodes, self._api.value
        views, of_split = self._views
        features, is_slot = views // 4, views // 2 % 2
        listed = np.unique(features[is_slot == 1])
        categories = [model.features[at].category_values for at in listed.tolist()]
        ends = np.cumsum([0, *map(len, categories)])
        place = np.searchsorted(listed, features) * is_slot
        firsts, lasts = ends[place], ends[place + is_slot]
        first_bits, bits = sets_as_bits(forest, model.features)
        players = self.plan.players.of_feature[nodes.feature]
        sets = np.where(nodes.set == NONE, 0, first_bits[forest.splits] + 1)
        return {
            "views": CArray.of_records(features, views % 2, is_slot, firsts, lasts),
            "categories": CArray.of_floats(np.concatenate([[], *categories]), value),
            "bits": CArray.of_bits(bits),
            "tests": CArray.of_records(of_split, players, sets),
            "thresholds": CArray.of_floats(nodes.threshold, value),
        }

    @cached_property
    def recipients(self) -> CArray:
        """Return a record for each column of each player."""
        groups = enumerate(self.plan.players.columns)
        records = [(player, at, len(group)) for player, group in groups for at in group]
        return CArray.of_records(*zip(*records, strict=True))

    @cached_property
    def paths(self) -> dict[str, CArray]:
        forest, nodes = self._model.forest, self.plan.nodes
        return {
            "trees": CArray.of_records(nodes.number[forest.roots], forest.offsets),
            "children": CArray.of_records(nodes.left, nodes.right),
            "scores": CArray.of_floats(self.plan.node_scores, DOUBLE),
        }

    @cached_property
    def shap(self) -> dict[str, object]:
        forest, nodes, splits = self._model.forest, self.plan.nodes, self.plan.shap_splits
        passes = math.ceil(self.plan.shap.n_points / _MOST_POINTS)
        points = math.ceil(self.plan.shap.n_points / passes)
        children, n_splits = np.c_[nodes.left, nodes.right], len(nodes.left)
        is_leaf = children >= n_splits
        grown = np.flatnonzero(~forest.is_leaf[forest.roots])
        roots = nodes.number[forest.roots[grown]]
        leaves_before = np.append(0, np.cumsum(is_leaf.sum(axis=1)))
        row_lanes = 1 << (points - 1).bit_length()
        by_pass = np.zeros((2, passes, row_lanes))
        by_pass[0] = 0.5  # a spare point has no weight
        by_pass[:, :, :points] = np.reshape(quadrature(passes * points), (2, passes, points))
        per_lane = (3 + 3 * points) * (len(forest.levels) + 1)
        per_lane += len(self._views[0]) + len(self.plan.players)
        fitting = (x for x in _LANES if x > row_lanes and x * per_lane <= _STACK_NUMBERS)
        return {
            "passes": passes,
            "points": points,
            "row_lanes": row_lanes,
            "lanes": next(fitting, None),
            "quadrature": CArray.of_floats(by_pass.transpose(1, 0, 2), DOUBLE),
            "trees": CArray.of_records(roots, leaves_before[roots], forest.offsets[grown]),
            "shapes": CArray.of_records(splits.earlier_level, is_leaf.sum(axis=1), is_leaf[:, 1]),
            "covers": CArray.of_floats(np.c_[splits.share, splits.kept], DOUBLE),
            "leaves": CArray.of_floats(self.plan.node_scores[children[is_leaf]], DOUBLE),
        }

    @property
    def ranking_weights(self) -> CArray:
        assert self.plan.ranking
        return CArray.of_floats(self.plan.ranking.weights, DOUBLE)
