"""Choosing the alpha of cost-complexity pruning by cross-validation, with a tree for each fold."""

import numpy as np

from ...model import Draft
from ...support.arrays import Floats
from ..algorithms.cart import grow_cart
from ..algorithms.pruning import ALPHA_TOLERANCE, PrunableTrees
from ..data import Dataset
from ..option_types import Impurity
from .folds import MANY_ROWS
from .scoring import short_number
from .validation import CrossValidation, FoldTrees

_ALPHA_MARGIN = 4  # the best alpha of all folds may be this many times lower than the first fold's
_PRIOR_ROWS = 10  # for the log loss, each leaf also gets this many rows at the overall rate


def grow_and_prune(validation: CrossValidation) -> tuple[Draft, float, Floats | None]:
    """Return the pruned tree, its alpha, and each row's outputs from the fold that left it out.

    As in Breiman's CART, each interval of the pruning path is tested at its geometric mean.
    """
    tested, min_alpha = _test_folds(validation)
    data, _, options, progress = validation.step("growing the final tree")
    trees = PrunableTrees(grow_cart(data, [data.select()], options, progress, min_alpha=min_alpha))
    if not tested:
        return trees.draft, 0.0, None
    steps = np.unique(trees.path().alphas.clip(min=min_alpha))
    alphas = np.append(np.sqrt(steps[:-1]) * np.sqrt(steps[1:]), np.inf)
    loss = np.sum([each.losses_at(alphas) for each in tested], axis=0)
    best = int((loss <= loss.min() + ALPHA_TOLERANCE * loss.max()).nonzero()[0][-1])
    outputs = np.empty((len(data.dataset), trees.draft.values.shape[1]))
    for each in tested:
        outputs[each.grown.rows] = each.outputs_at(alphas[best])
    alpha = short_number(steps[best], np.append(steps, 4 * steps[-1])[best + 1])
    return trees.pruned(trees.alphas > steps[best] * (1 + ALPHA_TOLERANCE)), alpha, outputs


class _TestedTrees:
    """The trees of some folds, which give the loss and the outputs on test rows at any alpha."""

    def __init__(self, grown: FoldTrees, loss_as_leaf: Floats, scale: float) -> None:
        trees = grown.trees
        self.grown, self.node_alphas = grown, trees.alphas * scale
        splits = trees.is_split.nonzero()[0]
        splits = splits[(-trees.alphas[splits]).argsort(kind="stable")]
        self.alphas = self.node_alphas[splits]
        changes = -trees.decrease(loss_as_leaf)[splits]
        self.losses = np.append(loss_as_leaf[trees.roots].sum(), changes).cumsum()
        # With many classes, the shares are large and nearly all zero, so only the others are kept.
        values, self.shape = trees.draft.values.ravel(), trees.draft.values.shape
        self.nonzero = values.nonzero()[0]
        self.values, trees.draft.values = values[self.nonzero], np.empty((0, 0))

    def losses_at(self, alphas: Floats) -> Floats:
        return self.losses[(-self.alphas).searchsorted(-alphas)]

    def outputs_at(self, alpha: float) -> Floats:
        values = np.zeros(self.shape)
        values.ravel()[self.nonzero] = self.values
        after = self.grown.trees.nodes_after_pruning(self.node_alphas > alpha)
        return values.take(after[self.grown.leaves], axis=0)


def _test_folds(validation: CrossValidation) -> tuple[list[_TestedTrees], float]:
    """Return the trees of the folds, and the lowest alpha that they are valid for.

    On a large table, the first fold rules out the lowest alphas, so later trees can stop early.
    """
    # A fold has fewer rows than the table, so its best alpha is higher. With at least four fifths
    # of the rows, that keeps the tree small and costs no accuracy. With fewer, this corrects it.
    scale = min(1, (1 - 1 / max(len(validation.folds), 1)) / 0.8)
    dataset, tested, min_alpha = validation.data.dataset, [], 0.0
    by_log_loss = dataset.has_rare_class and validation.options.criterion is Impurity.ENTROPY
    for batch in validation.batches():
        grown = batch.grow(min_alpha / scale)
        tested.append(_TestedTrees(grown, _losses_as_leaf(dataset, grown, by_log_loss), scale))
        if len(tested) == 1 and len(dataset) > MANY_ROWS:
            alphas = np.append(0, tested[0].alphas[::-1])
            min_alpha = float(alphas[tested[0].losses_at(alphas).argmin()]) / _ALPHA_MARGIN
    return tested, min_alpha


def _losses_as_leaf(dataset: Dataset, grown: FoldTrees, by_log_loss: bool) -> Floats:
    """Return the loss of the test rows that pass through each node, if it were a leaf.

    The usual loss is the squared error, plus the misclassified weight if there are classes.
    """
    trees, rows, leaves = grown
    values, labels, weights = trees.draft.values, dataset.labels[rows], dataset.weights_of(rows)
    count, n_classes = len(values), len(dataset.classes)
    if n_classes:
        seen = np.bincount(leaves * n_classes + labels, weights, count * n_classes)
        seen = seen.reshape(count, n_classes)
    else:
        centre = labels.mean()
        moments = (weights * (labels - centre) ** power for power in range(3))
        seen = np.column_stack([np.bincount(leaves, each, count) for each in moments])
    for splits, left, right in reversed(trees.depths):
        seen[splits] = seen[left] + seen[right]
    if by_log_loss:
        # A leaf without the rare class would have an infinite loss, so rates are smoothed.
        assert trees.draft.stats.rows is not None
        sizes = trees.draft.stats.rows[:, None]
        prior = seen[trees.roots].sum(axis=0) + weights.min()
        smoothed = (values * sizes + _PRIOR_ROWS * prior / prior.sum()) / (sizes + _PRIOR_ROWS)
        return np.asarray(-(seen * np.log(smoothed)).sum(axis=1))
    if n_classes:
        weight = seen.sum(axis=1)
        errors = weight - seen[np.arange(count), values.argmax(axis=1)]
        # With many classes these arrays are large, so both products reuse `seen`.
        overlap = np.multiply(seen, values, out=seen).sum(axis=1)
        squares = weight * (1 + np.square(values, out=seen).sum(axis=1)) - 2 * overlap
        return np.asarray(errors + squares)
    (weight, total, squares), mean = seen.T, values[:, 0] - centre
    return np.asarray(squares - 2 * mean * total + weight * mean**2)
