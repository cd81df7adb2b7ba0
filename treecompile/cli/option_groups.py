"""Options that several commands share, declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

Command = Callable[..., Any]


def with_options(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of other functions.

    With `@with_options(model=open_model)`, the command's `model` parameter is replaced, for Typer,
    by the parameters of `open_model`, and receives what `open_model` returns for them.
    """

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}
        parameters = [
            member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, parameter in inspect.signature(command).parameters.items()
            for member in members.get(name, {name: parameter}).values()
        ]

        @wraps(command)
        def run(**arguments: Any) -> Any:
            results = {
                name: group(**{member: arguments.pop(member) for member in members[name]})
                for name, group in groups.items()
            }
            return command(**arguments, **results)

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
