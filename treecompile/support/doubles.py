"""Exact boundaries among doubles, for folding a library's casts and scalers into thresholds."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Bools, Floats, Ints

_SIGN = np.iinfo(np.int64).min


def last_true(holds: Callable[[Floats], Bools], count: int) -> Floats:
    """Find by bisection the largest double that passes each of `count` monotone tests.

    `holds` takes one value for each test. The result is NaN where a test fails even at -inf.
    """
    low, high = (ordinals(np.full(count, end)) for end in (-np.inf, np.inf))
    with np.errstate(all="ignore"):
        ever_holds = holds(from_ordinals(low))
        high += 1
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)  # their sum could overflow
            passed = holds(from_ordinals(middle))
            low, high = np.where(passed, middle, low), np.where(passed, high, middle)
    return np.where(ever_holds, from_ordinals(low), np.nan)


def through_float32(thresholds: ArrayLike) -> Floats:
    """For each threshold, return the largest double whose float32 rounding does not exceed it."""
    wanted = np.asarray(thresholds, dtype=np.float64)
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        nearest = wanted.astype(np.float32)
        below = np.where(nearest > wanted, np.nextafter(nearest, np.float32(-np.inf)), nearest)
        above = np.nextafter(below, np.float32(np.inf))
        # Rounding treats infinity as the float32 that would follow the largest.
        low, high = (end.astype(np.float64).clip(-(2.0**128), 2.0**128) for end in (below, above))
        midpoint = (low + high) / 2
        tie_goes_up = midpoint.astype(np.float32) > below
        edge = np.where(tie_goes_up, np.nextafter(midpoint, -np.inf), midpoint)
    return np.where(wanted == np.inf, np.inf, edge)


def to_float32(values: ArrayLike) -> Floats:
    """Round each value to the nearest float32, and return it as a double."""
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(values, dtype=np.float64).astype(np.float32).astype(np.float64)


def with_neighbours(values: Floats, single: bool = False) -> Floats:
    """Return each value and its two neighbours. With `single`, all are float32 values."""
    with np.errstate(over="ignore", under="ignore"):
        held = values.astype(np.float32 if single else np.float64)
        around = [np.nextafter(held, -np.inf), held, np.nextafter(held, np.inf)]
    return np.concatenate(around, dtype=np.float64)


def ordinals(values: Floats) -> Ints:
    """Number the doubles in order. Neighbours differ by one, and both zeros get 0."""
    bits = values.view(np.int64)
    return np.where(bits < 0, _SIGN - bits, bits)


def from_ordinals(ordinals: Ints) -> Floats:
    return np.where(ordinals < 0, _SIGN - ordinals, ordinals).view(np.float64)
