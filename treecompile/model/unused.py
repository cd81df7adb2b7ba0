"""Leaving out the user's data that no prediction needs."""

from dataclasses import replace
from typing import TYPE_CHECKING

from .columns import ColumnType
from .features import Feature, Formula

if TYPE_CHECKING:
    from .model import Model


def without_unused_categories(model: "Model") -> "Model":
    """Remove the categories of each column that no split reads.

    Such a column may hold names or addresses, which must not travel with a model or its code. The
    keys of a lookup refer to categories, so producers must drop a lookup that no split tests.
    """
    used = set(model.needed_features)
    for source in (feature.source for feature in model.features):
        used |= source.columns if isinstance(source, Formula) and source.lookups else set()
    features = list(model.features)
    for index, feature in enumerate(features):
        if feature.categories and index not in used and feature.type is not ColumnType.BOOLEAN:
            features[index] = _without_categories(feature)
    is_same = tuple(features) == model.features
    return model if is_same else replace(model, features=tuple(features))


def _without_categories(feature: Feature) -> Feature:
    if feature.is_number:
        feature = replace(feature, number_categories=(), spans=())
        # The lowest and the highest value that training saw are two of the categories.
        return feature.with_source(seen=None) if feature.column.seen else feature
    return feature.with_source(categories=())
