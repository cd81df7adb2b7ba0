"""Tables to train on, and one race of the trainer against scikit-learn."""

import numpy as np
import pandas as pd

import treecompile as tc

from . import datasets
from .harness import duration, race, ratio

HEADER = ["treecompile", "scikit-learn", "speed-up"]


def continuous(rows, columns=14):
    """Normal columns that float32 holds exactly, so that both trainers see the same values."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)).astype(np.float32).astype(float)
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:8] @ np.linspace(1, 0.2, 5)
    return pd.DataFrame(X).add_prefix("x"), y + rng.normal(size=rows)


def flights(rows):
    X, y = datasets.table("flights")
    return X[:rows], y[:rows].to_numpy()


def as_classes(y, count=2):
    return np.searchsorted(np.quantile(y, np.arange(1, count) / count), y)


def error(predicted, y):
    """The share that is misclassified, or the share of the variance that is left."""
    if y.dtype.kind == "i":
        return np.mean(predicted != y)
    return np.mean((predicted - y) ** 2) / y.var()


def versus(X, y, options, peer, *, peer_X=None, test=None, slack=0.001):
    """Both times and their ratio. Our error, on `test` or else on X, must be no worse."""
    peer_X = X if peer_X is None else peer_X
    fitted = {}
    times = race(
        {
            "ours": lambda: fitted.update(ours=tc.train(X, y, **options)),
            "theirs": lambda: peer.fit(peer_X, y),
        },
        seconds=2,
    )
    ours = error(fitted["ours"].predict(test[0] if test else X), test[1] if test else y)
    theirs = error(peer.predict(test[0] if test else peer_X), test[1] if test else y)
    if ours > theirs + slack:
        raise SystemExit(f"with {options}, our error is {ours} and scikit-learn's {theirs}")
    return [
        duration(times["ours"]),
        duration(times["theirs"]),
        ratio(times["theirs"], times["ours"]),
    ]


def peer_versions():
    try:
        import sklearn
    except ImportError:
        print("scikit-learn is absent, so there is nothing to race")
        return None
    return f"scikit-learn {sklearn.__version__}, NumPy {np.__version__}."
