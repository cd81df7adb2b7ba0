"""Narrow inputs: the model that code which takes floats or integers really computes."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model import ColumnType, Feature, Forest, Model, Span
from ..support.arrays import Floats
from ..support.doubles import to_float32
from ..support.errors import UnsupportedError
from ..support.options import named
from ..support.wording import plain_number
from .program import Program

_DECIMAL_DIGITS = 7  # With 8 digits, nearly every float32 would count as a short decimal.
_LOW_BITS = 0xFF  # When a short decimal is rounded to a float32, these bits are seldom all zero.
_STEP_BITS = 20  # A step has so few bits that sums of whole steps are exact in a double.


class Promise(NamedTuple):
    """The model that generated code promises to compute. `verify` holds the code to this."""

    model: Model
    keeps_labels: bool = True
    """Whether it gives that model's label even on a tie or a near tie."""
    rounds_leaves: bool = False


def in_single_precision(
    program: Program, leaf_bits: int | None = None, whole_numbers: range | None = None
) -> Program:
    model = as_compiled(program.model, leaf_bits, whole_numbers)
    return replace(program, model=model, single=True)


def as_compiled(
    model: Model, leaf_bits: int | None = None, whole_numbers: range | None = None
) -> Model:
    """Round the thresholds and spans to float32, and the leaves to `leaf_bits`.

    On rows rounded by `to_float32`, the result reaches exactly the leaves that the code does. If
    the inputs are `whole_numbers`, the code loses nothing of them, so only the leaves are rounded.
    """
    if np.isinf(to_float32(model.largest_sums().max())):
        raise _refusal("the leaves add up past single precision")
    if leaf_bits is not None:
        model = _with_whole_steps(model, leaf_step(model, leaf_bits))
    if whole_numbers is not None:
        return model
    if problem := _needs_doubles(model):
        raise _refusal(f"single precision {problem}")

    forest = model.forest
    used = set(forest.used_features)
    features = tuple(
        _rounded_feature(feature) if index in used and feature.is_number else feature
        for index, feature in enumerate(model.features)
    )
    is_float32 = np.array([feature.column.float32 for feature in features])[forest.feature]
    moved = np.where(is_float32, _floor(forest.threshold), _upper_edge(forest.threshold))
    forest = replace(forest, threshold=moved)
    return replace(model, features=features, forest=forest)


def check_whole_inputs(model: Model, whole_numbers: range) -> None:
    """Refuse a model whose inputs cannot be these integers."""
    problem = _needs_doubles(model)
    for column in model.columns:
        if len(column.categories) > whole_numbers.stop:
            problem = f"cannot number the {len(column.categories):,} categories of {column.name!r}"
    if problem:
        raise UnsupportedError(
            f"code for integers {problem}: drop {named('inputs')}, or train on columns that your "
            "program computes as integers",
            "inputs",
        )


def _needs_doubles(model: Model) -> str | None:
    if len(model.features) > len(model.columns):
        tested = [at for at in model.forest.used_features if at >= len(model.columns)]
        name = model.features[tested[0] if tested else -1].name
        return f"cannot compute the derived feature {name!r} exactly"
    for column in (model.columns[at] for at in model.used_columns):
        if column.type is ColumnType.DATE:
            return f"cannot hold the dates of {column.name!r}"
    return None


def leaf_step(model: Model, bits: int) -> float:
    """Return the finest step that fits a tree's leaves in `bits` bits, and any sum in 31."""
    lowest, highest = _leaf_ranges(model.forest)
    step = max((highest - lowest).max() / (2**bits - 1), model.largest_sums().max() / 2**30) or 1.0
    fraction, exponent = math.frexp(max(step, float(np.finfo(np.float32).tiny)))
    return math.ldexp(math.floor(fraction * 2**_STEP_BITS), exponent - _STEP_BITS)


def _leaf_ranges(forest: Forest) -> tuple[Floats, Floats]:
    """Return the lowest and the highest of each tree's leaf values, shaped (trees, width)."""
    values, firsts = forest.leaf_values, forest.first_leaves
    return np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)


def _with_whole_steps(model: Model, step: float) -> Model:
    forest = model.forest
    lowest = _leaf_ranges(forest)[0][forest.tree_of[forest.is_leaf]]
    # Each leaf is rounded from its tree's lowest, so that the tree's range still fits the bits.
    steps = np.rint(lowest / step) + np.rint((forest.leaf_values - lowest) / step)
    return replace(
        model,
        forest=replace(forest, leaf_values=steps * step),
        base=tuple((np.rint(np.array(model.base) / step) * step).tolist()),
    )


def _below(values: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        return np.nextafter(values.astype(np.float32), np.float32(-np.inf)).astype(np.float64)


def _floor(values: Floats) -> Floats:
    nearest = to_float32(values)
    return np.where(nearest > values, _below(nearest), nearest)


def _upper_edge(edges: Floats) -> Floats:
    """Return the highest float32 that stands for a number which passes each `x <= edge`."""
    nearest = to_float32(edges)
    passes = (nearest == edges) | (_intended(nearest) <= edges)
    return np.where(passes, nearest, _below(nearest))


def _intended(floats: Floats) -> Floats:
    """Return what each float32 stands for: itself, or the short decimal that rounds to it.

    A caller who has 0.1 can only pass the float 0.100000001, so that float is read as 0.1. Whole
    numbers, fractions with few bits such as 5/4096, and floats far from a short decimal are exact.
    """
    distinct, positions = np.unique(floats, return_inverse=True)
    decimals = np.strings.mod(f"%.{_DECIMAL_DIGITS}g", distinct).astype(np.float64)
    has_many_bits = distinct.astype(np.float32).view(np.uint32) & _LOW_BITS != 0
    is_decimal = (
        (to_float32(decimals) == distinct) & has_many_bits & (np.rint(distinct) != distinct)
    )
    return np.where(is_decimal, decimals, distinct)[positions]


def _rounded_feature(feature: Feature) -> Feature:
    values = to_float32(feature.category_values)
    lows, highs = _rounded_ends(feature.spans) if feature.spans else (values, values)
    lows, highs = np.minimum(lows, values), np.maximum(highs, values)
    highs[:-1] = np.minimum(highs[:-1], _below(lows[1:]))
    _refuse_lost(feature, np.isinf(values) | (highs < values))
    rounded = replace(
        feature,
        number_categories=tuple(
            category if category == value else value
            for category, value in zip(feature.number_categories, values.tolist(), strict=True)
        ),
        spans=tuple(zip(lows.tolist(), highs.tolist(), strict=True)) if feature.spans else (),
        missing_spans=_merged(*_rounded_ends(feature.missing_spans)),
    )
    was_missing = np.isnan(feature.read(feature.category_values))
    _refuse_lost(feature, np.isnan(rounded.read(values)) & ~was_missing)
    return rounded


def _rounded_ends(spans: tuple[Span, ...]) -> tuple[Floats, Floats]:
    lows, highs = np.array(spans, dtype=np.float64).reshape(-1, 2).T
    first, last = 0.0 - _upper_edge(-lows), _upper_edge(highs)
    # A span that holds no float, such as that of the token 99999999, moves to the nearest one.
    is_lost = first > last
    return np.where(is_lost, to_float32(lows), first), np.where(is_lost, to_float32(highs), last)


def _merged(lows: Floats, highs: Floats) -> tuple[Span, ...]:
    spans: list[Span] = []
    for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
        if spans and low <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(high, spans[-1][1])
        else:
            spans.append((low, high))
    return tuple(spans)


def _refuse_lost(feature: Feature, is_lost: ArrayLike) -> None:
    if (lost := np.flatnonzero(is_lost)).size:
        category = plain_number(feature.category_values[lost[0]])
        problem = f"cannot tell category {category} of {feature.name!r} from its neighbours"
        raise _refusal(f"single precision {problem}", ", or train with the column as text")


def _refusal(problem: str, other_remedy: str = "") -> UnsupportedError:
    double = named("precision", "double")
    return UnsupportedError(f"{problem}: use {double}{other_remedy}", "precision")
