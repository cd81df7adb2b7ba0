"""The generated code that a report lists, and the result of verifying it."""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from contextvars import copy_context
from typing import Any, NamedTuple

from ...lowering.layout import Layout
from ...model import Model
from ...model.inputs import Data
from ...support.errors import ToolError, UnsupportedError
from ...support.threads import thread_pool
from ...support.wording import printable
from ...targets import TARGETS, generate, implied_targets, parse_options
from ...targets.record import command_arguments
from ...targets.target import BuildOptions
from ...verification.data import GivenData
from ...verification.libraries import Reference
from ...verification.verifier import Verifier

_HUGE_NODE_COUNT = 100_000
_MOST_ROWS = 50_000
_BUDGET = 3_000_000  # the limit for rows times trees, and for rows times features


class CodeListing(NamedTuple):
    language: str
    ok: bool | None
    """This is None if the code could not be built or run here."""
    finding: str
    source: str = ""
    command: str = ""
    digest: str = ""


def chosen_builds(
    model: Model, targets: Sequence[str], options: dict[str, Any]
) -> list[BuildOptions]:
    """Choose the code to list. By default, that is every target that takes these options.

    A huge model gets only the code that is fastest to verify.
    """
    if not targets:
        targets = implied_targets(options)
        if len(targets) > 1 and model.forest.n_nodes > _HUGE_NODE_COUNT:
            targets = ["python"]
            if options.get("optimize") in (None, Layout.AUTO):
                options = options | {"optimize": Layout.SIZE}
    return [parse_options(target, **options) for target in dict.fromkeys(targets)]


def rows_to_verify(model: Model) -> int:
    """Return the limit for the probe rows, which is also the limit for the rows of the data."""
    affordable = _BUDGET // max(model.forest.n_trees, len(model.features))
    return min(max(affordable, 1000), _MOST_ROWS)


def make_listings(
    model: Model,
    builds: Sequence[BuildOptions],
    reference: Reference | None,
    data: Data | None,
    saved_cells: dict[str, Any] | None,
) -> list[CodeListing]:
    rows = rows_to_verify(model)
    if isinstance(data, Mapping):
        data = {name: cells[:rows] for name, cells in data.items()}
    elif data is not None:
        data = data[:rows]
    given = None if data is None else GivenData.of(model, data, saved_cells)
    verifier = Verifier(model, reference, given, probes=rows)
    # The first run also works out the right answers, which the others then share.
    first = _listing(verifier, builds[0])
    with thread_pool() as pool:
        others = [pool.submit(copy_context().run, _listing, verifier, x) for x in builds[1:]]
        return [first, *(each.result() for each in others)]


def _listing(verifier: Verifier, options: BuildOptions) -> CodeListing:
    language = TARGETS[options.target].language
    try:
        options = options.settled(verifier.model)
        source = generate(verifier.model, options).source
    except UnsupportedError as error:
        return CodeListing(language, None, f"cannot be built: {error}")
    try:
        found = verifier.run(options, source)
        ok, finding = found.ok, str(found).removeprefix(f"{found.target}: ")
    except (ToolError, UnsupportedError) as error:
        ok, finding = None, f"could not be run: {error}"
    finding = "\n".join(printable(line.removeprefix("  ")) for line in finding.split("\n"))
    digest = hashlib.sha256(source.encode()).hexdigest()
    return CodeListing(language, ok, finding, source, _build_command(options), digest)


def _build_command(options: BuildOptions) -> str:
    """Return the shell command that builds this code. It has flags even if the API was used."""
    words = ["treecompile", "build", "MODEL", "--target", options.target]
    words += [printable(word) for pair in command_arguments(options) for word in pair if word]
    return shlex.join(words)
