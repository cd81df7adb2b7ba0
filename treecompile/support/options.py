"""Declaring an option once. The command, the API and the estimators all derive from that."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

from .errors import OptionError, suggestion

_IN_COMMAND = ContextVar("in_command", default=False)
_IRREGULAR_FLAGS = {"form": "--as"}  # "as" cannot be a Python keyword argument


def _as_arguments(value: Any) -> list[str]:
    return list(map(str, value if isinstance(value, tuple) else [value]))


class OptionType(NamedTuple):
    """The values that an option takes."""

    check: Callable[[Any], Any]
    """Returns the value to keep, or raises a ValueError that says what the value must be."""
    command_type: Any = str
    """The type that the command parses from its arguments. A list means that the flag repeats."""
    metavar: str | None = None
    from_command: Callable[[Any], Any] | None = None
    """Converts the parsed arguments to what a Python caller would pass."""
    to_command: Callable[[Any], list[str]] = _as_arguments
    """The arguments that give a value which `check` returned, one for each use of the flag."""

    def parse(self, arguments: list[str]) -> Any:
        """What a Python caller would pass for these arguments. It may raise a ValueError."""
        value = arguments
        if self.command_type != list[str]:
            (value,) = map(self.command_type, arguments)
        return self.from_command(value) if self.from_command else value


class Option(NamedTuple):
    default: Any
    type: OptionType
    help: str
    facts: dict[str, Any]
    """What else its option set records about it, such as the algorithms that use it."""


def option(default: Any, type: OptionType, help: str, **facts: Any) -> Any:
    """Declare a field of an OptionSet."""
    return field(default=default, metadata={"option": Option(default, type, help, facts)})


@dataclass(frozen=True)
class OptionSet:
    """The options of one job. Each is a field that is declared with `option`."""

    @classmethod
    def declared(cls) -> dict[str, Option]:
        return {each.name: each.metadata["option"] for each in fields(cls) if each.metadata}

    @classmethod
    def declared_with(cls, fact: str) -> dict[str, Option]:
        return {key: each for key, each in cls.declared().items() if each.facts.get(fact)}

    @classmethod
    def parse(cls, **given: Any) -> Self:
        """Check keywords as users pass them. None means the default."""
        options = cls(**cls.checked(**given))
        options.check()
        return options

    @classmethod
    def checked(cls, **given: Any) -> dict[str, Any]:
        """The values to keep for these keywords, each checked alone."""
        declared, values = cls.declared(), {}
        for key, value in given.items():
            if key not in declared:
                raise OptionError(f"unknown option {key!r}: {suggestion(key, declared)}", key)
            if value is not None:
                values[key] = checked(key, declared[key].type, value)
        return values

    def check(self) -> None:
        """Refuse options that conflict with each other."""


def checked(key: str, type: OptionType, value: Any) -> Any:
    try:
        return type.check(value)
    except ValueError as error:
        wanted, *hint = error.args
        shown = f"a {value.__class__.__name__}" if "\n" in repr(value) else repr(value)
        message = f"{named(key)} must be {wanted}, not {shown}{''.join(hint)}"
        raise OptionError(message, key) from None


def named(key: str, value: object = None) -> str:
    """An option as this user would write it: `--max-depth 3`, or `max_depth=3` in Python."""
    value = str(value) if isinstance(value, str) else value
    if not _IN_COMMAND.get():
        return key if value is None else f"{key}={value!r}"
    if isinstance(value, bool) or value is None:
        return flag(key, is_negated=value is False)
    items = value if isinstance(value, list) else [value]
    return " ".join(f"{flag(key)} {_argument(item)}" for item in items)


def flag(key: str, is_negated: bool = False) -> str:
    return _IRREGULAR_FLAGS.get(key) or "--" + "no-" * is_negated + key.replace("_", "-")


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this block, messages name the command's flags instead of Python keywords."""
    token = _IN_COMMAND.set(True)
    try:
        yield
    finally:
        _IN_COMMAND.reset(token)


def _argument(value: object) -> str:
    is_plain = not isinstance(value, str) or all(c.isalnum() or c in "-_.," for c in value)
    return str(value) if is_plain and value != "" else repr(value)


def accepting(wanted: str, holds: Callable[[Any], bool], keep: Callable[[Any], Any]) -> Any:
    """The check of an OptionType, from a test and a description of the values that pass it."""

    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError(wanted)
        return keep(value)

    return check


def choice(choices: Iterable[str]) -> OptionType:
    """One of some words, which may be the members of a StrEnum."""
    by_name = {str(each): each for each in choices}
    *others, last = by_name
    wanted = f"{', '.join(others)} or {last}"

    def check(value: Any) -> str:
        if isinstance(value, str) and value in by_name:
            return by_name[value]
        close = get_close_matches(str(value), by_name, n=1)
        raise ValueError(wanted, f"; did you mean {close[0]!r}?" if close else "")

    return OptionType(check, metavar="|".join(by_name) if len(wanted) < 40 else "NAME")


def whole(least: int, most: int | None = None, metavar: str = "N") -> OptionType:
    def holds(value: Any) -> bool:
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        return is_whole and least <= value <= (most or 2**62)

    bounds = f"from {least} to {most:,}" if most else f"{least} or more"
    return OptionType(accepting(f"a whole number, {bounds}", holds, int), int, metavar)


def number(wanted: str, holds: Callable[[float], bool], metavar: str = "X") -> OptionType:
    def passes(value: Any) -> bool:
        return isinstance(value, Real) and not isinstance(value, bool) and holds(float(value))

    return OptionType(accepting(wanted, passes, float), float, metavar)


def text(metavar: str, wanted: str = "text", holds: Callable[[str], Any] = len) -> OptionType:
    check = accepting(wanted, lambda value: isinstance(value, str) and holds(value), str)
    return OptionType(check, metavar=metavar)


def _names(value: Any) -> tuple[str, ...]:
    is_one = isinstance(value, str) or not isinstance(value, Iterable)
    return tuple(dict.fromkeys(map(str, [value] if is_one else value)))


def _bytes(value: Any) -> int:
    """Read a size such as 8192, "8K" or "1.5 MB". As on a chip's data sheet, K is 1,024."""
    size = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?(?:([KM])I?)?B?", str(value).upper())
    count = int(float(size[1]) * {None: 1, "K": 2**10, "M": 2**20}[size[2]]) if size else 0
    if count < 1:
        raise ValueError("a number of bytes, 1 or more, such as 8192, 8K or 1M")
    return count


BYTES = OptionType(_bytes, metavar="BYTES")
SWITCH = OptionType(accepting("True or False", lambda value: isinstance(value, bool), bool), bool)
PROBABILITY = number("a probability, from 0 to 1", lambda value: 0 <= value <= 1, "P")
THRESHOLD_HELP = "Predict the positive class (by default, the second) at probability P or more."
CLASS = OptionType(lambda label: label, metavar="CLASS")  # `find_class` checks it
COLUMNS = OptionType(_names, list[str], "COLUMN")
