"""An encoder is a lookup. We run it once on all its categories, and keep its outputs.

So dropped, infrequent and unseen categories mean whatever they mean in the installed library.
"""

import math
import warnings
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...support.errors import UnsupportedError
from ..folding.tabulation import constant
from ..folding.transforms import CodeMap, DropZeros, Encode, Transform, Values, as_key
from .kinds import kind_of, name_of, with_array_output
from .matrices import StepMatrix

_NOT_LOOKUPS = {
    "HashingEncoder": "it hashes any text, also that which it has not seen",
    "MultiHotEncoder": "it splits text into parts",
}


def encode(step: Any, matrix: StepMatrix) -> StepMatrix:
    """Read one of scikit-learn's encoders."""
    all_categories = list(map(_categories, step.categories_, matrix.transforms))
    outputs, takes_unseen = _run_encoder(step, all_categories)
    is_sparse = getattr(step, "sparse_output", False)
    results: list[Transform] = []
    inputs = zip(matrix.transforms, all_categories, _widths(step), strict=True)
    for transform, categories, width in inputs:
        codes = {category: code for code, category in enumerate(categories)}
        unseen = outputs.shape[0] - 1
        if not takes_unseen:
            # Where the encoder would raise, we treat an unseen category as a missing cell.
            missing = as_key(transform.apply(np.array([math.nan]))[0])
            unseen = codes.get(missing, codes.get(None, unseen))
        encoded = transform.then(Encode(codes, unseen))
        for index in range(len(results), len(results) + width):
            entries = slice(*outputs.indptr[index : index + 2])
            code_map = CodeMap(outputs.shape[0], outputs.indices[entries], outputs.data[entries])
            result = encoded.then(code_map, getattr(step, "dtype", np.float64))
            results.append(result.then(DropZeros()) if is_sparse else result)
    return StepMatrix(results, is_sparse)


def _categories(categories: Values, transform: Transform) -> list[Hashable]:
    keys = [as_key(each) for each in categories]
    for key in () if transform.is_discrete else keys:  # an earlier step may make any categories
        is_exact = not isinstance(key, int) or abs(key) < 2**53
        is_plain = categories.dtype.kind not in "mM" and isinstance(key, str | int | float | None)
        if not (is_plain and is_exact):
            raise UnsupportedError(
                f"it has the category {key!r}, but only text, booleans and numbers that fit a "
                "double are supported: make the column text before fitting"
            )
    return keys


def _widths(step: Any) -> Sequence[int]:
    """Return the number of outputs that the encoder makes of each input."""
    if kind_of(step, ("OneHotEncoder",)):
        return list(step._n_features_outs)
    is_multiclass = getattr(step, "target_type_", None) == "multiclass"
    return [len(step.classes_) if is_multiclass else 1] * len(step.categories_)


def _run_encoder(step: Any, all_categories: Sequence[Sequence[Hashable]]) -> tuple[Any, bool]:
    """Return the outputs for each code and for an unseen category, and whether it accepts one."""
    count = max(map(len, all_categories))
    inputs = np.empty((count + 1, len(all_categories)), dtype=object)
    for values, categories in zip(inputs.T, all_categories, strict=True):
        values[:] = [*categories, *[categories[0]] * (count - len(categories)), _unseen(categories)]

    encoder = with_array_output(step)
    encoder.sparse_output = True
    takes_unseen = getattr(step, "handle_unknown", None) != "error"
    with warnings.catch_warnings(action="ignore"):
        outputs = encoder.transform(inputs if takes_unseen else inputs[:-1])
    if not takes_unseen:
        # An unseen category then sets no one-hot output, and any other output is missing.
        nothing = np.full((1, outputs.shape[1]), 0 if sparse.issparse(outputs) else np.nan)
        outputs = sparse.vstack([sparse.csr_array(outputs), sparse.csr_array(nothing)])
    return sparse.csc_array(outputs.astype(np.float64)), takes_unseen


def _unseen(categories: Sequence[Any]) -> Hashable:
    """Return a value of the categories' own type that is none of them."""
    known = set(categories)
    convert = str if any(isinstance(each, str) for each in known) else float
    return next(value for value in map(convert, range(len(known) + 1)) if value not in known)


def is_category_encoder(step: Any) -> bool:
    """Say whether a step's `transform` comes from the package category_encoders."""
    owners = (x for x in type(step).__mro__ if {"transform", "_transform"} & vars(x).keys())
    return next(owners, object).__module__.startswith("category_encoders.")


def encode_by_name(step: Any, matrix: StepMatrix) -> StepMatrix:
    """Read an encoder of category_encoders. It encodes the columns in `cols`, and no others."""
    if reason := _NOT_LOOKUPS.get(name_of(step)):
        raise UnsupportedError(f"{reason}: use an encoder that looks categories up")
    if getattr(step, "composite_members_", None) or callable(step.handle_unknown):
        raise UnsupportedError("it combines columns, or calls a function for unseen categories")
    given = dict(zip(step.feature_names_in_, matrix.transforms, strict=True))
    known = {name: _categories(_known(step, name), given[name]) for name in step.cols}
    results = {name: each for name, each in given.items() if name not in known}
    plain = dict.fromkeys(results, 0) | {name: keys[0] for name, keys in known.items()}
    encoder, constants = with_array_output(step), None

    def ask(name: Any, cells: Sequence[Any]) -> Any:
        table = pd.DataFrame(plain | {name: pd.Series(cells, dtype=object)}, columns=list(given))
        with warnings.catch_warnings(action="ignore"):
            return encoder.transform(table, override_return_df=True).astype(np.float64)

    for name, keys in known.items():
        outputs = constants = ask(name, keys)
        # Where it raises, a missing cell gives missing outputs, and an unseen one is missing too.
        other = outputs[:1].mask(outputs.ne(outputs.iloc[0]).any().to_numpy()[None])
        for cell in math.nan, _unseen(keys):
            with suppress(ValueError):
                other = ask(name, [cell])
            outputs = pd.concat([outputs, other])
        codes = {key: code for code, key in enumerate([*keys, math.nan])}
        encoded = given[name].then(Encode(codes, len(codes)))
        for label in outputs.columns[outputs.nunique(dropna=False) > 1]:
            listed = np.flatnonzero(column := outputs[label].to_numpy())
            results[label] = encoded.then(CodeMap(len(column), listed, column[listed]), np.float64)
    if constants is None:
        return matrix
    transforms = [results.get(label) or constant(x.iloc[0]) for label, x in constants.items()]
    output = StepMatrix(transforms, names=list(constants))
    return output if step.return_df else StepMatrix(transforms).astype(output.dtype)


def _known(step: Any, name: Any) -> Values:
    """Return every category of one column that the encoder may tell from an unseen one."""
    step = next(iter(getattr(step, "encoder_list", None) or ()), step)
    tables = getattr(step, "ordinal_encoder", None) or step
    if name_of(step) == "CountEncoder" or tables.mapping is None:
        tables = step
    mapping = tables.mapping
    if isinstance(mapping, list):
        mapping = {each["col"]: each["mapping"] for each in mapping}
    own = mapping[name]
    keys = list(own.index if isinstance(own, pd.DataFrame) else own.keys())
    for groups in "min_group_lumping_", "_min_group_categories":
        merged = (getattr(step, groups, None) or {}).get(name, {})
        keys = [*merged, *(key for key in keys if key not in set(merged.values()))]
    return np.array([key for key in dict.fromkeys(keys) if not pd.isna(key)], dtype=object)
