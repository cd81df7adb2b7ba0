"""The one reader of users' tables, and what their columns are to a model."""

from typing import TYPE_CHECKING

from ..model.lazy import lazy_exports
from .options import ReadOptions

if TYPE_CHECKING:
    from .columns import LeftOut, describe_column, refuse_stray_text
    from .inference import read_table
    from .names import find_column
    from .scoring import read_for_model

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

__getattr__ = lazy_exports(__name__, _MODULE_OF)
