"""Turning users' names into identifiers in each language's own style."""

import re
from collections.abc import Callable, Collection, Iterable
from unicodedata import combining, normalize

Style = Callable[[str], str]
"""A style takes a name in snake case, and returns it as the language would write it."""

_LONGEST_NAME = 48
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def pascal_case(name: str) -> str:
    """Join the capitalized words. An underscore stays between digits, as in Fold1_2."""
    return re.sub(r"(?<!\d)_|_(?!\d)", "", "_".join(map(str.capitalize, name.split("_"))))


def camel_case(name: str) -> str:
    return name[0] + pascal_case(name)[1:]


def class_name(name: str) -> str:
    """Return the class for the `name` option, which may be in snake case or in Pascal case."""
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def snake_case(text: str) -> str:
    """Return the ASCII words of any text, in lower case. The result may be empty."""
    letters = normalize("NFKD", _WORD_BREAK.sub(" ", text[:_LONGEST_NAME]).casefold())
    return "_".join(re.findall("[a-z0-9]+", "".join(x for x in letters if not combining(x))))


def distinct_names(texts: Iterable[str]) -> list[str]:
    """Return a name in snake case for each text. The names stay distinct in every style."""
    taken: dict[str, str] = {}
    for position, name in enumerate(map(snake_case, texts)):
        name = name if name[:1].isalpha() else f"column_{name or position}"
        while name.replace("_", "") in taken:
            name += f"_{position}"
        taken[name.replace("_", "")] = name
    return list(taken.values())


def field_names(names: Iterable[str], style: Style, reserved: Collection[str]) -> list[str]:
    """Return the names in this style. A reserved one gets "value" after it, as in typeValue."""
    fields = list(map(style, names := list(names)))
    taken = {*fields, *reserved}
    for at, name in enumerate(names):
        if fields[at] in reserved:
            while fields[at] in taken:
                fields[at] = style(name := f"{name}_value")
            taken.add(fields[at])
    return fields
