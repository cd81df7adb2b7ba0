"""A few probe rows and their answers, with which a device can check itself."""

from dataclasses import dataclass

import numpy as np

from ....analysis.probes import probe_rows
from ....analysis.regions import Regions
from ....model import Model
from ....model.evaluate import find_leaves
from ....model.intervals import Interval
from ....support.arrays import Bools, Floats, Ints
from ....support.doubles import to_float32
from .bit_tables import BitTable
from .keys import FloatKeys, IntegerKeys
from .leaves import float_bits

_ROWS = 8
_CANDIDATES = 256
_EPSILON = float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class SelfTest:
    n_rows: int
    tables: list[BitTable]


def pack_self_test(model: Model, whole_numbers: range | None) -> SelfTest:
    regions = Regions(model.forest, model.features, whole_numbers=whole_numbers)
    rows = probe_rows(regions, _CANDIDATES)
    rows = rows if whole_numbers else to_float32(rows)
    rounding = (model.forest.n_trees + 4) * _EPSILON * model.largest_sums().max() / model.divisor
    is_clear = _has_clear_label(model, Interval.around(model.scores(rows), rounding))
    rows = _most_varied(model, rows[is_clear] if is_clear.any() else rows)
    scores = model.scores(rows)
    lowest, highest = _output_range(model, Interval.around(scores, rounding))
    if whole_numbers:
        inputs = IntegerKeys(whole_numbers).of(np.nan_to_num(rows, nan=-np.inf))
    else:
        inputs = float_bits(rows)
    tables = [
        BitTable("probes", {"probe_value": inputs.ravel()}),
        BitTable("answers", {"answer_lowest": lowest.ravel(), "answer_highest": highest.ravel()}),
    ]
    if model.classes:
        tables.append(BitTable("answer_classes", {"answer_class": model.class_indices(scores)}))
    return SelfTest(len(rows), tables)


def _has_clear_label(model: Model, scores: Interval) -> Bools:
    """Mark the rows in which only one class can win."""
    if not model.classes:
        return np.ones(len(scores.low), dtype=bool)
    low, high = model.computation.rival_range(scores, _EPSILON)
    return np.asarray((high >= low.max(axis=1, keepdims=True)).sum(axis=1) == 1)


def _most_varied(model: Model, rows: Floats) -> Floats:
    """Choose rows greedily, so that each reaches the most leaves that the earlier rows did not."""
    leaves = find_leaves(model.forest, model.features, rows)
    is_new = np.ones(model.forest.n_nodes, dtype=bool)
    chosen: list[int] = []
    while len(chosen) < _ROWS and (gains := is_new[leaves].sum(axis=1)).any():
        chosen.append(int(gains.argmax()))
        is_new[leaves[chosen[-1]]] = False
    return rows[chosen]


def _output_range(model: Model, scores: Interval) -> tuple[Ints, Ints]:
    """Return the keys between which each output must lie."""
    lowest, highest = model.computation.output_range(scores, 2 * _EPSILON)
    slack = 8 * _EPSILON if model.classes else float(np.finfo(np.float32).tiny)
    lowest = lowest * (1 - 16 * _EPSILON * np.sign(lowest)) - slack
    highest = highest * (1 + 16 * _EPSILON * np.sign(highest)) + slack
    keys = FloatKeys()
    return keys.of(to_float32(lowest)), keys.of(to_float32(highest))
