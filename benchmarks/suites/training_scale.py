"""What default pruning costs, and how time and memory grow with the rows."""

import tracemalloc
from functools import partial

import numpy as np

import treecompile as tc

from ..harness import Table, duration, race
from ..training_data import HEADER, as_classes, continuous, flights, peer_versions, versus


def run():
    if versions := peer_versions():
        yield Table("training-pruning", ["table", *HEADER], list(_pruning()), versions)
    header = ["rows", "tree", "time", "time a row", "peak memory / table"]
    yield Table("training-scale", header, list(_scale()))


def _pruning():
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeClassifier

    for name, make, count in ("continuous", continuous, 20_000), ("flights", flights, 20_000):
        X, y = make(2 * count)
        y, tree = as_classes(y), DecisionTreeClassifier(random_state=0)
        path = tree.cost_complexity_pruning_path(X[:count], y[:count]).ccp_alphas
        grid = GridSearchCV(tree, {"ccp_alpha": np.geomspace(path[path > 0][0], path[-1], 12)})
        figures = versus(X[:count], y[:count], {}, grid, test=(X[count:], y[count:]), slack=0.01)
        yield [f"{count:,} x 14 {name}", *figures]


def _scale():
    for count, name, is_regression, options in (
        (30_000, "regression, depth 10", True, {"max_depth": 10}),
        (300_000, "regression, depth 10", True, {"max_depth": 10}),
        (3_000_000, "regression, depth 10", True, {"max_depth": 10}),
        (300_000, "regression, unlimited", True, {"ccp_alpha": 0}),
        (100_000, "regression, default", True, {}),
        (100_000, "classification, default", False, {}),
    ):
        X, y = continuous(count)
        frame = X.assign(y=y if is_regression else as_classes(y))
        train = partial(tc.train, frame, "y", **options)
        seconds = race({name: train}, seconds=1)[name]
        tracemalloc.start()
        train()
        peak = tracemalloc.get_traced_memory()[1] / frame.memory_usage().sum()
        tracemalloc.stop()
        yield [f"{count:,}", name, duration(seconds), duration(seconds / count), f"{peak:.1f}x"]
