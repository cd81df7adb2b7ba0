"""An object's *kind* is the name of the scikit-learn class that it behaves as."""

import copy
from collections.abc import Collection
from typing import Any

from ...support.errors import ModelError, UnsupportedError

# A subclass can redefine these without changing a fitted object's predictions.
_HARMLESS = {
    "_fit",
    "_get_support_mask",
    "_more_tags",
    "_run_search",
    "fit",
    "fit_transform",
    "get_feature_names_out",
    "get_params",
    "inverse_transform",
    "score",
    "set_params",
}


def kind_of(instance: Any, known: Collection[str]) -> str | None:
    """Return the nearest of the `known` scikit-learn classes that the object is an instance of.

    An object that redefines how that class predicts or transforms is refused: its fitted attributes
    no longer tell what it does.
    """
    lineage = type(instance).__mro__
    bases = (each for each in lineage if is_sklearn_class(each) and each.__name__ in known)
    if (base := next(bases, None)) is None:
        return None
    subclasses = [each for each in lineage[: lineage.index(base)] if not _is_trusted(each)]
    for holder in (instance, *subclasses):
        for name in vars(holder):
            is_harmless = name in _HARMLESS or name.startswith("__") or name.endswith("_request")
            if not is_harmless and callable(getattr(base, name, None)):
                raise UnsupportedError(
                    f"{name_of(instance)} replaces {base.__name__}.{name} with code of its own, "
                    f"which cannot be compiled: use a plain {base.__name__}"
                )
    return base.__name__


def is_sklearn_class(cls: type) -> bool:
    return cls.__module__.startswith("sklearn.")


def _is_trusted(cls: type) -> bool:
    """The subclasses in imbalanced-learn fit in their own way, but predict as their parents do."""
    return is_sklearn_class(cls) or cls.__module__.startswith("imblearn.")


def with_array_output(step: Any) -> Any:
    """Return a shallow copy of a step, on which `set_output` has no effect."""
    plain = copy.copy(step)
    plain._sklearn_output_config = {"transform": "default"}
    return plain


def name_of(instance: Any) -> str:
    return type(instance).__name__


def require_fitted(instance: Any, attribute: str = "n_features_in_") -> None:
    if not hasattr(instance, attribute):
        raise ModelError(f"the {name_of(instance)} is not fitted: call fit first")
