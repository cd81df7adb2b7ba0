"""Every refusal that treecompile raises."""

import importlib
from collections.abc import Iterable
from difflib import get_close_matches
from types import ModuleType


class TreecompileError(Exception):
    """A refusal whose message names the cause and, where there is one, the remedy."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option
        """The keyword of the option that is at fault, or that would mend the fault."""


class ModelError(TreecompileError):
    """A model is broken, or past a stated limit."""


class UnsupportedError(TreecompileError):
    """A valid model or request cannot be compiled exactly."""


class DataError(TreecompileError):
    """A table cannot be read, or does not fit the model."""


class OptionError(TreecompileError):
    """An option has an impossible value, or conflicts with another."""


class FileError(TreecompileError):
    """A file cannot be opened or written."""


class ToolError(TreecompileError):
    """A library, compiler or database that the work needs is absent or out of reach."""


class ExecutionError(TreecompileError):
    """Generated code failed to compile or to run."""


class AssumptionWarning(UserWarning):
    """An import had to choose something that the model does not record."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ToolError(
            f"{purpose} needs {module}: install treecompile with its '{extra}' extra"
        ) from error


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """Finish a message about an unknown name: give the nearest known name, or the first few."""
    names = list(known)
    if "," in wanted and {part.strip() for part in wanted.split(",")} <= set(names):
        return "give each name separately, by repeating the option or in a Python list"
    folded = {name.casefold(): name for name in names}
    if close := get_close_matches(wanted.casefold(), folded, n=1):
        return f"did you mean {folded[close[0]]!r}?"
    return "the choices are " + ", ".join(map(repr, names[:12])) + (", ..." if names[12:] else "")
