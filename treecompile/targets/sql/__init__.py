"""The SQL target: a query, a view, a function or an expression, in one of several dialects."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from ...model import Model
from ...support.errors import OptionError
from ...support.options import COLUMNS, SWITCH, choice, named, option, text
from ...tables.databases import database_kind
from ..target import BuildOptions, Target
from .column_types import DECLARATIONS, DeclaredType
from .dialects import DIALECTS


class Form(StrEnum):
    QUERY = "query"
    VIEW = "view"
    FUNCTION = "function"
    EXPRESSION = "expression"
    DBT = "dbt"
    EXTENSION = "extension"

    @property
    def is_scalar(self) -> bool:
        """Whether it gives one value, and not a table."""
        return self in (Form.FUNCTION, Form.EXPRESSION, Form.EXTENSION)


_QUALIFIED_NAME = text(
    "NAME",
    "an identifier of up to 48 ASCII letters, digits and underscores that starts with a letter, "
    "with or without a schema before it",
    re.compile(r"(.+\.)?[A-Za-z][A-Za-z0-9_]{0,47}").fullmatch,
)


@dataclass(frozen=True)
class SqlOptions(BuildOptions):
    target = "sql"

    name: str = option("model", _QUALIFIED_NAME, "The name of the view or the function.")
    dialect: str = option(
        "standard",
        choice(DIALECTS),
        f"{', '.join(DIALECTS)}. The first runs on SQLite, DuckDB and PostgreSQL alike.",
    )
    table: str = option("data", text("[SCHEMA.]NAME"), "The table to score.")
    keep: tuple[str, ...] | None = option(
        None,
        COLUMNS,
        "A column to return with the outputs. Repeats. By default, those that the rules read.",
    )
    types: Mapping[str, DeclaredType] | None = option(
        None, DECLARATIONS, "A column's type, where it is not the model's own. Repeats."
    )
    form: Form = option(Form.QUERY, choice(Form), f"{', '.join(Form)}.")
    exact_case: bool = option(
        False, SWITCH, "On Snowflake, write names as they are, and not in upper case."
    )
    url: str | None = option(
        None,
        text("URL"),
        "The database, for its dialect and the table's types and key. verify runs there.",
        is_secret=True,
    )
    from_table: bool = option(
        False,
        SWITCH,
        "Also check real rows of the table, which are only read.",
        for_running=True,
    )

    @classmethod
    def parse(cls, **given: Any) -> Self:
        if isinstance(url := given.get("url"), str) and given.get("dialect") is None:
            given["dialect"] = database_kind(url).dialect
        return super().parse(**given)

    def check(self) -> None:
        super().check()
        if self.from_table and self.url is None:
            raise OptionError(f"{named('from_table')} needs {named('url')}", "from_table")
        if self.is_folder:
            from .extension import check_options

            check_options(self)

    @property
    def subpackage(self) -> str:
        return "sql.extension" if self.is_folder else self.target

    @property
    def is_folder(self) -> bool:
        return self.form is Form.EXTENSION

    def settled(self, model: Model) -> Self:
        if self.url is None:
            return self
        from .live_table import live_options

        return replace(self, **live_options(model, self, self.url))


TARGET = Target(
    "SQL",
    SqlOptions,
    (".sql",),
    comment="--",
    is_default=True,
    has_contributions=True,
    is_called_by_row=False,
)
