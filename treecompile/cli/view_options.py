"""The options that say which tree of a model to look at, and how much of it."""

from typing import Annotated, Any

import typer


def view_options(
    tree: Annotated[
        int, typer.Option(metavar="N", help="Which tree of an ensemble, counted from 1.")
    ] = 1,
    max_depth: Annotated[
        int | None, typer.Option(metavar="N", help="Show the tree down to this depth.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Leave nothing out of a big tree.")] = False,
) -> dict[str, Any]:
    """Keywords for `show` and `plot`."""
    return {"tree": tree, "max_depth": max_depth, "full": full}
