"""LightGBM saves a list of categories for each pandas category column, but not the column's name.

The lists are in column order. The file also records what training saw of each column: its codes if
it was categorical, its range if it was numeric or an ordered category, or "none" if it was
unusable. This module matches the lists with the columns by those facts.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ...support.errors import ModelError, OptionError, UnsupportedError, suggestion
from ...support.names import restore_names
from ...support.options import named
from ...support.wording import listing
from ..documents import check_count
from ..options import ImportOptions
from ..splits import Vocabulary
from .text import ModelText

_KEY = "category_columns"

Fit = Callable[[int, int], bool]
"""A test of whether a list, given by its number, could belong to a column."""


def find_category_columns(
    text: ModelText, names: Sequence[str], options: ImportOptions
) -> dict[int, Vocabulary]:
    lists = text.category_lists
    if not lists and not options.category_columns:
        return {}
    evidence = _Evidence(text)
    check_count(len(evidence.infos), len(names), "features")
    if options.category_columns is None:
        owners = _infer(evidence, names, options, _known_from_data(names, lists, options))
    else:
        owners = _from_option(evidence, names, options)
    return {at: Vocabulary.of(names[at], lists[number]) for at, number in owners.items()}


class _Evidence:
    def __init__(self, text: ModelText) -> None:
        self.sizes = [len(labels) for labels in text.category_lists]
        self.infos = text.header["feature_infos"].split(" ")
        self.highest = list(map(_highest_code, self.infos))
        self.categorical = set(text.declared_categorical) | {
            column for column, info in enumerate(self.infos) if info != "none" and info[:1] != "["
        }

    def fits(self, number: int, column: int) -> bool:
        """Say whether the list has a category for each of the column's codes."""
        return self.highest[column] < self.sizes[number]

    def fills(self, number: int, column: int) -> bool:
        """Say whether the column reaches the list's last category, or nothing is known of it."""
        return self.highest[column] in (-1, self.sizes[number] - 1)


def _highest_code(info: str) -> float:
    """Return a column's highest code: -1 if unknown, and infinity if it cannot hold codes."""
    if info == "none":
        return -1
    values = [float(value) for value in info.strip("[]").split(":")]
    is_range = info.startswith("[")
    if is_range and not all(value >= 0 and value.is_integer() for value in values):
        return float("inf")
    return max(values)


def _from_option(
    evidence: _Evidence, names: Sequence[str], options: ImportOptions
) -> dict[int, int]:
    """Return the number of the list for each column that the user has named."""
    saved = [name.replace(" ", "_") for name in options.feature_names or names]
    columns = []
    for name in options.category_columns or ():
        if name.replace(" ", "_") not in saved:
            raise OptionError(f"the model has no feature {name!r}: {suggestion(name, saved)}", _KEY)
        columns.append(saved.index(name.replace(" ", "_")))
    owners = {column: number for number, column in enumerate(sorted(set(columns)))}
    if len(owners) != len(evidence.sizes) or not all(map(evidence.fits, owners.values(), owners)):
        lists = f"{len(evidence.sizes)} lists of categories"
        raise OptionError(f"{named(_KEY)} does not fit the model's {lists}", _KEY)
    return owners


def _known_from_data(
    names: Sequence[str], lists: Sequence[Sequence[object]], options: ImportOptions
) -> set[int]:
    """Return the columns that the user's table shows to have been categories."""
    table = options.data_columns
    # A file gives booleans as text, whether or not they were categories.
    texts = {label for labels in lists for label in labels if isinstance(label, str)}
    texts = {text for text in texts if text.lower() not in ("false", "true")}

    def is_category(cells: Any) -> bool:
        is_text = cells.dtype.kind == "O" and not texts.isdisjoint(cells.unique())
        return is_text or cells.dtype.name == "category"

    real = options.feature_names or restore_names(names, table)
    return {at for at, name in enumerate(real) if name in table and is_category(table[name])}


def _infer(
    evidence: _Evidence, names: Sequence[str], options: ImportOptions, known: set[int]
) -> dict[int, int]:
    """Try assumptions from the most usual to the least. The first that fits must be unambiguous."""
    usual = known | evidence.categorical
    assumptions = [
        (known if len(known) == len(evidence.sizes) else usual, evidence.fills),
        (usual, evidence.fits),
        (known, evidence.fills),
        (known, evidence.fits),
    ]
    for required, fit in assumptions:
        if places := _possible_places(len(evidence.sizes), len(names), required, fit):
            break
    else:
        raise ModelError("'pandas_categorical' does not fit the model's columns")
    owners, ambiguous = {}, []
    for column, numbers in enumerate(places):
        if len(numbers) == 1 and None not in numbers:
            owners[column] = min(number for number in numbers if number is not None)
        elif len(numbers) > 1 and evidence.infos[column] != "none":
            ambiguous.append(repr(names[column]))
    if ambiguous:
        raise UnsupportedError(
            f"LightGBM does not record which of {listing(ambiguous, 4)} held pandas categories: "
            f"name every such column with {named(_KEY)}, or give the training table, with its "
            f"category types, as {named(options.data_key)}",
            _KEY,
        )
    return owners


def _possible_places(
    n_lists: int, n_columns: int, required: set[int], fit: Fit
) -> list[set[int | None]]:
    """Return the lists that each column gets in any valid matching, with None for no list.

    A valid matching keeps the order, and covers `required`. The result is empty if there is none.
    """

    def steps(column: int, placed: int) -> list[int]:
        skip = [] if column in required else [placed]
        return [*skip, placed + 1] if placed < n_lists and fit(placed, column) else skip

    reached = [{0}]
    for column in range(n_columns):
        needed = n_lists - (n_columns - column - 1)
        after = (step for placed in reached[-1] for step in steps(column, placed))
        reached.append({placed for placed in after if placed >= needed})
    if n_lists not in reached[-1]:
        return []
    places, useful = [], {n_lists}
    for column in reversed(range(n_columns)):
        moves = [(a, b) for a in reached[column] for b in steps(column, a) if b in useful]
        places.append({None if before == after else before for before, after in moves})
        useful = {before for before, _ in moves}
    return places[::-1]
