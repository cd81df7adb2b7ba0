"""Compile decision trees to exact, dependency-free Python, SQL and C."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from .building import build
    from .explanation import explain, plot, show
    from .importers import convert, load
    from .metrics import evaluate
    from .native import compile
    from .reporting import report
    from .tables import read_table
    from .training import train
    from .verification import verify

# Imported on first use, so that building from a model file never waits for pandas.
_MODULE_OF = {
    "build": "building",
    "compile": "native",
    "convert": "importers",
    "evaluate": "metrics",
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


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
