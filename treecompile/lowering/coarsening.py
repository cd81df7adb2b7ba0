"""Shrinking lookup tables to what the splits can tell apart."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from ..model import Formula, LookupTable, Model
from ..model.operations import lookup


def with_ranks_in_lookups(model: Model) -> Model:
    """Replace each value in a lookup table with its rank among the thresholds.

    No prediction changes. A rank is a small whole number, and a row whose ranks are those of the
    default is left out.
    """
    forest, features = model.forest, list(model.features)
    readers: dict[tuple[Any, ...], list[tuple[int, int]]] = defaultdict(list)
    for index in forest.used_features:
        feature, source = features[index], features[index].source
        if isinstance(source, Formula) and source.expression.operation == "lookup":
            table, position, keys = source.lookups[0]
            has_missing = feature.missing_spans or np.isnan(table.values[:, position]).any()
            if not (has_missing or feature.categories):
                readers[table, *keys].append((index, position))
    if not readers:
        return model

    threshold, by_feature = forest.threshold.copy(), np.argsort(forest.feature, kind="stable")
    starts = np.searchsorted(forest.feature[by_feature], np.arange(len(features) + 1))
    for (table, *keys), reading in readers.items():
        ranks = np.empty((len(table.values), len(reading)))
        for at, (index, position) in enumerate(reading):
            splits = by_feature[starts[index] : starts[index + 1]]
            edges, threshold[splits] = np.unique(threshold[splits], return_inverse=True)
            ranks[:, at] = np.searchsorted(edges, table.values[:, position])
        is_kept = (ranks != ranks[-1]).any(axis=1)
        is_kept[[is_kept.argmax(), -1]] = True  # Keep the default, and at least one key.
        smaller = LookupTable(table.keys[is_kept[:-1]], ranks[is_kept])
        for at, (index, _) in enumerate(reading):
            expression = lookup(smaller, *keys, position=at)
            features[index] = features[index].with_source(expression=expression)
    return replace(model, features=tuple(features), forest=replace(forest, threshold=threshold))
