"""Probes for the head. No row can be aimed at a score, so a genetic search gets near it."""

import numpy as np

from ...model import Model
from ...support.arrays import Floats, Ints

_START_ROWS, _GENERATIONS, _PARENTS, _CHILDREN = 1000, 8, 30, 200


def head_probes(model: Model, rows: Floats, limit: int) -> Floats:
    """Find rows near each side of a change of label, and one between each pair of knots.

    Each generation mixes the columns of the best rows so far, starting from `rows`.
    """
    has_edges = len(model.classes) > 1 or model.computation.curves
    if model.forest.n_trees == 1 or not (has_edges and model.used_columns):
        return rows[:0]
    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)[:_START_ROWS]
    scores, known = model.scores(rows), np.sort(rows, axis=0)
    for _ in range(_GENERATIONS):
        best = _best(model, scores)
        rows, scores = rows[best], scores[best]
        first = rng.integers(len(rows), size=_CHILDREN)
        second = (first + 1) % len(rows)  # the best are in order, so this is often across an edge
        share = rng.choice([0, 0, 0.1, 0.5], (_CHILDREN, 1))
        children = np.where(rng.random(rows[first].shape) < share, rows[second], rows[first])
        # One column of each child also moves to another known value, which is usually a near one.
        place = np.arange(_CHILDREN), rng.choice(model.used_columns, _CHILDREN)
        ranks = (known[:, place[1]] < children[place]).sum(axis=0)
        steps = rng.choice([-1, 1], _CHILDREN) * len(known) ** rng.random(_CHILDREN)
        children[place] = known[(ranks + steps.astype(int)) % len(known), place[1]]
        rows, scores = np.vstack([rows, children]), np.vstack([scores, model.scores(children)])
    return np.asarray(rows[_best(model, scores)[:limit]])


def _best(model: Model, scores: Floats) -> Ints:
    kept = []
    if len(model.classes) > 1:
        rivals, winner = model.computation.rivals(scores).copy(), model.class_indices(scores)
        lead = rivals[np.arange(len(scores)), winner]
        rivals[np.arange(len(scores)), winner] = -np.inf
        gap, second = lead - rivals.max(axis=1), rivals.argmax(axis=1)
        pair = np.minimum(winner, second) * len(model.classes) + np.maximum(winner, second)
        sides = 2 * pair + (winner < second)
        order = np.unique(np.c_[gap, sides], axis=0, return_index=True)[1]
        for _ in range(max(_PARENTS // len(np.unique(sides)), 1)):
            firsts = np.unique(sides[order], return_index=True)[1]
            kept.append(order[firsts])
            order = np.delete(order, firsts)
    for segments in model.computation.segments(scores).T:
        kept.append(np.unique(segments, return_index=True)[1])
    return np.array(list(dict.fromkeys(np.concatenate(kept).tolist())))
