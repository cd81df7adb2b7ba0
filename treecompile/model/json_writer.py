"""Writing model.json, as docs/model-format.md specifies. The same model gives the same bytes."""

import hashlib
import json
import math
from dataclasses import asdict, fields
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .columns import Column
from .expressions import Expression, Term
from .features import Feature
from .forest import NONE, Forest
from .head_json import write_head
from .lookups import LookupTable
from .unused import without_unused_categories

if TYPE_CHECKING:
    from .model import Model

FORMAT = "treecompile"
VERSION = 2
COLUMN_KEYS = tuple(each.name for each in fields(Column))

_spaced = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
_compact = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


def to_json(model: "Model") -> str:
    source = asdict(model.source)
    for key in "threshold_changed", "weighted":
        if not source[key]:
            del source[key]
    about = {"format": FORMAT, "version": VERSION, "source": source}
    about |= {} if model.positive_class is None else {"positive_class": model.positive_class}
    entries = [*_entries(about), *_outline(model), _list("trees", _trees(model.forest))]
    return "{\n" + ",\n".join(entries) + "\n}\n"


def fingerprint(model: "Model") -> str:
    """Return a short hash of the model. Its source and its node statistics do not count."""
    forest, splits = model.forest, model.forest.splits
    numbers = forest.category_set[splits]
    sets = [forest.category_sets[number] for number in numbers[numbers != NONE].tolist()]
    digest = hashlib.sha256("".join([*_outline(model), _compact(sets)]).encode())
    thresholds = np.where(numbers == NONE, forest.threshold[splits], np.nan)
    tests = forest.feature, thresholds, forest.missing_left[splits]
    for array in *tests, forest.leaf_values, forest.offsets:
        digest.update(array.astype("<f8").tobytes())
    return digest.hexdigest()[:12]


def _outline(model: "Model") -> list[str]:
    """Write the entries that stand between the source and the trees."""
    model = without_unused_categories(model)
    summary = {
        "targets": model.targets,
        "classes": model.classes,
        "base": [float(value) for value in model.base],
        "divisor": model.divisor,
        "head": write_head(model.head),
    }
    entries = [*_entries(summary), _list("columns", [_spaced(_column(x)) for x in model.columns])]
    if tables := {table: number for number, table in enumerate(model.lookup_tables)}:
        entries.append(_list("lookups", list(map(_lookup_table, tables))))
    features = [_spaced(_feature(*each, tables)) for each in enumerate(model.features)]
    return [*entries, _list("features", features)]


def _entries(values: dict[str, Any]) -> list[str]:
    return [f'  "{key}": {_spaced(value)}' for key, value in values.items()]


def _list(key: str, items: list[str]) -> str:
    return f'  "{key}": [\n    ' + ",\n    ".join(items) + "\n  ]"


def _column(column: Column) -> dict[str, Any]:
    optional = vars(column) | {"seen": column.seen and vars(column.seen)}
    return {"name": column.name} | {key: optional[key] for key in COLUMN_KEYS if optional[key]}


def _lookup_table(table: LookupTable) -> str:
    """Write a table as one list for each key and each value, with null for NaN."""

    def listed(numbers: NDArray[Any]) -> Any:
        if np.isfinite(numbers).all() and not np.signbit(numbers[numbers == 0]).any():
            return _briefly(numbers)
        return [None if math.isnan(each) else _number(each) for each in numbers.tolist()]

    keys, values = (list(map(listed, each.T)) for each in (table.keys, table.values[:-1]))
    return _compact({"keys": keys, "values": values, "default": listed(table.values[-1])})


def _feature(index: int, feature: Feature, tables: dict[LookupTable, int]) -> dict[str, Any]:
    source: dict[str, Any] = {"column": index}
    if not isinstance(feature.source, Column):
        source = {"name": feature.name, "formula": _expression(feature.source.expression, tables)}
    optional = {
        "categories": feature.number_categories,
        "spans": [list(map(_number, span)) for span in feature.spans],
        "missing_spans": [list(map(_number, span)) for span in feature.missing_spans],
    }
    return source | {key: value for key, value in optional.items() if value}


def _expression(term: Term, tables: dict[LookupTable, int]) -> Any:
    if isinstance(term, Expression):
        return [term.operation, *(_expression(each, tables) for each in term.arguments)]
    if isinstance(term, LookupTable):
        return tables[term]
    return _number(term) if isinstance(term, float) else term


def _number(value: float) -> float | str:
    """Strict JSON has no infinities, so they are written "inf" and "-inf"."""
    return float(value) if math.isfinite(value) else str(float(value))


def _trees(forest: Forest) -> list[str]:
    thresholds, sets = forest.threshold[forest.splits], forest.category_set[forest.splits]
    tests = thresholds.tolist()
    for index in np.flatnonzero(~np.isfinite(thresholds)).tolist():
        is_set = sets[index] != NONE
        tests[index] = forest.category_sets[sets[index]] if is_set else _number(tests[index])

    leaf_starts = np.append(forest.first_leaves, forest.n_leaves)
    split_starts = forest.starts - leaf_starts
    columns = {
        "feature": (forest.feature.tolist(), forest.starts),
        "test": (tests, split_starts),
        "missing_left": (_briefly(forest.missing_left[forest.splits]), split_starts),
        "leaves": (forest.leaf_values.ravel().tolist(), leaf_starts * forest.width),
    }
    for name, column in forest.stats.arrays().items():
        columns[name] = (_briefly(column), forest.starts)

    trees = [[f'{{\n      "offset": {offset}'] for offset in forest.offsets.tolist()]
    for name, (values, starts) in columns.items():
        for lines, (start, end) in zip(trees, pairwise(starts.tolist()), strict=True):
            lines.append(f'      "{name}": {_compact(values[start:end])}')
    return [",\n".join(lines) + "\n    }" for lines in trees]


def _briefly(column: NDArray[Any]) -> Any:
    """Convert an array to a list, of integers if it holds only flags or whole numbers."""
    is_whole = ((column % 1 == 0) & (np.abs(column) < 2**53)).all()
    return (column.astype(np.int64) if is_whole else column).tolist()
