"""CatBoost keeps no category names, only hashes: 32 bits of version 1.0 of Google's CityHash64."""

import re
import struct

_MASK = 2**64 - 1
_K0, _K1, _K2, _K3 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F, 0xC949D7C7509E6557
_PAIR_FACTOR = 0x9DDFEA08EB382D69

is_unnamed = re.compile("#[0-9a-f]{8}").fullmatch


def unnamed_category(hashed: int) -> str:
    """Return the placeholder for a category of which only the hash is known."""
    return f"#{hashed:08x}"


def hash_of(category: str) -> int:
    """Return the hash of a hashed column's category, which may be a name or a placeholder."""
    return int(category[1:], 16) if is_unnamed(category) else category_hash(category)


def category_hash(text: str) -> int:
    """Return the unsigned hash by which CatBoost knows a category."""
    data = text.encode(errors="replace")
    size = len(data)
    method = _tiny if size <= 16 else _short if size <= 32 else _medium if size <= 64 else _long
    return method(data) & 0xFFFFFFFF


def _words(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 8}Q", data)


def _rotate(value: int, bits: int) -> int:
    value &= _MASK
    return (value >> bits | value << 64 - bits) & _MASK


def _mix(value: int) -> int:
    value &= _MASK
    return value ^ value >> 47


def _pair(low: int, high: int) -> int:
    return _mix((high ^ _mix((low ^ high) * _PAIR_FACTOR)) * _PAIR_FACTOR) * _PAIR_FACTOR


def _tiny(data: bytes) -> int:
    size = len(data)
    if size > 8:
        first, last = _words(data[:8] + data[-8:])
        return _pair(first, _rotate(last + size, size)) ^ last
    if size >= 4:
        first, last = struct.unpack("<2I", data[:4] + data[-4:])
        return _pair(size + 8 * first, last)
    if size:
        return _mix((data[0] + 256 * data[size // 2]) * _K2 ^ (size + 4 * data[-1]) * _K3) * _K2
    return _K2


def _short(data: bytes) -> int:
    first, second, penultimate, last = _words(data[:16] + data[-16:])
    head, tail = first * _K1, last * _K2
    return _pair(
        _rotate(head - second, 43) + _rotate(tail, 30) + penultimate * _K0,
        head + _rotate(second ^ _K3, 20) - tail + len(data),
    )


def _medium(data: bytes) -> int:
    def digest(seed: int, words: tuple[int, ...]) -> tuple[int, int]:
        once, twice = seed + words[1], seed + words[1] + words[2]
        turned = _rotate(seed + words[3], 52) + _rotate(twice, 31)
        return twice + words[3], turned + _rotate(seed, 37) + _rotate(once, 7)

    head, tail = _words(data[:32]), _words(data[-32:])
    head_sum, head_turns = digest(head[0] + (len(data) + tail[2]) * _K0, head)
    tail_sum, tail_turns = digest(head[2] + tail[0], tail)
    mixed = _mix((head_sum + tail_turns) * _K2 + (tail_sum + head_turns) * _K0)
    return _mix(mixed * _K0 + head_turns) * _K2


def _long(data: bytes) -> int:
    def digest(words: tuple[int, ...], one: int, two: int) -> tuple[int, int]:
        start, total = one + words[0], one + sum(words[:3])
        turned = _rotate(two + start + words[3], 21) + _rotate(total, 44)
        return (total + words[3]) & _MASK, (turned + start) & _MASK

    size, tail = len(data), _words(data[-64:])
    y = tail[6] ^ _K1
    v, w = digest(tail[:4], size, y), digest(tail[4:], size * _K1, _K0)
    z = (tail[1] ^ _K0) + _mix(v[1]) * _K1
    x, y = _rotate(z + _words(data[:8])[0], 39) * _K1, _rotate(y, 33) * _K1
    for start in range(0, size - 64, 64):
        block = _words(data[start : start + 64])
        stirred = _rotate(x + y + v[0] + block[2], 37) * _K1 ^ w[1]
        y = _rotate(y + v[1] + block[6], 42) * _K1 ^ v[0]
        x, z = _rotate(z ^ w[0], 33), stirred
        v, w = digest(block[:4], v[1] * _K1, z + w[0]), digest(block[4:], x + w[1], y)
    return _pair(_pair(v[0], w[0]) + _mix(y) * _K1 + z, _pair(v[1], w[1]) + x)
