"""The pass that takes out whole trees."""

from dataclasses import replace

import numpy as np

from ..model import Draft, Model, assemble


def drop_constant_trees(model: Model) -> Model:
    """Drop one-leaf trees that add zero, and fold into the base those that come first.

    A later one must stay where it is: adding its leaf sooner would round the sum differently.
    """
    forest = model.forest
    is_constant = forest.is_leaf[forest.roots]
    if not is_constant.any():
        return model
    base = np.array(model.base, dtype=np.float64)
    is_settled = np.zeros(model.n_scores, dtype=bool)  # whether a tree that stays adds to it
    kept: list[int] = []
    for tree, offset in enumerate(forest.offsets.tolist()):
        scores = slice(offset, offset + forest.width)
        is_needed = not is_constant[tree] or (tree == forest.n_trees - 1 and not kept)
        if not is_needed:
            leaf = forest.leaf_values[forest.first_leaves[tree]]
            with np.errstate(over="ignore"):
                folded = base[scores] + leaf
            # Zero changes no sum but -0.0, and only a base of -0.0 can lead to that sum.
            adds_nothing = (leaf == 0) & (np.signbit(folded) == np.signbit(base[scores]))
            if (adds_nothing | ~is_settled[scores]).all() and np.isfinite(folded).all():
                base[scores] = folded
                continue
        is_settled[scores] = True
        kept.append(tree)
    if len(kept) == forest.n_trees:
        return model
    draft = replace(Draft.of(forest), roots=forest.roots[kept], offsets=forest.offsets[kept])
    return replace(model, forest=assemble([draft]), base=tuple(base.tolist()))
