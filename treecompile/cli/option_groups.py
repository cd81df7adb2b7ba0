"""Building a command's flags from declared options, and from functions that commands share."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Any

import typer

from ..support.options import Option, OptionType, checked, flag

Command = Callable[..., Any]
_NUMBERS = int, float  # Typer passes these on as text, so that the option words its own refusal.


def with_options(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of other functions.

    With `@with_options(model=open_model)`, Typer sees the parameters of `open_model` in place of
    the command's `model` parameter. `model` then receives what `open_model` returns. Groups that
    have a parameter of the same name share it, and the first one describes it.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}
        parameters: dict[str, inspect.Parameter] = {}
        for name, parameter in signature.parameters.items():
            for member in members.get(name, {name: parameter}).values():
                parameters.setdefault(member.name, member.replace(kind=member.KEYWORD_ONLY))

        @wraps(command)
        def run(**arguments: Any) -> Any:
            results = {
                name: group(**{member: arguments[member] for member in members[name]})
                for name, group in groups.items()
            }
            own = {name: arguments[name] for name in signature.parameters if name not in groups}
            return command(**own, **results)

        run.__signature__ = inspect.Signature([*parameters.values()])  # type: ignore[attr-defined]
        run.__annotations__ = {name: each.annotation for name, each in parameters.items()}
        return run

    return decorate


def flags_of(options: Mapping[str, Option]) -> Callable[..., dict[str, Any]]:
    """A group for `with_options`, with a flag for each option. It returns the given keywords."""

    def keywords(**arguments: Any) -> dict[str, Any]:
        given = {}
        for key, value in arguments.items():
            default, type, *_ = options[key]
            if value is True:
                given[key] = not default
            elif value is not None and value is not False:
                given[key] = _parsed(key, type, value)
        return given

    keywords.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [_parameter(key, option) for key, option in options.items()]
    )
    return keywords


def _parsed(key: str, type: OptionType, value: Any) -> Any:
    if type.command_type in _NUMBERS:
        try:
            value = type.command_type(value)
        except ValueError:
            return checked(key, type, value)
    return type.from_command(value) if type.from_command else value


def _parameter(key: str, option: Option) -> inspect.Parameter:
    default, type, help, _ = option
    is_switch = type.command_type is bool
    if not is_switch and default not in (None, ()):
        help += f" [default: {default}]"
    parsed_as = str if type.command_type in _NUMBERS else type.command_type
    typed = bool if is_switch else parsed_as | None
    declared = typer.Option(flag(key, is_negated=default is True), metavar=type.metavar, help=help)
    return inspect.Parameter(
        key,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if is_switch else None,
        annotation=Annotated[typed, declared],
    )
