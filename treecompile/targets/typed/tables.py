"""The tables that the code holds, and the packed form of those that hold numbers.

Packed text holds lists of unsigned 64-bit numbers, and a comma ends each list. A number is in base
26, with its highest digit first. Its last digit is a capital letter, and the others are lower case.
Any other character is ignored. In a table of doubles, the first list has the distinct values, and
the other lists hold positions in it. A value is its bits with the bytes reversed, which makes
whole numbers and float32 values short.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...lowering.program import Program
from ...lowering.sets import CategorySets
from ...lowering.tables import WordTables
from ...model import Column, ColumnType
from .row import Row
from .rules import RuleFunctions

_LINE_LENGTH = 84
_BASE, _MOST_DIGITS = 26, 14


class TextTable(NamedTuple):
    name: str
    summary: str
    rows: list[list[str]]


class NumberTable(NamedTuple):
    name: str
    summary: str
    rows: list[NDArray[Any]]
    is_double: bool
    is_flat: bool
    """A flat table has one row, and the code holds it as a plain array."""

    @property
    def size(self) -> int:
        return sum(len(row) + 1 for row in self.rows)

    def packed_lines(self) -> list[str]:
        rows, ends = self.rows, np.cumsum([len(row) for row in self.rows])
        if self.is_double:
            distinct, positions = np.unique(np.concatenate(rows).view("u8"), return_inverse=True)
            rows, ends = [distinct.byteswap(), positions], np.append(0, ends) + len(distinct)
        text = _pack(np.concatenate([row.astype(np.uint64) for row in rows]), ends)
        return [text[at : at + _LINE_LENGTH] for at in range(0, len(text), _LINE_LENGTH)]


def _pack(numbers: NDArray[np.uint64], ends: NDArray[Any]) -> str:
    letters = np.zeros((len(numbers), _MOST_DIGITS), dtype=np.uint8)
    letters[:, -1] = numbers % _BASE + ord("A")
    lengths, longer = np.ones(len(numbers), dtype=int), np.arange(len(numbers))
    for place in range(2, _MOST_DIGITS + 1):
        longer, numbers = longer[numbers >= _BASE], numbers[numbers >= _BASE] // _BASE
        letters[longer, -place], lengths[longer] = numbers % _BASE + ord("a"), place
    commas = np.append(0, np.cumsum(lengths))[ends]
    return np.insert(letters[letters > 0], commas, ord(",")).tobytes().decode()


def _flat(name: str, summary: str, values: ArrayLike, dtype: type = int) -> NumberTable:
    return _nested(name, summary, [values], dtype)._replace(is_flat=True)


def _nested(name: str, summary: str, rows: Sequence[ArrayLike], dtype: type = float) -> NumberTable:
    arrays: list[NDArray[Any]] = [np.asarray(row, dtype).ravel() for row in rows]
    return NumberTable(name, summary, arrays, dtype is float, is_flat=False)


def column_tables(columns: Sequence[Column]) -> Iterator[TextTable]:
    """Yield the tables in which `encode` looks up a cell."""
    summary = "Each column has its name, its type and then its categories."
    yield TextTable("columns", summary, list(map(_described, columns)))
    if any(column.missing_tokens for column in columns):
        summary = "Each column has its name, and then the texts that mean missing."
        yield TextTable("missing_tokens", summary, [[x.name, *x.missing_tokens] for x in columns])


def _described(column: Column) -> list[str]:
    if column.type is not ColumnType.TEXT:
        return [column.name, column.type]
    return [column.name, "trimmed text" if column.trim else "text", *column.categories]


def formula_tables(program: Program) -> Iterator[NumberTable]:
    """Yield the tables of the lookups, the spans and the head's curves."""
    if dictionaries := program.derivation.dictionaries.values():
        summary = "Each lookup has its keys in ascending order."
        yield _nested("lookup_keys", summary, [each.keys for each in dictionaries])
        summary = "Each list has a value for every key of a lookup, and then one for other keys."
        yield _nested("lookup_values", summary, [x for each in dictionaries for x in each.values.T])
    if program.span_tables:
        rows = [x for spans in program.span_tables.values() for x in _disjoint(spans).T]
        summary = "A feature has three lists: where its spans start and end, and their values."
        yield _nested("span_lists", summary, rows)
    if curves := program.model.computation.curves:
        summary = "A curve has two lists: the x and the y of each knot."
        yield _nested("curve_knots", summary, [knots for curve in curves for knots in curve])


def _disjoint(spans: list[tuple[float, float, float]]) -> NDArray[Any]:
    """Return spans in ascending order that do not overlap. Where they did, the earlier one wins."""
    lows, highs, values = np.array(spans).T
    with np.errstate(over="ignore", under="ignore"):
        starts = np.union1d(lows, np.nextafter(highs[highs < np.inf], np.inf))
        ends = np.append(np.nextafter(starts[1:], -np.inf), np.inf)
    owner = np.full(len(starts), -1)
    for at in reversed(range(len(spans))):
        owner[starts.searchsorted(lows[at]) : starts.searchsorted(highs[at], "right")] = at
    return np.column_stack([starts, ends, values[owner]])[owner >= 0]


def _sets(program: Program, sets: CategorySets, numbers: Sequence[int]) -> Iterator[NumberTable]:
    if numbers:
        members = [sets.members(number, program.model) for number in numbers]
        yield _nested("category_sets", "Each set has its members in ascending order.", members)


def _leaves(values: ArrayLike) -> NumberTable:
    return _flat("leaf_values", "Each leaf has the values that it adds.", values, float)


def rule_tables(program: Program, rules: RuleFunctions) -> Iterator[NumberTable]:
    yield from _sets(program, program.rules.sets, list(rules.long_sets))
    if rules.returns_number:
        yield _leaves(program.model.forest.leaf_values)


def node_tables(program: Program, row: Row, tables: WordTables) -> Iterator[NumberTable]:
    forest, nodes = program.model.forest, tables.nodes
    positions = row.position_of[nodes.feature]
    summary = "A value goes left if it is at most this."
    yield _flat("split_thresholds", summary, nodes.threshold, float)
    summary = "A missing value goes left at 0, and right at 1."
    yield _flat("split_missing", summary, ~nodes.missing_left)
    if tables.needs_walk:
        summary = "Each split has its two children and its feature. Leaves follow the splits."
        yield _flat("split_nodes", summary, np.c_[nodes.left, nodes.right, positions])
    if len(nodes.sets):
        summary = "A split with a set has 1 plus its number. The set's members go left."
        yield _flat("split_sets", summary, nodes.set + 1)
    yield from _sets(program, nodes.sets, range(len(nodes.sets)))
    if tables.needs_walk:
        yield _leaves(nodes.leaves)
    else:  # Every tree gets as many leaves as the largest one, so that an exit's number finds it.
        yield _leaves(nodes.leaves[np.maximum(tables.exits - tables.n_splits, 0)])
    if forest.offsets.any():
        yield _flat("tree_offsets", "Each tree adds to the scores from this one.", forest.offsets)
    if not tables.blocks:
        yield _flat("tree_roots", "Each tree starts at this node.", tables.exits)
        return
    if tables.needs_walk:
        yield _flat("tree_exits", "Each tree has the nodes of its exits, in order.", tables.exits)
    lookups = [splits for _, found in tables.blocks for splits in found]
    counts = np.cumsum([0, *(len(found) for _, found in tables.blocks)])
    summary = "A block has its first tree, the end of its trees, and the same for its masks."
    spans = [(x.start, x.stop, *counts[at : at + 2]) for at, (x, _) in enumerate(tables.blocks)]
    yield _nested("mask_blocks", summary, spans, int)
    summary = "Four numbers name a split, its tree in the block, and the range of its left exits."
    yield _nested("mask_splits", summary, lookups, int)
    summary = "Those splits test this position of the row."
    yield _flat("mask_features", summary, positions[[splits[0, 0] for splits in lookups]])

    def keys(splits: NDArray[Any]) -> ArrayLike:
        if (numbers := np.unique(nodes.set[splits]))[0] < 0:
            return np.unique(nodes.threshold[splits])
        return np.unique(np.concatenate([nodes.sets.members(x, program.model) for x in numbers]))

    summary = "These are the thresholds or the categories that those splits test."
    yield _nested("mask_keys", summary, [keys(splits[:, 0]) for splits in lookups])
