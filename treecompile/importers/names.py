"""Libraries change or drop the names of columns and classes. This module restores them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..analysis.formula_text import with_fresh_names
from ..model import Label, Model
from ..model.cells import cell_text
from ..support.errors import DataError, OptionError, suggestion
from ..support.names import are_placeholders, loose_key, restore_names
from ..support.options import named
from ..support.wording import counted, listing
from .hashes import with_category_names
from .options import ImportOptions


def with_names(model: Model, options: ImportOptions) -> Model:
    """Give the model the names that the options give or imply."""
    if options.feature_names is not None:
        _check_length("feature_names", options, len(model.columns), "feature", "features")
        is_unnamed = are_placeholders(model.column_names)
        _refuse_reordering("feature_names", options, model.column_names, is_unnamed)
        model = renamed(model, options.feature_names)
    elif options.has_column_names:
        model = renamed(model, _names_in_training_table(model, options))
    elif options.signature_names:
        model = renamed(model, restore_names(model.column_names, options.signature_names))
    model = with_category_names(model, options.data_columns)
    if options.classes is not None:
        _check_length("classes", options, len(model.classes), "class", "classes")
        is_unnamed = not any(isinstance(label, str) for label in model.classes)
        _refuse_reordering("classes", options, model.classes, is_unnamed)
        model = replace(model, classes=options.classes)
    if options.label is not None and (model.classes or model.n_outputs == 1):
        model = replace(model, targets=(options.label,))
    return model


def renamed(model: Model, names: Sequence[str]) -> Model:
    """Give each column a new name."""
    if list(names) == model.column_names:
        return model
    features = [model.features[at].with_source(name=name) for at, name in enumerate(names)]
    features += model.features[len(names) :]
    return replace(model, features=with_fresh_names(model.features, features))


def _check_length(key: str, options: ImportOptions, count: int, *nouns: str) -> None:
    if (given := len(getattr(options, key))) != count:
        has = counted(count, *nouns)
        raise OptionError(f"the model has {has}, but {named(key)} names {given}", key)


def _refuse_reordering(
    key: str, options: ImportOptions, own: Sequence[Label], is_unnamed: bool
) -> None:
    """Refuse to move a name that the model has: these options rename, and move no data.

    A name that a library made up may move if others are new, as when 0, 1, 2 become 1, 2, 3.
    """
    given = getattr(options, key)
    if set(given) & set(own):
        old: list[Any] = list(own)
        new = list(given)
    else:  # a command gives each label as text, and LightGBM writes underscores for spaces
        old, new = ([loose_key(cell_text(name)) for name in names] for names in (own, given))
    place_of = {name: place for place, name in enumerate(old)}
    moved = [at for at, name in enumerate(new) if name in place_of and name != old[at]]
    if moved and (not is_unnamed or set(new) == set(old)):
        raise OptionError(
            f"{named(key)} renames and cannot reorder: it would call the model's {own[moved[0]]!r} "
            f"{given[moved[0]]!r}. The model's order is {listing(list(map(repr, own)), 6)}",
            key,
        )


def _names_in_training_table(model: Model, options: ImportOptions) -> list[str]:
    known = options.data_columns
    names = restore_names(model.column_names, known)
    absent = [names[index] for index in model.used_columns if names[index] not in known]
    if absent and are_placeholders(names):
        raise DataError(
            f"the model has {counted(len(names), 'unnamed feature')} and the data has "
            f"{counted(len(known), 'column')}: list the features with {named('feature_names')}, "
            f"or import the model with {named('label')} to leave the label out",
            "feature_names",
        )
    if absent:
        raise DataError(f"the data has no column {absent[0]!r}: {suggestion(absent[0], known)}")
    return names
