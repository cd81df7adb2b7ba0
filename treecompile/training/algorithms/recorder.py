"""Recording the nodes of binary trees as they grow, and converting them to a Draft at the end."""

import numpy as np

from ...model import NONE, Draft, Stats
from ...support.arrays import Bools, Floats, Ints
from ..data import MISSING, RankedFeatures, Segments
from ..search.best_splits import EITHER, LEFT, BestSplits
from ..search.level import NodeStats


class TreeRecorder:
    def __init__(self, ranked: RankedFeatures, roots: NodeStats, is_weighted: bool) -> None:
        self.ranked, self.is_weighted = ranked, is_weighted
        self.n_trees = self.n_nodes = len(roots.rows)
        self._stats = [roots]
        self._splits: list[Ints] = [np.empty((7, 0), dtype=np.int32)]
        """For each split: its node, its two children, and the four rows of `BestSplits.tests`."""
        self._gains = [np.empty(0)]
        self._categories: dict[int, list[int]] = {}

    def add(
        self, best: BestSplits, ids: Ints, is_made: Bools, gain: Floats, children: NodeStats
    ) -> Ints:
        """Record the splits that are made. Return the ids of their children, and NONE for others.

        `ids` has an entry for each node of the level. `is_made` and `gain` have one for each node
        that has a split.
        """
        made, is_child = best.gain.nonzero()[0][is_made], np.concatenate([is_made, is_made])
        new_ids = np.arange(self.n_nodes, self.n_nodes + 2 * len(made))
        self.n_nodes += len(new_ids)
        parts = ids[None, made], new_ids.reshape(2, -1), best.tests.take(made, axis=1)
        self._splits.append(np.concatenate(parts, dtype=np.int32))
        self._gains.append(gain[is_made])
        self._stats.append(children.take(is_child.nonzero()[0]))
        if best.categories.size:
            nodes, codes = ids[best.categories[0]], (best.categories[1] - 1).tolist()
            for part in Segments.of_equal(nodes).slices():
                self._categories[nodes.item(part.start)] = codes[part]
        child_ids = np.full(len(is_child), NONE)
        child_ids[is_child] = new_ids
        return child_ids

    def draft(self) -> Draft:
        """Return the trees. This empties the recorder, to keep the peak memory low."""
        rows, weight, values, impurity = map(np.concatenate, zip(*self._stats, strict=True))
        self._stats.clear()
        node, left, right, feature, below, above, missing_side = np.hstack(self._splits)
        self._splits.clear()
        count, gain = self.n_nodes, np.zeros(self.n_nodes)
        draft = Draft(
            left=np.full(count, NONE, dtype=np.int32),
            right=np.full(count, NONE, dtype=np.int32),
            feature=np.full(count, NONE, dtype=np.int32),
            threshold=np.full(count, np.inf),
            missing_left=np.zeros(count, dtype=bool),
            values=values,
            categories=self._categories,
            roots=np.arange(self.n_trees),
            stats=Stats(rows.astype(float), weight if self.is_weighted else None, impurity, gain),
        )
        draft.left[node], draft.right[node], draft.feature[node] = left, right, feature
        gain[node] = np.concatenate(self._gains)
        # If a node had no missing values in training, they go to its heavier child.
        is_heavier = (missing_side == EITHER) & (weight[left] > weight[right])
        draft.missing_left[node] = (missing_side == LEFT) | is_heavier
        # A split that separates only the missing values keeps its infinite threshold.
        cuts = (~self.ranked.is_category[feature] & (above != MISSING)).nonzero()[0]
        cuts = cuts[feature[cuts].argsort()]
        thresholds = self.ranked.thresholds(feature[cuts], below[cuts], above[cuts])
        draft.threshold[node[cuts]] = thresholds
        return draft
