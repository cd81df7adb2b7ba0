"""Recording the unweighted class rates of trees that were grown on weighted rows."""

from dataclasses import replace

import numpy as np

from ..analysis.reasons import node_scores
from ..model import Link, Model
from ..model.evaluate import walk
from .data import Dataset


def with_observed_rates(model: Model, dataset: Dataset) -> Model:
    """Fill `Stats.observed` by sending every training row down each tree."""
    forest = model.forest
    if dataset.weights is None or forest.width < 2 or model.head.link is not Link.IDENTITY:
        return model
    counts = np.zeros((forest.n_nodes, forest.width))
    encoded = dataset.encoded(np.arange(len(dataset)))
    for rows, _, leaves in walk(forest, model.features, encoded):
        places = leaves * forest.width + dataset.labels[rows].astype(np.int64)
        np.add.at(counts.ravel(), places.ravel(), 1.0)
    for splits in reversed(forest.levels):
        counts[splits] = counts[splits + 1] + counts[forest.right[splits]]
    shown = 1 if forest.width == 2 else node_scores(model).argmax(axis=1)
    observed = counts[np.arange(forest.n_nodes), shown] / counts.sum(axis=1).clip(min=1)
    return replace(model, forest=replace(forest, stats=replace(forest.stats, observed=observed)))
