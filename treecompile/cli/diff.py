"""`treecompile diff`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..explanation.changes import DiffOptions, compare
from ..explanation.changes.result import format_of
from ..support.errors import OptionError
from ..tables import ReadOptions
from .console import refuse_overwriting, result_stream, say, write_result
from .model_options import IMPORT_FLAGS, model_file, open_path
from .option_groups import flags_of, with_options
from .table_options import table_options


@with_options(
    keywords=flags_of(DiffOptions.declared()),
    importing=flags_of(IMPORT_FLAGS),
    reading=table_options,
)
def command(
    *,
    old: Annotated[str, typer.Argument(metavar="OLD", help="A model file of any format.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The model to compare it with.")],
    data: Annotated[
        str | None, typer.Option(metavar="DATA", help="A table to score with both models.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Also write a .html page, a .csv of the changed rows, or .json."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure, as JSON.")] = False,
    keywords: dict[str, Any],
    importing: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Show what changed between two models, and for whom. Exits 1 unless they are the same.

    \b
    Example:
      treecompile diff old.json new.json --data loans.csv -o changes.html
      treecompile diff old.json new.json --data loans.csv --keep id -o flipped.csv
    """
    output = None if str(output) == "-" else output
    file_format = output and format_of(output)
    if file_format == "csv" and data is None:
        raise OptionError("a CSV lists the rows that change, so it needs --data")
    selecting = ReadOptions.parse(table=reading.table, query=reading.query)
    before, after = (open_path(model_file(path), importing, selecting) for path in (old, new))
    refuse_overwriting(output, *before.inputs, *after.inputs, data)
    found = compare(before.model, after.model, data, DiffOptions.parse(**keywords), reading)
    if file_format:
        with result_stream(output) as stream:
            stream.write(found.render(file_format, reading.notify))
        say(f"wrote {output}")
    write_result(found.render("json" if as_json else "txt").decode())
    if not found.same:
        raise typer.Exit(1)
