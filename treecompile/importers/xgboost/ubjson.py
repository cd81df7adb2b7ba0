"""This module reads XGBoost's Universal Binary JSON. Typed arrays become NumPy views."""

import struct
from typing import Any

import numpy as np

from ...support.errors import ModelError

_NUMBERS = {
    ord(marker): struct.Struct(">" + code)
    for marker, code in zip("iUIlLdD", "bBhiqfd", strict=True)
}
_CONSTANTS = {ord("Z"): None, ord("T"): True, ord("F"): False}
_MAX_NESTING = 32


def parse_ubjson(content: bytes) -> Any:
    reader = _UbjsonReader(content)
    try:
        document = reader.value(0)
        if reader.position != len(content):
            raise ValueError
    except (LookupError, TypeError, ValueError, struct.error) as error:
        raise ModelError(
            f"the UBJSON is cut short or damaged near byte {reader.position:,}"
        ) from error
    return document


class _UbjsonReader:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.position = 0

    def value(self, depth: int) -> Any:
        if depth > _MAX_NESTING:
            raise ModelError("the UBJSON is nested too deeply to be a model")
        if self._skip("{"):
            members = {}
            while not self._skip("}"):
                key = self._text()
                members[key] = self.value(depth + 1)
            return members
        if self._skip("["):
            return self._array(depth)
        if self._skip("S"):
            return self._text()
        if self.content[self.position] in _CONSTANTS:
            return _CONSTANTS[self._byte()]
        return self._number()

    def _array(self, depth: int) -> Any:
        if self._skip("$"):
            dtype = np.dtype(_NUMBERS[self._byte()].format)
            if not self._skip("#"):
                raise ValueError
            array = np.frombuffer(self.content, dtype, self._length(), self.position)
            self.position += array.nbytes
            return array
        if self._skip("#"):
            return [self.value(depth + 1) for _ in range(self._length())]
        items = []
        while not self._skip("]"):
            items.append(self.value(depth + 1))
        return items

    def _text(self) -> str:
        length = self._length()
        self.position += length
        return self.content[self.position - length : self.position].decode()

    def _length(self) -> int:
        length = self._number()
        if not isinstance(length, int) or not 0 <= length <= len(self.content) - self.position:
            raise ValueError
        return length

    def _number(self) -> Any:
        layout = _NUMBERS[self._byte()]
        self.position += layout.size
        return layout.unpack_from(self.content, self.position - layout.size)[0]

    def _byte(self) -> int:
        self.position += 1
        return self.content[self.position - 1]

    def _skip(self, marker: str) -> bool:
        is_next = self.content[self.position] == ord(marker)
        self.position += is_next
        return is_next
