"""The facts about one typed language that the shared printer needs."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ...support.errors import OptionError
from ...support.options import named
from ...support.wording import printable
from ..syntax import Syntax
from ..text import listed
from .names import Style

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
LONGEST_LITERAL = 10_000  # Java allows 65,535 bytes, and a character takes up to six.
_OF_A_VECTOR = {"total": "sum_of", "argmax": "argmax"}
_OF_TWO_NUMBERS = ("interpolate", "find_row", "value_at", "apply_spans")


@dataclass(frozen=True)
class Language:
    title: str
    template: str
    syntax: Syntax
    escape: Callable[[str], str]
    """It escapes one character for a string literal. The usual escapes, such as \\n, come first."""
    keywords: Collection[str]
    """No field or variable gets one of these names."""
    function: Style
    """This and the next four fields give the style of each kind of name."""
    variable: Style
    field: Style
    constant: Style
    private_constant: Style
    most_nodes: int
    """A larger branch gets a function of its own, because compilers give up on huge ones."""
    most_nodes_in_a_class: float = math.inf
    indent: str = "    "
    brackets: str = "{}"
    """These go around the items of an array. Spaces between them pad an array on one line."""

    def string(self, text: str) -> str:
        return '"' + "".join(_ESCAPES.get(each) or self.escape(each) for each in text) + '"'

    def comment(self, text: str) -> str:
        """Return the user's text for a line comment. Java would decode a backslash even there."""
        return "".join(map(self.escape, printable(text).replace("\\", "\\\\"))).rstrip()

    def array(self, items: Sequence[str], level: int, beside: int = 50) -> str:
        opening, padding, closing = self.brackets[0], self.brackets[1:-1], self.brackets[-1]
        text = listed(items, opening + closing, self.indent, level, beside)
        if padding and "\n" not in text:
            return " ".join(filter(None, (opening, text[1:-1], closing)))
        return text

    def strings(self, texts: Sequence[str], level: int, beside: int = 50) -> str:
        return self.array(list(map(self.string, texts)), level, beside)

    def numbers(self, values: Sequence[float], level: int, beside: int = 50) -> str:
        return self.array(list(map(self.syntax.literal, values)), level, beside)

    def joined(self, rows: Sequence[Sequence[str]]) -> list[str]:
        """Join rows of texts by NUL, which no user's text holds, and cut that into literals."""
        text = "\0;".join(map("\0,".join, rows))
        starts = range(0, len(text) + 1, LONGEST_LITERAL)
        return [self.string(text[at : at + LONGEST_LITERAL]) for at in starts]

    def refuse_reserved(self, option: str, names: Iterable[str], reserved: Collection[str]) -> None:
        if (name := next(filter(reserved.__contains__, names), None)) is not None:
            problem = f"the {self.title} code cannot use the name {name}"
            raise OptionError(f"{problem}: give another {named(option)}", option)


def helper_calls(style: Style, vector: str = "{}") -> dict[str, str]:
    """Return the patterns that call the templates' helpers. `vector` passes a vector to one."""
    patterns = {x: f"{style(name)}({vector})" for x, name in _OF_A_VECTOR.items()}
    patterns["highest"] = f"{{0}}[{patterns['argmax'].replace('{}', '{0}')}]"
    return patterns | {name: f"{style(name)}({{}}, {{}})" for name in _OF_TWO_NUMBERS}


def number_literals(
    nan: str, infinity: str, minus_infinity: str, minus_zero: str = "-0.0"
) -> Callable[[Any], str]:
    special = {"nan": nan, "inf": infinity, "-inf": minus_infinity, "-0.0": minus_zero}
    return lambda number: special.get(text := repr(number), text)


def unicode_escape(character: str) -> str:
    if character.isprintable():
        return character
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
