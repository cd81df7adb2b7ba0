"""`treecompile import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .. import tables
from ..importers import ImportOptions
from ..model.json_writer import to_json
from ..support.wording import counted
from .console import default_output, refuse_overwriting, say, write_result
from .model_options import IMPORT_FLAGS, open_path
from .option_groups import flags_of, with_options
from .table_options import table_options

_OPTIONS = ImportOptions.declared()
_OPTIONS["data"] = _OPTIONS["data"]._replace(
    help="The same as --names-from. Both take the table options below."
)


@with_options(importing=flags_of(IMPORT_FLAGS | _OPTIONS), reading=table_options)
def command(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE", help="An XGBoost, LightGBM, CatBoost, ONNX or scikit-learn file."
        ),
    ],
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="Where to write; - for stdout. [default: model.json]",
        ),
    ] = None,
    importing: dict[str, Any],
    reading: tables.ReadOptions,
) -> None:
    """Turn another library's model into model.json.

    Other commands read those files directly. Import one to restore the names that its
    library dropped, or to use it where that library is not installed.

    \b
    Example:
      treecompile import booster.txt --data loans.csv --label defaulted -o model.json
    """
    output = output or default_output("model.json")
    refuse_overwriting(output, source, importing.get("data"), importing.get("names_from"))
    model = open_path(source, importing, reading).model
    write_result(to_json(model), output)
    classes = counted(len(model.classes), "class", "classes")
    say(
        f"imported {counted(model.forest.n_trees, 'tree')} from {model.source.name} "
        f"({counted(len(model.columns), 'column')}, "
        f"{classes if model.classes else counted(model.n_outputs, 'output')}) to {output}"
    )
