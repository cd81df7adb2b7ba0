"""The C target: if-else rules to read, tables for speed, or packed nodes for size."""

from dataclasses import dataclass
from enum import StrEnum

from ...lowering.layout import Layout
from ...support.errors import OptionError, UnsupportedError
from ...support.options import BYTES, SWITCH, OptionType, accepting, choice, named, option, text
from ..target import BuildOptions, Target

_LEAF_BITS = OptionType(accepting("8 or 16", lambda bits: bits in (8, 16), int), int, "8|16")


class Precision(StrEnum):
    DOUBLE = "double"
    SINGLE = "single"


@dataclass(frozen=True)
class COptions(BuildOptions):
    target = "c"

    precision: Precision | None = option(
        None, choice(Precision), "C: the type of inputs. By default single for size, else double."
    )
    leaf_bits: int | None = option(None, _LEAF_BITS, "C, size: round the leaves. This is lossy.")
    max_flash: int | None = option(None, BYTES, "C, size: refuse a model that needs more flash.")
    self_test: bool = option(False, SWITCH, "C, size: add a function that checks a few rows.")
    device: str | None = option(
        None, text("NAME"), "C: emulate cortex-m0, cortex-m4 or avr.", for_running=True
    )

    @property
    def is_single(self) -> bool:
        if self.precision is None:
            return self.optimize is Layout.SIZE
        return self.precision is Precision.SINGLE

    def check(self) -> None:
        size = named("optimize", Layout.SIZE)
        for key in filter(vars(self).get, ("leaf_bits", "max_flash", "self_test")):
            if self.optimize is not Layout.SIZE:
                raise OptionError(f"{named(key)} is for the packed layout: add {size}", key)
            if key != "max_flash" and not self.is_single:
                double = named("precision", Precision.DOUBLE)
                raise UnsupportedError(f"{named(key)} is for single precision: drop {double}", key)
        if (self.reasons or self.top) and self.optimize is Layout.SIZE:
            raise UnsupportedError(
                f"{size} has no room for reasons: use "
                f"{named('optimize', Layout.READABLE)} with {named('precision', Precision.SINGLE)}",
                "top" if self.top else "reasons",
            )


TARGET = Target("C", COptions, (".c", ".cc", ".cpp", ".h"), is_default=True, has_contributions=True)
