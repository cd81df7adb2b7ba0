"""CatBoost keeps only the hashes of categories. This module finds the names behind them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ..analysis.formula_text import with_fresh_names
from ..model import NONE, Column, Forest, Formula, Label, Model
from ..model.cells import cell_text
from ..model.hashing import category_hash, hash_of, unnamed_category
from ..model.rebinding import Rebinding
from ..support.arrays import Ints
from .documents import WHOLE_NUMBER
from .splits import Vocabulary

# CatBoost refuses a missing category, so people fill it with one of these texts. The table cannot
# show them, because our reader takes most of them as missing.
_FILLERS = (
    "", "nan", "NaN", "NA", "N/A", "n/a", "<NA>", "None", "none", "null", "NULL", "?", " ?", "-",
    "-999", "-999.0", "missing", "Missing", "MISSING", "unknown", "Unknown",
)  # fmt: skip
_NOTE = "categories that are known only by their hashes look like #1a2b3c4d"


def with_category_names(
    model: Model, table: Mapping[str, Any], saved: Mapping[int, str] | None = None
) -> Model:
    """Replace hashes by the names that the table or `saved` has. No prediction changes."""
    finder, features, codes = _NameFinder(table, saved or {}), list(model.features), {}
    for at, column in enumerate(model.columns):
        if column.hashed:
            vocabulary = finder.vocabulary(column)
            features[at] = vocabulary.feature
            codes[at] = np.array(vocabulary.codes(map(hash_of, column.categories)), dtype=np.int64)
    if not codes:
        return model
    encodings = {at: features[at].category_values[each] for at, each in codes.items()}
    rebound = Rebinding(range(len(model.columns)), encodings)
    for at, feature in enumerate(features):
        if isinstance(feature.source, Formula):
            features[at] = replace(feature, source=rebound(feature.source))
    notes = [note for note in model.source.notes if note != _NOTE]
    if any(each.column.hashed for each in features):
        notes.append(_NOTE)
    return replace(
        model,
        features=with_fresh_names(model.features, features),
        forest=_recoded(model.forest, codes),
        source=replace(model.source, notes=tuple(notes)),
    )


def _recoded(forest: Forest, codes: Mapping[int, Ints]) -> Forest:
    """Renumber the category sets. `codes` has, for some features, each category's new code."""
    nodes, count = np.flatnonzero(forest.category_set != NONE), len(forest.category_sets)
    pairs = forest.feature[nodes] * count + forest.category_set[nodes]
    distinct, first, which = np.unique(pairs, return_index=True, return_inverse=True)
    sets: dict[tuple[int, ...], int] = {}
    numbers = np.empty_like(distinct)
    for at in np.argsort(first).tolist():
        feature, number = divmod(distinct.item(at), count)
        members = forest.category_sets[number]
        if feature in codes:
            members = tuple(np.sort(codes[feature][list(members)]).tolist())
        numbers[at] = sets.setdefault(members, len(sets))
    category_set = forest.category_set.copy()
    category_set[nodes] = numbers[which]
    return replace(forest, category_set=category_set, category_sets=tuple(sets))


class _NameFinder:
    def __init__(self, table: Mapping[str, Any], saved: Mapping[int, str]) -> None:
        self._table, self._saved = table, {**{category_hash(x): x for x in _FILLERS}, **saved}
        self._hashed: dict[str, dict[int, Label]] = {}

    def vocabulary(self, column: Column) -> Vocabulary:
        """Name the column's categories. The column stays hashed if any name is not found."""
        texts = {hash_of(text): text for text in column.categories}
        labels: Mapping[int, Label] = self._from_table(column.name, set(texts))
        unnamed = set[int]()
        if not labels.keys() >= texts.keys():
            found = {key: cell_text(label) for key, label in labels.items()}
            # pandas keeps the space after a comma, which our table reader trims.
            found |= {category_hash(f" {x}"): f" {x}" for x in found.values()} | self._saved
            texts = {key: found.get(key, text) for key, text in texts.items()}
            unnamed = {key for key, text in texts.items() if text == unnamed_category(key)}
            if unnamed and unnamed <= _small_numbers().keys():
                texts, unnamed = texts | {key: _small_numbers()[key] for key in unnamed}, set()
            labels = texts if unnamed else _typed(texts)
        keys = sorted(labels, key=labels.__getitem__)
        vocabulary = Vocabulary.of(column.name, [labels[key] for key in keys], keys)
        return Vocabulary(vocabulary.feature.with_source(hashed=bool(unnamed)), vocabulary.keys)

    def _from_table(self, name: str, needed: set[int]) -> dict[int, Label]:
        """Use the column of that name, or else the column that explains the most hashes."""
        if name in self._table:
            return self._hash_column(name, needed)
        if not needed:
            return {}
        columns = (self._hash_column(each, needed) for each in self._table)
        return max(columns, key=lambda each: (len(needed & each.keys()), -len(each)), default={})

    def _hash_column(self, name: str, needed: set[int]) -> dict[int, Label]:
        if name not in self._hashed:
            self._hashed[name] = _hash_cells(self._table[name])
        labels = self._hashed[name]
        words = {str(label).lower() for label in labels.values()} if len(labels) <= 2 else set()
        if words and words <= {"false", "true"} and not labels.keys() >= needed:
            # CatBoost reads a boolean as 0 or 1, but a CSV file holds it as a word.
            return {category_hash("0"): False, category_hash("1"): True}
        return labels


@cache
def _small_numbers() -> dict[int, str]:
    """Codes and flags are common categories, and few enough to be found by trying each."""
    return {category_hash(text): text for text in map(str, range(-100, 10_000))}


def _hash_cells(column: Any) -> dict[int, Label]:
    """Return a column's values by their hashes. A column with fractions has no categories."""
    cells = column.dropna().drop_duplicates()
    if cells.dtype.kind == "f" and (cells % 1 != 0).any():
        return {}
    values = cells.tolist()
    if all(isinstance(value, bool) for value in values):
        return {category_hash(str(int(value))): value for value in values}
    texts = {category_hash(text): text for text in map(cell_text, values)}
    return dict(texts) if any(isinstance(value, str) for value in values) else _typed(texts)


def _typed(texts: Mapping[int, str]) -> dict[int, Label]:
    """CatBoost hashes a whole number as text. A column of only such texts is taken as numeric."""
    if all(WHOLE_NUMBER.fullmatch(text) for text in texts.values()):
        return {key: int(text) for key, text in texts.items()}
    return dict(texts)
