"""Tables of unsigned bit fields, each as narrow as its values allow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ....support.arrays import Floats, Ints
from ..literals import CArray, unsigned_bits


class FieldScale(NamedTuple):
    """A frame-of-reference encoding: `value = (stored << shift) + base`."""

    base: int
    shift: int
    bits: int

    @classmethod
    def of(cls, values: Ints) -> "FieldScale":
        base = int(values.min()) if values.size else 0
        varying = int(np.bitwise_or.reduce(values - base, axis=None))
        shift = max((varying & -varying).bit_length() - 1, 0)
        plain = int(values.max(initial=0)).bit_length()
        bits = varying.bit_length() - shift
        return cls(base, shift, bits) if bits < plain else cls(0, 0, plain)

    def store(self, values: Ints) -> Ints:
        return (values - self.base) >> self.shift

    def restore(self, stored: str) -> str:
        """Return a C expression for the value, given one for what is stored."""
        if not (self.base or self.shift):
            return stored
        largest = self.base + ((1 << self.bits) - 1 << self.shift)
        value = f"(uint32_t){stored}" if largest > 0xFFFF else f"(unsigned){stored}"
        if self.shift:
            value = f"({value} << {self.shift})"
        return f"({value} + {unsigned(self.base)})" if self.base else value


class _FieldPart(NamedTuple):
    """Some of a field's bits, and their position in one of the arrays."""

    array: int
    at: int
    bits: int
    first_bit: int


@dataclass(frozen=True, eq=False)
class BitTable:
    """Records of whole bytes, spread over parallel arrays of 32, 16 and 8 bits.

    C reads field `feature` of record i as `NAME_FEATURE(i)`.
    """

    name: str
    fields: Mapping[str, Ints]
    """Each field's values, which are below 2**32, by its name."""
    via: str | None = None
    """If records are shared, the field of another table that leads from i to the record."""

    @classmethod
    def of_doubles(cls, item: str, values: Floats) -> "BitTable":
        """C reads the halves of value i as `NAME_<ITEM>_HIGH(i)` and `NAME_<ITEM>_LOW(i)`."""
        bits = np.ascontiguousarray(values, dtype=np.float64).view(np.int64)
        halves = {f"{item}_high": bits >> 32 & 0xFFFFFFFF, f"{item}_low": bits & 0xFFFFFFFF}
        return cls(f"{item}s", halves)

    @property
    def length(self) -> int:
        return len(next(iter(self.fields.values())))

    @property
    def size(self) -> int:
        """The bytes of all the arrays."""
        return self.length * sum(self._widths) // 8

    @property
    def largest_array(self) -> int:
        """The bytes of the largest array."""
        return self.length * max(self._widths, default=0) // 8

    def arrays(self, prefix: str) -> Iterator[tuple[str, CArray]]:
        columns = np.zeros((len(self._widths), self.length), dtype=np.int64)
        for field, parts in self._parts.items():
            stored = self._scales[field].store(self.fields[field].astype(np.int64))
            for array, at, bits, first_bit in parts:
                columns[array] |= (stored >> first_bit & (1 << bits) - 1) << at
        for array, width in enumerate(self._widths):
            items = list(map(f"0x{{:0{width // 4}x}}".format, columns[array].tolist()))
            yield self._identifier(prefix, array), CArray.of(f"uint{width}_t", items)

    def accessors(self, prefix: str) -> Iterator[tuple[str, str]]:
        """Yield each field's macro, and its expression in `i`."""
        for field, scale in self._scales.items():
            terms = [self._read(prefix, part, scale.bits) for part in self._parts[field]]
            if not terms:
                value = f"((void)(i), {unsigned(scale.base)})"
            else:
                value = scale.restore(terms[0] if len(terms) == 1 else f"({' | '.join(terms)})")
            yield f"{prefix}_{field}".upper(), value

    def _read(self, prefix: str, part: _FieldPart, field_bits: int) -> str:
        width = self._widths[part.array]
        index = f"{prefix}_{self.via}".upper() + "(i)" if self.via else "i"
        value = f"{prefix.upper()}_READ{width}({self._identifier(prefix, part.array)}, {index})"
        # An 8-bit core shifts one bit at a time, so first take only the bytes that hold the part.
        skipped, at = part.at // 8 * 8, part.at % 8
        if (needed := unsigned_bits((1 << at + part.bits) - 1)) < width:
            value = f"(uint{needed}_t)" + (f"({value} >> {skipped})" if skipped else value)
        else:
            at = part.at
        steps = f" >> {at}" if at else ""
        if part.at + part.bits < self._ends[part.array]:
            steps += f" & {unsigned((1 << part.bits) - 1)}"
        value = f"({value}{steps})" if steps else value
        if part.first_bit:
            wide = max(unsigned_bits((1 << field_bits) - 1), 16)
            return f"(uint{wide}_t)((uint{wide}_t){value} << {part.first_bit})"
        return value

    def _identifier(self, prefix: str, array: int) -> str:
        return f"{prefix}_{self.name}" + (f"_{array}" if len(self._widths) > 1 else "")

    @cached_property
    def _scales(self) -> dict[str, FieldScale]:
        return {name: FieldScale.of(x.astype(np.int64)) for name, x in self.fields.items()}

    @cached_property
    def _widths(self) -> list[int]:
        size = (sum(scale.bits for scale in self._scales.values()) + 7) // 8
        return [32] * (size // 4) + [16] * (size % 4 // 2) + [8] * (size % 2)

    @cached_property
    def _parts(self) -> dict[str, list[_FieldPart]]:
        """The widest field comes first, so that it needs no shift. An AVR shifts bit by bit."""
        fields = [(name, scale.bits) for name, scale in self._scales.items()]
        return _lay_out(sorted(fields, key=lambda field: -field[1]), self._widths)

    @cached_property
    def _ends(self) -> list[int]:
        parts = [part for each in self._parts.values() for part in each]
        return [
            max((part.at + part.bits for part in parts if part.array == array), default=0)
            for array in range(len(self._widths))
        ]


def _lay_out(fields: Sequence[tuple[str, int]], widths: list[int]) -> dict[str, list[_FieldPart]]:
    ends = list(accumulate(widths))
    spare = sum(widths) - sum(bits for _, bits in fields)
    layout: dict[str, list[_FieldPart]] = {}
    position = 0
    for name, bits in fields:
        parts = layout[name] = []
        done = 0
        while done < bits:
            array = next(index for index, end in enumerate(ends) if position < end)
            taken = min(ends[array] - position, bits - done)
            if not done and taken < bits and taken <= spare:
                spare -= taken  # these bits stay empty, and the field starts in the next array
            else:
                parts.append(_FieldPart(array, position - ends[array] + widths[array], taken, done))
                done += taken
            position += taken
    return layout


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """Return the different rows of a matrix, and which of them each row is."""
    distinct, which = np.unique(rows, axis=0, return_inverse=True)
    return distinct, which.ravel()


def total_size(tables: Sequence[BitTable]) -> int:
    return sum(table.size for table in tables)


def unsigned(value: int) -> str:
    """Return a literal that is unsigned and wide enough even where int has 16 bits."""
    return f"{value}u" if value < 10 else f"0x{value:x}u"
