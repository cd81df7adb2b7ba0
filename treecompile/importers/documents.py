"""These functions take values out of a library's file, which may be damaged in any way."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.documents import Document as Document
from ..model.documents import entry as entry
from ..support.arrays import Floats, Ints
from ..support.errors import ModelError, UnsupportedError
from ..support.limits import MAX_NODES, check_limit
from ..support.wording import printable

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
"""A whole number as a library writes it, with few enough digits for a double."""

_Lengths = Ints | list[int] | None

# These lists have one entry for each node, in our trees and in XGBoost's.
_NODE_LISTS = re.compile(rb'"(?:feature|left_children)"\s*:\s*\[')


def parse_json(content: bytes) -> Any:
    # Parsing takes several times the file's size in memory, so the nodes are counted first.
    if len(content) > 2 * MAX_NODES:
        check_limit(_count_nodes(content), MAX_NODES, "nodes")
    try:
        return json.loads(content)
    except RecursionError as error:
        raise ModelError("the JSON is nested too deeply to be a model") from error
    except ValueError as error:
        raise ModelError(f"the JSON is cut short or damaged: {first_line(error)}") from error


def _count_nodes(content: bytes) -> int:
    count = end = 0
    while opening := _NODE_LISTS.search(content, end):
        if (end := content.find(b"]", opening.end())) < 0:
            break
        count += content.count(b",", opening.end(), end) + 1
    return count


@contextmanager
def refusing_damage(library: str) -> Iterator[None]:
    """Turn the exception that an absent or mistyped entry causes into a ModelError."""
    try:
        with np.errstate(all="ignore"):
            yield
    except KeyError as error:
        raise ModelError(f"the {library} model lacks {first_line(error)}") from error
    except (ArithmeticError, AttributeError, IndexError, RecursionError, TypeError) as error:
        raise ModelError(f"the {library} model has an entry of the wrong type or size") from error
    except ValueError as error:
        raise ModelError(f"the {library} model is damaged: {first_line(error)}") from error


def as_python(value: Any) -> Any:
    """Turn a NumPy scalar or a subclass of `str` into a plain Python value. Keep other values."""
    if isinstance(value, str):
        return str.__str__(value)
    return value.item() if isinstance(value, np.generic) else value


def parse_version(text: str) -> tuple[int, ...]:
    """Return the numbers in a library's version, so that versions can be compared."""
    return tuple(map(int, re.findall(r"\d+", text)))


def first_line(error: Exception, most: int = 120) -> str:
    """Return the start of another library's message, made safe to print."""
    return printable(str(error).strip().partition("\n")[0][:most])


def unknown(what: str, name: object) -> UnsupportedError:
    """Return the error for something that a later release of a library may have added."""
    return UnsupportedError(f"the {what} {name!r:.60} is unknown: upgrade treecompile")


def check_count(found: int, declared: int, what: str) -> None:
    if found != declared:
        raise ModelError(f"the model does not have as many {what} as it declares")


def count_of(document: Document, key: str, limit: int, what: str, default: int = 0) -> int:
    """Read a count that the file declares as text, and check it before it sizes any array."""
    count = int(entry(document, key, str, default=str(default)))
    if count < 0:
        raise ModelError(f"{key!r} is negative")
    check_limit(count, limit, what)
    return count


def integers(parts: Sequence[Document], key: str, lengths: _Lengths = None) -> Ints:
    """Concatenate the lists under `key` in all the parts, after checking their `lengths`."""
    return _joined(parts, key, lengths, "biu").astype(np.int64, copy=False)


def floats(parts: Sequence[Document], key: str, lengths: _Lengths = None) -> Floats:
    return _joined(parts, key, lengths, "iuf").astype(np.float64, copy=False)


def float32s(parts: Sequence[Document], key: str, lengths: _Lengths = None) -> Floats:
    """Read numbers that the library keeps in float32, and prints with fewer digits."""
    return _joined(parts, key, lengths, "iuf").astype(np.float32, copy=False).astype(np.float64)


def lengths_of(parts: Sequence[Document], key: str) -> Ints:
    return np.array([len(part[key]) for part in parts], dtype=np.int64)


def _joined(parts: Sequence[Document], key: str, lengths: _Lengths, kinds: str) -> NDArray[Any]:
    if lengths is not None and not np.array_equal(lengths_of(parts, key), lengths):
        raise ModelError(f"{key!r} has too many or too few entries")
    arrays = [np.asarray(part[key]) for part in parts if len(part[key])]
    if any(array.ndim != 1 or array.dtype.kind not in kinds for array in arrays):
        raise ModelError(f"{key!r} must hold {'numbers' if 'f' in kinds else 'whole numbers'}")
    return np.concatenate(arrays) if arrays else np.empty(0)
