"""Reading model.json, trusting nothing in it."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import chain
from typing import Any

import numpy as np

from ..support.arrays import Floats, Ints
from ..support.errors import ModelError
from ..support.limits import MAX_NODES, check_limit
from .columns import Column, ColumnType, Seen
from .documents import Document, as_number, check_types, entry, items, require_known
from .features import Feature, Formula, Span
from .forest import NONE, Forest, Stats
from .head_json import read_divisor, read_head
from .json_formulas import read_formula, read_lookup_table
from .json_writer import COLUMN_KEYS, FORMAT, VERSION
from .lookups import LookupTable
from .migration import from_version_1
from .model import Model, Source

_STATS = [each.name for each in fields(Stats)]
_KEYS = """format version source positive_class targets classes base divisor head columns lookups
features trees"""


def is_model_json(document: object) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT


def from_json(document: Document) -> Model:
    """Make the model that a parsed model.json describes."""
    version = entry(document, "version", int)
    if version == 1:
        document = from_version_1(document)
    elif version != VERSION:
        raise ModelError(
            f"the model has format version {version}, and this treecompile reads up to version "
            f"{VERSION}: upgrade treecompile"
        )
    require_known("key", document, _KEYS.split())
    source = entry(document, "source", dict)
    try:
        columns = list(map(_column, items(document, "columns", dict)))
        tables = list(map(read_lookup_table, items(document, "lookups", dict, default=[])))
        features = items(document, "features", dict)
        if len(features) < len(columns):
            raise ModelError("the model has a column without a feature")
        return Model(
            features=tuple(_feature(each, at, columns, tables) for at, each in enumerate(features)),
            forest=_forest(items(document, "trees", dict)),
            base=tuple(map(float, items(document, "base", int, float))),
            classes=items(document, "classes", bool, int, float, str),
            head=read_head(entry(document, "head", dict)),
            divisor=read_divisor(document),
            targets=items(document, "targets", str),
            positive_class=entry(document, "positive_class", int)
            if "positive_class" in document
            else None,
            source=Source(
                name=entry(source, "name", str),
                float32_sums=entry(source, "float32_sums", bool),
                notes=items(source, "notes", str),
                threshold_changed=entry(source, "threshold_changed", bool, default=False),
                weighted=entry(source, "weighted", bool, default=False),
            ),
        )
    except OverflowError as error:
        raise ModelError("a number in the model is too large") from error


def _column(document: Document) -> Column:
    require_known("key", document, COLUMN_KEYS)
    require_known("column type", [type := entry(document, "type", str)], ColumnType)
    seen = entry(document, "seen", dict, default={})
    return Column(
        name=entry(document, "name", str),
        type=ColumnType(type),
        categories=items(document, "categories", str, default=[]),
        missing_tokens=items(document, "missing_tokens", str, default=[]),
        trim=entry(document, "trim", bool, default=False),
        float32=entry(document, "float32", bool, default=False),
        seen=_seen(seen) if seen else None,
        hashed=entry(document, "hashed", bool, default=False),
        date_order=entry(document, "date_order", str, default=""),
    )


def _seen(document: Document) -> Seen:
    lowest, highest = (float(entry(document, key, int, float)) for key in ("lowest", "highest"))
    return Seen(lowest, highest, entry(document, "unit", str, default=""))


def _feature(
    document: Document, position: int, columns: Sequence[Column], tables: Sequence[LookupTable]
) -> Feature:
    is_column = position < len(columns)
    own_keys = ["column"] if is_column else ["name", "formula"]
    require_known("key", document, [*own_keys, "categories", "spans", "missing_spans"])
    source: Column | Formula
    if not is_column:
        formula = read_formula(entry(document, "formula", list), tables)
        source = Formula(entry(document, "name", str), formula)
    elif entry(document, "column", int) == position:
        source = columns[position]
    else:
        raise ModelError(f"feature {position} must be that of column {position}")
    return Feature(
        source,
        number_categories=items(document, "categories", int, float, default=[]),
        spans=_spans(document, "spans"),
        missing_spans=_spans(document, "missing_spans"),
    )


def _spans(document: Document, key: str) -> tuple[Span, ...]:
    spans = items(document, key, list, default=[])
    if any(len(span) != 2 for span in spans):
        raise ModelError(f"{key!r} must hold pairs of numbers")
    return tuple((as_number(low, key), as_number(high, key)) for low, high in spans)


def _forest(trees: tuple[Document, ...]) -> Forest:
    keys = ["offset", "feature", "test", "missing_left", "leaves", *_STATS]
    require_known("key", chain.from_iterable(trees), keys)
    sizes = np.array([len(entry(tree, "feature", list)) for tree in trees], dtype=np.int64)
    check_limit(int(sizes.sum()), MAX_NODES, "nodes")
    if not trees or not sizes.all():
        raise ModelError("the model has no trees, or an empty one")
    feature = np.array(_joined(trees, "feature", sizes, int), dtype=np.int64)
    if feature.min() < NONE:
        raise ModelError("a split tests a feature that the model does not have")
    starts = np.concatenate([[0], np.cumsum(sizes)])
    splits = np.flatnonzero(feature != NONE)
    split_counts = np.diff(np.searchsorted(splits, starts))
    leaf_counts = sizes - split_counts
    width = max(len(entry(trees[0], "leaves", list)) // max(leaf_counts[0], 1), 1)

    threshold = np.full(len(feature), np.nan)
    category_set = np.full(len(feature), NONE)
    missing_left = np.zeros(len(feature), dtype=bool)
    tests = _joined(trees, "test", split_counts, int, float, str, list)
    threshold[splits], category_set[splits], category_sets = _tests(tests)
    missing_left[splits] = _flags(_joined(trees, "missing_left", split_counts, int), "missing_left")
    leaves = _joined(trees, "leaves", leaf_counts * width, int, float)
    return Forest(
        feature=feature,
        threshold=threshold,
        category_set=category_set,
        missing_left=missing_left,
        category_sets=category_sets,
        leaf_values=np.array(leaves, dtype=np.float64).reshape(-1, width),
        starts=starts,
        offsets=np.array([entry(tree, "offset", int) for tree in trees], dtype=np.int64),
        stats=_stats(trees, sizes),
    )


def _tests(tests: list[Any]) -> tuple[Floats, Ints, tuple[tuple[int, ...], ...]]:
    """Return each split's threshold and set number, and the distinct sets."""
    set_numbers: dict[tuple[int, ...], int] = {}
    category_set = np.full(len(tests), NONE)
    for index in [index for index, test in enumerate(tests) if type(test) is not float]:
        if isinstance(tests[index], list):
            check_types(tests[index], "test", (int,))
            codes = tuple(sorted(set(tests[index])))
            category_set[index] = set_numbers.setdefault(codes, len(set_numbers))
            tests[index] = np.nan
        else:
            tests[index] = as_number(tests[index], "test")
    return np.array(tests, dtype=np.float64), category_set, tuple(set_numbers)


def _stats(trees: tuple[Document, ...], sizes: Ints) -> Stats:
    columns: dict[str, Any] = {
        name: np.array(_joined(trees, name, sizes, int, float), dtype=np.float64)
        for name in _STATS
        if name in trees[0]
    }
    if "chained" in columns:
        columns["chained"] = _flags(columns["chained"], "chained")
    return Stats(**columns)


def _flags(values: Any, key: str) -> Any:
    flags = np.array(values, dtype=np.float64)
    if ((flags != 0) & (flags != 1)).any():
        raise ModelError(f"{key!r} must hold only 0 and 1")
    return flags.astype(bool)


def _joined(trees: tuple[Document, ...], key: str, lengths: Ints, *types: type) -> list[Any]:
    """Check the length of each tree's list under `key`, and join those lists."""
    parts = [entry(tree, key, list) for tree in trees]
    for number, (part, length) in enumerate(zip(parts, lengths.tolist(), strict=True)):
        if len(part) != length:
            raise ModelError(f"tree {number} has {len(part)} entries in {key!r}, not {length}")
    column = list(chain.from_iterable(parts))
    check_types(column, key, types)
    return column
