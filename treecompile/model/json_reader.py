"""Reading model.json, trusting nothing in it."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from itertools import chain
from typing import Any

import numpy as np

from .arrays import Floats, Ints
from .errors import ModelError, one_of
from .features import Feature, Kind, Span
from .forest import NONE, Forest, Stats
from .json_writer import FORMAT, VERSION
from .limits import MAX_NODES, check_limit
from .links import Link
from .model import Model, Source

_INFINITIES = {"inf": np.inf, "-inf": -np.inf}
_TYPE_NAMES = {
    bool: "true or false",
    int: "whole numbers",
    float: "numbers",
    str: "text",
    list: "lists",
    dict: "objects",
}

Document = Mapping[str, Any]


def is_model_json(document: object) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT


def from_json(document: Document) -> Model:
    """The model that a parsed model.json describes."""
    version = _entry(document, "version", int)
    if version != VERSION:
        raise ModelError(
            f"the model has format version {version}, and this treecompile reads version "
            f"{VERSION}: upgrade treecompile"
        )
    source = _entry(document, "source", dict)
    try:
        return Model(
            features=tuple(map(_feature, _items(document, "features", dict))),
            forest=_forest(_items(document, "trees", dict)),
            base=tuple(map(float, _items(document, "base", int, float))),
            classes=_items(document, "classes", bool, int, float, str),
            link=one_of(Link, _entry(document, "link", str), "link", ModelError),
            divisor=int(np.int32(_entry(document, "divisor", int))),
            cutoff=float(_entry(document, "cutoff", int, float, default=0)),
            second_wins_tie=_entry(document, "second_wins_tie", bool, default=False),
            targets=_items(document, "targets", str),
            source=Source(
                name=_entry(source, "name", str),
                float32_inputs=_entry(source, "float32_inputs", bool),
                float32_sums=_entry(source, "float32_sums", bool),
                notes=_items(source, "notes", str),
            ),
        )
    except OverflowError as error:
        raise ModelError("a number in the model is too large") from error


def _feature(entry: Document) -> Feature:
    return Feature(
        name=_entry(entry, "name", str),
        kind=one_of(Kind, _entry(entry, "kind", str), "kind", ModelError),
        categories=_items(entry, "categories", int, float, str, default=[]),
        spans=_spans(entry, "spans"),
        missing_spans=_spans(entry, "missing_spans"),
        missing_texts=_items(entry, "missing_texts", str, default=[]),
        trim=_entry(entry, "trim", bool, default=False),
    )


def _spans(entry: Document, key: str) -> tuple[Span, ...]:
    spans = _items(entry, key, list, default=[])
    if any(len(span) != 2 for span in spans):
        raise ModelError(f"{key!r} must hold pairs of numbers")
    return tuple((_bound(low, key), _bound(high, key)) for low, high in spans)


def _bound(value: Any, key: str) -> float:
    if isinstance(value, str) and value in _INFINITIES:
        return _INFINITIES[value]
    _check_types([value], key, (int, float))
    return float(value)


def _forest(trees: tuple[Document, ...]) -> Forest:
    sizes = np.array([len(_entry(tree, "feature", list)) for tree in trees], dtype=np.int64)
    check_limit(int(sizes.sum()), MAX_NODES, "nodes")
    if not trees or not sizes.all():
        raise ModelError("the model has no trees, or an empty one")
    feature = np.array(_column(trees, "feature", sizes, int), dtype=np.int64)
    if feature.min() < NONE:
        raise ModelError("a split tests a feature that the model does not have")
    starts = np.concatenate([[0], np.cumsum(sizes)])
    splits = np.flatnonzero(feature != NONE)
    split_counts = np.diff(np.searchsorted(splits, starts))
    leaf_counts = sizes - split_counts
    width = max(len(_entry(trees[0], "leaves", list)) // max(leaf_counts[0], 1), 1)

    threshold = np.full(len(feature), np.nan)
    category_set = np.full(len(feature), NONE)
    missing_left = np.zeros(len(feature), dtype=bool)
    tests = _column(trees, "test", split_counts, int, float, str, list)
    threshold[splits], category_set[splits], category_sets = _tests(tests)
    missing_left[splits] = _flags(_column(trees, "missing_left", split_counts, int), "missing_left")
    leaves = _column(trees, "leaves", leaf_counts * width, int, float)
    return Forest(
        feature=feature,
        threshold=threshold,
        category_set=category_set,
        missing_left=missing_left,
        category_sets=category_sets,
        leaf_values=np.array(leaves, dtype=np.float64).reshape(-1, width),
        starts=starts,
        offsets=np.array([_entry(tree, "offset", int) for tree in trees], dtype=np.int64),
        stats=_stats(trees, sizes),
    )


def _tests(tests: list[Any]) -> tuple[Floats, Ints, tuple[tuple[int, ...], ...]]:
    """Each split's threshold and set number, and the distinct sets."""
    set_numbers: dict[tuple[int, ...], int] = {}
    category_set = np.full(len(tests), NONE)
    for index in [index for index, test in enumerate(tests) if type(test) is not float]:
        if isinstance(tests[index], list):
            _check_types(tests[index], "test", (int,))
            codes = tuple(sorted(set(tests[index])))
            category_set[index] = set_numbers.setdefault(codes, len(set_numbers))
            tests[index] = np.nan
        else:
            tests[index] = _bound(tests[index], "test")
    return np.array(tests, dtype=np.float64), category_set, tuple(set_numbers)


def _stats(trees: tuple[Document, ...], sizes: Ints) -> Stats:
    columns: dict[str, Any] = {
        each.name: np.array(_column(trees, each.name, sizes, int, float), dtype=np.float64)
        for each in fields(Stats)
        if each.name in trees[0]
    }
    if "chained" in columns:
        columns["chained"] = _flags(columns["chained"], "chained")
    return Stats(**columns)


def _flags(values: Any, key: str) -> Any:
    flags = np.array(values, dtype=np.float64)
    if ((flags != 0) & (flags != 1)).any():
        raise ModelError(f"{key!r} must hold only 0 and 1")
    return flags.astype(bool)


def _column(trees: tuple[Document, ...], key: str, lengths: Ints, *types: type) -> list[Any]:
    """One list of every tree, joined, once each is known to be as long as it should."""
    parts = [_entry(tree, key, list) for tree in trees]
    for number, (part, length) in enumerate(zip(parts, lengths.tolist(), strict=True)):
        if len(part) != length:
            raise ModelError(f"tree {number} has {len(part)} entries in {key!r}, not {length}")
    column = list(chain.from_iterable(parts))
    _check_types(column, key, types)
    return column


def _entry(document: Document, key: str, *types: type, default: object = None) -> Any:
    if key not in document and default is None:
        raise ModelError(f"the model lacks {key!r}")
    value = document.get(key, default)
    _check_types([value], key, types)
    return value


def _items(document: Document, key: str, *types: type, default: object = None) -> tuple[Any, ...]:
    items = _entry(document, key, list, default=default)
    _check_types(items, key, types)
    return tuple(items)


def _check_types(values: Iterable[object], key: str, types: tuple[type, ...]) -> None:
    if not set(map(type, values)) <= set(types):
        raise ModelError(f"{key!r} must hold {' or '.join(_TYPE_NAMES[each] for each in types)}")
