"""A model as a file of SQL, in the form that was asked for."""

from pathlib import Path

from ...lowering.program import Program
from ...support.errors import OptionError
from ...support.names import table_parts
from ...support.options import named
from ...support.wording import plain_number
from ..record import Record, command_arguments
from ..rendering import render
from ..target import Generated
from . import Form, SqlOptions, dbt
from .dialect import LetterCase, SqlDialect
from .dialects import DIALECTS
from .limits import check_bytes
from .literals import comment
from .names import NameScope, quote_table
from .queries import query
from .scalars import expression, function

_FINGERPRINT = "0" * 12  # only its length matters here


def print_program(program: Program, options: SqlOptions, _path: Path | None) -> Generated:
    dialect, form = _dialect(options), options.form
    if form.is_scalar:
        context = (function if form is Form.FUNCTION else expression)(program, options, dialect)
    else:
        context = query(program, options, dialect)
        context["table"] = dbt.TABLE if form is Form.DBT else quote_table(options.table, dialect)
        context["view"] = _view_name(options, dialect) if form is Form.VIEW else None
    source = render(
        f"sql/{form if form.is_scalar else Form.QUERY}.sql.j2",
        name=comment(options.name),
        summary=comment(program.summary),
        notes_on_model=[comment(each) for each in (program.unit_note, _decision(program)) if each],
        dialect=dialect,
        has_declared_types=bool(options.types),
        **context,
    )
    source = dbt.as_model(source, options.table) if form is Form.DBT else source

    notes = context.get("notes", [])
    record = Record(_FINGERPRINT, options.target, tuple(command_arguments(options))).comment("--")
    check_bytes(size := len((record + source).encode()), form, dialect)
    if size > dialect.limits.bytes_without_settings:
        source = render("sql/settings.sql.j2", size=size, is_dbt=form is Form.DBT) + source
        notes.append(f"{dialect.engines} takes a statement this long only after the SET before it")
    if not dialect.was_run:
        notes.append(
            f"this dialect follows the documents of {dialect.engines}, but has never been run "
            "there: compare its answers with those of `treecompile predict` before you rely on it"
        )
    return Generated(source, notes=tuple(notes))


def _dialect(options: SqlOptions) -> SqlDialect:
    dialect = DIALECTS[options.dialect]
    if options.exact_case and dialect.names.letter_case is LetterCase.UPPER:
        return dialect._replace(names=dialect.names._replace(letter_case=LetterCase.EXACT))
    return dialect


def _decision(program: Program) -> str:
    """State the threshold, which the SQL itself hides in its labels or in a cutoff."""
    head = program.model.head
    if head.threshold is None:
        return ""
    label, least = program.model.classes[head.threshold_class], plain_number(head.threshold)
    return f"The prediction is {label} where its probability is at least {least}."


def _view_name(options: SqlOptions, dialect: SqlDialect) -> str:
    """Deploying a view replaces what has its name, which must never be its own table."""
    parts = zip(table_parts(options.name)[::-1], table_parts(options.table)[::-1], strict=False)
    if all(part in NameScope(dialect, [other]) for part, other in parts):
        problem = f"the view {options.name!r} could replace its own table {options.table!r}"
        message = f"{problem}: change {named('name')}, or give each its own schema"
        raise OptionError(message, "name")
    return quote_table(options.name, dialect)
