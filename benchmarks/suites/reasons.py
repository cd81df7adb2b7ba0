"""SHAP values on one thread, beside the libraries' own, `shap` and Woodelf."""

import pickle
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import shap
import xgboost
from sklearn.ensemble import RandomForestRegressor
from woodelf import WoodelfExplainer

import treecompile as tc
from treecompile.targets.c.cache import cache_folder

from ..datasets import table
from ..harness import Table, duration, race, ratio

_TRAINING_ROWS = 40_000
_XGBOOST = partial(xgboost.XGBRegressor, n_estimators=100, max_depth=6, n_jobs=1)
_LIGHTGBM = partial(lightgbm.LGBMRegressor, max_depth=6, num_leaves=64, n_jobs=1, verbose=-1)
_CLASSES = partial(xgboost.XGBClassifier, n_estimators=10, max_depth=6, n_jobs=1)
_FOREST = partial(RandomForestRegressor, 10, min_samples_leaf=5, max_features=0.5, random_state=0)

# Each has a title, its estimator, its numbers of rows, and the number that Woodelf is given too.
_CASES: list[tuple[str, Callable[[], Any], tuple[int, ...], tuple[int, ...]]] = [
    ("XGBoost, 100 trees of depth 6", _XGBOOST, (1, 1000, 100_000), (1000, 100_000)),
    ("LightGBM, 100 trees of depth 6", _LIGHTGBM, (1, 1000), ()),
    ("XGBoost with categories", partial(_XGBOOST, enable_categorical=True), (1, 1000), ()),
    (
        "XGBoost, 30 trees of depth 10",
        partial(_XGBOOST, n_estimators=30, max_depth=10),
        (1000,),
        (1000,),
    ),
    ("XGBoost, 10 classes, 100 trees", _CLASSES, (1000,), ()),
    ("scikit-learn, 10 deep trees", _FOREST, (1, 200), ()),
]
_MOST_LIBRARY_ROWS = 1000  # their time grows in step with the rows


def _fitted(title: str, make: Callable[[], Any]) -> tuple[Any, Any]:
    """Return the estimator, which is kept in the user's cache, and the rows to explain."""
    rows, target = table("flights", categories="categories" in title)
    path = cache_folder() / "benchmarks" / f"reasons {title}.pickle"
    if not path.exists():
        target = pd.qcut(target, 10, labels=False) if make is _CLASSES else target
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(make().fit(rows[:_TRAINING_ROWS], target[:_TRAINING_ROWS])))
    return pickle.loads(path.read_bytes()), rows[_TRAINING_ROWS:]


def _library(fitted: Any) -> Callable[[Any], Any] | None:
    """Return the library's own SHAP, by its quickest call."""
    if isinstance(fitted, lightgbm.LGBMModel):
        return partial(fitted.booster_.predict, pred_contrib=True, num_threads=1)
    if isinstance(fitted, xgboost.XGBModel):
        matrix = partial(xgboost.DMatrix, enable_categorical=True, nthread=1)
        predict = partial(fitted.get_booster().predict, pred_contribs=True, validate_features=False)
        return lambda rows: predict(matrix(rows))
    return None


def _measure(title: str, make: Any, counts: tuple[int, ...], for_woodelf: tuple[int, ...]) -> Any:
    fitted, frame = _fitted(title, make)
    fast, library = tc.compile(tc.convert(fitted)), _library(fitted)
    peers = {"library": library} if library else {}
    if "categories" not in title:
        peers["shap"] = partial(shap.TreeExplainer(fitted).shap_values, check_additivity=False)
    for count in counts:
        rows = frame[:count] if "categories" in title else frame[:count].to_numpy()
        some = rows[:_MOST_LIBRARY_ROWS]
        ours = fast.explain(some[:20]).reshape(min(count, 20), frame.shape[1], -1)
        theirs = peers["shap"](some[:20]) if "shap" in peers else library(some[:20])[:, :-1]
        np.testing.assert_allclose(ours, theirs.reshape(ours.shape), atol=1e-3)

        calls = {name: partial(call, some) for name, call in peers.items()}
        calls["ours"] = partial(fast.explain, rows, threads=1)
        if count in for_woodelf:
            explainer = WoodelfExplainer(fitted)
            calls["woodelf"] = partial(explainer.shap_values, frame[:count], verbose=False)
        times = race(calls, seconds=1.0, clock=time.process_time)
        times = {x: t / (len(some) if x in peers else count) for x, t in times.items()}
        own = times.pop("ours")
        cells = (
            f"{duration(times[x])} ({ratio(times[x], own)})" if x in times else ""
            for x in ("library", "shap", "woodelf")
        )
        yield [title, f"{count:,}", duration(own), *cells]


def run() -> Iterator[Table]:
    rows = [row for case in _CASES for row in _measure(*case)]
    header = ["Model", "Rows", "`fast.explain`", "Its library", "`shap`", "Woodelf"]
    yield Table("reasons", header, rows, "Each time is for one row.")
