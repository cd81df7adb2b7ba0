"""This module runs a step on a symbolic table, and turns its errors into refusals."""

import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

import numpy as np

from ...support.errors import UnsupportedError
from ..documents import first_line
from .proxies import bind_proxies, is_library
from .values import Scope, Untraceable, current_scope, refuse

T = TypeVar("T")
_SYMBOLIC_ERRORS = (Untraceable, UnsupportedError, TypeError)


def run(function: Any, owner: Any, call: Callable[[], T], scope: Scope) -> T:
    """`call` gives `function` a new symbolic table. `owner` is the step that it belongs to."""
    try:
        with (
            bind_proxies(function, owner),
            current_scope(scope),
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore"),
            _raising_caught_errors(),
        ):
            result = call()
            _check_questions(call, scope)
    except (Untraceable, UnsupportedError) as error:
        raise UnsupportedError(f"{error}{_place(error)}") from None
    except Exception as error:
        reason = f"{type(error).__name__}: {first_line(error)}"
        raise UnsupportedError(
            f"it failed on symbolic columns ({reason}){_place(error)}"
        ) from error
    return result


@contextmanager
def _raising_caught_errors() -> Iterator[None]:
    """A step's `except` must not hide an error that only a symbolic table causes.

    The step would go on in a way that it never does with real rows. A TypeError is what Python
    raises for an argument that a symbolic table does not take.
    """
    errors: list[BaseException] = []

    def watch(frame: FrameType, event: str, details: Any) -> Any:
        if event == "exception" and issubclass(details[0], _SYMBOLIC_ERRORS):
            errors.append(details[1])
        return watch if _is_in_step(frame) else None

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(previous)
    if errors:
        raise errors[0]


def _is_in_step(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    return not is_library(module) and module.partition(".")[0] != __name__.partition(".")[0]


def _check_questions(call: Callable[[], Any], scope: Scope) -> None:
    """Run the step again for each question about all rows, such as `X.isna().any()`.

    It then gets the unusual answer. If that makes it raise, the question only checks the input.
    """
    for question in range(scope.questions):
        scope.questions, scope.flipped_question = 0, question
        try:
            call()
        except (ValueError, AssertionError, LookupError, RuntimeError, ArithmeticError) as error:
            # It must be the step that raises, and not a symbolic table.
            _, *frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
            if not any(each.f_globals.get("__package__") == __package__ for each in frames):
                continue
        refuse("what it does to a row depends on any(), all() or sum() of the other rows")


def _place(error: BaseException) -> str:
    """Name the last line of the step's own code that led to the error."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if _is_in_step(frame):
            return f" ({Path(frame.f_code.co_filename).name}, line {line})"
    return ""
