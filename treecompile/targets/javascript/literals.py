"""Printing values, names and expressions in JavaScript, so that users' text stays text."""

import json
import re
from collections.abc import Iterable
from typing import Any

from ...support.wording import plain_number, printable
from ..syntax import C_LIKE, Syntax
from ..text import listed

RESERVED = set(
    """arguments await break case catch class const continue debugger default delete do else enum
    eval export extends false finally for function if implements import in instanceof interface let
    new null package private protected public return static super switch this throw true try typeof
    var void while with yield Infinity NaN Number addLeaf applySpans cells inOrder readBoolean
    readDate readNumber Math readText row scores SPANS""".split()  # noqa: SIM905
)


def literal(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, str):
        return _outside_html(json.dumps(value, ensure_ascii=not value.isprintable()))
    if isinstance(value, float):
        return plain_number(value).replace("inf", "Infinity").replace("nan", "NaN")
    return json.dumps(value)


def array(values: Iterable[Any], level: int = 0, beside: int = 40) -> str:
    return listed(list(map(literal, values)), "[]", "  ", level, beside)


def variables(names: dict[int, str], features: Iterable[int], brackets: str, level: int = 1) -> str:
    """Return a list of the variables that hold these features."""
    return listed([names[at] for at in features], brackets, "  ", level, 30)


def comment(text: str) -> str:
    return _outside_html(printable(text).replace("*/", "*\\/"))


def _outside_html(text: str) -> str:
    """Escape what would end or change a <script> element that holds the module."""
    return re.sub(r"<(?=[/!])", r"\\x3c", text)


SYNTAX = Syntax(
    C_LIKE
    | {name: f"Math.{name}({{}})" for name in ("abs", "floor", "exp", "log", "log1p")}
    | {
        "is_missing": "Number.isNaN({})",
        "is_present": "!Number.isNaN({})",
        "==": "{} === {}",
        "!=": "{} !== {}",
        "in": "[{members}].includes({value})",
        "not in": "![{members}].includes({value})",
        "interpolate": "interpolate({}, ...CURVES[{}])",
        "vector": "[{}]",
        "map": "{}.map(({}) => {})",
        "sorted": "[...{}].sort((a, b) => a - b)",
        "total": "{}.reduce((a, b) => a + b)",
        "highest": "Math.max(...{})",
        "argmax": "{0}.indexOf(Math.max(...{0}))",
    },
    literal,
)
