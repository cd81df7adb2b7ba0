"""Finding a column by a name that may be spelled a little differently."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from ..model.errors import DataError, suggestion


def unnamed(place: int) -> str:
    """The name for an empty header cell: pandas' own, which imported models may know it by."""
    return f"Unnamed: {place}"


def by_position(place: int) -> str:
    """The name for a column of a table that has no header."""
    return f"column_{place + 1}"


def find_column(wanted: str, names: Iterable[str]) -> str:
    """The name that is `wanted`, or else the only one that differs in letter case or spacing."""
    known = list(names)
    found = match_columns([wanted], known)
    if wanted not in found:
        raise DataError(f"the table has no column {wanted!r}: {suggestion(wanted, known)}")
    return found[wanted]


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """For each wanted name that the table has, its name there. No column stands for two."""
    found = {name: name for name in set(wanted).intersection(names)}
    candidates = _by_loose_name(name for name in names if name not in found)
    for key, seekers in _by_loose_name(name for name in wanted if name not in found).items():
        if len(seekers) == 1 and len(candidates.get(key, ())) == 1:
            found[seekers[0]] = candidates[key][0]
    return found


def loosely(text: str) -> str:
    """The text without its differences of letter case, Unicode form and spacing."""
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    # LightGBM saves a name's spaces as underscores.
    return re.sub(r"[\s_]+", "_", folded)


def _by_loose_name(names: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        groups.setdefault(loosely(name), []).append(name)
    return groups
