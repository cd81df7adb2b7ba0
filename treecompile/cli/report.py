"""`treecompile report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..explanation.reporting import ReportOptions, report
from ..explanation.reporting.listings import rows_to_verify
from ..runtime import label_if_known
from ..support.errors import OptionError
from ..tables import ReadOptions
from ..tables.databases import data_name
from ..targets import all_options
from .console import default_output, refuse_overwriting, say, write_result
from .model_options import Opened, open_model_to_build
from .option_groups import flags_of, with_options
from .scoring_data import build_keywords, read_scoring_data
from .table_options import table_options

_FLAGS = flags_of(ReportOptions.declared() | all_options())


@with_options(opened=open_model_to_build, keywords=_FLAGS, reading=table_options)
def command(
    *,
    opened: Opened,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="The page to write, or - for stdout. [default: report.html]"
        ),
    ] = None,
    data: Annotated[
        str | None,
        typer.Option(
            metavar="DATA", help="A table to verify on and, if it has the label, to score."
        ),
    ] = None,
    keywords: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Write one self-contained HTML page for a reviewer. Exits 1 if its code fails to verify.

    \b
    Example:
      treecompile report model.json --data penguins.csv -o report.html
    """
    output = output or default_output("report.html")
    if output.suffix.lower() in (".pdf", ".docx", ".md"):
        raise OptionError(f"report does not write {output.suffix}: name a .html file")
    refuse_overwriting(output, *opened.inputs, data)
    column = label_if_known(opened.model, keywords.get("label"))
    saved = keywords["saved_cells"] = {}
    needs_label, most = "label" in keywords, rows_to_verify(opened.model)
    opened, rows = read_scoring_data(opened, data, reading, column, needs_label, saved, most)
    keywords = build_keywords(keywords, keywords.get("target", ()), opened, data)
    keywords |= {"against": opened.path, "import_options": opened.options}
    page = report(opened.model, data=rows, data_name=data and data_name(data), **keywords)
    write_result(page, output)
    for note in page.notes:
        say(f"note: {note}")
    if str(output) != "-":
        say(f"wrote {output}")
    if not page.ok:
        say("verification found a difference: the report shows it")
        raise typer.Exit(1)
