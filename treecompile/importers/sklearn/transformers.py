"""Each function here describes what one of scikit-learn's transformers does to each column."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from ..documents import parse_version
from ..folding.tabulation import tabulate_bins
from ..folding.transforms import (
    SINGLE,
    DropZeros,
    FillMissing,
    FlagMissing,
    Monotone,
    Transform,
    Values,
    as_key,
    float_type,
    is_nan,
)
from .encoders import encode
from .kinds import name_of, with_array_output
from .matrices import StepMatrix

# Since 1.8, StandardScaler rounds its means and scales to the type of a dense input.
_SCALER_ROUNDS_STATISTICS = parse_version(sklearn.__version__) >= (1, 8)


def _shift_and_scale(matrix: StepMatrix, centers: Any, scales: Any) -> StepMatrix:
    if centers is not None:
        matrix = matrix.compute(np.subtract, centers)
    if scales is not None and matrix.is_sparse:
        return matrix.compute(np.multiply, 1 / scales)
    return matrix if scales is None else matrix.compute(np.divide, scales)


def _standard_scaler(step: Any, matrix: StepMatrix) -> StepMatrix:
    is_rounded = _SCALER_ROUNDS_STATISTICS and not matrix.is_sparse
    dtype = float_type(matrix.dtype) if is_rounded else np.float64
    centers = step.mean_.astype(dtype) if step.with_mean else None
    return _shift_and_scale(matrix, centers, step.scale_.astype(dtype) if step.with_std else None)


def _robust_scaler(step: Any, matrix: StepMatrix) -> StepMatrix:
    centers = step.center_ if step.with_centering else None
    return _shift_and_scale(matrix, centers, step.scale_ if step.with_scaling else None)


def _max_abs_scaler(step: Any, matrix: StepMatrix) -> StepMatrix:
    matrix = _shift_and_scale(matrix, None, step.scale_)
    return matrix.compute(np.clip, -1, 1) if getattr(step, "clip", False) else matrix


def _min_max_scaler(step: Any, matrix: StepMatrix) -> StepMatrix:
    matrix = matrix.compute(np.multiply, step.scale_).compute(np.add, step.min_)
    return matrix.compute(np.clip, *step.feature_range) if step.clip else matrix


def _simple_imputer(step: Any, matrix: StepMatrix) -> StepMatrix:
    is_kept = [step.keep_empty_features or not is_nan(each) for each in step.statistics_]
    kept = np.flatnonzero(is_kept).tolist()
    # The imputer casts its fill values to the type of the table that it was fitted on.
    values = step.statistics_[kept].astype(step._fit_dtype)
    matrix = matrix.in_one_type()
    keeps_type = step.strategy in ("most_frequent", "constant")
    dtype = matrix.dtype if keeps_type else float_type(matrix.dtype)
    missing, is_checked = _missing_values(step), not keeps_type
    transforms = [
        matrix.transforms[index].then(FillMissing(missing, as_key(value), is_checked), dtype)
        for index, value in zip(kept, values, strict=True)
    ]
    if step.add_indicator:
        transforms += _missing_indicator(step.indicator_, matrix).astype(dtype).transforms
    return replace(matrix, transforms=transforms)


def _missing_indicator(step: Any, matrix: StepMatrix) -> StepMatrix:
    flagged = matrix.select(step.features_).dense()
    flags = [each.then(FlagMissing(_missing_values(step)), np.bool_) for each in flagged.transforms]
    if matrix.is_sparse if step.sparse == "auto" else step.sparse:
        return StepMatrix([each.then(DropZeros()) for each in flags], is_sparse=True)
    return StepMatrix(flags)


def _missing_values(step: Any) -> tuple[Any, ...]:
    return (None, math.nan) if step.missing_values is pd.NA else (as_key(step.missing_values),)


def _on_dense(matrix: StepMatrix) -> StepMatrix:
    matrix.require_dense()
    return matrix.astype(float_type(matrix.dtype))


def _transform_column(step: Any, cells: Values, **attributes: Any) -> Values:
    """Run the step itself on one column, whose fitted attributes are given.

    It raises on infinity, and some steps raise on NaN, so it does not get those.
    """
    alone = with_array_output(step)
    vars(alone).pop("feature_names_in_", None)
    vars(alone).update(attributes, n_features_in_=1, copy=True)
    answers = alone.transform(np.nan_to_num(cells, nan=1).reshape(-1, 1))
    return np.where(np.isnan(cells), np.nan, answers.reshape(cells.shape))


def _binarizer(step: Any, matrix: StepMatrix) -> StepMatrix:
    given, ask = matrix.astype(float_type(matrix.dtype)), partial(_transform_column, step)
    flags = [tabulate_bins(each, [step.threshold], ask, "Binarizer") for each in given.transforms]
    stored = [each.then(DropZeros()) for each in flags] if matrix.is_sparse else flags
    return StepMatrix(stored, matrix.is_sparse).astype(matrix.dtype)


def _bins_discretizer(step: Any, matrix: StepMatrix) -> StepMatrix:
    given, bins = _on_dense(matrix), []
    if step.dtype == np.float32:
        given = given.astype(SINGLE).compute(np.positive)
    for transform, edges in zip(given.transforms, step.bin_edges_, strict=True):
        ask = partial(_transform_column, step, bin_edges_=[edges], encode="ordinal")
        bins.append(tabulate_bins(transform, edges, ask, "KBinsDiscretizer"))
    if step.encode == "ordinal":
        return StepMatrix(bins)
    return encode(step._encoder, StepMatrix(bins)).astype(bins[0].dtype)


def _smooth(step: Any, transform: Transform, **attributes: Any) -> Transform:
    function = partial(_transform_column, step, **attributes)
    function.__name__ = name_of(step)  # type: ignore[attr-defined]
    return transform.then(Monotone(function, transform.dtype, is_inexact=True))


def _quantile_transformer(step: Any, matrix: StepMatrix) -> StepMatrix:
    pairs = zip(_on_dense(matrix).transforms, step.quantiles_.T, strict=True)
    return StepMatrix([_smooth(step, each, quantiles_=own[:, None]) for each, own in pairs])


def _power_transformer(step: Any, matrix: StepMatrix) -> StepMatrix:
    matrix = _on_dense(matrix)
    if step.method == "box-cox":  # it raises on numbers that are not positive
        matrix = matrix.compute(np.clip, np.finfo(matrix.dtype).smallest_subnormal, np.inf)
    pairs = zip(matrix.transforms, step.lambdas_[:, None], strict=True)
    powers = StepMatrix([_smooth(step, x, lambdas_=own, standardize=False) for x, own in pairs])
    return _standard_scaler(step._scaler, powers) if step.standardize else powers


TRANSFORMERS: dict[str, Callable[[Any, StepMatrix], StepMatrix]] = {
    "Binarizer": _binarizer,
    "KBinsDiscretizer": _bins_discretizer,
    "MaxAbsScaler": _max_abs_scaler,
    "MinMaxScaler": _min_max_scaler,
    "MissingIndicator": _missing_indicator,
    "OneHotEncoder": encode,
    "OrdinalEncoder": encode,
    "PowerTransformer": _power_transformer,
    "QuantileTransformer": _quantile_transformer,
    "RobustScaler": _robust_scaler,
    "SelectorMixin": lambda step, matrix: matrix.select(step.get_support(indices=True)),
    "SimpleImputer": _simple_imputer,
    "StandardScaler": _standard_scaler,
    "TargetEncoder": encode,
}
