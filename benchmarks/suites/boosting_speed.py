"""The time to boost 100 trees of 31 leaves on 100,000 x 14, beside LightGBM, on one thread."""

import time
from functools import partial
from importlib.util import find_spec

import treecompile as tc

from ..harness import Table, duration, race, ratio
from ..training_data import as_classes, continuous, error, flights

ROWS = 100_000
RATE = 0.2  # at a lower rate, each of our trees would learn from only some of the rows
SAME_SETTINGS = {"trees": 100, "max_leaf_nodes": 31, "learning_rate": RATE}


def run():
    if not find_spec("lightgbm"):
        print("LightGBM is absent, so there is nothing to race")
        return
    import lightgbm

    rows = []
    for name, make in ("continuous", continuous), ("flights", flights):
        X, y = make(ROWS + 20_000)
        rows.append([name, "2 classes", *_versus(X, as_classes(y), lightgbm.LGBMClassifier)])
        rows.append([name, "regression", *_versus(X, y, lightgbm.LGBMRegressor)])
    header = ["table", "task", "treecompile", "LightGBM", "our speed", "our error", "LightGBM's"]
    yield Table("boosting-speed", header, rows, f"LightGBM {lightgbm.__version__}.")


def _versus(X, y, kind):
    peer, ours = kind(learning_rate=RATE, n_jobs=1, verbose=-1), []
    train = partial(tc.train, X[:ROWS], y[:ROWS], algorithm="boosted", **SAME_SETTINGS)
    times = race(
        {"ours": lambda: ours.append(train()), "theirs": lambda: peer.fit(X[:ROWS], y[:ROWS])},
        rounds=3,
        clock=time.process_time,
    )
    errors = [f"{error(each.predict(X[ROWS:]), y[ROWS:]):.4f}" for each in (ours[-1], peer)]
    return [*map(duration, times.values()), ratio(times["theirs"], times["ours"]), *errors]
