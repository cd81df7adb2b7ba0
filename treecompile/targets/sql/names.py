"""The names that the SQL reads and returns. Engines ignore letter case, or cut long names short."""

import re
from collections.abc import Iterable

from ...model import Model
from ...model.columns import is_text
from ...support.errors import UnsupportedError
from ...support.names import table_parts
from ..text import identifiers
from .dialect import LetterCase, SqlDialect
from .literals import quote
from .nodes import Identifier


class NameScope:
    """A set of names that the engine must be able to tell apart."""

    def __init__(self, dialect: SqlDialect, taken: Iterable[str] = ()) -> None:
        self.dialect = dialect
        self._taken = {_identity(name, dialect) for name in taken}

    def __contains__(self, name: str) -> bool:
        return _identity(name, self.dialect) in self._taken

    def add(self, name: str) -> None:
        self._taken.add(_identity(name, self.dialect))

    def claim(self, wanted: str) -> str:
        """Take the nearest name to `wanted` that the engine can hold and that is still free."""
        stem, size = re.sub(self.dialect.names.forbidden, "_", wanted), self.dialect.names.max_bytes
        name, count = _cut(stem, size), 1
        while (identity := _identity(name, self.dialect)) in self._taken:
            count += 1
            name = _cut(stem, size - len(f"_{count}")) + f"_{count}"
        self._taken.add(identity)
        return name


def parameters(model: Model, dialect: SqlDialect) -> list[Identifier]:
    """Name a function's parameters: one for every column, whether the rules read it or not."""
    rules, scope, names = dialect.functions, NameScope(dialect), []
    for word in identifiers(model.column_names, reserved=()):
        name = scope.claim(rules.prefix + word)
        while rules.bad_ending and re.search(rules.bad_ending, name):
            name = scope.claim(f"{name}_arg")
        names.append(Identifier(name, is_quoted=not rules.prefix))
    return names


def input_columns(
    model: Model, dialect: SqlDialect, table: Identifier | None
) -> dict[int, Identifier]:
    """Return the columns that the rules read, by their positions."""
    names = checked_names([model.columns[index].name for index in model.used_columns], dialect)
    return {at: Identifier(x, True, table) for at, x in zip(model.used_columns, names, strict=True)}


def can_hold(name: str, dialect: SqlDialect) -> bool:
    return is_text(name) and not re.search(dialect.names.forbidden, name)


def quote_table(table: str, dialect: SqlDialect) -> str:
    return ".".join(quote(part, dialect) for part in table_parts(table))


def checked_names(names: Iterable[str], dialect: SqlDialect) -> list[str]:
    """Refuse columns that no table of this engine could have."""
    seen: dict[str, str] = {}
    for name in names:
        if not can_hold(name, dialect):
            raise UnsupportedError(
                f"{name!r} cannot name a column in {dialect.engines}: rename the column"
            )
        if (other := seen.setdefault(_identity(name, dialect), name)) != name:
            raise UnsupportedError(
                f"columns {other!r} and {name!r} cannot be told apart in {dialect.engines}, by "
                f"letter case or past {dialect.names.max_bytes} bytes: rename one of them"
            )
    return list(seen.values())


def _identity(name: str, dialect: SqlDialect) -> str:
    """Reduce a name to what the engine compares, so that names it confuses are equal."""
    name = _cut(name, dialect.names.max_bytes)
    if dialect.names.letter_case is LetterCase.ASCII_IGNORED:
        return name.encode().lower().decode()
    return name.lower() if dialect.names.letter_case is LetterCase.IGNORED else quote(name, dialect)


def _cut(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore")
