"""Finding a value by a number, in far fewer comparisons than there are values."""

from collections.abc import Sequence

from .dialect import Dialect
from .spelling import case, double, listed, plain_result

_FEW = 16
_LEVELS = 4


def look_up(position: str, items: Sequence[str], dialect: Dialect) -> str:
    """The item at a position, counted from 1."""
    if len(set(items)) == 1:
        return items[0]
    if len(items) <= _FEW:
        commonest = max(reversed(items), key=items.count)
        others = [(str(at), item) for at, item in enumerate(items, 1) if item != commonest]
        return case(others, commonest, of=position)
    if dialect.pick:
        return dialect.pick.format(items=listed(items), position=position)
    ends = [at for at in range(1, len(items)) if items[at - 1] != items[at]]
    tests = [f"{position} <= {at}" for at in ends]
    return search(tests, [*(items[at - 1] for at in ends), items[-1]])


def look_up_number(position: str, values: Sequence[float], dialect: Dialect) -> str:
    """The same for doubles, with no more casts than it takes to set the type."""
    typed = set(values) if len(values) > _FEW else {max(reversed(values), key=values.count)}
    items = [(double if value in typed else plain_result)(value, dialect) for value in values]
    return look_up(position, items, dialect)


def search(tests: Sequence[str], items: Sequence[str]) -> str:
    """The item of the first test that holds, or else the last item.

    Once a test holds, all later ones must. The CASEs nest `_LEVELS` deep at the most.
    """
    width = max(4, int(len(items) ** (1 / _LEVELS)) + 1)
    while len(items) > 1:
        groups = [(at, min(at + width, len(items)) - 1) for at in range(0, len(items), width)]
        items = [case(zip(tests[a:b], items[a:b], strict=True), items[b]) for a, b in groups]
        tests = [tests[last] for _, last in groups[:-1]]
    return items[0]
