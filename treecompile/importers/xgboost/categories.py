"""This module reads XGBoost's features, their categories, and the set tests on them.

XGBoost saves the names of categories since 3.1. Before that, only the training table has them.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import Column, Draft, Feature
from ...support.doubles import through_float32
from ...support.errors import DataError, ModelError, OptionError, UnsupportedError, suggestion
from ...support.limits import MAX_FEATURES
from ...support.options import named
from ...support.wording import listing
from ..documents import Document, check_count, count_of, entry, integers, lengths_of, unknown
from ..options import ImportOptions
from ..splits import (
    Vocabulary,
    check_features,
    codes_by_feature,
    first_from_float32,
    last_below_float32,
    refuse_mixing,
    starts_of,
)
from .trees import find_set_tests

_INTEGER_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"), 9))
_CODE_LIMIT = 2**24
_SAVES_ANY_TEXT_SINCE = (3, 4)


def read_features(
    document: Document, booster: Document, draft: Draft, missing: float, options: ImportOptions
) -> tuple[tuple[Feature, ...], list[str]]:
    """Return the features and notes on them, and add the set tests to the draft."""
    learner = document["learner"]
    is_reliable = tuple(document["version"]) >= _SAVES_ANY_TEXT_SINCE
    count = count_of(learner["learner_model_param"], "num_feature", MAX_FEATURES, "features")
    names = entry(learner, "feature_names", list, default=[]) or [f"f{i}" for i in range(count)]
    encoders = booster.get("cats", {}).get("enc", [])
    check_count(len(names), count, "features")
    check_count(len(encoders) or count, count, "features")
    # A sparse matrix leaves out its zeros, and XGBoost takes an absent entry as missing.
    numbers = np.unique(np.array([missing, 0 if options.is_sparse else missing], np.float32))
    # A number is missing if it equals one of those once it is rounded to float32.
    ends = zip(first_from_float32(numbers).tolist(), through_float32(numbers).tolist(), strict=True)
    spans = tuple((low, high) for low, high in ends if not math.isnan(low))
    features = [Feature(Column(name, float32=True), missing_spans=spans) for name in names]
    by_name = {
        index: Vocabulary.of(names[index], labels)
        for index, encoder in enumerate(encoders)
        if (labels := _saved_labels(encoder, names[index], options, is_reliable))
    }
    sets = _listed_codes(booster["trees"][: np.size(draft.roots)], draft)
    check_features(draft.feature[list(sets)], count)
    listed = codes_by_feature(draft.feature, sets)
    for index, labels in _labels_in_data(names, options).items():
        if index in listed and index not in by_name:
            if max(listed[index], default=0) >= len(labels):
                raise DataError(f"the data has fewer categories of {names[index]!r} than the model")
            by_name[index] = Vocabulary.of(names[index], labels)
    by_code = {i: _of_codes(features[i], codes) for i, codes in listed.items() if i not in by_name}
    notes = _check_codes(names, list(by_code), bool(learner.get("feature_names")), options)
    vocabularies = by_name | by_code
    for index, vocabulary in vocabularies.items():
        features[index] = vocabulary.feature

    is_threshold = draft.left >= 0
    is_threshold[list(sets)] = False
    compared = draft.feature[is_threshold]
    refuse_mixing(names, compared, list(vocabularies), "as a number and by category")
    _add_set_tests(draft, sets, by_name, by_code, missing)
    return tuple(features), notes


def _check_codes(
    names: Sequence[str], by_code: list[int], has_names: bool, options: ImportOptions
) -> list[str]:
    """Refuse or note the columns that would be read as codes, unless they are known to be codes.

    A model with column names was fitted on a frame, and its codes then stand for other values.
    """
    cells = options.cells_of(names)
    doubtful = [repr(names[at]) for at in by_code if not _holds_codes(cells[at], options)]
    if not doubtful or options.category_columns is not None:
        return []
    lack = f"the model has only codes for the categories of {listing(doubtful, 4)}"
    remedy = (
        f"give the training frame as {named(options.data_key)}, with {named('category_columns')} "
        "if it has no category types"
    )
    if not has_names:
        return [f"{lack}, so it takes codes: to restore their names, {remedy}"]
    raise UnsupportedError(
        f"{lack}: {remedy}; if your table holds the codes, pass {named('category_columns', '')}",
        options.data_key,
    )


def _holds_codes(cells: Any, options: ImportOptions) -> bool:
    """Say whether a column holds codes. XGBoost takes any plain numbers for codes.

    A file has no types, so its numbers may have been pandas categories. That makes no difference
    only if they are 0, 1, 2 and so on.
    """
    if options.is_sparse or cells is None or cells.dtype.kind not in "biuf":
        return options.is_sparse
    values = sorted(cells.dropna().unique().tolist())
    return options.given is not None or values == list(range(len(values)))


def _add_set_tests(
    draft: Draft,
    sets: dict[int, list[int]],
    by_name: dict[int, Vocabulary],
    by_code: dict[int, Vocabulary],
    missing: float,
) -> None:
    """XGBoost sends listed codes right, and other codes left. An unseen name counts as missing."""
    categories, swapped = {}, []
    for node, keys in sets.items():
        index, missing_left = draft.feature.item(node), draft.missing_left[node]
        vocabulary = by_name.get(index) or by_code[index]
        if index in by_name and float(missing).is_integer():
            # XGBoost compares its missing value with a category's code, too.
            keys = [key for key in keys if key != missing]
            keys += [] if missing_left else [int(missing)]
        categories[node] = vocabulary.codes(keys)
        if index in by_name and not missing_left:
            categories[node] = sorted(set(range(len(vocabulary.keys))) - set(categories[node]))
        else:
            swapped.append(node)
    draft.categories = categories
    draft.swap_children(np.array(swapped, dtype=np.int64))


def _listed_codes(trees: Sequence[Document], draft: Draft) -> dict[int, list[int]]:
    """Return the codes that go right at each set test."""
    wanted = np.flatnonzero(find_set_tests(trees) & (draft.left >= 0))
    if not wanted.size:
        return {}
    counts, totals = lengths_of(trees, "categories_nodes"), lengths_of(trees, "categories")
    nodes = integers(trees, "categories_nodes") + np.repeat(draft.roots, counts)
    firsts = integers(trees, "categories_segments", counts)
    ends = firsts + integers(trees, "categories_sizes", counts)
    codes = integers(trees, "categories")
    is_inside = (firsts >= 0) & (firsts <= ends) & (ends <= np.repeat(totals, counts))
    if not is_inside.all() or (ends - firsts).sum() > len(codes) or (codes < 0).any():
        raise ModelError("a split's categories are out of range")
    if not np.isin(wanted, nodes).all():
        raise ModelError("a split on categories lists none")
    shift, flat = np.repeat(starts_of(totals), counts), codes.tolist()
    places = np.column_stack([nodes, firsts + shift, ends + shift])[np.isin(nodes, wanted)]
    return {node: flat[first:end] for node, first, end in places.tolist()}


def _of_codes(plain: Feature, codes: list[int]) -> Vocabulary:
    """XGBoost rounds a code to float32, and then drops its fraction."""
    codes = [code for code in codes if code < _CODE_LIMIT]
    lows, highs = first_from_float32(codes), last_below_float32(np.add(codes, 1))
    return Vocabulary.of_codes(plain, codes, lows, highs)


def saved_numbers(encoder: Document) -> NDArray[Any]:
    """Read categories that are integers. XGBoost saves unsigned ones as if they were signed."""
    values = integers([encoder], "values")
    if values.size and encoder["type"] not in _INTEGER_TYPES:
        raise unknown("XGBoost category type", encoder["type"])
    return values.astype(_INTEGER_TYPES[encoder["type"]]) if values.size else values


def _saved_labels(
    encoder: Document, name: str, options: ImportOptions, is_reliable: bool
) -> list[Any]:
    """Read a column's categories in the order of their codes. They are integers or UTF-8."""
    if "offsets" not in encoder:
        return list(saved_numbers(encoder).tolist())
    text = integers([encoder], "values").astype(np.uint8).tobytes()
    offsets = integers([encoder], "offsets").tolist()
    if offsets and (offsets[0] or offsets[-1] != len(text) or offsets != sorted(offsets)):
        raise ModelError(f"the category names of {name!r} are damaged")
    if is_reliable or text.isascii():
        return [text[start:end].decode() for start, end in pairwise(offsets)]
    # Older releases count characters where they should count bytes, and so lose the last names.
    for cells in options.data_columns.values():
        labels = _categories_of(cells) if cells.dtype.kind == "O" else []
        if all(isinstance(label, str) for label in labels):
            lengths = list(accumulate(map(len, labels), initial=0))
            if lengths == offsets and "".join(labels).encode().startswith(text):
                return labels
    raise UnsupportedError(
        f"this XGBoost cut short the category names of {name!r}, as they are not ASCII: give the "
        f"whole training table with {named(options.data_key)}, or train with XGBoost 3.4",
        options.data_key,
    )


def _categories_of(cells: Any) -> list[Any]:
    """Return the categories that pandas has, or would choose, for a column."""
    return list(cells.astype("category").cat.categories.tolist())


def _labels_in_data(names: Sequence[str], options: ImportOptions) -> dict[int, list[Any]]:
    """Return the categories of the training table's category columns, by feature.

    A CSV file has no category type, so the user can declare such columns.
    """
    key = "category_columns"
    declared = options.category_columns or ()
    if declared and options.data is None:
        needs = f"needs the training table: give {named(options.data_key)}"
        raise OptionError(f"{named(key)} {needs}", key)
    columns = {at: cells for at, cells in enumerate(options.cells_of(names)) if cells is not None}
    known = [cells.name for cells in columns.values()]
    for name in declared:
        if name not in map(str, known):
            hint = suggestion(name, map(str, known))
            raise OptionError(f"no feature in the data is named {name!r}: {hint}", key)
    return {
        index: _categories_of(cells)
        for index, cells in columns.items()
        if str(cells.name) in declared or cells.dtype.name == "category"
    }
