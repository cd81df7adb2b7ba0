"""Scoring with NumPy, or with compiled C once that saves time. Both give the same bits.

A model's work is counted over all its calls. Compiling starts when NumPy would have used as much
time as compiling takes, so the total is at most about twice that of the better choice.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..model import Model
from ..support.arrays import Floats
from ..support.errors import TreecompileError

if TYPE_CHECKING:
    from .compiled import CompiledModel

# Times in NumPy steps: a fixed part, and a part for each node. In one step, one row goes down one
# level of one tree.
_CALL = 30_000, 3
_LOADING = 8_000_000, 30
_COMPILING = 120_000_000, 1000


def fast_scores(model: Model, rows: NDArray[Any], rows_to_come: float = 0) -> Floats:
    """Return `Model.scores` of encoded rows of any numeric type. `rows_to_come` may be a guess."""
    if (scorer := _SCORERS.get(model)) is None:
        scorer = _SCORERS[model] = _Scorer(model)
    return scorer.scores(model, rows, rows_to_come)


class _Scorer:
    """A scorer does not hold its model, so that both are freed when the caller drops the model."""

    def __init__(self, model: Model) -> None:
        forest = model.forest
        self._row_steps = forest.n_trees * (1 + float(forest.depths[forest.is_leaf].mean()))
        self._call_steps, self._steps_to_load, self._steps_to_compile = (
            float(fixed + each * forest.n_nodes) for fixed, each in (_CALL, _LOADING, _COMPILING)
        )
        self._steps = 0.0
        self._compiled: CompiledModel | None = None

    def scores(self, model: Model, rows: NDArray[Any], rows_to_come: float) -> Floats:
        if self._compiled is None:
            self._steps += self._call_steps + len(rows) * self._row_steps
            self._prepare(model, self._steps + rows_to_come * self._row_steps)
        if self._compiled is None:
            return model.scores(np.asarray(rows, np.float64))
        return self._compiled._outputs(rows).reshape(-1, model.n_scores)

    def _prepare(self, model: Model, steps: float) -> None:
        """Look in the cache once, and later compile once."""
        if steps < min(self._steps_to_load, self._steps_to_compile):
            return
        may_compile = steps >= self._steps_to_compile
        self._steps_to_load = np.inf
        if may_compile:
            self._steps_to_compile = np.inf
        # NumPy goes on if there is no compiler or no usable cache, or if Python is shutting down.
        with suppress(TreecompileError, ImportError, RuntimeError):
            from .compiled import compile_scores

            self._compiled = compile_scores(model, may_compile) or self._compiled


_SCORERS: WeakKeyDictionary[Model, _Scorer] = WeakKeyDictionary()
