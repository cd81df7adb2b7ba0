"""`treecompile train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .. import training
from ..model.json_writer import to_json
from ..tables import ReadOptions
from ..training.options import Options
from .console import default_output, progress, refuse_overwriting, say, write_result
from .option_groups import flags_of, with_options
from .table_options import table_options


@with_options(given=flags_of(Options.declared()), reading=table_options)
def command(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, or a database's URL.")],
    *,
    label: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PATH", help="Where to write the model. [default: model.json]"
        ),
    ] = None,
    weight: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of row weights.")
    ] = None,
    given: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Train a tree, a forest or boosted trees. By default, cross-validation picks the size.

    \b
    Example:
      treecompile train penguins.csv --label species
      treecompile train penguins.csv --label body_mass_g --max-depth 3 -o mass.json
    """
    from ..training.summary import summarize

    options = Options.parse(**given)
    output = output or default_output("model.json")
    refuse_overwriting(output, data)
    with progress() as show:
        result = training.run_training(
            data, label, options, weight=weight, reading=reading, progress=show, wants_score=True
        )
    write_result(to_json(result.model), output)
    say("\n".join(summarize(result, options)))
    if str(output) != "-":
        say(f"wrote     {output}")
