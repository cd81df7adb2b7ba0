"""A table of held-out scores, with a row for each public table and a column for each contender."""

from collections.abc import Callable, Mapping
from importlib.metadata import PackageNotFoundError, version

import numpy as np

import treecompile as tc

from ..harness import Table
from .tables import BENCHMARK, Problem, problem

Contender = Callable[[Problem], float]


def train(each: Problem, **options) -> tc.Model:
    task = "classification" if each.n_classes else "regression"
    return tc.train(each.X, each.y, task=task, **options)


def scores(name: str, contenders: Mapping[str, Contender], packages: list[str]) -> list[Table]:
    """Return the table, or nothing if a peer is absent."""
    try:
        versions = ", ".join(f"{package} {version(package)}" for package in packages)
    except PackageNotFoundError as error:
        print(f"{error.name} is absent, so {name} is left out")
        return []
    problems = list(map(problem, BENCHMARK))
    found = np.array([[measure(each) for measure in contenders.values()] for each in problems])
    titles = [
        (each.name, f"{each.n_classes} classes" if each.n_classes else "regression")
        for each in problems
    ]
    rows = [
        [*title, *(f"{score:.4f}" for score in row)]
        for title, row in zip(
            [*titles, ("**mean**", "")], [*found, found.mean(axis=0)], strict=True
        )
    ]
    return [Table(name, ["table", "task", *contenders], rows, f"{versions}.")]
