"""Categories that are known only by their hashes, which only the API's reader can match."""

from dataclasses import replace

from ..support.errors import UnsupportedError
from ..support.options import named
from ..support.wording import counted
from .hashing import is_unnamed
from .model import Model


def require_category_names(model: Model, option: str) -> None:
    """Refuse a model that lacks category names. `option` is how users give the training table."""
    for column in (model.columns[at] for at in model.used_columns if model.columns[at].hashed):
        unnamed = counted(
            sum(1 for x in column.categories if is_unnamed(x)), "category", "categories"
        )
        raise UnsupportedError(
            f"CatBoost kept only hashes for {unnamed} of {column.name!r}: give the whole training "
            f"table with {named(option)}, or save the model as JSON with pool=",
            option,
        )


def for_encoded_rows(model: Model) -> Model:
    """Return the model for code that takes encoded rows, and so never has to match a hash."""
    if not any(column.hashed for column in model.columns):
        return model
    features = (x.with_source(hashed=False) if x.column.hashed else x for x in model.features)
    return replace(model, features=tuple(features))
