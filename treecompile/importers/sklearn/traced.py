"""Functions, the user's own classes and feature-engine's are *traced*: run on symbolic columns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ...support.doubles import through_float32
from ..folding.transforms import Preprocessing, float_type
from ..tracing import cleaning, dates, values
from ..tracing.arrays import SymbolicArray
from ..tracing.frames import SymbolicFrame
from ..tracing.proxies import proxy_for
from ..tracing.running import run
from ..tracing.series import SymbolicSeries
from ..tracing.symbolic import Symbolic, row_of
from ..tracing.values import Scope, Value, as_value, refuse
from .kinds import is_sklearn_class, kind_of, name_of, with_array_output
from .matrices import StepMatrix

RunStep = Callable[[Any, StepMatrix], StepMatrix]


def trace_step(
    step: Any,
    matrix: StepMatrix,
    preprocessing: Preprocessing,
    cells: Sequence[Any],
    run_step: RunStep,
) -> StepMatrix:
    """Trace one step. `cells` are the user's columns. `run_step` runs a step inside this one."""
    matrix.require_dense()
    is_feature_engine = type(step).__module__.startswith("feature_engine.")
    scope = Scope(preprocessing, cells, guesses_types=is_feature_engine)
    own = with_array_output(step)
    vars(own).update(
        {name: _with_symbolic_steps(each, scope, run_step) for name, each in vars(own).items()}
    )
    if hasattr(own, "_find_zeroes_in_reference"):
        # RelativeFeatures skips its fill if no row needs it, which gives the same result.
        own._find_zeroes_in_reference = lambda X, name: (X[name] == 0, own.fill_value is not None)

    if kind_of(step, ("FunctionTransformer",)):
        function = proxy_for(partial(step.func, **step.kw_args or {}))
        matrix = matrix.as_array() if step.validate else matrix
    elif kind_of(step, ("PolynomialFeatures",)):
        function, matrix = partial(_products, step.powers_), matrix.as_array()
    else:
        function = own.transform

    def call() -> StepMatrix:
        table = _as_table(matrix, scope)
        before = list(table.cells.flat)
        result = _as_matrix(function(table))
        if matrix.is_shared and list(table.cells.flat) != before:
            refuse("it changes its input, which a FeatureUnion then gives to other steps: copy it")
        return result

    return run(function, own, call, scope)


def _as_table(matrix: StepMatrix, scope: Scope) -> Symbolic:
    cells = row_of([dates.as_given(Value(scope, each)) for each in matrix.transforms])
    if matrix.names is None:
        return SymbolicArray.of(cells[0] if matrix.is_vector else cells)
    return (
        SymbolicSeries(cells[0], matrix.names[0])
        if matrix.is_vector
        else SymbolicFrame(cells, matrix.names)
    )


def _as_matrix(table: Any) -> StepMatrix:
    if not hasattr(table, "checked_cells"):
        refuse(f"it returns a {name_of(table)} that is not computed from its input")
    transforms = [as_value(each).transform for each in table.checked_cells().flat]
    names = [table.name] if type(table) is SymbolicSeries else getattr(table, "columns", None)
    return StepMatrix(transforms, False, None if names is None else list(names), table.ndim == 1)


def _products(powers: Any, table: SymbolicArray) -> Any:
    """PolynomialFeatures multiplies from the last factor to the first."""
    table, terms = table.astype(float_type(table.dtype)), []
    for exponents in powers:
        term: Any = np.ones_like(table[:, 0]) if not exponents.any() else None
        for index in np.repeat(np.arange(len(exponents)), exponents)[::-1]:
            term = table[:, index] if term is None else term * table[:, index]
        terms.append(term)
    return np.column_stack(terms)


def _with_symbolic_steps(attribute: Any, scope: Scope, run_step: RunStep) -> Any:
    """Wrap each fitted estimator in a step's attribute, so that it takes symbolic tables."""
    if type(attribute) in (dict, list):
        items = attribute.items() if type(attribute) is dict else enumerate(attribute)
        held = {key: _with_symbolic_steps(each, scope, run_step) for key, each in items}
        return held if type(attribute) is dict else list(held.values())
    is_step = isinstance(attribute, BaseEstimator)
    is_known = is_step and (hasattr(attribute, "transform") or is_sklearn_class(type(attribute)))
    return _SymbolicStep(attribute, scope, run_step) if is_known else attribute


class _SymbolicStep:
    def __init__(self, step: Any, scope: Scope, run_step: RunStep) -> None:
        self._step, self._scope, self._run_step = step, scope, run_step

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._step)

    def __getattr__(self, name: str) -> Any:
        if name in ("fit", "fit_transform", "partial_fit"):
            values.refuse_across_rows(name)
        return getattr(self._step, name)

    def transform(self, table: Symbolic) -> Symbolic:
        if kind_of(self._step, ("LabelEncoder",)):
            codes = {category: code for code, category in enumerate(self._step.classes_)}
            return SymbolicArray(table.each(cleaning.map_keys, codes).cells.ravel())
        result = self._run_step(self._step, _as_matrix(table))
        if result.is_sparse:
            refuse(f"its {name_of(self._step)} gives a sparse matrix: set sparse_output=False")
        return _as_table(result, self._scope)

    def predict(self, table: Symbolic) -> SymbolicArray:
        return self._by_tree(table, lambda frame: self._step.predict(frame))

    def predict_proba(self, table: Symbolic) -> Any:
        def probability(index: int) -> SymbolicArray:
            return self._by_tree(table, lambda frame: self._step.predict_proba(frame)[:, index])

        return np.column_stack(list(map(probability, range(len(self._step.classes_)))))

    def _by_tree(self, table: Symbolic, predict: Callable[[Any], Any]) -> SymbolicArray:
        """A tree on one column is a staircase. This is how DecisionTreeDiscretiser makes bins."""
        tree = getattr(getattr(self._step, "best_estimator_", self._step), "tree_", None)
        if tree is None or table.cells.size != 1:
            refuse(f"it predicts with a {name_of(self._step)} of its own")
        thresholds = tree.threshold[tree.feature >= 0]
        largest = float(np.finfo(np.float32).max)

        def ask(cells: Any) -> Any:
            return predict(cells.clip(-largest, largest)[:, None])

        edges = through_float32(thresholds)
        return SymbolicArray(table.each(values.by_edges, edges, ask, "predict").cells.ravel())
