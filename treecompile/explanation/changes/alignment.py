"""Putting two models on one list of features, so that their trees can be compared."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...importers.hashes import with_category_names
from ...importers.names import renamed
from ...model import (
    NONE,
    UNSEEN,
    Column,
    ColumnType,
    Draft,
    Feature,
    Forest,
    Formula,
    Model,
    assemble,
)
from ...model.rebinding import Rebinding
from ...support.arrays import Floats, Ints
from ...support.errors import ModelError
from ...support.names import are_placeholders, restore_names


def with_names_from(model: Model, names: Iterable[object]) -> Model:
    """Return the model with these column names, where its library changed or lost them."""
    return renamed(model, restore_names(model.column_names, names))


def named_after(model: Model, other: Model) -> Model:
    """Return the model with the names of columns and categories that only the other one has."""
    if not are_placeholders(other.column_names):
        model = with_names_from(model, other.column_names)
    if not any(column.hashed for column in model.columns):
        return model
    import pandas as pd

    known = {each.name: pd.Series(each.categories) for each in other.features if each.categories}
    return with_category_names(model, known)


def used_features(model: Model) -> dict[str, Feature]:
    """Return the columns and derived features that a prediction depends on, by name."""
    return {model.features[index].name: model.features[index] for index in model.needed_features}


class Alignment:
    """An alignment holds the features that either model uses, with the categories of both."""

    def __init__(self, old: Model, new: Model) -> None:
        self.old, self.new = old, new
        self.conflicts: list[str] = []
        """The features that both models use, but with different meanings."""
        before, after = used_features(old), used_features(new)
        if not (before or after):  # neither model has a split, but a model needs one column
            after = {new.features[0].name: new.features[0]}
        sources = {name: each.source for name, each in (before | after).items()}
        self.features: list[Feature] = []
        """The columns come first. Where there is a conflict, the feature is the new model's."""
        for name, source in sources.items():
            if isinstance(source, Column):
                self._add(before.get(name), after.get(name))
        self.columns = [each.column for each in self.features]
        rebound = [self._rebinding(model) for model in (old, new)]
        for name, source in sources.items():
            if isinstance(source, Formula):
                pair = zip((before.get(name), after.get(name)), rebound, strict=True)
                self._add(*(_rebound(feature, rebinding) for feature, rebinding in pair))

    def _add(self, before: Feature | None, after: Feature | None) -> None:
        present = [each for each in (before, after) if each is not None]
        merged = self._merged(present[0], present[-1])
        if merged is None:
            self.conflicts.append(present[-1].name)
        self.features.append(merged or present[-1])

    def _merged(self, before: Feature, after: Feature) -> Feature | None:
        """Return a feature on which the splits of both models mean what they did, if one exists."""
        source = after.source
        if isinstance(source, Column) and isinstance(before.source, Column):
            if before.type is not source.type:
                return None
            texts = sorted({*before.column.categories, *source.categories})
            categories = tuple(texts) if source.type is ColumnType.TEXT else source.categories
            is_float32 = before.column.float32 and source.float32
            source = Column(source.name, source.type, categories, float32=is_float32)
        elif before.source != source:
            return None
        if before.missing_spans != after.missing_spans:
            return None
        if before.spans != after.spans and self._has_thresholds(after.name):
            return None  # a threshold is compared with the category that a span is read as
        pairs = {
            pair
            for each in (before, after)
            for pair in zip(each.number_categories, each.category_spans, strict=False)
        }
        numbers, spans = zip(*sorted(pairs), strict=True) if pairs else ((), ())
        spans = spans if before.spans or after.spans else ()
        try:
            return Feature(source, numbers, spans, after.missing_spans)
        except ModelError:  # the spans of one model overlap those of the other
            return None

    def _has_thresholds(self, name: str) -> bool:
        return any(
            each.feature_names.index(name) in each.forest.feature[each.forest.category_set == NONE]
            for each in (self.old, self.new)
        )

    def _rebinding(self, model: Model) -> Rebinding:
        place_of = {each.name: place for place, each in enumerate(self.columns)}
        # No formula that is compared reads a column that is absent, so any place will do for it.
        positions = [place_of.get(name, 0) for name in model.column_names]
        encodings = {
            at: _new_codes(each, self.features[positions[at]]).astype(np.float64)
            for at, each in enumerate(model.features[: len(positions)])
            if each.type is ColumnType.TEXT and each.name in place_of
        }
        return Rebinding(positions, encodings)

    def encode(self, old_rows: Floats, new_rows: Floats) -> Floats:
        """Combine each model's encoding of the same rows into one encoding for `columns`."""
        place_of = {each.name: place for place, each in enumerate(self.columns)}
        encoded = np.full((len(self.columns), len(new_rows)), float(UNSEEN))
        for model, rows in (self.old, old_rows), (self.new, new_rows):
            for at in (x for x in model.used_columns if model.columns[x].name in place_of):
                feature, values = model.features[at], rows[:, at]
                shared = self.features[place := place_of[feature.name]]
                if feature.type is shared.type is ColumnType.TEXT:
                    codes = np.array([*_new_codes(feature, shared), np.nan, UNSEEN])
                    values = codes[np.nan_to_num(values, nan=-2).astype(np.int64)]
                    values = np.where(values == UNSEEN, encoded[place], values)
                if feature.type is shared.type:
                    encoded[place] = values
        return encoded.T

    @cached_property
    def forests(self) -> tuple[Forest, Forest] | None:
        """The old trees and the new ones, as tests of `features`. It is None after a conflict."""
        return None if self.conflicts else (self._forest(self.old), self._forest(self.new))

    def _forest(self, model: Model) -> Forest:
        place_of = {each.name: place for place, each in enumerate(self.features)}
        places = np.array([place_of.get(name, NONE) for name in model.feature_names])
        codes = {
            index: _new_codes(model.features[index], self.features[places[index]])
            for index in model.forest.used_features
        }
        draft = Draft.of(model.forest)
        draft.categories = {
            node: codes[draft.feature.item(node)][list(members)].tolist()
            for node, members in draft.categories.items()
        }
        draft.feature = places[draft.feature]
        return assemble([draft])

    @cached_property
    def trees(self) -> tuple[list[object], list[object]] | None:
        """For each old tree and each new one, a key that is equal only if the trees are."""
        return self.forests and (_tree_keys(self.forests[0]), _tree_keys(self.forests[1]))


def _rebound(feature: Feature | None, rebinding: Rebinding) -> Feature | None:
    if feature is None or not isinstance(feature.source, Formula):
        return feature
    return replace(feature, source=rebinding(feature.source))


def _new_codes(own: Feature, shared: Feature) -> Ints:
    """Return the shared code of each of a feature's own categories."""
    if own.type is ColumnType.BOOLEAN:  # its codes mean false and true, whatever their words
        return np.arange(2)
    code_of = {category: code for code, category in enumerate(shared.categories)}
    return np.array([code_of.get(each, UNSEEN) for each in own.categories], dtype=np.int64)


def _tree_keys(forest: Forest) -> list[object]:
    values = np.zeros((forest.n_nodes, forest.width))
    values[forest.is_leaf] = forest.leaf_values
    tests = forest.feature, forest.threshold, forest.missing_left
    nodes = np.column_stack([*tests, forest.offsets[forest.tree_of], values])
    sets = [None if x == NONE else forest.category_sets[x] for x in forest.category_set.tolist()]
    return [
        (nodes[start:end].tobytes(), *sets[start:end])
        for start, end in pairwise(forest.starts.tolist())
    ]
