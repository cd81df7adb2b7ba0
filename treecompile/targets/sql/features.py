"""The features, each computed once from the columns, and the splits' tests on them."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from ...lowering.conditions import OPPOSITE, Comparison, SplitTest, shortest_literals
from ...lowering.layout import Layout
from ...lowering.program import Program
from ...lowering.sets import CategorySets
from ...model import NONE, Column, ColumnType, Feature, Formula
from .cell import Cell, Check
from .column_types import DeclaredType, TypeFamily
from .dates import compare_date, read_date
from .dialect import SqlDialect
from .formulas import FormulaBuilder
from .nodes import NULL, DoubleStyle, Identifier, Literal, Node, Pattern, case, infix, search
from .reading import ColumnReading, read_column
from .sets import SetTests
from .stages import Stages

_ON_SETS = {Comparison.IN, Comparison.NOT_IN, Comparison.ALWAYS, Comparison.NEVER}
_FEW_SETS = 16
_SHORT_NUMBER = 10  # characters
_MOST_UNITS = 1e12  # up to here, doubles lie far closer together than a column's values


class FeatureTests:
    """Defines the stages that compute the features, and builds the splits' tests on them."""

    def __init__(
        self,
        program: Program,
        columns: Mapping[int, Node],
        types: Sequence[DeclaredType],
        stages: Stages,
    ) -> None:
        """Take each used column's SQL from `columns`, by the column's position."""
        self.features, forest = program.model.features, program.model.forest
        self.stages = stages
        self.dialect = dialect = stages.dialect
        self.is_readable = program.layout is Layout.READABLE
        self._style = DoubleStyle.SHORT if self.is_readable else DoubleStyle.OPERAND
        self._tests: dict[tuple[object, ...], Node] = {}

        sources = {index: self.features[index].source for index in forest.used_features}
        formulas = {index: each for index, each in sources.items() if isinstance(each, Formula)}
        self._values: dict[int, Node] = {}
        readings: dict[int, ColumnReading] = {}
        self.checks: list[Check] = []
        """The type checks that the statement must make on each row."""
        for index, x in columns.items():
            column = program.model.columns[index]
            if column.type is ColumnType.DATE or types[index].family is TypeFamily.DATE:
                cell = Cell(column, x, types[index], dialect)
                self._values[index] = read_date(cell, self._name(index), stages)
                self.checks += cell.checks
                continue
            reading = readings[index] = read_column(program.model, index, x, types[index], dialect)
            self.checks += reading.checks
            self._values[index] = stages.define(self._name(index), reading.value, reading.sql_type)
        builder = FormulaBuilder(program, stages, self._values, readings)
        self._values |= builder.formulas({index: self._name(index) for index in formulas})

        stages.begin("spans")
        for index in program.span_tables:
            value = self._read_spans(self.features[index], self._values[index])
            self._values[index] = stages.define(self._name(index), value)

        self._is_null = {index: infix("IS", x, NULL) for index, x in self._values.items()}
        self._places = {
            index: types[index].scale or 0
            for index in columns
            if _has_fixed_places(types[index], dialect) and index not in program.span_tables
        }
        self.has_long_thresholds = False
        """Whether the source's rounding to float32 has made a test hard to read."""

        stages.begin("categories")
        self._sets: dict[int, SetTests] = {}
        sets = CategorySets(forest)
        for index, own in groupby(zip(sets.features, sets.codes, strict=True), itemgetter(0)):
            feature = self.features[index]
            literals = readings[index].literals if index in readings else ()
            literals = literals or [[Literal(float(x), self._style)] for x in feature.categories]
            # Text that is read by a subquery is a join already, so a few more do no harm.
            may_join = dialect.plan.exact_is_subquery and feature.type is ColumnType.TEXT
            may_join &= len(sets) <= _FEW_SETS
            self._sets[index] = SetTests(self._values[index], literals, stages, may_join)
            if not self.is_readable and not stages.is_inline:
                self._sets[index].prepare(index + 1, (codes for _, codes in own))

    def test(self, test: SplitTest, sets: Sequence[tuple[int, ...]]) -> Node:
        """Build a split's test. Equal tests are one object, so the writer formats each once."""
        index, comparison, threshold, number, missing = test
        codes = () if number == NONE else sets[number]
        key = index, comparison, codes or threshold, missing
        if key not in self._tests:
            if comparison not in _ON_SETS:
                self._tests[key] = self._compare(index, comparison, threshold, missing)
            else:
                on_sets = self._sets.get(index) or SetTests(self._values[index], (), self.stages)
                is_in = comparison in (Comparison.IN, Comparison.NEVER)
                self._tests[key] = on_sets.test(codes, is_in, bool(missing))
        return self._tests[key]

    def _compare(
        self, index: int, comparison: Comparison, threshold: float, missing: bool | None
    ) -> Node:
        x, source = self._values[index], self.features[index].source
        is_below = comparison in (Comparison.AT_MOST, Comparison.BELOW)
        if self.features[index].type is ColumnType.DATE:
            is_strict = comparison in (Comparison.BELOW, Comparison.AT_LEAST)
            last = math.nextafter(threshold, -math.inf) if is_strict else threshold
            node = compare_date(x, last, is_below, self.dialect)
            return infix("OR", node, self._is_null[index]) if missing else node
        if index in self._places:
            threshold = _between_values(comparison, threshold, self._places[index])
        if isinstance(source, Column) and source.float32 and not self.has_long_thresholds:
            self.has_long_thresholds = len(repr(threshold)) > _SHORT_NUMBER
        # An expression reads the column at each test. NaN is below no number, just as NULL is not.
        if isinstance(x, Pattern) and (is_below or missing is None):
            x = x.without(self.dialect.operations.nan_to_null, self.dialect.reading.number_or_null)
        node = infix(comparison, x, Literal(threshold, self._style))
        return infix("OR", node, self._is_null[index]) if missing else node

    def _name(self, index: int) -> Identifier:
        if not self.is_readable:
            return Identifier(f"x{index + 1}")
        name = self.features[index].name
        return Identifier(f"{name}_value" if name in self.stages.names else name, is_quoted=True)

    def _read_spans(self, feature: Feature, x: Node) -> Node:
        """Replace a number in a span with its category, or with NULL if it means missing."""
        ends, items = [-math.inf], []
        for (low, high), value in zip(feature.spans, feature.category_values, strict=False):
            if (below := math.nextafter(low, -math.inf)) > ends[-1]:
                ends.append(below)
                items.append(x)
            ends.append(high)
            items.append(Literal(float(value), DoubleStyle.OPERAND))
        bounds = self._at_most(x, ends[1:])
        if ends[-1] == math.inf:
            bounds[-1] = infix("IS NOT", x, NULL)
        read = search(bounds, [*items, x])
        tests = [self._within(x, float(low), float(high)) for low, high in feature.missing_spans]
        return case([(infix("OR", *tests), NULL)], read) if tests else read

    def _within(self, x: Node, low: float, high: float) -> Node:
        if low == high and math.isfinite(low):
            return infix("=", x, Literal(low, self._style))
        above = [] if low == -math.inf else self._at_most(x, [math.nextafter(low, -math.inf)], True)
        below = [] if high == math.inf and above else self._at_most(x, [high])
        return infix("AND", *above, *below)

    def _at_most(self, x: Node, ends: list[float], is_negated: bool = False) -> list[Node]:
        numbers, is_strict = shortest_literals(np.array(ends, dtype=np.float64))
        operators = [Comparison.BELOW if each else Comparison.AT_MOST for each in is_strict]
        return [
            infix(OPPOSITE[operator] if is_negated else operator, x, Literal(end, self._style))
            for operator, end in zip(operators, numbers.tolist(), strict=True)
        ]


def _has_fixed_places(type: DeclaredType, dialect: SqlDialect) -> bool:
    is_trusted = type.is_enforced or dialect.reading.enforces_types
    has_scale = type.family is TypeFamily.DECIMAL and type.scale is not None
    return is_trusted and (has_scale or type.family is TypeFamily.INTEGER)


def _between_values(comparison: Comparison, threshold: float, places: int) -> float:
    """Find a short threshold that splits numbers of so many decimal places in the same way."""
    unit = 10**places
    if len(repr(threshold)) <= _SHORT_NUMBER or max(abs(threshold), 1) * unit > _MOST_UNITS:
        return threshold
    is_strict = comparison in (Comparison.BELOW, Comparison.AT_LEAST)
    highest = math.nextafter(threshold, -math.inf) if is_strict else threshold
    units = round(threshold * unit)
    return float((2 * units + (1 if units / unit <= highest else -1)) / (2 * unit))
