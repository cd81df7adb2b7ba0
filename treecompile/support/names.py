"""Finding columns whose names a person or a library has written slightly differently."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence

from .errors import DataError, OptionError, suggestion
from .options import named

_TABLE_PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`]+'
_PLACEHOLDER_PREFIXES = ("f", "x", "Column_", "feature_")


def loose_key(text: str) -> str:
    """Return a key that ignores letter case, Unicode form and spacing."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFKC", text).casefold().strip())


def match_columns(
    wanted: Iterable[str], names: Iterable[str], key: Callable[[str], str] = loose_key
) -> dict[str, str]:
    """Match each wanted name with the same name in the table, or the only one with its key.

    A column is never matched with two names.
    """
    sought, columns = dict.fromkeys(wanted), dict.fromkeys(names)
    found = {name: name for name in sought if name in columns}
    if len(found) == len(sought):
        return found
    groups: dict[str, tuple[list[str], list[str]]] = {}
    for side, listed in enumerate((sought, columns)):
        for name in listed.keys() - found.keys():
            groups.setdefault(key(name), ([], []))[side].append(name)
    return found | {ours[0]: its[0] for ours, its in groups.values() if len(ours) == len(its) == 1}


def find_column(wanted: str, names: Collection[str]) -> str:
    found = wanted if wanted in names else match_columns([wanted], names).get(wanted)
    if found is None:
        raise DataError(f"the table has no column {wanted!r}: {suggestion(wanted, names)}")
    return found


def restore_names(names: Sequence[str], columns: Iterable[object]) -> list[str]:
    """Return a model's column names as the table writes them, where the match is unambiguous.

    This restores the spaces that LightGBM replaced with underscores. A model without names takes
    the table's names in order, as its library would, if their number is the same.
    """
    known = list(map(str, columns))
    if len(known) == len(names) and set(names).isdisjoint(known) and are_placeholders(names):
        return known
    found = match_columns(names, known, key=lambda name: name.replace(" ", "_"))
    return [found.get(name, name) for name in names]


def are_placeholders(names: Sequence[str]) -> bool:
    return any(
        all(name == f"{prefix}{index}" for index, name in enumerate(names))
        for prefix in _PLACEHOLDER_PREFIXES
    )


def are_integer_labels(names: Sequence[str], width: int) -> bool:
    """Return whether the names are a frame's integer labels, which 0 to `width` - 1 could match."""
    numbers = [int(name) for name in names if re.fullmatch("0|-?[1-9][0-9]{0,17}", name)]
    return len(numbers) == len(names) or any(0 <= number < width for number in numbers)


def table_parts(table: str) -> list[str]:
    """Split `schema.table`. A part that holds a dot is written in double quotes."""
    is_valid = re.fullmatch(rf"(?:{_TABLE_PART})(?:\.(?:{_TABLE_PART}))*", table)
    if not is_valid or re.search(r"[\0\ud800-\udfff]", table):
        message = f'{named("table", table)} is not a name such as loans, bank.loans or "a.b"'
        raise OptionError(message, "table")
    return [
        part[1:-1].replace(part[0] * 2, part[0]) if part[0] in '"`' else part
        for part in re.findall(_TABLE_PART, table)
    ]
