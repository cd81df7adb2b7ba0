"""Scoring with NumPy, or with compiled C once that saves time. Both give the same bits.

A model's work is counted over all its calls. Compiling starts when NumPy would have used as much
time as compiling takes, so the total is at most about twice that of the better choice.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..model import Model
from ..support.arrays import Floats
from ..support.errors import TreecompileError

if TYPE_CHECKING:
    from .compiled import CompiledModel

Code = TypeVar("Code")

# Times in NumPy steps: a fixed part, and a part for each node. In one step, one row goes down one
# level of one tree.
_CALL = 30_000, 3
_LOADING = 8_000_000, 30
_COMPILING = 120_000_000, 1000


def fast_scores(model: Model, rows: NDArray[Any], rows_to_come: float = 0) -> Floats:
    """Return `Model.scores` of encoded rows of any numeric type. `rows_to_come` may be a guess."""

    def load(may_compile: bool) -> "CompiledModel | None":
        from .compiled import compile_scores

        return compile_scores(model, may_compile)

    if (switch := _SWITCHES.get(model)) is None:
        forest = model.forest
        row_steps = forest.n_trees * (1 + float(forest.depths[forest.is_leaf].mean()))
        switch = _SWITCHES[model] = Switch(forest.n_nodes, row_steps)
    if compiled := switch.compiled(len(rows), rows_to_come, load):
        return compiled._outputs(rows).reshape(-1, model.n_scores)
    return model.scores(np.asarray(rows, np.float64))


class Switch(Generic[Code]):
    """A switch does not hold its model, so that both are freed when the caller drops the model."""

    def __init__(self, n_nodes: int, row_steps: float) -> None:
        self._row_steps = row_steps
        self._call_steps, self._steps_to_load, self._steps_to_compile = (
            float(fixed + each * n_nodes) for fixed, each in (_CALL, _LOADING, _COMPILING)
        )
        self._steps = 0.0
        self._code: Code | None = None

    def compiled(
        self, n_rows: int, rows_to_come: float, load: Callable[[bool], Code | None]
    ) -> Code | None:
        """Count a call, and return the code if it pays. `load` is told whether it may compile.

        This looks in the cache once, and later compiles once.
        """
        if self._code is not None:
            return self._code
        self._steps += self._call_steps + n_rows * self._row_steps
        steps = self._steps + rows_to_come * self._row_steps
        if steps < min(self._steps_to_load, self._steps_to_compile):
            return None
        may_compile = steps >= self._steps_to_compile
        self._steps_to_load = np.inf
        if may_compile:
            self._steps_to_compile = np.inf
        # NumPy goes on if there is no compiler or no usable cache, or if Python is shutting down.
        with suppress(TreecompileError, ImportError, RuntimeError):
            self._code = load(may_compile) or self._code
        return self._code


_SWITCHES: WeakKeyDictionary[Model, "Switch[CompiledModel]"] = WeakKeyDictionary()
