"""`treecompile explain`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..explanation import explain
from ..explanation.options import ExplainOptions
from ..tables import ReadOptions
from .console import refuse_overwriting, say, show
from .model_options import Opened, open_model
from .option_groups import flags_of, with_options
from .scoring_data import read_scoring_data
from .table_options import table_options

_FLAGS = flags_of(ExplainOptions.declared())


@with_options(opened=open_model, keywords=_FLAGS, reading=table_options)
def command(
    *,
    opened: Opened,
    data: Annotated[str, typer.Argument(metavar="DATA", help="The table, or - for stdin.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Also draw a waterfall: a .svg, .png or .pdf file."),
    ] = None,
    keywords: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Show the path that one row takes, and what each column adds to its score.

    \b
    Example:
      treecompile explain model.json penguins.csv --row 200 -o reasons.svg
    """
    refuse_overwriting(output, *opened.inputs, data)
    opened, frame = read_scoring_data(opened, data, reading)
    why = explain(opened.model, frame, **keywords)
    if output is not None:
        why.plot(output)
        say(f"wrote {output}")
    show(str(why))
