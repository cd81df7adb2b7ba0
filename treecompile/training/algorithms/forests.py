"""Random forests: unpruned CART trees on bootstrap samples, whose leaves are averaged."""

import math
import threading
from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np

from ...model import Draft
from ...support.errors import OptionError
from ...support.limits import MAX_LEAF_NUMBERS, MAX_NODES
from ...support.options import named
from ...support.threads import thread_pool
from ..options import Options
from .base import Progress, RankedDataset, TreeRows, raise_trim_threshold
from .cart import grow_cart


def grow_forest(
    data: RankedDataset, rows: TreeRows, options: Options, progress: Progress
) -> list[Draft]:
    """Grow the trees in batches that have fixed seeds, so any number of threads agrees."""
    n_trees = options.n_trees
    options = replace(options, max_features=_features_to_try(data, options.max_features))
    is_stopped = threading.Event()

    def stop_if_asked(_: str) -> None:
        if is_stopped.is_set():
            raise CancelledError

    def grow_batch(trees: list[int]) -> Draft:
        drawn = [_bootstrap(rows, options.seed, tree) for tree in trees]
        rng = np.random.default_rng([options.seed, trees[0], 1])
        return grow_cart(data, drawn, options, stop_if_asked, rng)

    drafts, batches = [], _batches(n_trees, len(rows.rows), data.level_samples)
    raise_trim_threshold(400 * len(rows.rows) * len(batches[0]))
    # Threads are enough, as NumPy releases the GIL. Processes would need a __main__ guard.
    with thread_pool(options.threads) as pool:
        try:
            for trees, draft in zip(batches, pool.map(grow_batch, batches), strict=True):
                drafts.append(draft)
                n_done = trees[-1] + 1
                expected_nodes = sum(len(each.left) for each in drafts) * n_trees // n_done
                _check_size(expected_nodes, width=draft.values.shape[1])
                progress(f"{n_done:,} of {n_trees:,} trees")
        finally:
            is_stopped.set()
    return drafts


def _batches(n_trees: int, n_rows: int, level_samples: int) -> list[list[int]]:
    """Return groups of trees to grow together. There is one group, or an even number of them."""
    # A bootstrap sample contains less than two thirds of the rows.
    count = math.ceil(n_trees / max(level_samples // (n_rows * 2 // 3 + 1), 1))
    count = min(count + count % 2, n_trees) if count > 1 else 1
    return [trees.tolist() for trees in np.array_split(np.arange(n_trees), count)]


def _bootstrap(source: TreeRows, seed: int, tree: int) -> TreeRows:
    """Draw rows with replacement. A row that is drawn twice gets twice the weight."""
    rows, weights = source
    draws = np.bincount(np.random.default_rng([seed, tree]).integers(len(rows), size=len(rows)))
    drawn = draws.nonzero()[0]
    times = draws[drawn].astype(np.float64)
    return TreeRows(rows[drawn], times if weights is None else times * weights[drawn])


def _check_size(expected_nodes: int, width: int) -> None:
    """Refuse a forest early if it is going to be too large."""
    if expected_nodes > (most := min(MAX_NODES, 2 * MAX_LEAF_NUMBERS // width)):
        size = f"this forest would have about {expected_nodes:,} nodes"
        remedy = f"pass fewer {named('trees')}, or a limit such as {named('min_samples_leaf', 5)}"
        limit = f"{most:,}" + f" with {width:,} classes" * (most < MAX_NODES)
        raise OptionError(f"{size}, and the limit is {limit}: {remedy}", "trees")


def _features_to_try(data: RankedDataset, given: int | None) -> int | None:
    """Return how many features each node tries, or None if it tries all."""
    total = len(data.ranked.sizes)
    count = given or (math.isqrt(total) if data.dataset.classes else math.ceil(total / 3))
    if count > total:
        message = f"{named('max_features', count)} is more than the {total} features"
        raise OptionError(message, "max_features")
    return count if count < total else None
