"""This module follows each of the user's columns through the steps of a pipeline."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sklearn

from ...support.errors import ModelError, UnsupportedError
from ...support.options import named
from ..folding.derived import name_formulas
from ..folding.transforms import DropZeros, Preprocessing, Transform, float_type
from ..formats import ModelFormat, library_of
from ..options import ImportOptions
from .encoders import encode_by_name, is_category_encoder
from .estimators import input_names, native_encoder
from .flattening import flatten, joined, named_steps
from .input_types import InputTypes
from .kinds import is_sklearn_class, kind_of, name_of, require_fitted
from .matrices import StepMatrix
from .traced import trace_step
from .transformers import TRANSFORMERS

_TRACED = ("FunctionTransformer", "PolynomialFeatures")


@dataclass(eq=False, kw_only=True)
class ParsedPipeline(Preprocessing):
    labels: Sequence[Any] | None
    """The labels of the user's frame, or None if the pipeline was fitted on an array."""
    cells: Sequence[Any]
    """The cells of each column in the caller's data, or None."""
    steps: Sequence[tuple[str, Any]]
    final: Any
    """The estimator after the steps."""
    types: InputTypes
    """How the user's table holds its numbers, which decides the precision of the steps."""
    is_sparse: bool = False
    """Whether the final estimator is given a sparse matrix."""
    output_names: Sequence[Any] | None = None
    encoded: set[int] = field(default_factory=set)
    """The columns that an encoder of scikit-learn gets unchanged, so that None stays None."""


def parse_pipeline(fitted: Any, options: ImportOptions) -> ParsedPipeline:
    *steps, (_, final) = named_steps(fitted)
    names, labels = _columns([*steps, ("", final)], options)
    types, cells = InputTypes.of_data(options, names), options.cells_of(names)
    # Any step may reveal that a column was float32, and then the earlier steps must be redone.
    while True:
        before = list(types.dtypes)
        pipeline = ParsedPipeline(
            names, labels=labels, cells=cells, steps=steps, final=final, types=types
        )
        _follow_columns(pipeline)
        if types.dtypes == before:
            return pipeline


def _columns(
    steps: Sequence[tuple[str, Any]], options: ImportOptions
) -> tuple[list[str], list[Any] | None]:
    """Return the names and the labels of the user's columns, as the first step saw them."""
    pending = list(reversed(steps))
    while kind_of((first := pending.pop())[1], ("FeatureUnion",)):
        parts = [named_steps(part, joined(first[0], x)) for x, part in first[1].transformer_list]
        firsts = [part[0] for part in parts if part]
        pending += sorted(firsts, key=lambda each: hasattr(each[1], "n_features_in_"))
    path, step = first
    if hasattr(step, "feature_names_in_"):
        return input_names(step), list(step.feature_names_in_)
    if hasattr(step, "n_features_in_") or step is steps[-1][1] or not _is_traced(step):
        return input_names(step), None
    if options.has_column_names:
        labels = [label for label in options.data.columns if str(label) != options.label]
        return list(map(str, labels)), labels
    if options.data is not None:
        return [f"x{index}" for index in range(options.given.shape[1])], None
    if options.feature_names is not None:
        return list(options.feature_names), list(options.feature_names)
    raise UnsupportedError(
        f"{_title(path, step)} does not record its columns: give the training table as "
        f"{named(options.data_key)}",
        options.data_key,
    )


def _follow_columns(pipeline: ParsedPipeline) -> None:
    is_text = (getattr(cells, "dtype", np.dtype(float)).kind == "O" for cells in pipeline.cells)
    pipeline.texts = {int(column): {} for column in np.flatnonzero(list(is_text))}
    table = replace(pipeline.types.matrix(bool(pipeline.steps)), names=pipeline.labels)
    matrix = _run(pipeline, pipeline.steps, table)

    estimator = pipeline.final
    matrix = _as_fitted(estimator, matrix) if pipeline.steps else matrix
    pipeline.is_sparse, pipeline.output_names = matrix.is_sparse, matrix.names
    if library_of(estimator) is not ModelFormat.XGBOOST:
        matrix = matrix.dense()  # only XGBoost reads an absent entry as missing
    pipeline.outputs = list(matrix.transforms)
    _mark_read(pipeline, matrix)
    if (encoder := native_encoder(estimator)) is not None:
        positions = np.flatnonzero(estimator.is_categorical_).tolist()
        encoded = _run(pipeline, [("", encoder)], StepMatrix(matrix.select(positions).transforms))
        for index, transform in zip(positions, encoded.transforms, strict=True):
            pipeline.outputs[index] = transform


def _run(
    pipeline: ParsedPipeline, steps: Iterable[tuple[str, Any]], matrix: StepMatrix
) -> StepMatrix:
    for path, step in steps:
        matrix = _as_fitted(step, matrix)
        if kind := kind_of(step, _COMPOSITES):
            matrix = _COMPOSITES[kind](pipeline, path, step, matrix)
            continue
        try:
            matrix = _transform(pipeline, step, matrix)
        except UnsupportedError as error:
            message = f"{_title(path, step)} cannot be compiled exactly: {error}"
            raise UnsupportedError(message, error.option) from error
        pipeline.intermediates += matrix.transforms
    return matrix


def _title(path: str, step: Any) -> str:
    return f"the pipeline step {path!r} ({name_of(step)})" if path else f"its {name_of(step)}"


def _as_fitted(step: Any, matrix: StepMatrix) -> StepMatrix:
    """Select the columns that a step was fitted on, in that order."""
    wanted = list(getattr(step, "feature_names_in_", ()))
    position = {name: at for at, name in enumerate(matrix.names or ())}
    if wanted and wanted != matrix.names and position.keys() >= set(wanted):
        return matrix.select([position[name] for name in wanted])
    takes_names = wanted and matrix.names is None and len(wanted) == len(matrix.transforms)
    return replace(matrix, names=wanted) if takes_names else matrix


def _is_traced(step: Any) -> bool:
    """Say whether a step must be run on symbolic columns to find out what it does."""
    if kind_of(step, _TRACED):
        return step.func is not None if hasattr(step, "func") else True
    owner = next((each for each in type(step).__mro__ if "transform" in vars(each)), type(step))
    is_known = kind_of(step, (*_COMPOSITES, *TRANSFORMERS)) or is_category_encoder(step)
    return not (is_known or is_sklearn_class(owner))


def traced_titles(steps: Iterable[tuple[str, Any]]) -> Iterator[str]:
    """Yield the title of each traced step, also of those inside a composite step."""
    for path, step in steps:
        if kind := kind_of(step, _COMPOSITES):
            parts = step.transformer_list if kind == "FeatureUnion" else step.transformers_
            for name, part, *_ in parts:
                yield from traced_titles(named_steps(part, joined(path, name)))
        elif _is_traced(step):
            yield _title(path, step)


def _transform(pipeline: ParsedPipeline, step: Any, matrix: StepMatrix) -> StepMatrix:
    if getattr(step, "n_features_in_", count := len(matrix.transforms)) != count:
        raise ModelError(
            f"the {name_of(step)} was fitted on {step.n_features_in_} columns, but is given {count}"
        )
    if _is_traced(step):
        pipeline.types.keep_stored(matrix)
        result = trace_step(step, matrix, pipeline, pipeline.cells, _runner(pipeline))
        result = _with_output_format(step, result)
        # Without names for its inputs, a step calls them x0, x1 and so on.
        declares_names = matrix.names is not None or not kind_of(step, ("PolynomialFeatures",))
        names = (result.names or _names_out(step) or ()) if declares_names else ()
        return replace(result, transforms=name_formulas(pipeline, result.transforms, names))
    if kind_of(step, ("FunctionTransformer",)):
        return _with_output_format(step, matrix.as_array() if step.validate else matrix)
    if is_category_encoder(step):
        require_fitted(step)
        _mark_read(pipeline, matrix.select([step.feature_names_in_.index(x) for x in step.cols]))
        return _with_output_format(step, encode_by_name(step, matrix))
    if not (kind := kind_of(step, TRANSFORMERS)):
        raise UnsupportedError(
            "it is none of the steps that work on each column alone, or with + - * /: convert only "
            "the steps after it, and give the generated code its output"
        )
    require_fitted(step)
    _mark_read(pipeline, matrix)
    pipeline.types.learn_from(step, matrix)
    if hasattr(step, "categories_"):
        pipeline.encoded |= {each.column for each in matrix.transforms if not each.operations}
    result = TRANSFORMERS[kind](step, StepMatrix(matrix.transforms, matrix.is_sparse))
    return _with_output_format(step, result)


def _runner(pipeline: ParsedPipeline) -> Callable[[Any, StepMatrix], StepMatrix]:
    return lambda step, matrix: _run(pipeline, [("", each) for each in flatten(step)], matrix)


def _mark_read(pipeline: ParsedPipeline, matrix: StepMatrix) -> None:
    if any(each.dtype.kind in "mM" for each in matrix.transforms):
        raise UnsupportedError("a date is taken as a number: use its parts, or .dt.days")
    pipeline.read |= {each.column for each in matrix.transforms if not each.is_discrete}


def _gives_frames(step: Any) -> bool:
    default = sklearn.get_config()["transform_output"]
    return bool(getattr(step, "_sklearn_output_config", {}).get("transform", default) != "default")


def _names_out(step: Any) -> list[Any] | None:
    try:
        return list(step.get_feature_names_out())
    except (AttributeError, ValueError, TypeError):
        return None


def _with_output_format(step: Any, matrix: StepMatrix) -> StepMatrix:
    """`set_output` makes a frame, with the names that the step declares."""
    is_renamed = matrix.names is not None and getattr(step, "feature_names_out", None) is not None
    names = _names_out(step) if is_renamed or _gives_frames(step) else None
    fits = names and len(names) == len(matrix.transforms)
    return replace(matrix, names=names) if fits else matrix


def _column_transformer(
    pipeline: ParsedPipeline, path: str, step: Any, matrix: StepMatrix
) -> StepMatrix:
    require_fitted(step, "transformers_")
    parts = {}
    for name, part, columns in step.transformers_:
        if part != "drop" and len(inputs := step._transformer_to_input_indices[name]):
            given = replace(matrix.select(inputs), is_vector=isinstance(columns, str | int))
            parts[name] = _run(pipeline, named_steps(part, joined(path, name)), given)
    return _concatenate(step, parts, step.sparse_output_)


def _feature_union(
    pipeline: ParsedPipeline, path: str, step: Any, matrix: StepMatrix
) -> StepMatrix:
    kept, parts = [(name, part) for name, part in step.transformer_list if part != "drop"], {}
    for name, part in kept:
        given = replace(matrix, is_shared=matrix.is_shared or name != kept[-1][0])
        parts[name] = _run(pipeline, named_steps(part, joined(path, name)), given)
    return _concatenate(step, parts, any(part.is_sparse for part in parts.values()))


def _weighted(step: Any, name: str, matrix: StepMatrix) -> StepMatrix:
    weight = (step.transformer_weights or {}).get(name)
    if weight is None:
        return matrix
    dtype = np.result_type(matrix.dtype, weight)
    factor = np.asarray(weight, float_type(dtype))
    return matrix.astype(dtype).compute(np.multiply, factor).astype(dtype)


def _concatenate(step: Any, parts: dict[str, StepMatrix], is_sparse: bool) -> StepMatrix:
    transforms: list[Transform] = []
    for part in (_weighted(step, name, part) for name, part in parts.items()):
        if is_sparse and not part.is_sparse:
            transforms += [each.then(DropZeros()) for each in part.transforms]
        else:
            transforms += (part if is_sparse else part.dense()).transforms
    matrix = StepMatrix(transforms, is_sparse)
    # An array has one type throughout, but a DataFrame keeps the type of each part.
    if not _gives_frames(step):
        return matrix.astype(matrix.dtype)
    if any(part.names is None for part in parts.values()):
        return _with_output_format(step, matrix)
    by_part = [(name, np.array(part.names, dtype=object)) for name, part in parts.items()]
    return replace(matrix, names=list(step._add_prefix_for_feature_names_out(by_part)))


_COMPOSITES: dict[str, Callable[[ParsedPipeline, str, Any, StepMatrix], StepMatrix]] = {
    "ColumnTransformer": _column_transformer,
    "FeatureUnion": _feature_union,
}
