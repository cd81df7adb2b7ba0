"""`treecompile explain`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..explanation import explain
from ..tables import ReadOptions
from .console import show
from .model_options import Opened, open_model
from .option_groups import with_options
from .scoring_data import read_scoring_data
from .table_options import table_options


@with_options(opened=open_model, reading=table_options)
def command(
    *,
    opened: Opened,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="The table, or - for stdin.")],
    row: Annotated[
        int | None, typer.Option(metavar="N", help="The row: 1 is the first below the header.")
    ] = None,
    tree: Annotated[
        int | None,
        typer.Option(metavar="N", help="The tree to follow. [default: the one that matters most]"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Give every figure, as JSON.")] = False,
    reading: ReadOptions,
) -> None:
    """Show the path that one row takes, and what each feature adds to its score.

    \b
    Example:
      treecompile explain model.json penguins.csv --row 200
    """
    opened, frame = read_scoring_data(opened, data, reading)
    explanation = explain(opened.model, frame, row, tree=tree)
    show(json.dumps(explanation.as_document(), indent=2) if as_json else str(explanation))
