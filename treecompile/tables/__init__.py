"""The one reader of users' tables, and what their columns are to a model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .options import ReadOptions

if TYPE_CHECKING:
    from .columns import LeftOut, describe_column, refuse_stray_text
    from .inference import read_table
    from .names import find_column
    from .scoring import read_for_model

# Imported on first use, so that declaring a command's options never waits for pandas.
_MODULE_OF = {
    "LeftOut": "columns",
    "describe_column": "columns",
    "find_column": "names",
    "read_for_model": "scoring",
    "read_table": "inference",
    "refuse_stray_text": "columns",
}

__all__ = [
    "LeftOut",
    "ReadOptions",
    "describe_column",
    "find_column",
    "read_for_model",
    "read_table",
    "refuse_stray_text",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
