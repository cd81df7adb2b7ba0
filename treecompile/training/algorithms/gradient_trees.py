"""Growing one round of boosting: a tree for each of several runs, such as the folds of a table."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Bools, Ints
from ..search.full_histograms import FullHistograms
from ..search.gradients import Gradients
from ..search.histograms import Amounts

# Best-first growth takes one pass over the rows for each split. To save passes, every leaf with at
# least this share of the best gain is split in the same pass.
_SHARE_OF_BEST_GAIN = 0.3


class TreeLimits(NamedTuple):
    leaves: int
    depth: int
    min_leaf: int


class GradientTrees:
    """The nodes of one tree for each run. Node `r` is the root of run `r`.

    A sample is a row in one run, and is numbered `run * rows + row`. The trees learn from the
    `drawn` samples, but every sample is sent to its leaf.
    """

    def __init__(
        self,
        histograms: FullHistograms,
        limits: TreeLimits,
        row_of: Ints,
        drawn: Ints,
        gradients: Gradients,
    ) -> None:
        self._histograms, self._limits, self._gradients = histograms, limits, gradients
        self._row_of, self._drawn, self._amounts = row_of, drawn, gradients.packed
        if limits.min_leaf > 1:
            self._amounts = np.vstack([gradients.packed, np.ones_like(drawn)])
        n_rows = histograms.bins.shape[1]
        self.n_runs = self.n_nodes = len(row_of) // n_rows
        capacity = self.n_runs * (2 * limits.leaves - 1)
        self.left = np.arange(capacity)
        """Each node's left child, which the right child follows. A leaf has itself."""
        self.feature, self._depth = np.zeros((2, capacity), dtype=np.intp)
        self.goes_right = np.zeros((capacity, histograms.max_bins), dtype=bool)
        self.gain = np.zeros(capacity)
        self.sums = np.zeros((len(self._amounts), capacity), dtype=np.int64)
        self.leaf_of = np.arange(self.n_runs).repeat(n_rows)
        self.n_leaves = np.ones(self.n_runs, dtype=np.intp)
        self._run = np.arange(capacity)
        self._parents_by_pass: list[Ints] = []

    def grow(self) -> None:
        histograms, limits, nodes = self._histograms, self._limits, np.arange(self.n_runs)
        rows = self._row_of.take(self._drawn)
        bins = histograms.fill(rows, self.leaf_of.take(self._drawn), self._amounts, self.n_runs)
        self.sums[:, nodes] = histograms.totals(bins)
        sides, left_sums = np.empty_like(self.goes_right), np.empty_like(self.sums)
        waiting, waiting_bins = nodes[:0], bins[:, :0]
        while True:
            found = histograms.search(bins, self._gradients, limits.min_leaf)
            self.gain[nodes], self.feature[nodes], sides[nodes], left_sums[:, nodes] = found
            if waiting.size:
                nodes, bins = np.append(waiting, nodes), np.hstack([waiting_bins, bins])
            is_open = (self.gain[nodes] > 0) & (self._depth[nodes] < limits.depth)
            is_split = self._choose(nodes, is_open)
            if not (parents := nodes[is_split]).size:
                return
            left = self._split(parents, sides[parents], left_sums[:, parents])
            is_open = is_open & ~is_split
            waiting, waiting_bins = nodes[is_open], bins[:, is_open]
            is_deep = not waiting.size and self._depth[left].min() >= limits.depth
            if is_deep or self.n_leaves.min() >= limits.leaves:
                return
            weights = self._gradients.weight(self.sums)
            lighter = left + (weights[left + 1] < weights[left])
            filled = self._fill(lighter, rows)
            nodes = np.append(lighter, 2 * left + 1 - lighter)
            bins = np.hstack([filled, bins[:, is_split] - filled])

    def totals(self, samples: Ints, amounts: Amounts) -> Amounts:
        """Add up the amounts of these samples in each node, as (amounts, nodes)."""
        totals = np.zeros((len(amounts), self.n_nodes), dtype=amounts.dtype)
        leaves = self.leaf_of.take(samples)
        for total, amount in zip(totals, amounts, strict=True):
            np.add.at(total, leaves, amount)
        for parents in reversed(self._parents_by_pass):
            totals[:, parents] = totals[:, self.left[parents]] + totals[:, self.left[parents] + 1]
        return totals

    def _choose(self, nodes: Ints, is_open: Bools) -> Bools:
        """Return the leaves to split now. A pass uses up to half of the splits that are left."""
        if self._limits.leaves >> self._limits.depth:  # only the depth limits the tree
            return is_open
        gains = self.gain[nodes] * is_open
        order = np.lexsort((-gains, self._run[nodes]))
        gains, runs = gains[order], self._run[nodes[order]]
        best, quota = runs.searchsorted(runs), (self._limits.leaves - self.n_leaves + 1) // 2
        is_chosen = np.empty_like(is_open)
        is_chosen[order] = gains > _SHARE_OF_BEST_GAIN * gains[best]
        is_chosen[order] &= np.arange(len(runs)) - best < quota[runs]
        return is_chosen

    def _split(self, parents: Ints, goes_right: Bools, left_sums: Ints) -> Ints:
        """Give these leaves children, move their samples down, and return the left children."""
        left = self.n_nodes + 2 * np.arange(len(parents))
        self.n_nodes += 2 * len(parents)
        self._parents_by_pass.append(parents)
        self.n_leaves += np.bincount(self._run[parents], minlength=self.n_runs)
        self.left[parents], self.goes_right[parents] = left, goes_right
        self.sums[:, left], self.sums[:, left + 1] = left_sums, self.sums[:, parents] - left_sums
        self._run[left] = self._run[left + 1] = self._run[parents]
        self._depth[left] = self._depth[left + 1] = self._depth[parents] + 1

        bins = self._histograms.bins
        cells = (self.feature * bins.shape[1]).take(self.leaf_of)
        cells += self._row_of
        table_rows = np.arange(0, self.goes_right.size, self._histograms.max_bins)
        entries = (table_rows - self._histograms.layout.starts[self.feature]).take(self.leaf_of)
        entries += bins.take(cells)
        self.leaf_of = self.left.take(self.leaf_of)
        self.leaf_of += self.goes_right.take(entries)
        return np.asarray(left)

    def _fill(self, leaves: Ints, rows: Ints) -> Ints:
        slot_of_node = np.full(self.n_nodes, -1)
        slot_of_node[leaves] = np.arange(len(leaves))
        slots = slot_of_node.take(self.leaf_of.take(self._drawn))
        inside = (slots >= 0).nonzero()[0]
        amounts = self._amounts.take(inside, axis=1)
        return self._histograms.fill(rows.take(inside), slots.take(inside), amounts, len(leaves))
