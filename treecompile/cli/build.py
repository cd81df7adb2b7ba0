"""`treecompile build`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.errors import FileError, OptionError
from ..support.files import read_source, replacing
from ..tables import ReadOptions
from ..targets import TARGETS, all_options, generate, parse_options, target_of_file
from ..targets.record import is_generated
from ..targets.staleness import why_stale
from ..targets.target import MAKEFILE, Generated
from .console import refuse_overwriting, say, write_result
from .model_options import Opened, open_model_to_build
from .option_groups import flags_of, with_options
from .scoring_data import build_keywords, read_scoring_data
from .table_options import table_options


@with_options(opened=open_model_to_build, keywords=flags_of(all_options()), reading=table_options)
def command(
    *,
    opened: Opened,
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"The language: {', '.join(TARGETS)}.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The file to write, or the folder of an extension. [default: stdout]",
        ),
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            help="Write nothing, and exit 1 if the -o file is not what would be built. "
            "Without --target, use the options that the file records.",
        ),
    ] = False,
    keywords: dict[str, Any],
    data: Annotated[
        str | None,
        typer.Option(
            metavar="DATA",
            help="A table to take column names from, and to measure lossy options on.",
        ),
    ] = None,
    reading: ReadOptions,
) -> None:
    """Compile a model to source code.

    \b
    Example:
      treecompile build model.json --target sql --table loans
      treecompile build model.json --target c -o model.c
      treecompile build model.json -o model.c --check
    """
    output = None if str(output) == "-" else output
    if check and output is None:
        raise OptionError("--check needs -o, to name the file to check")
    if target is None and not check:
        raise OptionError(f"give --target, which is one of {', '.join(TARGETS)}")
    keywords = build_keywords(keywords, [target], opened, data)
    options = None if target is None else parse_options(target, **keywords)
    if output and target and (named := target_of_file(output)) not in (None, target):
        raise OptionError(f"{output} is the name of a file for --target {named}, not {target}")
    opened, frame = read_scoring_data(opened, data, reading)
    if check and output:
        if reason := why_stale(output, opened.model, options, keywords):
            say(reason)
            raise typer.Exit(1)
        say(f"{output} is up to date")
        return
    assert options is not None
    folder = output if options.is_folder else None
    output = folder / MAKEFILE if folder else output
    generated = generate(opened.model, options, output)
    for path in output, *generated.companions:
        refuse_overwriting(path, *opened.inputs, data, keywords.get("url"))
    for path in *generated.companions, *([folder / MAKEFILE] if folder else []):
        if path.is_file() and not is_generated(read_source(path)):
            raise FileError(f"{path} would be overwritten, but treecompile did not write it")
    notes = list(generated.notes)
    if frame is not None:
        from ..verification.precision import losses_on

        notes += losses_on(frame, opened.model, options)
    if folder:
        _make_folder(folder)
    _write(generated, output)
    for note in notes:
        say(note)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder {folder}: {error.strerror}") from error


def _write(generated: Generated, output: Path | None) -> None:
    # A header takes its place only once the source has, so a failure leaves the old pair.
    with ExitStack() as stack:
        for path, content in generated.companions.items():
            stream = stack.enter_context(replacing(path))
            stream.write(content.encode())
            stream.flush()
        write_result(generated.source, output)
