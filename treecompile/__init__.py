"""Compile decision trees to exact, dependency-free Python, SQL and C."""

from typing import TYPE_CHECKING

from .model import Model
from .model.errors import (
    DataError,
    ExecutionError,
    FileError,
    ModelError,
    OptionError,
    ToolError,
    TreecompileError,
    UnsupportedError,
)
from .model.lazy import lazy_exports

if TYPE_CHECKING:
    from .building import build
    from .explanation import explain, plot, show
    from .importers import convert, load
    from .native import compile
    from .reporting import report
    from .scoring import evaluate
    from .tables import read_table
    from .training import train
    from .verification import verify

_MODULE_OF = {
    "build": "building",
    "compile": "native",
    "convert": "importers",
    "evaluate": "scoring",
    "explain": "explanation",
    "load": "importers",
    "plot": "explanation",
    "read_table": "tables",
    "report": "reporting",
    "show": "explanation",
    "train": "training",
    "verify": "verification",
}

__all__ = [
    "DataError",
    "ExecutionError",
    "FileError",
    "Model",
    "ModelError",
    "OptionError",
    "ToolError",
    "TreecompileError",
    "UnsupportedError",
    "build",
    "compile",
    "convert",
    "evaluate",
    "explain",
    "load",
    "plot",
    "read_table",
    "report",
    "show",
    "train",
    "verify",
]

__getattr__ = lazy_exports(__name__, _MODULE_OF)


def __dir__() -> list[str]:
    return __all__
