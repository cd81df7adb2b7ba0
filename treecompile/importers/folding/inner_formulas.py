"""The final model's own formulas, such as CatBoost's, are rewritten over the user's columns."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...analysis.formula_text import format_keys
from ...model import Column, ColumnType, Feature, Formula, LookupTable
from ...model.expressions import Expression, call, column_index
from ...model.operations import compute, lookup
from ...support.arrays import Floats
from ...support.errors import UnsupportedError
from .columns import SpecialValues
from .formulas import derive, express
from .inversions import find_inversions
from .tabulation import look_up, tabulate_bins
from .transforms import Preprocessing, Transform

# A lookup table may grow this many times when the steps before it are merged into its keys.
_MAX_GROWTH = 4


def as_outputs(features: Sequence[Feature], preprocessing: Preprocessing) -> list[Feature]:
    """Move the derived features into the preprocessing, and return all features as columns."""
    columns = [each.source for each in features if isinstance(each.source, Column)]
    rewriter, plain = _FormulaRewriter(columns, preprocessing), list(features)
    for at, feature in enumerate(features):
        if isinstance(formula := feature.source, Formula):
            moved = rewriter.rewrite(formula.expression)
            preprocessing.outputs.append(source := derive(preprocessing, moved, owner=formula.name))
            if moved.operation == "lookup":
                old = format_keys(columns, formula.expression.arguments[2:])
                new = format_keys(_for_names(preprocessing), moved.arguments[2:])
                preprocessing.formula_names[source.column] = formula.name.replace(old, new, 1)
            plain[at] = replace(feature, source=feature.column)
    return plain


def _for_names(preprocessing: Preprocessing) -> list[Column]:
    """Describe the user's columns for use in names. As float32, their thresholds print short."""
    return [
        Column(name, ColumnType.TEXT, tuple(texts))
        if (texts := preprocessing.texts.get(at))
        else Column(name, float32=True)
        for at, name in enumerate(preprocessing.names)
    ]


class _FormulaRewriter:
    def __init__(self, columns: Sequence[Column], preprocessing: Preprocessing) -> None:
        self._columns, self._preprocessing = columns, preprocessing
        self._searches: dict[object, tuple[LookupTable, list[Expression]]] = {}
        self._keys: dict[Expression, tuple[Expression, bool]] = {}

    def rewrite(self, term: Any) -> Any:
        if not isinstance(term, Expression):
            return term
        if (index := column_index(term)) is not None:
            return self._column(index)
        if term.operation != "lookup":
            return call(term.operation, *map(self.rewrite, term.arguments))
        arguments: Any = term.arguments
        table, position, *keys = arguments
        if (search := (table, *keys)) not in self._searches:
            self._searches[search] = self._search(table, keys)
        table, keys = self._searches[search]
        return lookup(table, *keys, position=position)

    def _column(self, index: int) -> Expression:
        column, transform = self._columns[index], self._preprocessing.outputs[index].dense()
        if column.type is ColumnType.TEXT:
            codes = np.append(np.arange(len(column.categories)), np.nan)
            transform = look_up(transform, column.categories, codes)
        return express(self._preprocessing, transform)

    def _search(self, table: LookupTable, keys: list[Expression]) -> tuple[LookupTable, Any]:
        """Return a lookup's table and keys, rewritten over the user's columns."""
        listed, rows, terms = table.keys.copy(), np.arange(len(table.keys)), []
        for at, key in enumerate(keys):
            if key not in self._keys:
                self._keys[key] = self._comparison(key) or (self.rewrite(key), False)
            term, is_opposite = self._keys[key]
            listed[:, at] = 1 - listed[:, at] if is_opposite else listed[:, at]
            if column_index(key) is not None and term.operation == "lookup":
                term, listed, rows = _joined(term, at, listed, rows, _MAX_GROWTH * len(table.keys))
            terms.append(term)
        return LookupTable(listed, table.values[np.append(rows, -1)]), terms

    def _comparison(self, key: Expression) -> tuple[Expression, bool] | None:
        """Fold a column's comparison with a number. Also return whether the result is negated."""
        match key:
            case Expression(
                "greater" | "less_equal", (Expression("column", (int(at),)), float(bound))
            ):
                transform = self._preprocessing.outputs[at].dense()
            case _:
                return None
        if transform.is_discrete:
            return None

        def holds(cells: Floats) -> Any:
            return compute(key, {at: transform.apply(cells).astype(np.float64)})

        is_opposite = bool(holds(np.array([math.nan]))[0])
        source, edges = Transform(transform.column), _edges(transform, bound)
        flag = tabulate_bins(
            source, edges, lambda cells: abs(holds(cells) - is_opposite), "compare"
        )
        return express(self._preprocessing, flag), is_opposite


def _edges(transform: Transform, bound: float) -> list[float]:
    """Return the cells at which the transform's result can pass the bound."""
    bounds = np.array([math.nextafter(-bound, -math.inf) if transform.sign < 0 else bound])
    edges = [transform.last_at_most(bounds)]
    if any(find_inversions(transform, bounds, edges[0])):
        raise UnsupportedError(
            "a step is not monotone as computed at a border of one of CatBoost's combinations: "
            "drop the step, which trees do not need, or train with max_ctr_complexity=1"
        )
    for index, operation in enumerate(transform.operations):
        specials = SpecialValues(transform.before(index), operation.specials, are_categories=False)
        edges.append(specials.cell_spans().ravel())
    return [each for each in np.concatenate(edges).tolist() if not math.isnan(each)]


def _joined(term: Any, at: int, listed: Floats, rows: Any, most: int) -> tuple[Any, Floats, Any]:
    """Merge the lookup `term`, which computes key `at` of a table, into that table's keys.

    Return the new key, the table's new keys, and the old row that each new row repeats. Nothing
    changes if the table would grow past `most` rows.
    """
    table, position, *keys = term.arguments
    *results, default = table.values[:, position]
    order = np.argsort(results)
    ends = [np.searchsorted(np.take(results, order), listed[:, at], x) for x in ("left", "right")]
    counts = ends[1] - ends[0]
    if len(keys) > 1 or (listed[:, at] == default).any() or not 0 < counts.sum() <= most:
        return term, listed, rows
    places = np.arange(counts.sum()) + np.repeat(ends[1] - np.cumsum(counts), counts)
    listed = np.repeat(listed, counts, axis=0)
    listed[:, at] = table.keys[order[places], 0]
    return keys[0], listed, np.repeat(rows, counts)
