"""The mutation test: how many single faults `verify` finds, in a booster and a deep forest."""

import runpy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import treecompile as tc
from treecompile.model import NONE, Forest, Model
from treecompile.targets import parse_options
from treecompile.verification.comparison import Expectation
from treecompile.verification.trial import Trial
from treecompile.verification.verifier import Verifier

from ..harness import DOCS, Table

MUTANTS = runpy.run_path(str(DOCS.parent / "tests/support/mutants.py"))
_EACH_KIND = 100
_TITLES = {
    "threshold up": "A threshold, one float higher",
    "threshold down": "A threshold, one float lower, or `<` for `<=`",
    "direction": "The direction of missing values",
    "set": "One category in or out of a set",
    "leaf": "A leaf, changed by 0.0001",
}


def _models() -> dict[str, Model]:
    import pandas as pd
    from lightgbm import LGBMClassifier
    from sklearn.datasets import make_classification
    from sklearn.ensemble import RandomForestClassifier

    numbers, label = make_classification(5000, 20, n_informative=10, flip_y=0.1, random_state=0)
    frame = pd.DataFrame(numbers).add_prefix("x")
    for name in frame.columns[:3]:
        frame[name] = pd.qcut(frame[name], 12, labels=list("abcdefghijkl")).cat.as_unordered()
    booster = LGBMClassifier(n_estimators=3000, learning_rate=0.01, n_jobs=1, verbose=-1)
    booster.fit(frame, label)
    forest = RandomForestClassifier(random_state=0).fit(numbers, label)
    return {"LightGBM": _with_token(booster), "Random forest": _with_token(forest)}


def _with_token(fitted: object) -> Model:
    *others, last = (model := tc.convert(fitted)).features
    return replace(model, features=(*others, last.with_source(missing_tokens=("-999",))))


def _one_tree(model: Model, tree: int) -> Model:
    forest, (start, end) = model.forest, model.forest.starts[tree : tree + 2]
    arrays = forest.feature, forest.threshold, forest.category_set, forest.missing_left
    leaves = forest.leaf_values[forest.first_leaves[tree] :][: (end - start + 1) // 2]
    alone = Forest(
        *(array[start:end] for array in arrays),
        forest.category_sets,
        leaves,
        np.array([0, end - start]),
        np.array([0]),
    )
    return replace(model, forest=alone)


def _is_found(model: Model, faulty: Model, tree: int, rows: np.ndarray) -> bool:
    """By `verify`'s own comparison. To save time, it gets only the rows that the fault changes."""
    before, after = (_one_tree(each, tree).scores(rows) for each in (model, faulty))
    rows = rows[(before != after).any(axis=1)][:20]
    if not len(rows):
        return False
    right = Expectation(model, rows)
    got = Expectation(faulty, rows).outcome()
    return bool(right.differs(got, right.outcome(), False, True).any())


def _column(model: Model) -> Iterator[str]:
    rng, verifier = np.random.default_rng(0), Verifier(model)
    rows = Trial(model, parse_options("c"), None, None, None, lambda status: None).sample.rows
    yield f"{model.forest.n_trees:,} trees, {len(model.forest.splits):,} splits"
    yield f"{len(rows):,}"
    for kind in _TITLES:
        if kind == "set" and (model.forest.category_set == NONE).all():
            yield "No sets"
            continue
        found = []
        while len(found) < _EACH_KIND:
            faulty, node, value = MUTANTS["mutate"](model, kind, rng)
            if MUTANTS["can_show"](model, node, value):
                found.append(_is_found(model, faulty, model.forest.tree_of[node], rows))
        yield f"{sum(found)} of {len(found)}"
    found, sources = [], {}
    for target, old, new in MUTANTS["WRONG_READERS"]:
        source = sources[target] = sources.get(target) or tc.build(model, target)
        assert old in source
        found.append(verifier.run(parse_options(target), source.replace(old, new)).differences > 0)
    yield f"{sum(found)} of {len(found)}"


def run() -> Iterator[Table]:
    models = _models()
    titles = ["Size", "Probe rows", *_TITLES.values(), "A reader of cells"]
    rows = list(zip(titles, *map(_column, models.values()), strict=True))
    yield Table("mutants", ["", *models], rows)
