"""Converting a query to a dbt model, which is a Jinja template, and back."""

import re

from ...support.errors import ExecutionError, OptionError
from ...support.names import table_parts
from ...support.options import named

TABLE = "\0"
"""A placeholder for the table in a query. No name or value can hold this character."""
_MEANS_SOMETHING = re.compile(r"\{(?=[{%#])|\r")  # Jinja would make \r a line feed


def as_model(query: str, table: str) -> str:
    parts = table_parts(table)
    if len(parts) > 2:
        problem = f"{named('form', 'dbt')} reads a model (loans) or a source (bank.loans)"
        raise OptionError(f"{problem}, not {named('table', table)}", "table")
    relation = f"{'ref' if len(parts) == 1 else 'source'}({', '.join(map(repr, parts))})"
    inert = _MEANS_SOMETHING.sub(lambda found: f"{{{{ {found[0]!r} }}}}", query)
    return inert.replace(TABLE, f"{{{{ {relation} }}}}")


def is_model(text: str) -> bool:
    return bool(re.search(r"(?m)^ *FROM \{\{ *(ref|source)\(", text))


def as_query(model: str, table: str) -> str:
    """Render a model as dbt would if every `ref` and `source` were this quoted table."""
    from jinja2.sandbox import SandboxedEnvironment

    def relation(*_parts: str, **_version: object) -> str:
        return table

    def config(pre_hook: object = "", **_others: object) -> object:
        return pre_hook if str(pre_hook).startswith("SET max_") else ""  # ClickHouse's limits

    try:
        template = SandboxedEnvironment().from_string(model)
        return template.render(ref=relation, source=relation, config=config)
    except Exception as error:  # a template can raise anything
        raise ExecutionError(f"the dbt model cannot be rendered: {error}") from None
