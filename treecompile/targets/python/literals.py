"""Printing values, names and expressions in Python, so that users' text stays text."""

import keyword
import math
from collections.abc import Iterable, Sequence

from ...model import Label
from ...support.wording import printable
from ..syntax import C_LIKE, Syntax
from ..text import listed

INDENT = "    "

# The names that a function with columns as its variables also refers to.
RESERVED = {*keyword.kwlist, "MISSING", "bisect_left", "enumerate", "float", "isinstance", "len"}
RESERVED |= {"exits", "list", "mask", "row", "scores", "struct", "type", "zip"}


def literal(value: Label | list[float]) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return repr(value)
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str):
        quoted = repr(value)
        return f'"{quoted[1:-1]}"' if '"' not in value else quoted
    if isinstance(value, float):
        return "MISSING" if math.isnan(value) else f'float("{value}")'
    return repr(value)


PATTERNS = C_LIKE | {
    "abs": "abs({})",
    "exp": "exp({})",
    "log": "log({})",
    "interpolate": "_interpolate({}, *_CURVES[{}])",
    "log1p": "_log1p({})",
    "is_missing": "{0} != {0}",
    "is_present": "{0} == {0}",
    "or": "{} or {}",
    "and": "{} and {}",
    "not": "not {}",
    "if": "{1} if {0} else {2}",
    "in": "{value} in {{{members}}}",
    "not in": "{value} not in {{{members}}}",
    "true": "True",
    "false": "False",
    "vector": "[{}]",
    "map": "[{2} for {1} in {0}]",
    "sorted": "sorted({})",
    "total": "sum({})",
    "highest": "max({})",
    "argmax": "{0}.index(max({0}))",
}


def syntax(**changed_patterns: str) -> Syntax:
    return Syntax(PATTERNS | changed_patterns, literal)


def tuple_of(items: Sequence[str], level: int = 0, beside: int = 16) -> str:
    return f"({items[0]},)" if len(items) == 1 else listed(items, "()", INDENT, level, beside)


def literals(values: Iterable[Label], level: int = 0, beside: int = 16) -> str:
    return tuple_of(list(map(literal, values)), level, beside)


def bytes_lines(content: bytes, width: int = 23) -> list[str]:
    """Return literals of `width` bytes, which Python joins when they stand side by side."""
    pieces = (content[start : start + width] for start in range(0, max(len(content), 1), width))
    return ['b"' + "".join(f"\\x{byte:02x}" for byte in piece) + '"' for piece in pieces]


def docstring(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
