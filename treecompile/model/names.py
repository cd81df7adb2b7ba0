"""Finding a model's features in a table, where its library altered or dropped their names."""

from collections.abc import Iterable, Sequence

_PLACEHOLDER_PREFIXES = ("f", "x", "Column_", "feature_")


def restore_names(names: Sequence[str], columns: Iterable[object]) -> list[str]:
    """A model's feature names as a table of its features spells them, where it plainly does.

    Spaces come back where LightGBM wrote underscores. A model that was trained without names takes
    the table's in order, as its library would, if there are exactly as many.
    """
    known, taken = [str(column) for column in columns], set(names)
    if len(known) == len(names) and taken.isdisjoint(known) and are_placeholders(names):
        return known
    spellings: dict[str, list[str]] = {}
    for column in known:
        if (altered := column.replace(" ", "_")) == column or column not in taken:
            spellings.setdefault(altered, []).append(column)
    return [spellings[name][0] if len(spellings.get(name, ())) == 1 else name for name in names]


def are_placeholders(names: Sequence[str]) -> bool:
    return any(
        all(name == f"{prefix}{index}" for index, name in enumerate(names))
        for prefix in _PLACEHOLDER_PREFIXES
    )
