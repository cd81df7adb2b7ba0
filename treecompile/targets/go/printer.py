"""Printing a Program as a Go package."""

import re
from collections import Counter
from pathlib import Path

from ...lowering.program import Program
from ...support.errors import OptionError
from ...support.options import named
from ..syntax import C_LIKE
from ..target import Generated
from ..typed.language import Language, helper_calls, number_literals, unicode_escape
from ..typed.names import camel_case, pascal_case
from ..typed.printer import print_typed
from . import GoOptions
from .syntax import GoSyntax

_KEYWORDS = set(
    """break case chan const continue default defer else fallthrough for func go goto if import
    interface map package range return select struct switch type var Encode""".split()  # noqa: SIM905
)
# A JSON tag can hold only these characters, and "-" alone hides a field.
_fits_tag = re.compile(r"(?!-$)[\w !#$%&()*+./:<=>?@\[\]^{|}~-]+", re.ASCII).fullmatch

GO = Language(
    title="Go",
    template="go/package.go.j2",
    syntax=GoSyntax(
        C_LIKE
        | helper_calls(camel_case, "{}[:]")
        | {x: f"math.{x.capitalize()}({{}})" for x in ("abs", "floor", "exp", "log", "log1p")}
        | {"is_missing": "math.IsNaN({})", "is_present": "!math.IsNaN({})"}
        | {"if": "choose({}, {}, {})"},
        number_literals("math.NaN()", "math.Inf(1)", "math.Inf(-1)", "math.Copysign(0, -1)"),
    ),
    escape=unicode_escape,
    keywords=_KEYWORDS,
    function=camel_case,
    variable=camel_case,
    field=pascal_case,
    constant=pascal_case,
    private_constant=camel_case,
    most_nodes=5000,
    indent="\t",
)


def print_program(program: Program, options: GoOptions, path: Path | None) -> Generated:
    package = options.package or options.name.replace("_", "").lower()
    if "." in package:
        raise OptionError(f"a Go package has no dots: give another {named('package')}", "package")
    GO.refuse_reserved("package", [package], _KEYWORDS | {"init"})
    # The library's JSON reader also ignores case, so it could take one column for another.
    model = program.model
    counts = Counter(map(str.casefold, model.column_names))
    used = (model.column_names[at] for at in model.used_columns)
    needs_reader = any(not _fits_tag(name) or counts[name.casefold()] > 1 for name in used)
    return print_typed(program, GO, package=package, fits_tag=_fits_tag, needs_reader=needs_reader)
