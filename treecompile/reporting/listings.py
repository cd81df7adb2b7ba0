"""A report's generated code, and what came of executing it."""

import hashlib
from dataclasses import dataclass

from ..building import generate
from ..model import Model
from ..model.errors import ToolError, UnsupportedError
from ..model.inputs import Data
from ..model.wording import counted, printable
from ..targets.options import Options, Target
from ..verification.verifier import Reference, check

_LANGUAGES = {Target.PYTHON: "Python", Target.SQL: "SQL", Target.C: "C"}
_MAX_CHARACTERS = 200_000


@dataclass(frozen=True)
class Listing:
    language: str
    ok: bool | None
    """None if the code could not be built or run here."""
    finding: str
    code: str = ""
    size: str = ""
    digest: str = ""
    is_cut: bool = False


def listing(
    model: Model, options: Options, reference: Reference | None, data: Data | None
) -> Listing:
    language = _LANGUAGES[options.target]
    try:
        source = generate(model, options).source
    except UnsupportedError as error:
        return Listing(language, None, f"cannot be built: {error}")
    try:
        found = check(model, options, reference, data, None, None, None, None)
        ok, finding = found.ok, str(found).removeprefix(f"{found.target}: ")
    except (ToolError, UnsupportedError) as error:
        ok, finding = None, f"could not be run: {error}"
    content = source.encode()
    is_cut = len(source) > _MAX_CHARACTERS
    lines = counted(source.count("\n"), "line")
    return Listing(
        language,
        ok,
        finding="\n".join(printable(line.removeprefix("  ")) for line in finding.split("\n")),
        code=source[:_MAX_CHARACTERS].rpartition("\n")[0] if is_cut else source,
        size=f"{lines}, {counted(len(content), 'byte')}",
        digest=hashlib.sha256(content).hexdigest(),
        is_cut=is_cut,
    )
