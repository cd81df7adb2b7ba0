"""The inverse of a target's transform becomes adjustments of the model's outputs."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ...model import Head
from ...model.adjustments import Adjustment
from ...model.computation import compute_head
from ...model.intervals import Interval
from ...support.errors import UnsupportedError
from ..documents import first_line
from .flattening import flatten
from .kinds import kind_of, name_of

_Steps = list[tuple[str, Any]]
"""Keys of TARGET_FUNCTIONS, each with no number, one for all outputs, or one for each."""

_NORMAL_TAIL = 1e-7  # beyond this, QuantileTransformer gives the lowest or the highest target
_TRIAL_VALUES = np.concatenate([np.linspace(-5.1, 5.1, 41), [-40.0, -12.0, 0.01, 12.0, 40.0]])


def inverse_of(transformer: Any, n_outputs: int) -> tuple[Adjustment, ...]:
    found: list[Adjustment] = []
    for step in reversed(flatten(transformer)):
        if not (kind := kind_of(step, _INVERSES)):
            raise _refusal(step, f"use one of {', '.join(_INVERSES)}")
        adjustments = tuple(_adjustments(_INVERSES[kind](step), n_outputs))
        _check(step, adjustments, n_outputs)
        found += adjustments
    return tuple(found)


def _adjustments(steps: _Steps, n_outputs: int) -> Iterator[Adjustment]:
    for function, numbers in steps:
        if function != "quantile":
            column = np.reshape(numbers, (-1, 1)) if np.size(numbers) else np.empty((1, 0))
            numbers = np.broadcast_to(column, (n_outputs, column.shape[1]))
        yield Adjustment(function, tuple(tuple(map(float, row)) for row in numbers))


def _check(step: Any, adjustments: tuple[Adjustment, ...], n_outputs: int) -> None:
    """Compare with the step itself, which a subclass or a function could have changed."""
    values, head = np.tile(_TRIAL_VALUES[:, None], n_outputs), Head(adjustments=adjustments)
    if next(head.faults(n_outputs, 0), None):
        raise _refusal(step, "it has a number that is zero or not finite")
    ours = compute_head(head, 0, Interval(values[:1], values[:1])).outputs(values)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        theirs = np.asarray(step.inverse_transform(values.copy()), dtype=np.float64)
    if not np.allclose(ours, theirs.reshape(ours.shape), rtol=1e-9, atol=1e-12, equal_nan=True):
        raise _refusal(step, "it does not compute what its fitted attributes say")


def _refusal(step: Any, reason: str) -> UnsupportedError:
    return UnsupportedError(f"the target's {name_of(step)} cannot be inverted exactly: {reason}")


def _rescaling(scale: Any, center: Any) -> _Steps:
    return [(name, x) for name, x in (("multiply", scale), ("add", center)) if x is not None]


def _standard_scaler(step: Any) -> _Steps:
    return _rescaling(step.scale_, step.mean_ if step.with_mean else None)


def _power_transformer(step: Any) -> _Steps:
    function = "inverse_box_cox" if step.method == "box-cox" else "inverse_yeo_johnson"
    return [
        *(_standard_scaler(step._scaler) if step.standardize else ()),
        (function, step.lambdas_),
    ]


def _quantile_transformer(step: Any) -> _Steps:
    is_normal, curves = step.output_distribution == "normal", []
    for quantiles in step.quantiles_.T:
        xs, ys = step.references_, quantiles
        if is_normal:
            low, high = _NORMAL_TAIL, 1 - _NORMAL_TAIL
            xs = np.concatenate([[low], xs[(xs > low) & (xs < high)], [high]])
            ys = [quantiles[0], *np.interp(xs, step.references_, quantiles), quantiles[-1]]
            xs = [math.nextafter(low, 0), *xs, math.nextafter(high, 1)]
        curves.append([*xs, *np.maximum.accumulate(ys)])
    return [*([("normal_cdf", ())] if is_normal else ()), ("quantile", curves)]


@dataclass(frozen=True, eq=False)
class _SymbolicTarget(NDArrayOperatorsMixin):
    """This stands for the predictions, and records what a function does to them."""

    steps: tuple[tuple[str, Any], ...] = ()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **others: Any) -> Any:
        name = ufunc.__name__
        numbers = [each for each in inputs if not isinstance(each, _SymbolicTarget)]
        table = _VALUE_FIRST if inputs[0] is self else _NUMBER_FIRST
        if name == "multiply" and inputs[0] is inputs[1]:
            name, numbers = "power", [2]
        elif len(numbers) < len(inputs) - 1:
            raise TypeError("it uses its argument twice")
        if name not in table or method != "__call__" or others.keys() - {"out"}:
            raise TypeError(f"{name} is not one of the supported functions")
        return _SymbolicTarget((*self.steps, *table[name](*map(float, numbers))))

    def clip(self, min: Any = None, max: Any = None, **_: Any) -> Any:
        raised = self if min is None else np.maximum(self, min)
        return raised if max is None else np.minimum(raised, max)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("it needs the numbers themselves")

    __bool__ = __array__


def _exp_to_base(base: float) -> _Steps:
    return [("multiply", math.log(base)), ("exp", ())]


_COMMUTATIVE: dict[str, Callable[..., _Steps]] = {
    "add": lambda number: [("add", number)],
    "multiply": lambda number: [("multiply", number)],
    "maximum": lambda number: [("at_least", number)],
    "minimum": lambda number: [("at_most", number)],
}
_VALUE_FIRST: dict[str, Callable[..., _Steps]] = _COMMUTATIVE | {
    "subtract": lambda number: [("add", -number)],
    "divide": lambda number: [("divide", number)],
    "power": lambda number: [] if number == 1 else [("power", number)],
    "positive": list,
    "negative": lambda: [("multiply", -1)],
    "square": lambda: [("power", 2)],
    "sqrt": lambda: [("power", 0.5)],
    "exp": lambda: [("exp", ())],
    "expm1": lambda: [("exp", ()), ("add", -1)],
    "exp2": lambda: _exp_to_base(2),
    "exp10": lambda: _exp_to_base(10),
    "sinh": lambda: [("sinh", ())],
    "expit": lambda: [("logistic", ())],
    "inv_boxcox": lambda power: [("inverse_box_cox", power)],
    "inv_boxcox1p": lambda power: [("inverse_box_cox", power), ("add", -1)],
}
_NUMBER_FIRST: dict[str, Callable[..., _Steps]] = _COMMUTATIVE | {
    "subtract": lambda number: [("multiply", -1), ("add", number)],
    "power": _exp_to_base,
}


def _function_transformer(step: Any) -> _Steps:
    if step.inverse_func is None:
        return []
    try:
        return list(step.inverse_func(_SymbolicTarget(), **(step.inv_kw_args or {})).steps)
    except Exception as error:  # the user's function can fail in any way
        name = getattr(step.inverse_func, "__name__", "")
        raise UnsupportedError(
            f"the target's inverse_func {name} cannot be compiled ({first_line(error)}): write it "
            "as a chain of arithmetic with numbers, powers, exp, expm1, sinh, expit and clip"
        ) from error


_INVERSES: dict[str, Callable[[Any], _Steps]] = {
    "FunctionTransformer": _function_transformer,
    "StandardScaler": _standard_scaler,
    "RobustScaler": lambda step: _rescaling(step.scale_, step.center_),
    "MinMaxScaler": lambda step: [("add", -step.min_), ("divide", step.scale_)],
    "MaxAbsScaler": lambda step: _rescaling(step.scale_, None),
    "PowerTransformer": _power_transformer,
    "QuantileTransformer": _quantile_transformer,
}
