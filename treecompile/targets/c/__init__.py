"""The C target: rules to read, tables for speed, and two layouts for small chips."""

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


class Inputs(StrEnum):
    INT16 = "int16"
    INT32 = "int32"


@dataclass(frozen=True)
class COptions(BuildOptions):
    target = "c"
    has_latency_layout = True

    precision: Precision | None = option(
        None,
        choice(Precision),
        "Use doubles or floats. By default, single for size, latency and integer inputs.",
    )
    inputs: Inputs | None = option(
        None, choice(Inputs), "Take rows of integers, and classify without floating point."
    )
    leaf_bits: int | None = option(
        None, _LEAF_BITS, "With --optimize size or latency: round the leaves. This is lossy."
    )
    max_flash: int | None = option(
        None, BYTES, "With --optimize size or latency: the most flash to take, such as 8K."
    )
    self_test: bool = option(
        False, SWITCH, "With --optimize size or latency: add a function that checks a few rows."
    )
    device: str | None = option(
        None, text("NAME"), "Emulate cortex-m0, cortex-m4, avr or riscv32.", for_running=True
    )

    @property
    def is_for_chips(self) -> bool:
        return self.optimize in (Layout.SIZE, Layout.LATENCY)

    @property
    def widens_inputs(self) -> bool:
        """Whether integer inputs are turned into doubles, as fast kernels and reasons need."""
        return bool(self.inputs and (self.optimize is Layout.SPEED or self.reasons or self.top))

    @property
    def is_packed(self) -> bool:
        """Whether the leaves are bit-packed tables, which need no floating point."""
        return self.is_for_chips or (self.inputs is not None and not self.widens_inputs)

    @property
    def is_single(self) -> bool:
        return self.is_packed if self.precision is None else self.precision is Precision.SINGLE

    @property
    def whole_numbers(self) -> range | None:
        """The lowest integer of the type is left out, because it stands for a missing value."""
        if self.inputs is None:
            return None
        end = 2**15 if self.inputs is Inputs.INT16 else 2**31
        return range(1 - end, end)

    @property
    def value_type(self) -> str:
        return "float" if self.is_single else "double"

    @property
    def input_type(self) -> str:
        return f"{self.inputs}_t" if self.inputs else self.value_type

    def check(self) -> None:
        for key in filter(vars(self).get, ("leaf_bits", "max_flash", "self_test")):
            if not self.is_for_chips:
                layouts = f"{named('optimize', Layout.SIZE)} or {named('optimize', Layout.LATENCY)}"
                raise OptionError(f"{named(key)} is for small chips: add {layouts}", key)
            if key != "max_flash" and not self.is_single:
                double = named("precision", Precision.DOUBLE)
                raise UnsupportedError(f"{named(key)} is for single precision: drop {double}", key)
        single = named("precision", Precision.SINGLE)
        if (self.reasons or self.top) and self.is_for_chips:
            small_inputs = named("inputs", self.inputs) if self.inputs else single
            raise UnsupportedError(
                f"{named('optimize', self.optimize)} has no room for reasons: use "
                f"{named('optimize', Layout.READABLE)} with {small_inputs}",
                "top" if self.top else "reasons",
            )
        if self.widens_inputs and self.is_single:
            problem = "integer inputs become doubles for reasons and for the speed layout"
            raise UnsupportedError(f"{problem}: drop {single}", "precision")


TARGET = Target("C", COptions, (".c", ".cc", ".cpp", ".h"), is_default=True, has_contributions=True)
