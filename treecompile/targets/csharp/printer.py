"""Printing a Program as a C# class."""

from pathlib import Path

from ...lowering.program import Program
from ..syntax import C_LIKE, Syntax
from ..target import Generated
from ..typed.language import Language, helper_calls, number_literals, unicode_escape
from ..typed.names import camel_case, class_name, pascal_case
from ..typed.printer import print_typed
from . import CSharpOptions

_KEYWORDS = set(
    """abstract as base bool break byte case catch char checked class const continue decimal default
    delegate do double else enum event explicit extern false finally fixed float for foreach goto if
    implicit in int interface internal is lock long namespace new null object operator out override
    params private protected public readonly ref return sbyte sealed short sizeof stackalloc static
    string struct switch this throw true try typeof uint ulong unchecked unsafe ushort using virtual
    void volatile while
    Equals Finalize GetHashCode GetType Input MemberwiseClone ReferenceEquals ToString""".split()  # noqa: SIM905
)
# A class cannot have the name of one of its members, or of a type that it uses.
_MEMBERS_AND_TYPES = set(
    """Argmax Array Ascii Classes Classify Codes Columns DateTime Descend Doubles Encode Encoding
    Features Interpolate Ints Masks Math Predict PredictScore Program Rank Read Regex Rule Rules
    Score Side Split System Tree1 Unpack""".split()  # noqa: SIM905
)

CSHARP = Language(
    title="C#",
    template="csharp/class.cs.j2",
    syntax=Syntax(
        C_LIKE
        | helper_calls(pascal_case)
        | {name: f"Math.{name.title()}({{}})" for name in ("abs", "floor", "exp", "log")}
        | {"is_missing": "double.IsNaN({})", "is_present": "!double.IsNaN({})"}
        | {"log1p": "Log1P({})"},
        number_literals("double.NaN", "double.PositiveInfinity", "double.NegativeInfinity"),
    ),
    escape=unicode_escape,
    keywords=_KEYWORDS,
    function=pascal_case,
    variable=camel_case,
    field=pascal_case,
    constant=pascal_case,
    private_constant=pascal_case,
    most_nodes=1000,  # The runtime does not optimize a method of over 2,000 blocks.
    brackets="{  }",
)


def print_program(program: Program, options: CSharpOptions, path: Path | None) -> Generated:
    name = class_name(options.name)
    CSHARP.refuse_reserved("name", [name], _KEYWORDS | _MEMBERS_AND_TYPES)
    CSHARP.refuse_reserved("package", (options.package or "").split("."), _KEYWORDS)
    return print_typed(program, CSHARP, name=name, package=options.package)
