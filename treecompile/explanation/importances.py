"""Feature importance, which scikit-learn calls the mean decrease in impurity."""

from typing import Any

import numpy as np

from ..model import Model
from ..support.arrays import Floats


def importances(model: Model) -> Floats:
    """Return each feature's share of the gain, or of the splits if no gain is recorded.

    In a random forest every tree has the same weight, whatever its total gain, as in scikit-learn.
    """
    forest = model.forest
    splits, gain = forest.splits, forest.stats.gain
    credit = np.ones(len(splits)) if gain is None else gain[splits]
    if model.divisor > 1:
        trees = forest.tree_of[splits]
        credit = _share(credit, np.bincount(trees, credit)[trees])
    totals = np.bincount(forest.feature[splits], credit, minlength=len(model.features))
    return _share(totals, totals.sum(keepdims=True))


def importance_basis(model: Model) -> str:
    return "share of the splits" if model.forest.stats.gain is None else "share of the gain"


def _share(part: Any, whole: Any) -> Floats:
    return np.asarray(np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0))
