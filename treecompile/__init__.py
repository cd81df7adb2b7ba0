"""Compile decision trees to exact, dependency-free Python, SQL, C and five more languages."""

from typing import TYPE_CHECKING

from .support.errors import (
    AssumptionWarning,
    DataError,
    ExecutionError,
    FileError,
    ModelError,
    OptionError,
    ToolError,
    TreecompileError,
    UnsupportedError,
)
from .support.lazy import lazy_exports

if TYPE_CHECKING:
    from .explanation import explain, plot, show
    from .explanation.changes import diff
    from .explanation.reporting import report
    from .loading import convert, load
    from .model import Model
    from .runtime import compile, evaluate
    from .runtime.streaming import predict
    from .tables import read_table
    from .targets import build
    from .training import train
    from .verification import verify

_MODULE_OF = {
    "Model": "model",
    "build": "targets",
    "compile": "runtime",
    "convert": "loading",
    "diff": "explanation.changes",
    "evaluate": "runtime",
    "explain": "explanation",
    "load": "loading",
    "plot": "explanation",
    "predict": "runtime.streaming",
    "read_table": "tables",
    "report": "explanation.reporting",
    "show": "explanation",
    "train": "training",
    "verify": "verification",
}

__all__ = [
    "AssumptionWarning",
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
    "diff",
    "evaluate",
    "explain",
    "load",
    "plot",
    "predict",
    "read_table",
    "report",
    "show",
    "train",
    "verify",
]

__getattr__ = lazy_exports(__name__, _MODULE_OF)


def __dir__() -> list[str]:
    return __all__
