"""The final model's splits are rewritten as splits on the user's columns."""

from collections.abc import Sequence

import numpy as np

from ...model import NONE, UNSEEN, Draft, Feature
from ...support.arrays import Bools, Floats, Ints
from .columns import ColumnUsage, FeatureUse, column_usages
from .derived import add_column_copies, with_formulas
from .guards import SplitGuard, add_guards
from .inner_formulas import as_outputs
from .inversions import find_inversions
from .transforms import Memo, Preprocessing, Transform, none_unlike_nan, stack


@np.errstate(all="ignore")
def fold(
    draft: Draft, features: Sequence[Feature], preprocessing: Preprocessing
) -> tuple[Draft, tuple[Feature, ...]]:
    """Return trees that take the user's table and reach the same leaves, and their features.

    `draft` and `features` are the final model's. The draft is changed in place.
    """
    nodes, features = np.flatnonzero(draft.left >= 0), as_outputs(features, preprocessing)
    usages = column_usages(preprocessing, features)
    if add_column_copies(preprocessing, usages):
        usages = column_usages(preprocessing, features)
    nodes = nodes[np.argsort(draft.feature[nodes], kind="stable")]
    by_feature = np.split(nodes, np.searchsorted(draft.feature[nodes], range(1, len(features))))
    folder = _Folder(draft, by_feature)
    folder.pull_back_thresholds(preprocessing.outputs, nodes, usages)
    folded = tuple(map(folder.fold_column, usages))
    columns = np.array([transform.column for transform in preprocessing.outputs], dtype=np.int64)
    draft.feature[nodes] = columns[draft.feature[nodes]]
    # Low cells go left at a threshold, but they go right at a set test.
    draft.swap_children(nodes[folder.low_goes_left[nodes] == np.isin(nodes, list(folder.new_sets))])
    draft = add_guards(draft, folder.guards, folded) if folder.guards else draft
    return draft, with_formulas(draft, folded, preprocessing)


class _Folder:
    """This edits a draft, and keeps a copy of the tests that it had."""

    def __init__(self, draft: Draft, by_feature: Sequence[Ints]) -> None:
        self.threshold, self.missing_left = draft.threshold, draft.missing_left.copy()
        self.set_number = np.full(len(draft.left), NONE)
        numbers: dict[tuple[int, ...], int] = {}
        for node, codes in draft.categories.items():
            self.set_number[node] = numbers.setdefault(tuple(codes), len(numbers))
        self.sets = list(numbers)
        self.draft, self.by_feature = draft, by_feature
        draft.categories = self.new_sets = dict[int, tuple[int, ...]]()
        self.guards: dict[int, SplitGuard] = {}
        self.cut = draft.threshold = np.full(len(draft.left), np.inf)
        """Each split's threshold on its column. It is infinity if all cells go the same way."""
        self.low_goes_left = np.zeros(len(draft.left), dtype=bool)
        """Whether the ordinary cells up to the cut go left. At a set test, they go right."""

    def pull_back_thresholds(
        self, transforms: Sequence[Transform], nodes: Ints, usages: Sequence[ColumnUsage]
    ) -> None:
        """Find the cut of each threshold test whose transform is not discrete."""
        is_discrete = np.array([each.is_discrete for each in transforms], dtype=bool)
        nodes = nodes[(self.set_number[nodes] == NONE) & ~is_discrete[self.draft.feature[nodes]]]
        # Ensembles repeat their tests, so each pair of a feature and a threshold is bisected once.
        distinct, ranks = np.unique(self.threshold[nodes], return_inverse=True)
        keys = self.draft.feature[nodes] * len(distinct) + ranks
        pairs, which = np.unique(keys, return_inverse=True)
        owners, ranks = np.divmod(pairs, len(distinct))
        edges, falls = np.empty(len(pairs)), np.empty(len(pairs), dtype=bool)
        for members, transform in stack(transforms, owners):
            falls[members], bounds = transform.sign < 0, distinct[ranks[members]]
            # If the transform falls, low cells go right: `value > t` is `-value < -t`.
            bounds = np.where(falls[members], np.nextafter(-bounds, -np.inf), bounds)
            edges[members] = transform.last_at_most(bounds)
            for index, span in find_inversions(transform, bounds, edges[members]):
                usages[transforms[owners[members][index]].column].inversions.append(span)
        edges[falls & (distinct[ranks] == np.inf)] = np.nan
        self.cut[nodes] = np.where(np.isnan(edges), np.inf, edges)[which]
        self.low_goes_left[nodes] = (np.isnan(edges) == falls)[which]

    def fold_column(self, usage: ColumnUsage) -> Feature:
        """Rewrite every split that depends on one column, and return the column's feature."""
        splits = [
            (use, nodes) for use in usage.uses if (nodes := self.by_feature[use.position]).size
        ]
        feature, cells = usage.describe(np.concatenate([[], *(self.cut[at] for _, at in splits)]))
        memo: Memo = {}
        for use, nodes in splits:
            if use.transform.is_discrete:
                ordinary = use.read_result(use.transform.apply_ordinary(np.zeros(1)))
                self.low_goes_left[nodes] = self._goes_left(use, nodes, ordinary)[:, 0]
            if use.transform.operations:
                self._fold_missing(usage, use, nodes)
            has_sets = (self.set_number[nodes] != NONE).any()
            if cells.size or has_sets or not feature.column.is_ordered:
                self._fold_categories(feature, use, nodes, use.read(cells, memo))
        return feature

    def _fold_missing(self, usage: ColumnUsage, use: FeatureUse, nodes: Ints) -> None:
        missing_left = self._goes_left(use, nodes, use.read(usage.missing_cells))
        if (missing_left[:, 0] != missing_left[:, -1]).any():
            raise none_unlike_nan(usage.name)
        self.draft.missing_left[nodes] = missing_left[:, 0]

    def _fold_categories(self, feature: Feature, use: FeatureUse, at: Ints, values: Floats) -> None:
        """`values` are what the final model sees for each of the column's categories."""
        for nodes in self._equal_splits(feature, at, values):
            cut, low_goes_left = self.cut[nodes[0]], self.low_goes_left[nodes[0]]
            goes_with_low = self._goes_left(use, nodes[:1], values)[0] == low_goes_left
            is_exception = goes_with_low != (feature.category_values <= cut)
            stays_set = self.set_number[nodes[0]] != NONE and not use.transform.is_discrete
            if cut == np.inf and (stays_set or is_exception.any() or not feature.is_number):
                self.new_sets |= dict.fromkeys(nodes.tolist(), _codes(is_exception))
            elif is_exception.any():
                left, right = is_exception & goes_with_low, is_exception & ~goes_with_low
                guard = SplitGuard(_codes(left), _codes(right))
                self.guards |= dict.fromkeys(nodes.tolist(), guard)

    def _equal_splits(self, feature: Feature, nodes: Ints, values: Floats) -> list[Ints]:
        """Group the splits that send each category and the ordinary cells the same way."""
        keys = np.array(
            [
                self.set_number[nodes],
                self.missing_left[nodes],
                np.searchsorted(np.sort(values), self.threshold[nodes], side="right"),
                np.searchsorted(feature.category_values, self.cut[nodes], side="right"),
                self.low_goes_left[nodes],
                self.cut[nodes] == np.inf,
            ]
        )
        order = np.lexsort(keys)
        return np.split(nodes[order], np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1)

    def _goes_left(self, use: FeatureUse, nodes: Ints, values: Floats) -> Bools:
        """Mark the values that go left at each of the original splits on a feature."""
        goes_left = values <= self.threshold[nodes, None]
        at_set = np.flatnonzero(self.set_number[nodes] != NONE)
        goes_left[at_set] = False
        if at_set.size and (codes := use.feature.codes(values)).max(initial=UNSEEN) != UNSEEN:
            for row, number in zip(at_set.tolist(), self.set_number[nodes[at_set]], strict=True):
                is_member = np.zeros(len(use.feature.categories) + 1, dtype=bool)
                is_member[list(self.sets[number])] = True
                goes_left[row] = is_member[codes]
        return np.where(np.isnan(values), self.missing_left[nodes, None], goes_left)


def _codes(is_listed: Bools) -> tuple[int, ...]:
    return tuple(np.flatnonzero(is_listed).tolist())
