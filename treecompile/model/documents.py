"""Taking typed values out of a parsed model.json, which may hold anything."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from ..support.errors import ModelError

Document = Mapping[str, Any]

_INFINITIES = {"inf": math.inf, "-inf": -math.inf}
_TYPE_NAMES = {
    bool: "true or false",
    int: "whole numbers",
    float: "numbers",
    str: "text",
    list: "lists",
    dict: "objects",
}


def entry(document: Document, key: str, *types: type, default: object = None) -> Any:
    if key not in document and default is None:
        raise ModelError(f"the model lacks {key!r}")
    value = document.get(key, default)
    if type(value) not in types:
        raise _wrong_type(key, types)
    return value


def items(document: Document, key: str, *types: type, default: object = None) -> tuple[Any, ...]:
    values = entry(document, key, list, default=default)
    check_types(values, key, types)
    return tuple(values)


def as_number(value: Any, key: str) -> float:
    if isinstance(value, str) and value in _INFINITIES:
        return _INFINITIES[value]
    check_types([value], key, (int, float))
    return float(value)


def check_types(values: Iterable[object], key: str, types: tuple[type, ...]) -> None:
    if set(map(type, values)).difference(types):
        raise _wrong_type(key, types)


def _wrong_type(key: str, types: tuple[type, ...]) -> ModelError:
    return ModelError(f"{key!r} must hold {' or '.join(_TYPE_NAMES[each] for each in types)}")


def require_known(what: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a name that a later release may have added: ignoring it could change predictions."""
    if unknown := set(names).difference(known):
        raise ModelError(
            f"the model has the unknown {what} {min(unknown)!r}: upgrade treecompile, "
            "or correct the file if it was edited"
        )
