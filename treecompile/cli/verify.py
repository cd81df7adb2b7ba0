"""`treecompile verify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.errors import UnsupportedError
from ..support.options import Option, whole
from ..tables import ReadOptions
from ..targets import TARGETS, all_options
from ..verification.data import GivenData
from ..verification.libraries import find_reference
from ..verification.report import Reports
from ..verification.verifier import Verifier, builds_to_verify
from .console import progress, show
from .model_options import Opened, open_model_to_build
from .option_groups import flags_of, with_options
from .scoring_data import build_keywords, read_scoring_data
from .table_options import table_options

_PROBES = Option(None, whole(1), "The most probe rows. [default: all that are needed]", {})


@with_options(
    opened=open_model_to_build,
    limit=flags_of({"probes": _PROBES}),
    keywords=flags_of(all_options(running=True)),
    reading=table_options,
)
def command(
    *,
    opened: Opened,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"{', '.join(TARGETS)}. Repeats. "
            "[default: as other options imply, or else python, sql and c]",
        ),
    ] = None,
    code: Annotated[
        Path | None,
        typer.Option(help="Check this file as deployed, with the options that it records."),
    ] = None,
    data: Annotated[
        str | None, typer.Option(metavar="DATA", help="A table to check beside the probes.")
    ] = None,
    limit: dict[str, int],
    keywords: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Execute the generated code, and compare it with the model. Exits 1 on a difference.

    \b
    Example:
      treecompile verify model.json --data penguins.csv
      treecompile verify model.json --code deployed.sql
    """
    keywords = build_keywords(keywords, target or (), opened, data)
    builds = builds_to_verify(target or [], code, keywords)
    with progress() as update:
        saved: dict[str, Any] = {}
        opened, frame = read_scoring_data(opened, data, reading, saved=saved)
        given = None if frame is None else GivenData.of(opened.model, frame, saved, data)
        reference = find_reference(opened.path, opened.model, opened.options)
        verifier = Verifier(opened.model, reference, given, limit.get("probes"), update)
        reports = Reports(verifier.check_each(builds, code))
    show(str(reports))
    if any(not report.ok and report.obstacle is None for report in reports):
        raise typer.Exit(1)
    if not reports.ok:
        unchecked = " and ".join(report.target for report in reports if not report.ok)
        raise UnsupportedError(f"{unchecked} could not be checked")
