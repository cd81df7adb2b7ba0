"""What Java, Go, Rust and C# share, so that each of them is only its syntax and its templates."""

import re
from dataclasses import dataclass

from ...support.options import option, text
from ..target import BuildOptions

_PACKAGE = text(
    "NAME",
    "one or more ASCII identifiers with dots between them",
    re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*)*", re.ASCII).fullmatch,
)


@dataclass(frozen=True)
class PackagedOptions(BuildOptions):
    package: str | None = option(None, _PACKAGE, "Java and Go: the package. C#: the namespace.")
