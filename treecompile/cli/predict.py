"""`treecompile predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..analysis.reason_options import ReasonOptions
from ..support.errors import OptionError
from ..tables import ReadOptions
from .console import progress, refuse_overwriting, result_stream
from .model_options import Opened, open_model
from .option_groups import flags_of, with_options
from .table_options import table_options

_PARQUET = (".parquet", ".pq")
_OTHER_FORMATS = (
    ".arrow", ".bz2", ".feather", ".gz", ".json", ".jsonl", ".tsv", ".xls", ".xlsx", ".xz", ".zip",
)  # fmt: skip


@with_options(opened=open_model, asked=flags_of(ReasonOptions.declared()), reading=table_options)
def command(
    opened: Opened,
    data: Annotated[
        str,
        typer.Argument(
            metavar="DATA", help="A file, a Parquet folder, a database's URL, or - for stdin."
        ),
    ],
    reading: ReadOptions,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A CSV or .parquet file. [default: stdout]"),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column, such as an id, to copy. Repeats."),
    ] = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A column to write: prediction, probability_CLASS, or the raw score. Repeats.",
        ),
    ] = None,
    *,
    asked: dict[str, Any],
) -> None:
    """Score a table of any size, and write a row for each of its rows.

    By default the columns are `prediction` and, for a classifier, `probability_<class>`.
    --reasons adds `baseline` and `contribution_<column>`, or a single tree's `rule_id` and `rule`.
    --top 3 adds `reason_1` to `reason_3`, each with its contribution, as in `reason_1_value`.

    \b
    Example:
      treecompile predict model.json penguins.csv --keep island -o scored.csv
    """
    from ..runtime.streaming import predict_batches
    from ..tables.writing import write_csv, write_parquet

    refuse_overwriting(output, *opened.inputs, data)
    if output and Path(data).resolve() in output.resolve().parents:
        raise OptionError(f"{output} would become a part of the table {data}: choose another -o")
    suffix, keep = output.suffix.lower() if output else "", keep or []
    if suffix in _OTHER_FORMATS:
        raise OptionError(f"predict does not write {suffix}: name a .csv or a .parquet file")
    options = ReasonOptions.parse(**asked)
    is_parquet, notes = suffix in _PARQUET, list[str]()
    with progress() as show, result_stream(output) as stream:
        frames = predict_batches(
            opened.model,
            data,
            keep,
            outputs or [],
            options,
            reading,
            notes.append,
            show,
            is_parquet,
        )
        if is_parquet:
            write_parquet(frames, stream)
        else:
            write_csv(frames, keep, stream, notes.append)
    for note in notes:
        reading.notify(note)
