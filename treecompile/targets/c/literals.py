"""How numbers, text, names and tables are printed in C."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...support.wording import printable

_LINE = 96
_NAME_LENGTH = 40
_BYTES = [
    "\\" + chr(byte) if byte in b'"\\?' else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"
    for byte in range(256)
]  # "?" is escaped because two of them can start a trigraph


@dataclass(frozen=True)
class FloatType:
    """One of C's floating types."""

    type: str
    suffix: str
    """The ending of its literals, and of its functions in math.h."""

    def literal(self, value: float) -> str:
        is_plain = not self.suffix and math.isfinite(value)
        return repr(float(value)) if is_plain else self.literals([value])[0]

    def literals(self, values: ArrayLike) -> list[str]:
        """Return the shortest text that reads back as the nearest number of this type."""
        with np.errstate(over="ignore", under="ignore"):
            numbers = np.asarray(values, dtype=np.float32 if self.suffix else np.float64).ravel()
        if self.suffix:
            texts = [text + self.suffix for text in numbers.astype(str).tolist()]
        else:
            texts = list(map(repr, numbers.tolist()))
        for index in np.flatnonzero(~np.isfinite(numbers)).tolist():
            texts[index] = str(numbers[index]).replace("inf", "infinity").upper()
        if self.suffix:  # on AVR, NAN is a double
            return ["(float)NAN" if text == "NAN" else text for text in texts]
        return texts


DOUBLE = FloatType("double", "")
FLOAT = FloatType("float", "f")


@dataclass(frozen=True)
class CArray:
    """A constant array, for the `array` macro of c/macros.j2."""

    type: str
    length: int
    body: str

    @classmethod
    def of(cls, element_type: str, items: Sequence[str]) -> "CArray":
        """C has no empty arrays, so one with no items holds a zero."""
        items = items or ["0"]
        sample = items[:: len(items) // 500 + 1]
        per_line = max(_LINE // (max(map(len, sample)) + 2), 1)
        lines = map(", ".join, (items[i : i + per_line] for i in range(0, len(items), per_line)))
        return cls(element_type, len(items), "    " + ",\n    ".join(lines))

    @classmethod
    def of_unsigned(cls, values: ArrayLike, element_type: str | None = None) -> "CArray":
        """Use the narrowest type that holds the values, unless one is given."""
        numbers = np.ravel(values)
        chosen = element_type or unsigned_type(int(numbers.max(initial=0)))
        return cls.of(chosen, list(map(str, numbers.tolist())))

    @classmethod
    def of_bits(cls, words: NDArray[np.integer[Any]]) -> "CArray":
        """Print the words in hexadecimal, in a type as wide as the array's own type."""
        return cls.of(f"uint{8 * words.itemsize}_t", list(map(hex, words.ravel().tolist())))

    @classmethod
    def of_halves(cls, keys: NDArray[np.unsignedinteger[Any]]) -> "CArray":
        """Print 32-bit words, because gcc takes quadratic time on 64-bit ones that end alike."""
        return cls.of_bits(keys.astype(f"<u{keys.itemsize}").view("<u4"))

    @classmethod
    def of_records(cls, *fields: ArrayLike) -> "CArray":
        """Make an array for the `records` macro, from the unsigned numbers of each field."""
        rows = np.column_stack(fields)
        items = ["{" + ", ".join(map(str, row)) + "}" for row in rows.tolist()]
        return cls.of(unsigned_type(int(rows.max(initial=0))), items)

    @classmethod
    def of_floats(cls, values: ArrayLike, type: FloatType) -> "CArray":
        return cls.of(type.type, type.literals(values))


def unsigned_bits(largest: int) -> int:
    """Return the width of the narrowest integer type that holds 0 to `largest`."""
    return next(bits for bits in (8, 16, 32, 64) if largest < 1 << bits)


def unsigned_type(largest: int) -> str:
    return f"uint{unsigned_bits(largest)}_t"


def numpy_type(c_type: str) -> np.dtype[Any]:
    return np.dtype("float32" if c_type == "float" else c_type.removesuffix("_t"))


def string(text: str) -> str:
    """Return a string literal for the text's UTF-8 bytes. The literal itself is ASCII."""
    return '"' + "".join(map(_BYTES.__getitem__, text.encode())) + '"'


def comment(text: str) -> str:
    """Escape text so that it stays on one line of a block comment, and cannot end or nest it."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", printable(text))


def quoted(text: str) -> str:
    """Return a user's name for something, as a comment shows it."""
    return f'"{comment(text)}"'


def enum_constants(prefix: str, group: str, names: Iterable[object]) -> list[str]:
    """Return a constant such as MODEL_CLASS_YES for each name."""
    return [f"{prefix.upper()}_{group}_{each}" for each in identifiers(map(str, names))]


def identifiers(names: Iterable[str]) -> list[str]:
    """Return a distinct upper-case ending of an identifier for each name. Each needs a prefix."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names):
        stem = "_".join(re.findall("[A-Za-z0-9]+", name))[:_NAME_LENGTH].strip("_").upper()
        candidate = stem or str(position)
        while candidate in taken:
            candidate += f"_{position}"
        taken[candidate] = None
    return list(taken)
