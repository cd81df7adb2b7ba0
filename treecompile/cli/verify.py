"""`treecompile verify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..model.errors import OptionError
from ..tables import ReadOptions
from ..targets.options import Options, Target, targets_taking
from ..verification.libraries import find_reference
from ..verification.verifier import Verifier
from .build_options import build_options
from .console import show
from .model_options import Opened, open_model
from .option_groups import with_options
from .scoring_data import read_scoring_data
from .table_options import table_options

_TARGET_OF_SUFFIX = {".py": Target.PYTHON, ".sql": Target.SQL} | dict.fromkeys(
    (".c", ".cc", ".cpp", ".h"), Target.C
)


@with_options(opened=open_model, keywords=build_options, reading=table_options)
def command(
    *,
    opened: Opened,
    target: Annotated[
        Target | None, typer.Option(help="[default: all that the other options apply to]")
    ] = None,
    code: Annotated[
        Path | None,
        typer.Option(help="Check this file as deployed. Give the options it was built with."),
    ] = None,
    data: Annotated[Path | None, typer.Option(help="A table to check beside the probes.")] = None,
    url: Annotated[
        str | None, typer.Option(help="SQL: the database to run on, in a temporary table.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="C: emulate cortex-m0, cortex-m4 or avr.")
    ] = None,
    probes: Annotated[
        int | None, typer.Option(metavar="N", help="The most probe rows. [default: by size]")
    ] = None,
    keywords: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Execute the generated code, and compare it with the model. Exits 1 on a difference.

    \b
    Example:
      treecompile verify model.json --data penguins.csv
      treecompile verify model.json --code deployed.sql --table loans
    """
    if target is None and code is not None:
        target = _TARGET_OF_SUFFIX.get(code.suffix.lower())
        if target is None:
            raise OptionError(f"cannot tell the language of {code}: give --target")
    targets = [target] if target else targets_taking(url=url, device=device, **keywords)
    every_options = [Options.parse(each, **keywords) for each in targets]
    opened, frame = read_scoring_data(opened, data, reading)
    reference = find_reference(opened.path, opened.model, opened.options)
    verifier = Verifier(opened.model, reference, frame, probes)
    is_ok = True
    for options in every_options:
        report = verifier.check(options, code, url, device)
        show(str(report))
        is_ok &= report.ok
    if not is_ok:
        raise typer.Exit(1)
