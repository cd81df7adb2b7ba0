"""Moving thresholds out of spans, so that a threshold test can compare a number as it is."""

from dataclasses import replace

import numpy as np

from ..model import Model


def with_thresholds_between_spans(model: Model, single: bool = False) -> Model:
    """Move each threshold that falls inside a span to one end of that span.

    Every number in a span is read as its category, so the whole span goes one way. With `single`,
    the thresholds and spans are float32 numbers, and so are the results.
    """
    forest = model.forest
    if not any(feature.spans for feature in model.features):
        return model
    thresholds, category_set = forest.threshold.copy(), forest.category_set.copy()
    sets = tuple(dict.fromkeys((*forest.category_sets, ())))
    for index in forest.used_features:
        if (feature := model.features[index]).spans:
            nodes = np.flatnonzero(forest.feature == index)
            old = thresholds[nodes]
            lows, highs = np.array(feature.spans, dtype=np.float32 if single else np.float64).T
            span = (np.searchsorted(lows, old, side="right") - 1).clip(min=0)
            with np.errstate(over="ignore", under="ignore"):
                just_below = np.nextafter(lows[span], -np.inf)
            moved = np.where(feature.category_values[span] <= old, highs[span], just_below)
            thresholds[nodes] = np.where((lows[span] <= old) & (old <= highs[span]), moved, old)
            # No threshold sends -inf right, but a test of the empty set does.
            if lows[0] == -np.inf:
                empty = nodes[old < feature.category_values[0]]
                thresholds[empty], category_set[empty] = np.nan, sets.index(())
    sets = sets if sets.index(()) in category_set else forest.category_sets
    moved_forest = replace(
        forest, threshold=thresholds, category_set=category_set, category_sets=sets
    )
    return replace(model, forest=moved_forest)
