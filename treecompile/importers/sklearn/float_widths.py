"""XGBoost's thresholds can show the float width of a column, if no data or step shows it.

Each threshold is a training value after the steps. Steps that compute in float32 can give only some
of the float32 numbers, so we test whether the thresholds are among those.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...model import NONE, Model
from ...support.arrays import Floats
from ...support.doubles import through_float32, to_float32
from ...support.wording import listing
from ..folding.transforms import TO_FLOAT32, Monotone, Transform
from ..formats import ModelFormat, library_of
from ..options import ImportOptions
from ..splits import first_from_float32
from .steps import ParsedPipeline, parse_pipeline

_STRONG_EVIDENCE = math.log(1000)  # a ratio of likelihoods
_HIT_RATE = 0.95  # a few thresholds lie beyond all training values
_MIN_CHANCE = 0.5  # float64 often rounds to the very number that float32 gives
_NEIGHBOURS = np.array([-7, -4, -1, 2, 3, 5], dtype=np.int32)
_MAX_COLUMNS = 100
_MAJORITY = 0.9


def with_likely_widths(
    fitted: Any, pipeline: ParsedPipeline, final: Model, options: ImportOptions
) -> tuple[ParsedPipeline, list[str]]:
    """Parse the pipeline again if the model `final` shows narrower floats. Note any assumption."""
    computed = {each.column for each in pipeline.outputs if _is_computed(each)}
    doubtful = [at for at in pipeline.types.unknown_columns() if at in computed]
    if not doubtful:
        return pipeline, pipeline.types.notes()
    names = listing([repr(pipeline.names[at]) for at in doubtful], 3)
    remedy = "to be sure, give tc.convert the training frame as data"  # a file has no such types
    if library_of(pipeline.final) is ModelFormat.XGBOOST:
        narrow = _parsed_as("f4", fitted, pipeline, doubtful, options)
        weights = _evidence(narrow, final, doubtful[:_MAX_COLUMNS])
        if sum(weights) > _STRONG_EVIDENCE and min(weights) > -_STRONG_EVIDENCE:
            return narrow, [f"the thresholds show that {names} were fitted as float32: {remedy}"]
        if sum(weights) < -_STRONG_EVIDENCE and max(weights) < _STRONG_EVIDENCE:
            # It was not float32. Few results of float64 would happen to fit in a float16.
            values = np.concatenate([x for _, x in _thresholds(narrow, final, doubtful)])
            if (share := _share_of_float16(values)) > _MAJORITY:
                note = f"the thresholds show that {names} were fitted as float16: {remedy}"
                return _parsed_as("f2", fitted, pipeline, doubtful, options), [note]
            if share < 1 - _MAJORITY:
                return pipeline, pipeline.types.notes()
    note = f"took {names} to be float64, as the steps would round float32 otherwise: {remedy}"
    return pipeline, [*pipeline.types.notes(), note]


def _is_computed(transform: Transform) -> bool:
    changes = (x for x in transform.operations if isinstance(x, Monotone) and x is not TO_FLOAT32)
    return not transform.is_discrete and any(changes)


def _parsed_as(
    dtype: str, fitted: Any, pipeline: ParsedPipeline, columns: list[int], options: ImportOptions
) -> ParsedPipeline:
    chosen = set(columns)
    dtypes = [dtype if at in chosen else each.str for at, each in enumerate(pipeline.types.dtypes)]
    typed = replace(options, signature_names=tuple(pipeline.names), signature_dtypes=tuple(dtypes))
    return parse_pipeline(fitted, typed)


@np.errstate(all="ignore")
def _evidence(narrow: ParsedPipeline, final: Model, columns: list[int]) -> list[float]:
    """Return the log-likelihood ratio of float32 for the thresholds of each column."""
    weights = dict.fromkeys(columns, 0.0)
    for transform, values in _thresholds(narrow, final, columns):
        bits = values.astype(np.float32).view(np.int32)[:, None] + _NEIGHBOURS
        nearby = bits.ravel().view(np.float32).astype(np.float64)
        chance = np.clip(_share_reached(transform, nearby), _MIN_CHANCE, _HIT_RATE)
        hits = _share_reached(transform, values)
        weights[transform.column] += len(values) * (
            hits * math.log(_HIT_RATE / chance)
            + (1 - hits) * math.log((1 - _HIT_RATE) / (1 - chance))
        )
    return list(weights.values())


def _thresholds(
    pipeline: ParsedPipeline, final: Model, columns: list[int]
) -> Iterator[tuple[Transform, Floats]]:
    """Yield each output that is computed from one of the columns, with the thresholds on it."""
    forest, chosen = final.forest, set(columns)
    for index, transform in enumerate(pipeline.outputs):
        if transform.column in chosen and _is_computed(transform):
            cuts = forest.threshold[(forest.feature == index) & (forest.category_set == NONE)]
            if (cuts := cuts[np.isfinite(cuts)]).size:
                yield transform, np.unique(to_float32(np.nextafter(cuts, np.inf)))


@np.errstate(over="ignore")
def _share_of_float16(values: Floats) -> float:
    return float(np.mean(values.astype(np.float16) == values))


def _share_reached(transform: Transform, values: Floats) -> float:
    """Return the share of some float32 numbers that the transform can give."""
    spans = np.column_stack([first_from_float32(values), through_float32(values)])
    return len(transform.pull_back(spans)) / len(values)
