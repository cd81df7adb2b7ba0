"""`treecompile show`."""

from typing import Annotated, Any

import typer

from ..explanation import show
from .console import write_result
from .model_options import Opened, open_model
from .option_groups import with_options
from .view_options import view_options


@with_options(opened=open_model, view=view_options)
def command(
    *,
    opened: Opened,
    rules: Annotated[
        bool, typer.Option("--rules", help="List one IF-THEN rule a leaf, in place of the tree.")
    ] = False,
    view: dict[str, Any],
    as_json: Annotated[
        bool, typer.Option("--json", help="Give the summary, and any rules, as JSON.")
    ] = False,
) -> None:
    """Print a model's summary, and its tree or its rules.

    \b
    Example:
      treecompile show model.json
      treecompile show model.json --rules --max-depth 2
    """
    write_result(show(opened.model, rules=rules, json=as_json, **view))
