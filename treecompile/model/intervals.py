"""Interval arithmetic: the range of each step of a head, given a range for each score."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..support.arrays import Floats

_Primitives = Mapping[str, Callable[..., Any]]


class Interval(NamedTuple):
    """A range of values. For a condition, `low` means it must hold, and `high` that it can."""

    low: Floats
    high: Floats

    @classmethod
    def around(cls, values: Floats, distance: Floats | float) -> "Interval":
        return cls(values - distance, values + distance)


def on_intervals(primitives: _Primitives, epsilon: float) -> _Primitives:
    """Extend the primitives to intervals, and widen each result by the relative error `epsilon`."""

    def rising(name: str) -> Callable[..., Interval]:
        """Extend an operation that never falls when one of its arguments rises."""
        function = primitives[name]
        return lambda *arguments: Interval(*(function(*e) for e in zip(*arguments, strict=True)))

    def by_corners(name: str) -> Callable[[Interval, Interval], Interval]:
        def apply(a: Interval, b: Interval) -> Interval:
            corners = [primitives[name](x, y) for x in a for y in b]
            low, high = np.fmin.reduce(corners), np.fmax.reduce(corners)
            has_pole = name == "divide" and (b.low <= 0) & (b.high >= 0)
            return Interval(np.where(has_pole, -np.inf, low), np.where(has_pole, np.inf, high))

        return apply

    def rounding(function: Callable[..., Interval]) -> Callable[..., Interval]:
        def apply(*arguments: Interval) -> Interval:
            low, high = function(*arguments)
            return Interval(
                low * (1 - epsilon * np.sign(low)), high * (1 + epsilon * np.sign(high))
            )

        return apply

    exact = ("vector", "item", "sorted", "highest")
    rounded: dict[str, Any] = {
        name: rising(name) for name in ("add", "exp", "log1p", "total", "interpolate")
    } | {
        "subtract": lambda a, b: Interval(a.low - b.high, a.high - b.low),
        "multiply": by_corners("multiply"),
        "divide": by_corners("divide"),
        "log": lambda a: Interval(*np.log(np.fmax(a, 0))),
    }
    functions: dict[str, Any] = {name: rising(name) for name in exact} | {
        **{name: rounding(function) for name, function in rounded.items()},
        "negate": lambda a: Interval(-a.high, -a.low),
        "abs": lambda a: Interval(np.fmax(np.fmax(a.low, -a.high), 0), np.fmax(-a.low, a.high)),
        "<": _less,
        ">": lambda a, b: _less(b, a),
        "if": _either,
    }
    return {name: _taking_constants(function) for name, function in functions.items()}


def _taking_constants(function: Callable[..., Interval]) -> Callable[..., Interval]:
    return lambda *terms: function(*(x if type(x) is Interval else Interval(x, x) for x in terms))


def _less(a: Interval, b: Interval) -> Interval:
    is_same = (a.low == b.low) & (a.high == b.high)  # a median compares each value with itself
    return Interval(np.less(a.high, b.low), np.less(a.low, b.high) & ~is_same)


def _either(condition: Interval, a: Interval, b: Interval) -> Interval:
    must, can = condition
    return Interval(
        np.where(must, a.low, np.where(can, np.fmin(a.low, b.low), b.low)),
        np.where(must, a.high, np.where(can, np.fmax(a.high, b.high), b.high)),
    )
