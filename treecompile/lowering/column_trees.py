"""Each column's contribution as trees of its own, for a language that has no loops."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..analysis.reason_options import Method
from ..analysis.reasons import node_scores
from ..analysis.shap import TreeShap
from ..model import NONE, Draft, Forest, Model, assemble
from ..optimize import simplify
from ..support.arrays import Floats
from .attribution import Attribution
from .visits import node_depths

_DEEPEST = 100  # The bound for a deeper tree could overflow.


def column_models(plan: Attribution) -> Iterator[Model]:
    """Yield a model for each column that is read. Its scores are that column's contributions."""
    model = plan.model
    forests = _along_paths(plan) if plan.method is Method.PATH else _shap_lookups(plan)
    for forest in forests:
        yield simplify(Model(model.features, forest, (0.0,) * model.n_scores))


def lookup_size(plan: Attribution) -> float:
    """Return a bound on how many numbers the SHAP lookups hold. It doubles with each level."""
    forest = plan.model.forest
    widest = max(map(len, plan.players.columns), default=1)
    size = 0.0
    for depth, splits in enumerate(forest.levels[:_DEEPEST], 1):
        n_twigs = (forest.is_leaf[splits + 1] | forest.is_leaf[forest.right[splits]]).sum()
        size += int(n_twigs) * min(depth * widest, len(plan.model.used_columns)) * 2.0**depth
    return size * forest.width if len(forest.levels) <= _DEEPEST else np.inf


def _along_paths(plan: Attribution) -> Iterator[Forest]:
    forest, means = plan.model.forest, node_scores(plan.model)
    for column in plan.model.used_columns:
        parts = np.array([(column in each) / len(each) for each in plan.players.columns])
        added = np.zeros_like(means)
        for splits in forest.levels:
            part = parts[plan.players.of_feature[forest.feature[splits]], None]
            for children in splits + 1, forest.right[splits]:
                added[children] = added[splits] + (means[children] - means[splits]) * part
        yield replace(forest, leaf_values=added[forest.is_leaf])


def _shap_lookups(plan: Attribution) -> Iterator[Forest]:
    """Yield each column's SHAP values as trees.

    A *twig* is a split that has a leaf as a child. The SHAP values of its leaves depend only on the
    tests down to it. So each column on that path gets a tree which makes all those tests.
    """
    model, forest = plan.model, plan.model.forest
    depths = np.maximum.reduceat(node_depths(forest), forest.roots)
    drafts, whole = defaultdict[int, list[Draft]](list), Draft.of(forest)
    for depth in np.unique(depths[depths > 0]).tolist():
        trees = np.flatnonzero(depths == depth)
        part = assemble([replace(whole, roots=forest.roots[trees], offsets=forest.offsets[trees])])
        shap = TreeShap(Model(model.features, part, model.base))
        for path, credits in _twig_credits(shap, part.leaf_values / model.divisor):
            tables = defaultdict[int, Floats](lambda: np.zeros(1))
            for split, credit in zip(path, credits, strict=True):
                for column in (columns := shap.players.columns[shap.player[split]]):
                    tables[column] = tables[column] + credit.T / len(columns)
            for column, table in tables.items():
                drafts[column].append(_lookup_tree(part, path, table))
    return (assemble(drafts[column]) for column in model.used_columns)


def _twig_credits(shap: TreeShap, leaf_values: Floats) -> Iterator[tuple[list[int], Floats]]:
    """Yield each twig's path, and those splits' credits, shaped (splits, width, answers).

    The answers to the path's tests count as the bits of a number. The root's is the highest, and 1
    stands for right.
    """
    forest, depth = shap.model.forest, len(shap.model.forest.levels)
    goes_left = np.zeros((forest.n_nodes, 2**depth), dtype=bool)
    for level, splits in enumerate(forest.levels, 1):
        goes_left[splits] = np.arange(2**depth) >> (depth - level) & 1 == 0
    # Each of a tree's twigs gets its own place in the leaf vectors, to keep their credits apart.
    twigs, of_leaf = np.unique(forest.parent[forest.is_leaf], return_inverse=True)
    places = np.arange(len(twigs)) - np.searchsorted(twigs, forest.roots[forest.tree_of[twigs]])
    apart = np.zeros((forest.n_leaves, places.max() + 1, forest.width))
    apart[np.arange(forest.n_leaves), places[of_leaf]] = leaf_values
    credits = shap.credits(goes_left, apart.reshape(forest.n_leaves, -1))
    credits = credits.reshape(forest.n_nodes, -1, forest.width, 2**depth)
    for twig, place in zip(twigs.tolist(), places.tolist(), strict=True):
        path = [twig]
        while (above := forest.parent.item(path[0])) != NONE:
            path.insert(0, above)
        yield path, credits[path, place, :, :: 2 ** (depth - len(path))]


def _lookup_tree(forest: Forest, path: list[int], table: Floats) -> Draft:
    """Make a full tree in heap order. Each of its levels has one of the path's tests."""
    tests = np.repeat([*path, path[-1]], 2 ** np.arange(len(path) + 1))
    n_splits = len(table) - 1
    left = np.append(2 * np.arange(n_splits) + 1, np.full(len(table), NONE))
    sets = enumerate(forest.category_set[tests[:n_splits]].tolist())
    return Draft(
        left=left,
        right=np.where(left == NONE, NONE, left + 1),
        feature=forest.feature[tests],
        threshold=forest.threshold[tests],
        missing_left=forest.missing_left[tests],
        values=np.concatenate([table[1:], table]),
        categories={node: forest.category_sets[each] for node, each in sets if each != NONE},
        offsets=forest.offsets.item(forest.tree_of[path[0]]),
    )
