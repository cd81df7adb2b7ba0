"""An estimator that wraps no other is converted to one model, with the steps before it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Any, cast

import numpy as np
import sklearn

from ...model import NONE, Draft, Formula, Model, assemble
from ...model.expressions import column_index, parts
from ...support.errors import UnsupportedError
from ...support.options import named
from ...support.wording import listing
from ..folding.rewriting import fold
from ..formats import ModelFormat, library_of
from ..lightgbm.trees import ZERO_BAND
from ..options import ImportOptions
from ..outputs import with_notes
from .estimators import convert_estimator
from .final_table import final_table
from .flattening import flatten
from .float_widths import with_likely_widths
from .kinds import kind_of, name_of
from .steps import ParsedPipeline, parse_pipeline

_CHOOSE_A_SPARSE_FORMAT = ("SimpleImputer", "ColumnTransformer", "FeatureUnion", "OneHotEncoder")

ForeignConverter = Callable[[Any, ImportOptions], Model]
"""A function that converts a last step from another library."""


def convert(fitted: Any, options: ImportOptions, convert_foreign: ForeignConverter) -> Model:
    *_, final = flatten(fitted) or [fitted]
    # An unsupported last step is the more likely problem, so it is reported before other steps.
    model = convert_estimator(final)
    if model is None and library_of(final) is ModelFormat.SKLEARN:
        raise UnsupportedError(
            f"{name_of(final)} is not a supported model: use a decision tree, a random forest, "
            "extra trees, GradientBoosting, HistGradientBoosting, AdaBoost, IsolationForest, "
            "XGBoost, LightGBM or CatBoost"
        )
    pipeline = parse_pipeline(fitted, options)
    # The user's names are for the table, and not for the features that a last step is given.
    last = replace(options, feature_names=None)
    model = model or _convert_last_step(final, pipeline, last, convert_foreign)
    pipeline, notes = with_likely_widths(fitted, pipeline, model, options)
    if pipeline.steps or any(each.operations for each in pipeline.outputs):
        draft = Draft.of(model.forest)
        if library_of(final) is ModelFormat.LIGHTGBM and _gives_sparse_rows(pipeline):
            # In a CSR matrix, LightGBM does not read tiny numbers as zero, as its importer assumed.
            draft.threshold[draft.threshold == np.nextafter(-ZERO_BAND, -1)] = -ZERO_BAND
        draft, features = fold(draft, model.features, pipeline)
        model = replace(model, features=features, forest=assemble([draft]))
        if options.data is None:
            notes += _notes_on_missing_words(model, pipeline)
    if pipeline.steps:
        library = f"scikit-learn {sklearn.__version__} "
        name = f"{library}Pipeline ending in {model.source.name.removeprefix(library)}"
        model = replace(model, source=replace(model.source, name=name))
    return with_notes(model, *notes)


def _notes_on_missing_words(model: Model, pipeline: ParsedPipeline) -> list[str]:
    """A step knows one form of a missing cell, and takes the other forms as unseen categories."""
    # A last step that gets a column unchanged has its own rules for missing cells.
    changed = {each.column for each in pipeline.outputs if each.operations}
    changed |= pipeline.encoded | pipeline.texts.keys()
    told_apart = _tells_missing_from_unseen(model)
    names = [
        repr(column.name)
        for at, column in enumerate(model.columns)
        if at in told_apart and at in (pipeline.encoded if column.is_ordered else changed)
    ]
    if not names:
        return []
    return [
        f"took None, NaN and empty text in {listing(names, 3)} to be missing, though the pipeline "
        f"knows only the one that it was fitted on: give your rows as {named('data')} to check them"
    ]


def _tells_missing_from_unseen(model: Model) -> set[int]:
    """Return the features in which a missing cell may be unlike an unseen category."""
    forest = model.forest
    # A split sends an unseen category to its right child, unless its test is `x <= inf`.
    # A lookup gives it the default value.
    unseen_left = (forest.category_set == NONE) & (forest.threshold == np.inf)
    found = set(forest.feature[(forest.missing_left != unseen_left) & ~forest.is_leaf].tolist())
    formulas = (each.source for each in model.features if isinstance(each.source, Formula))
    for part in (part for formula in formulas for part in parts(formula.expression)):
        if part.operation == "lookup":
            table, _, *keys = cast(Any, part.arguments)
            found.update(map(column_index, compress(keys, np.isnan(table.keys).any(axis=0))))
    return found


def _gives_sparse_rows(pipeline: ParsedPipeline) -> bool:
    """Say whether the last step gets a CSR matrix. An imputer makes CSC; scalers keep a format."""
    kinds = [kind_of(step, _CHOOSE_A_SPARSE_FORMAT) for _, step in pipeline.steps]
    return pipeline.is_sparse and next(filter(None, reversed(kinds)), None) != "SimpleImputer"


def _convert_last_step(
    estimator: Any,
    pipeline: ParsedPipeline,
    options: ImportOptions,
    convert_foreign: ForeignConverter,
) -> Model:
    if not pipeline.steps:
        return convert_foreign(estimator, options)
    if pipeline.is_sparse or pipeline.labels is not None:
        options = replace(options, knows_sparsity=True)
    try:
        return convert_foreign(estimator, options.with_table(None))
    except UnsupportedError:
        # Few models need their training table, and a wide one is slow to make.
        return convert_foreign(estimator, options.with_table(final_table(pipeline)))
