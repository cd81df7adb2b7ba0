"""Taking a generated file apart, so that it can be run with nothing created under its name."""

import re
from typing import NamedTuple

from ...support.errors import ExecutionError
from . import Form, SqlOptions, dbt
from .dialects import DIALECTS
from .names import quote_table

_NAME = r"""(?:"[^"]*"|`[^`]*`|[^\s(;"`])+"""
_COMMENTS = re.compile(r"(?:[\s\ufeff]+|--[^\n]*|/\*(?!M?!).*?\*/)*+", re.DOTALL)
_SETTINGS = re.compile(r"SET(?:,? max_\w+ = \d+)+;")
_CREATE = re.compile(
    rf"(?i)(?:DROP\s+(?:VIEW|FUNCTION)\s+IF\s+EXISTS\s+{_NAME};\s*)?"
    rf"CREATE\s+(?:OR\s+\w+\s+)?(?:TEMP\w*\s+)?(VIEW|FUNCTION|MACRO)\s+{_NAME}\s*"
)


class SqlFile(NamedTuple):
    form: Form
    body: str
    """The query or the expression, a view's query, or all that follows a function's name."""
    settings: str = ""
    """The statement that comes first to raise ClickHouse's limits, if any."""

    @classmethod
    def parse(cls, text: str, options: SqlOptions) -> "SqlFile":
        """Tell a file's form from its text. A dbt model becomes a query on the options' table."""
        table = quote_table(options.table, DIALECTS[options.dialect])
        text = _uncommented(dbt.as_query(text, table) if dbt.is_model(text) else text)
        settings = found[0] if (found := _SETTINGS.match(text)) else ""
        text = _uncommented(text.removeprefix(settings)).rstrip().removesuffix(";")
        if not text:
            raise ExecutionError("the SQL holds no statement")
        if created := _CREATE.match(text):
            rest = text[created.end() :]
            if created[1].upper() != "VIEW":
                return cls(Form.FUNCTION, rest, settings)
            return cls(Form.VIEW, re.sub(r"(?i)^AS\s+", "", rest), settings)
        is_query = re.match(r"(?i)(WITH|SELECT)\b", text)
        return cls(Form.QUERY if is_query else Form.EXPRESSION, text, settings)


def _uncommented(text: str) -> str:
    return _COMMENTS.sub("", text, count=1)
