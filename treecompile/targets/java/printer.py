"""Printing a Program as a Java class."""

from dataclasses import replace
from pathlib import Path

from ...lowering.program import Program
from ...model.expressions import parts
from ...support.errors import UnsupportedError
from ...support.options import named
from ..syntax import C_LIKE, Syntax
from ..target import Generated
from ..typed.language import Language, helper_calls, number_literals
from ..typed.names import camel_case, class_name
from ..typed.printer import print_typed
from . import JavaOptions

_MOST_HEAD_TERMS = 12_000  # A method holds 65,535 bytes, and a term takes up to five.
_KEYWORDS = set(
    """abstract assert boolean break byte case catch char class const continue default do double
    else enum extends false final finally float for goto if implements import instanceof int
    interface long native new null package private protected public return short static strictfp
    super switch synchronized this throw throws transient true try void volatile while""".split()  # noqa: SIM905
)
_TYPES = set(
    """ArrayList Arrays Boolean Collections DateTimeException Double HashMap
    IllegalArgumentException Input Integer List LocalDateTime Locale Long Map Masks Matcher Math
    NumberFormatException Pattern String ZoneOffset""".split()  # noqa: SIM905
)


def _escape(character: str) -> str:
    """Java decodes Unicode escapes before it parses, so a control character needs octal."""
    if character.isascii():
        return character if character.isprintable() else f"\\{ord(character):03o}"
    return "\\u" + character.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")


JAVA = Language(
    title="Java",
    template="java/class.java.j2",
    syntax=Syntax(
        C_LIKE
        | helper_calls(camel_case)
        | {name: f"Math.{name}({{}})" for name in ("abs", "floor", "exp", "log", "log1p")}
        | {"is_missing": "Double.isNaN({})", "is_present": "!Double.isNaN({})"},
        number_literals("Double.NaN", "Double.POSITIVE_INFINITY", "Double.NEGATIVE_INFINITY"),
    ),
    escape=_escape,
    keywords=_KEYWORDS,
    function=camel_case,
    variable=camel_case,
    field=camel_case,
    constant=str.upper,
    private_constant=str.upper,
    most_nodes=300,  # The JVM does not compile a method of over 8,000 bytes.
    most_nodes_in_a_class=8000,
)


def print_program(program: Program, options: JavaOptions, path: Path | None) -> Generated:
    name = class_name(options.name)
    JAVA.refuse_reserved("name", [name], _TYPES)
    JAVA.refuse_reserved("package", (options.package or "").split("."), _KEYWORDS)
    terms = sum(1 for step in program.head.values() for _ in parts(step))
    if max(terms, 2 * program.model.n_scores * any(program.model.base)) > _MOST_HEAD_TERMS:
        remedy = f"use {named('target', 'c')}, or fewer classes or members"
        raise UnsupportedError(f"the model's head is too large for a Java method: {remedy}")
    is_public = path is None or path.suffix != ".java" or path.stem == name
    generated = print_typed(program, JAVA, name=name, package=options.package, is_public=is_public)
    note = f"class {name} is not public, because the file is not named {name}.java"
    note += f": {named('name')} renames the class"
    return generated if is_public else replace(generated, notes=(*generated.notes, note))
