"""What a build can be asked for, and what it gives back."""

import re
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any

from ..model.errors import OptionError, UnsupportedError, given_options, one_of
from ..model.wording import flag


class Target(StrEnum):
    PYTHON = "python"
    SQL = "sql"
    C = "c"


class Optimize(StrEnum):
    AUTO = "auto"
    READABLE = "readable"
    SPEED = "speed"
    SIZE = "size"


class Form(StrEnum):
    QUERY = "query"
    VIEW = "view"
    FUNCTION = "function"
    EXPRESSION = "expression"


class Precision(StrEnum):
    DOUBLE = "double"
    SINGLE = "single"


@dataclass(frozen=True)
class Options:
    """The options of `build`. Make them with `Options.parse`."""

    target: Target
    name: str = "model"
    optimize: Optimize = Optimize.AUTO
    reasons: bool = False

    dialect: str = "standard"
    table: str = "data"
    keep: tuple[str, ...] | None = None
    """None keeps the columns that the rules read."""
    form: Form = Form.QUERY
    """Spelled `--as` in the command."""

    precision: Precision | None = None
    """None leaves it to `optimize`: see `is_single`."""
    leaf_bits: int | None = None
    max_flash: int | None = None
    self_test: bool = False

    @classmethod
    def parse(cls, target: str, **given: Any) -> "Options":
        """Options from keywords as users give them, where None means the default."""
        defaults = {each.name: each.default for each in fields(cls) if each.name != "target"}
        values = given_options(defaults, given)
        chosen = one_of(Target, target, "target")
        for key, value in values.items():
            if value != defaults[key] and _ONLY_FOR.get(key, chosen) is not chosen:
                raise OptionError(f"{flag(key)} is for --target {_ONLY_FOR[key]}, not {chosen}")
        for key, choices in ("optimize", Optimize), ("form", Form), ("precision", Precision):
            if key in values:
                values[key] = one_of(choices, values[key], key)
        if "keep" in values:
            keep = values["keep"]
            values["keep"] = (keep,) if isinstance(keep, str) else tuple(keep)
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", str(values.get("name", cls.name))):
            raise OptionError(
                f"--name {values['name']!r} cannot be an identifier: use up to 48 ASCII letters, "
                "digits and underscores, starting with a letter"
            )
        options = cls(chosen, **values)
        if chosen is Target.C:
            options._check_packing()
        return options

    def _check_packing(self) -> None:
        if self.leaf_bits not in (None, 8, 16):
            raise OptionError(f"--leaf-bits is 8 or 16, not {self.leaf_bits!r}")
        budget = self.max_flash
        if budget is not None and (not isinstance(budget, int) or budget < 1):
            raise OptionError(f"--max-flash is a number of bytes above 0, not {budget!r}")
        for key in filter(vars(self).get, ("leaf_bits", "max_flash", "self_test")):
            if self.optimize is not Optimize.SIZE:
                raise OptionError(f"{flag(key)} is for the packed layout: add --optimize size")
            if key != "max_flash" and not self.is_single:
                raise UnsupportedError(
                    f"{flag(key)} is for single precision: drop --precision double"
                )
        if self.reasons and self.optimize is Optimize.SIZE:
            raise UnsupportedError(
                "--optimize size has no room for --reasons: "
                "use --optimize readable --precision single"
            )

    @property
    def is_single(self) -> bool:
        if self.precision is None:
            return self.target is Target.C and self.optimize is Optimize.SIZE
        return self.precision is Precision.SINGLE

    def layout(self, n_trees: int) -> Optimize:
        """`optimize`, with AUTO decided."""
        if self.optimize is Optimize.AUTO:
            return Optimize.READABLE if n_trees == 1 else Optimize.SPEED
        return self.optimize


@dataclass(frozen=True)
class Generated:
    source: str
    """Self-contained, unless a header was asked for."""
    header: str | None = None
    """The C header that `source` includes."""
    notes: tuple[str, ...] = ()
    """What the user should hear about this code, such as its size or what can differ."""


_ONLY_FOR = dict.fromkeys(("dialect", "table", "keep", "form"), Target.SQL) | dict.fromkeys(
    ("precision", "leaf_bits", "max_flash", "self_test"), Target.C
)


def targets_taking(**given: object) -> list[Target]:
    """Every target, or the first that one of these options is meant for."""
    meant = _ONLY_FOR | {"url": Target.SQL, "device": Target.C}
    return [meant[key] for key, value in given.items() if value and key in meant][:1] or [*Target]
