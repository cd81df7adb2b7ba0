"""Gradient boosting: each tree takes a Newton step on the loss that the trees before it leave."""

import math
from collections.abc import Iterator

import numpy as np

from ...model import NONE, Draft, Link, Stats
from ...support.arrays import Floats, Ints
from ...support.errors import OptionError
from ...support.limits import MAX_DEPTH, MAX_NODES, check_limit
from ...support.options import named
from ..data import MISSING
from ..options import Options
from ..search.full_histograms import FullHistograms
from ..search.gradients import Gradients
from .base import Progress, RankedDataset, TreeRows, raise_trim_threshold
from .gradient_trees import GradientTrees, TreeLimits
from .losses import Loss

MAX_HISTOGRAM_BINS = 2**26
"""The most bins that the trees of one round may hold. Each takes about 30 bytes in the search."""

_MAX_LEAVES = 1024  # the most leaves of a tree for which the user gave only a depth
# Below this learning rate, each tree learns from a random share of the rows. Many small steps
# average that noise out, and overfit less. Large steps are few, so each of them needs all rows.
_RANDOM_BELOW = 0.2
_SHARE_OF_ROWS = 0.6
# At such a rate, with more than _MANY_CLASSES, splits are chosen on a sketch of _SKETCH_SCORES.
_MANY_CLASSES, _SKETCH_SCORES = 8, 4


def default_leaves(n_rows: int) -> int:
    return 12 if n_rows < 20_000 else 32


def histogram_bins(data: RankedDataset, leaves: int) -> int:
    """Return the most bins that one tree of so many leaves holds while it grows."""
    n_classes = len(data.dataset.classes)
    return (n_classes if n_classes > 2 else 1) * leaves * data.full_histograms.n_bins


def _tree_limits(options: Options, n_rows: int) -> TreeLimits:
    depth = MAX_DEPTH if options.max_depth is None else min(options.max_depth, MAX_DEPTH)
    default = default_leaves(n_rows) if options.max_depth is None else _MAX_LEAVES
    leaves = min(options.max_leaf_nodes or default, 2 ** min(depth, 32), n_rows)
    return TreeLimits(leaves, depth, options.min_samples_leaf or 1)


class Booster:
    """One run of boosting for each set of training rows. Every run scores all rows of the table."""

    def __init__(self, data: RankedDataset, training_rows: list[Ints], options: Options) -> None:
        n_rows, self.options = len(data.dataset), options
        self.histograms, self.loss = data.full_histograms, Loss.of(data.dataset, options)
        self.limits = _tree_limits(options, n_rows)
        self.learning_rate = options.learning_rate or 1 / math.sqrt(options.n_trees)
        if histogram_bins(data, self.limits.leaves) > MAX_HISTOGRAM_BINS:
            raise OptionError(
                f"trees of {self.limits.leaves:,} leaves need too much memory on this table: pass "
                f"a lower {named('max_depth')}, {named('max_leaf_nodes')} or {named('max_bins')}",
                "max_leaf_nodes",
            )
        raise_trim_threshold(30 * histogram_bins(data, self.limits.leaves) * len(training_rows))
        self.training = np.concatenate(
            [np.add(rows, run * n_rows, dtype=np.intp) for run, rows in enumerate(training_rows)]
        )
        """The samples that the runs learn from. A sample's number is `run * rows + row`."""
        self.row_of = np.tile(np.arange(n_rows), len(training_rows))
        self.scores = self.loss.base()[:, None].repeat(len(self.row_of), axis=1)

    def rounds(self) -> Iterator[tuple[GradientTrees, Floats]]:
        """Add a tree to each run, and yield the trees with the value of each node."""
        rng = np.random.default_rng(self.options.seed)
        leaves_left = self.options.total_leaves or MAX_NODES
        for _ in range(self.options.n_trees):
            drawn, is_random = self.training, self.learning_rate < _RANDOM_BELOW
            if is_random:
                draws = np.frombuffer(rng.bytes(len(drawn)), np.uint8)
                drawn = drawn.take((draws < 256 * _SHARE_OF_ROWS).nonzero()[0])
            slopes = self.loss.gradients(self.scores.take(drawn, axis=1), self.row_of.take(drawn))
            gradients = Gradients.of(*slopes)
            is_sketched = is_random and len(self.scores) > _MANY_CLASSES
            searched = Gradients.of(*_sketch(*slopes, rng)) if is_sketched else gradients
            limits = self.limits._replace(leaves=min(self.limits.leaves, leaves_left))
            trees = GradientTrees(self.histograms, limits, self.row_of, drawn, searched)
            trees.grow()
            sums = trees.totals(drawn, gradients.packed) if is_sketched else trees.sums
            steps = gradients.newton_step(sums[:, : trees.n_nodes])
            values = self.learning_rate * steps.clip(-self.loss.max_step, self.loss.max_step)
            values = self.loss.rounded(values, abs(values).max(), self.learning_rate)
            self.scores += values.take(trees.leaf_of, axis=1)
            yield trees, values
            if (leaves_left := leaves_left - int(trees.n_leaves.max())) < 2:
                return

    def outputs(self, samples: Ints) -> Floats:
        """Return a row of outputs for each of these samples, as the model so far would."""
        outputs = self.loss.outputs(self.scores.take(samples, axis=1))
        return (np.vstack([1 - outputs, outputs]) if self.loss.link is Link.SIGMOID else outputs).T


def _sketch(gradients: Floats, hessians: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Add up the classes in a few random groups, with random signs (compare SketchBoost).

    The search for splits then takes the same time for any number of classes.
    """
    order, signs = rng.permutation(len(gradients)), rng.choice([-1, 1], (len(gradients), 1))
    groups = np.array_split(order, _SKETCH_SCORES)
    return (
        np.array([(gradients[group] * signs[group]).sum(axis=0) for group in groups]),
        np.array([hessians[group].sum(axis=0) for group in groups]),
    )


def grow_boosted(
    data: RankedDataset, rows: TreeRows, options: Options, progress: Progress
) -> Iterator[Draft]:
    booster = Booster(data, [rows.rows], options)
    check_limit(options.n_trees * (2 * booster.limits.leaves - 1), MAX_NODES, "nodes")
    thresholds = _thresholds(booster.histograms)
    for count, (trees, values) in enumerate(booster.rounds(), 1):
        yield _draft(trees, values, booster.histograms, thresholds, rows)
        progress(f"{count:,} of {options.n_trees:,} trees")


def _thresholds(histograms: FullHistograms) -> Floats:
    """Return the threshold that follows each bin. It is infinite after a feature's last bin."""
    ranked, features, ranks = histograms.ranked, histograms.layout.owner, histograms.layout.offset
    is_cut = (
        ~ranked.is_category[features] & (ranks > MISSING) & (ranks + 1 < ranked.sizes[features])
    )
    thresholds = np.full(len(ranks), np.inf)
    thresholds[is_cut] = ranked.thresholds(features[is_cut], ranks[is_cut], ranks[is_cut] + 1)
    return thresholds


def _draft(
    tree: GradientTrees,
    values: Floats,
    histograms: FullHistograms,
    thresholds: Floats,
    rows: TreeRows,
) -> Draft:
    """Describe the tree of a single run. Its cover counts all training rows, drawn or not."""
    nodes = np.arange(tree.n_nodes)
    left, feature, goes_left = tree.left[nodes], tree.feature[nodes], ~tree.goes_right[nodes]
    is_split = left != nodes
    last_left = histograms.layout.starts[feature] + goes_left[:, 1:].sum(axis=1)
    categories = {}
    for node in nodes[is_split & histograms.ranked.is_category[feature]].tolist():
        codes = histograms.codes[feature[node]]
        categories[node] = codes[goes_left[node, 1 : len(codes) + 1]].tolist()

    count = tree.totals(rows.rows, np.ones((1, len(rows.rows))))[0]
    weight = None if rows.weights is None else tree.totals(rows.rows, rows.weights[None])[0]
    return Draft(
        left=np.where(is_split, left, NONE),
        right=left + 1,
        feature=feature,
        threshold=thresholds.take(last_left, mode="clip"),
        missing_left=goes_left[:, MISSING].copy(),
        values=values.T,
        categories=categories,
        stats=Stats(rows=count, weight=weight, gain=tree.gain[nodes]),
    )
