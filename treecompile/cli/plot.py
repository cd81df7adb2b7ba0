"""`treecompile plot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..explanation.pictures import KINDS_WITH_LABEL, PlotOptions, plot
from ..runtime import label_if_known
from ..tables import ReadOptions
from .console import default_output, refuse_overwriting, say
from .model_options import Opened, open_model
from .option_groups import flags_of, with_options
from .scoring_data import read_scoring_data
from .table_options import table_options


@with_options(opened=open_model, keywords=flags_of(PlotOptions.declared()), reading=table_options)
def command(
    *,
    opened: Opened,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .svg, .png or .pdf file; for a tree, .dot too. [default: tree.svg]",
        ),
    ] = None,
    data: Annotated[
        str | None, typer.Option(metavar="DATA", help="The table, for a chart that needs rows.")
    ] = None,
    keywords: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Draw a tree, one row's reasons, or a chart of the model's features or of its errors.

    \b
    Example:
      treecompile plot model.json -o tree.svg
      treecompile plot model.json --data penguins.csv --row 200 -o reasons.svg
      treecompile plot model.json --kind confusion --data penguins.csv -o confusion.png
    """
    output = output or default_output("tree.svg")
    refuse_overwriting(output, *opened.inputs, data)
    label = label_if_known(opened.model, keywords.get("label"))
    needs_label = "label" in keywords or keywords.get("kind") in KINDS_WITH_LABEL
    opened, rows = read_scoring_data(opened, data, reading, label, needs_label)
    picture = plot(opened.model, output, data=rows, **keywords)
    say(f"wrote {output}")
    if picture.cut:
        say(f"{picture.cut}; --max-depth or --full shows more.")
