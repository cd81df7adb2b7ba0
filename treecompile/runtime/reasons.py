"""Reasons for many rows: contributions by NumPy or by compiled C, and the columns of a table."""

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..analysis.contributions import contributions
from ..analysis.ranking import ReasonRanking
from ..analysis.reason_options import Method, ReasonOptions
from ..analysis.reasons import baseline, rule_texts
from ..model import Model
from ..model.evaluate import find_leaves
from ..support.arrays import Floats
from .scorer import Switch

if TYPE_CHECKING:
    from .compiled import CompiledContributions

# These are in the scorer's NumPy steps.
_SHAP_STEPS_A_NODE = 4  # for each player on a path
_PATH_STEPS_A_LEVEL = 8

_SWITCHES: dict[Method, WeakKeyDictionary[Model, "Switch[CompiledContributions]"]] = {
    method: WeakKeyDictionary() for method in Method
}


def fast_contributions(
    model: Model, rows: NDArray[Any], method: Method = Method.SHAP, rows_to_come: float = 0
) -> Floats:
    """Return the contributions of encoded rows, shaped (rows, columns, scores).

    They come from compiled code once that saves time. It agrees with NumPy up to rounding.
    """

    def load(may_compile: bool) -> "CompiledContributions | None":
        from .compiled import compile_contributions

        return compile_contributions(model, method, may_compile)

    forest = model.forest
    if (switch := _SWITCHES[method].get(model)) is None:
        most_players = min(len(forest.levels), len(forest.used_features))
        steps = _SHAP_STEPS_A_NODE * forest.n_nodes * most_players
        if method is Method.PATH:
            steps = _PATH_STEPS_A_LEVEL * forest.n_trees * len(forest.levels)
        switch = _SWITCHES[method][model] = Switch(forest.n_nodes, steps * forest.width)
    if compiled := switch.compiled(len(rows), rows_to_come, load):
        return compiled(rows)
    return contributions(model, np.asarray(rows, np.float64), method)


class ReasonColumns:
    """This computes the columns that some options ask for. They are those of generated SQL."""

    def __init__(self, model: Model, asked: ReasonOptions) -> None:
        self.names, self.method = asked.reason_names(model), asked.needed_method(model)
        self._model, self._ranking = model, ReasonRanking(model, asked.top) if asked.top else None
        self._baseline = baseline(model) if self.method else None
        self._lists_parts = asked.reasons and model.forest.n_trees > 1
        self._rules = None
        if asked.reasons and not self._lists_parts:
            self._rules = np.array(rule_texts(model), dtype=object)

    def compute(self, rows: Floats, classes: Any, parts: Floats | None) -> dict[str, Any]:
        """`classes` holds the predicted positions, and `parts` the contributions by `method`."""
        import pandas as pd

        model, columns = self._model, list[Any]()
        if self._rules is not None:
            leaves = model.forest.leaves_before[find_leaves(model.forest, model.features, rows)]
            columns += leaves[:, 0] + 1, pd.array(self._rules[leaves[:, 0]], "string")
        if parts is not None and self._baseline is not None and self._lists_parts:
            columns += (np.full(len(rows), start) for start in self._baseline)
            columns += (each for at in model.used_columns for each in parts[:, at].T)
        if parts is not None and self._ranking:
            names = pd.array(model.column_names, "string")
            ranked, values = self._ranking.rank(parts, classes)
            for at, value in zip(ranked.T, values.T, strict=True):
                columns += names.take(at, allow_fill=True), pd.array(value, "Float64")
        return dict(zip(self.names, columns, strict=True))
