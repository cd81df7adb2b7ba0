"""Laying out source text in ways that many languages share."""

from collections.abc import Collection, Iterable, Sequence
from unicodedata import normalize, ucd_3_2_0

from ..lowering.program import Program

LINE_LENGTH = 100


def listed(items: Sequence[str], brackets: str, indent: str, level: int, beside: int) -> str:
    """Items on one line if they fit with `beside` other characters, or else filling several."""
    opening, closing = brackets[0], brackets[1]
    if len(items) < LINE_LENGTH:
        line = opening + ", ".join(items) + closing
        if not items or len(line) + beside + level * len(indent) <= LINE_LENGTH:
            return line
    margin = indent * (level + 1)
    lines = [f"{margin}{items[0]},"]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 2 <= LINE_LENGTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{margin}{item},")
    return "\n".join([opening, *lines, indent * level + closing])


def variables(program: Program, reserved: Collection[str]) -> dict[int, str]:
    """By feature, a variable for each one that a split tests or a formula reads."""
    model, needed = program.model, program.model.needed_features
    names = identifiers((model.features[at].name for at in needed), reserved)
    return dict(zip(needed, names, strict=True))


def identifiers(names: Iterable[str], reserved: Collection[str]) -> list[str]:
    """A different identifier for each name, and close to it. None starts with an underscore."""
    chosen: dict[str, None] = {}
    for stem in map(_stem, names):
        identifier = stem = stem + "_" * (stem in reserved)
        number = 1
        while identifier in chosen or identifier in reserved:
            number += 1
            identifier = f"{stem}_{number}"
        chosen[identifier] = None
    return list(chosen)


def _stem(name: str) -> str:
    letters = "".join(each if _is_portable(each) else " " for each in name[:60])
    stem = normalize("NFKC", "_".join(letters.split()).strip("_"))
    return stem if stem.isidentifier() else f"column_{stem}".rstrip("_")


def _is_portable(character: str) -> bool:
    """Whether a compiler takes it in a name, however old the Unicode version that it knows."""
    category = ucd_3_2_0.category(character)
    return character == "_" or (category[0] in "LN" and f"a{character}".isidentifier())
