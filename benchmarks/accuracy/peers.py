"""Each peer's held-out score on a table. They take minutes to fit, so the scores are cached."""

import inspect
import itertools
import zlib
from functools import wraps
from importlib.metadata import version

import numpy as np
import pandas as pd

from treecompile.targets.c.cache import cache_folder

from .tables import Problem


def cached(package: str):
    """Keep a score until the peer's version, the function or the training labels change.

    After a change to a function that it calls, delete the cached scores.
    """

    def decorate(measure):
        @wraps(measure)
        def read_or_measure(problem: Problem, *budget: int) -> float:
            inputs = f"{version(package)} {inspect.getsource(measure)} {budget} {list(problem.X)}"
            key = zlib.crc32(inputs.encode() + problem.y.tobytes())
            path = cache_folder() / "benchmarks" / f"{measure.__name__}-{key:08x}.score"
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(str(measure(problem, *budget)))
            return float(path.read_text())

        return read_or_measure

    return decorate


@cached("lightgbm")
def lightgbm_default(problem: Problem) -> float:
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMClassifier if problem.n_classes else LGBMRegressor
    return problem.score(kind(n_jobs=1, verbose=-1).fit(problem.X, problem.y))


@cached("lightgbm")
def lightgbm_stopped(problem: Problem) -> float:
    """Choose the leaves and stop early by 5-fold cross-validation, as our default does."""
    grid = [(leaves, 0.07, 1000) for leaves in (2, 4, 12, 32)]
    return _best_lightgbm(problem, grid, early_stopping_round=30)


@cached("catboost")
def catboost_default(problem: Problem) -> float:
    from catboost import CatBoostClassifier, CatBoostRegressor

    text = list(problem.X.select_dtypes("category"))
    X, held_out_X = (
        frame.assign(**{name: frame[name].cat.codes for name in text})
        for frame in (problem.X, problem.held_out_X)
    )
    kind = CatBoostClassifier if problem.n_classes else CatBoostRegressor
    peer = kind(thread_count=1, verbose=0, allow_writing_files=False, cat_features=text)
    return problem.score(peer.fit(X, problem.y), held_out_X)


@cached("lightgbm")
def lightgbm_within(problem: Problem, total_leaves: int) -> float:
    """Choose the leaves, the learning rate and the rounds by 5-fold cross-validation."""
    trees_a_round = problem.n_classes if problem.n_classes > 2 else 1
    grid = [
        (leaves, rate, total_leaves // (leaves * trees_a_round))
        for leaves in (2, 3, 4, 8, 16, 32)
        for rate in (0.1, 0.2, 0.35, 0.5, 0.7, 1.0)
    ]
    return _best_lightgbm(problem, grid)


def _best_lightgbm(problem: Problem, grid: list[tuple[int, float, int]], **stopping) -> float:
    """Score the best of the grid, whose entries are the leaves, the rate and the most rounds."""
    import lightgbm

    k = problem.n_classes
    task = {"objective": "multiclass", "num_class": k} if k > 2 else {}
    fixed = {"objective": "binary" if k else "l2", "n_jobs": 1, "verbose": -1} | task
    rows, trials = lightgbm.Dataset(problem.X, problem.y, free_raw_data=False), []
    for leaves, rate, rounds in grid:
        if rounds:
            tried = fixed | {"num_leaves": leaves, "learning_rate": rate}
            losses, _ = lightgbm.cv(tried | stopping, rows, rounds, stratified=bool(k)).values()
            trials.append((min(losses), int(np.argmin(losses)) + 1, tried))
    _, rounds, best = min(trials, key=lambda trial: trial[0])
    kind = lightgbm.LGBMClassifier if k else lightgbm.LGBMRegressor
    return problem.score(kind(n_estimators=rounds, **best).fit(problem.X, problem.y))


@cached("imodels")
def figs_of(problem: Problem, splits: int) -> float:
    from imodels import FIGSClassifier, FIGSRegressor

    X, held_out_X = _as_numbers(problem)
    kind = FIGSClassifier if problem.n_classes else FIGSRegressor
    return problem.score(kind(max_rules=splits, random_state=0).fit(X, problem.y), held_out_X)


def figs_within(problem: Problem, total_leaves: int) -> float:
    """Return the best held-out score. FIGS counts splits, so it gets a few leaves too many."""
    return max(figs_of(problem, splits) for splits in (15, 31, 63, 127) if splits < total_leaves)


@cached("emlearn")
def emlearn_within(problem: Problem, flash: int) -> float:
    """Return the best held-out score of the forests whose tables fit. The code is not counted."""
    import emlearn
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    (X, held_out_X), k, scores = _as_numbers(problem), problem.n_classes, []
    kind = RandomForestClassifier if k else RandomForestRegressor
    for trees, share in itertools.product((1, 4, 10, 25, 60), ("sqrt", 0.6)):
        leaves, size = flash / 8 / trees + 1, np.inf
        while size > flash:
            forest = kind(trees, max_leaf_nodes=int(leaves), max_features=share, random_state=0)
            forest.fit(X, problem.y)
            nodes, roots, values = emlearn.convert(forest, leaf_bits=8 if k else 32).forest_
            size = 8 * len(nodes) + 4 * len(roots) + (k or 4) * len(values)
            leaves = min(leaves * flash / size, int(leaves) - 1)
        scores.append(problem.score(forest, held_out_X))
    return max(scores)


def _as_numbers(problem: Problem) -> list[np.ndarray]:
    """Return both sets of rows with one-hot categories, and medians for missing numbers."""
    medians = problem.X.median(numeric_only=True)
    frames = problem.X, problem.held_out_X
    return [pd.get_dummies(frame.fillna(medians)).to_numpy(dtype=float) for frame in frames]
