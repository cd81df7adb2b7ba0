"""Refusing a statement that is past one of its engine's hard limits, with the remedy."""

from collections.abc import Sequence

from ...support.errors import UnsupportedError
from ...support.options import named
from . import Form
from .dialect import SqlDialect
from .nodes import Identifier, Literal, Node, walk
from .stages import Stages


def check_bytes(size: int, form: Form, dialect: SqlDialect) -> None:
    limits = dialect.limits
    limit = min(limits.bytes, limits.view_bytes) if form is Form.VIEW else limits.bytes
    if size > limit:
        as_query = "" if form in (Form.QUERY, Form.DBT) else f"try {named('form', 'query')}, "
        raise UnsupportedError(
            f"this statement takes {size:,} bytes, and {dialect.engines} can take {limit:,}: "
            f"{as_query}train fewer or shallower trees, or choose another {named('target')}"
        )


def check_width(count: int, dialect: SqlDialect) -> None:
    if count > dialect.limits.columns:
        raise UnsupportedError(
            f"this query needs {count:,} columns, and {dialect.engines} can have "
            f"{dialect.limits.columns:,}: keep fewer with {named('keep')}, or leave out "
            f"{named('reasons')}"
        )


def check_items(values: Sequence[Node], stages: Stages) -> None:
    """Refuse more names and constants than SQL Server allows, after it expands each name."""
    dialect, sizes = stages.dialect, dict[Node, int]()
    if (limit := dialect.limits.items) is None:
        return

    def size(node: Node) -> int:
        items = (each for each in walk(node) if isinstance(each, Identifier | Literal))
        return sum(sizes.get(each, 1) for each in items)

    for stage in stages.all:
        sizes |= {each.name: size(each.value) for each in stage.definitions}
    if (count := sum(map(size, values))) > limit:
        fewer = f"return fewer columns with {named('outputs')}, " if len(values) > 1 else ""
        raise UnsupportedError(
            f"this statement expands to {count:,} names and constants, and {dialect.engines} can "
            f"take {limit:,}: {fewer}train fewer or shallower trees, or choose another "
            f"{named('target')}"
        )
