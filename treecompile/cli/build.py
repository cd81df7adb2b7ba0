"""`treecompile build`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..building import generate
from ..model.files import replacing
from ..tables import ReadOptions
from ..targets.options import Generated, Options, Target
from .build_options import build_options
from .console import refuse_overwriting, say, write_result
from .model_options import Opened, open_model
from .option_groups import with_options
from .scoring_data import read_scoring_data
from .table_options import table_options


@with_options(opened=open_model, keywords=build_options, reading=table_options)
def command(
    *,
    opened: Opened,
    target: Annotated[Target, typer.Option(help="The language to write.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Where to write; model.c also writes model.h."),
    ] = None,
    keywords: dict[str, Any],
    data: Annotated[
        Path | None,
        typer.Option(help="A table to take column names from, and to measure lossy options on."),
    ] = None,
    reading: ReadOptions,
) -> None:
    """Compile a model to Python, SQL or C.

    \b
    Example:
      treecompile build model.json --target sql --table loans
      treecompile build model.json --target c -o model.c
    """
    options = Options.parse(target, **keywords)
    header_path = _header_path(output, target)
    for path in output, header_path:
        refuse_overwriting(path, *opened.inputs, data)
    opened, frame = read_scoring_data(opened, data, reading)
    generated = generate(opened.model, options, header_path.name if header_path else None)
    notes = list(generated.notes)
    if frame is not None:
        from ..verification.lowering import losses_on

        notes += losses_on(frame, opened.model, options)
    _write(generated, output, header_path)
    for note in notes:
        say(note)


def _header_path(output: Path | None, target: Target) -> Path | None:
    if target is not Target.C or output is None or output.suffix not in (".c", ".cc", ".cpp"):
        return None
    return output.with_suffix(".h")


def _write(generated: Generated, output: Path | None, header_path: Path | None) -> None:
    if header_path is None or generated.header is None:
        write_result(generated.source, output)
        return
    # The header takes its place only once the source has, so a failure leaves the old pair.
    with replacing(header_path) as header:
        header.write(generated.header.encode())
        header.flush()
        write_result(generated.source, output)
