"""A vector of unsigned numbers for each leaf, in whichever of several forms is smallest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....support.arrays import Ints
from ..literals import unsigned_bits
from .bit_tables import BitTable, distinct_rows, total_size

_GROUP = 4  # This many leaves share a pointer. More would save little, and be slower to read.
_STREAM_CODE_BYTES = 56  # The code that reads a stream of digits is this much longer.
_DIGIT_PENALTY = 0.015  # A stream must save this share of its size for each digit of a read.


@dataclass(frozen=True)
class LeafVectors:
    """C reads a leaf's vector with `NAME_read_<name>(leaf, numbers)`."""

    name: str
    width: int
    largest: int
    tables: list[BitTable]
    is_shared: bool = False
    """Whether equal vectors are stored once."""
    digit_bits: int = 0
    """This is 0 if all numbers have one width. Otherwise they vary in length, as varints do."""
    digits_per_read: float = 0
    group: int = 1

    @property
    def type(self) -> str:
        return f"uint_fast{unsigned_bits(self.largest)}_t"

    @property
    def n_places(self) -> int:
        """How many numbers or digits are stored."""
        return self.tables[-1].length * (8 // self.digit_bits if self.digit_bits else 1)

    @property
    def cost(self) -> float:
        """An estimate of its bytes with its code, plus a penalty if it is slow to read."""
        size = total_size(self.tables)
        if not self.digit_bits:
            return size
        return size * (1 + _DIGIT_PENALTY * self.digits_per_read) + _STREAM_CODE_BYTES


def pack_vectors(name: str, numbers: Ints) -> LeafVectors:
    """Choose the cheapest form for `numbers`, which has a row for each leaf."""
    return min(_forms(name, numbers), key=lambda vectors: vectors.cost)


def _forms(name: str, numbers: Ints) -> Iterator[LeafVectors]:
    shape = name, numbers.shape[1], int(numbers.max())
    distinct, which = distinct_rows(numbers)

    def table(values: Ints) -> BitTable:
        return BitTable(name, {f"{name}_item": values.ravel()})

    def pointers(places: Ints) -> BitTable:
        return BitTable(f"{name}_places", {f"{name}_place": places})

    yield LeafVectors(*shape, [table(numbers)])
    yield LeafVectors(*shape, [pointers(which), table(distinct)], is_shared=True)
    for bits in (2, 4) if (numbers < 2**16).mean() > 0.5 else ():
        stream, starts = _stream(numbers, bits)
        digits = len(stream) * 8 / bits / len(numbers)
        tables = [pointers(starts[::_GROUP]), table(stream)]
        yield LeafVectors(*shape, tables, False, bits, digits * (_GROUP + 1) / 2, _GROUP)
        stream, starts = _stream(distinct, bits)
        yield LeafVectors(*shape, [pointers(starts[which]), table(stream)], True, bits, digits)


def _stream(numbers: Ints, bits: int) -> tuple[Ints, Ints]:
    """Return the numbers as bytes of digits, and the digit at which each row starts.

    A digit's top bit says that another digit follows, and also adds one to the number so far.
    So no number has two encodings, and none of the encodings is wasted.
    """
    more = 1 << bits - 1
    rest = numbers.ravel()
    places = [(np.arange(rest.size), rest % more)]
    while (longer := np.flatnonzero(rest >= more)).size:
        rest = rest[longer] // more - 1
        places.append((places[-1][0][longer], rest % more + more))
    lengths = np.bincount(np.concatenate([owners for owners, _ in places]))
    ends = np.cumsum(lengths)
    per_byte = 8 // bits
    digits = np.zeros(-(-ends[-1] // per_byte) * per_byte, dtype=np.uint8)
    for place, (owners, values) in enumerate(places):
        digits[ends[owners] - 1 - place] = values
    stream = digits.reshape(-1, per_byte) @ (1 << np.arange(0, 8, bits))
    return stream, (ends - lengths)[:: numbers.shape[1]]
