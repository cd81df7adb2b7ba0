"""The options of every command that reads a table."""

from typing import Annotated

import typer

from ..tables import ReadOptions
from .console import say


def table_options(
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="The table's text encoding, such as cp1252.")
    ] = "utf-8",
    delimiter: Annotated[
        str | None,
        typer.Option(metavar="CHAR", help="What separates cells: a character, 'tab' or 'space'."),
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark: '.' or ','.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="MARK", help="A mark that means missing in every column. Repeats."),
    ] = None,
    no_header: Annotated[
        bool, typer.Option("--no-header", help="The first row is data, not column names.")
    ] = False,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B,...", help="Names for all the table's columns, in order."),
    ] = None,
    skip_rows: Annotated[
        int | None, typer.Option(metavar="N", help="The number of lines above the table.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of a workbook to read.")
    ] = None,
) -> ReadOptions:
    """For `with_options`. What the reader has to tell the user goes to stderr."""
    names = columns or []
    if len(names) == 1:  # a name that holds a comma can be given by repeating the option
        names = names[0].split(",")
    return ReadOptions(
        encoding=encoding,
        delimiter=_NAMED_DELIMITERS.get(delimiter or "", delimiter),
        decimal=decimal,
        missing=tuple(missing or ()),
        header=not no_header,
        columns=tuple(name.strip() for name in names),
        skip_rows=skip_rows,
        sheet=sheet,
        notify=lambda note: say(f"note: {note}"),
    )


_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
