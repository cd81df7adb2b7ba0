"""Looking a value up by its position in a list of literals, with no join to reorder the rows."""

from collections import Counter
from collections.abc import Sequence

from ...model import Label
from .dialect import SqlDialect
from .nodes import DoubleStyle, Literal, Node, apply, case, compact, infix, search

_FEW_VALUES = 16  # up to here, a CASE is about as fast as an array, and easier to read
_LONG_TEXT = 30  # such as a rule, which gets a line of its own
_FEW_BESIDE = 3
_GROUP = 8  # how many values one CASE or one line takes, at the least


def look_up(position: Node, values: Sequence[Label], dialect: SqlDialect, beside: int = 0) -> Node:
    """Build a search for the value at a position, counted from 1.

    `beside` is the number of other lookups in the query. The more there are, the longer their
    lines, so that together they take about half a line for each position and do not bury the rules.
    """
    size = max(_GROUP, 2 * beside + 2)
    ends = [at for at in range(1, len(values)) if values[at - 1] != values[at]]
    is_long = any(isinstance(each, str) and len(each) > _LONG_TEXT for each in values)
    if not ends or 2 * len(ends) + 2 < min(len(values), size + 1):
        runs = [(_at_most(position, end), _result(values[end - 1])) for end in ends]
        return compact(
            case(runs, Literal(values[-1])),
            0 if len(runs) < 3 and len(values) < _GROUP else size // 2,
        )
    has_repeats = len(set(values)) < len(values)
    if has_repeats and len(values) <= _GROUP and beside <= _FEW_BESIDE and not is_long:
        return _by_equality(position, values, 0, per_line=0)
    is_array = dialect.operations.pick is not None and len(values) > _FEW_VALUES
    if len(values) <= 2 * size and not is_array:
        return _by_equality(position, values, 0, 1 if is_long else max(size // 2, 2 * beside - 2))

    firsts = range(0, len(values), dialect.limits.array if is_array else size)
    groups = [
        _by_array(position, values[first : first + firsts.step], first, size, dialect)
        if is_array
        else _by_equality(position, values[first : first + size], first, 1 if is_long else size)
        for first in firsts
    ]
    if len(groups) == 1:
        return groups[0]
    return compact(search([_at_most(position, end) for end in firsts[1:]], groups, _GROUP), 1)


def _by_equality(position: Node, values: Sequence[Label], skipped: int, per_line: int) -> Node:
    """Build a CASE on the position. Its ELSE has the commonest value, and sets the type."""
    ((commonest, _),) = Counter(reversed(values)).most_common(1)
    numbered = enumerate(values, skipped + 1)
    branches = [(Literal(at), _result(value)) for at, value in numbered if value != commonest]
    return compact(case(branches, Literal(commonest), of=position), per_line)


def _by_array(
    position: Node, values: Sequence[Label], skipped: int, per_line: int, dialect: SqlDialect
) -> Node:
    """Index an array literal. Its first item sets the type."""
    items = [Literal(values[0]), *(Literal(each, DoubleStyle.OPERAND) for each in values[1:])]
    lines = [infix(",", *items[at : at + per_line]) for at in range(0, len(items), per_line)]
    index = infix("-", position, Literal(skipped)) if skipped else position
    return apply(dialect.operations.pick, index, items=lines)


def _at_most(position: Node, end: int) -> Node:
    return infix("<=", position, Literal(end))


def _result(value: Label) -> Literal:
    return Literal(value, DoubleStyle.SHORT_RESULT)
