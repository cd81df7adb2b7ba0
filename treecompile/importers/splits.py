"""A library's tests are rewritten as our two: `x <= t`, and `category in set`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..model import NONE, Column, ColumnType, Draft, Feature
from ..support.arrays import Bools, Floats, Ints
from ..support.doubles import through_float32
from ..support.errors import ModelError, UnsupportedError


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A categorical feature, and the library's own key (a code or a hash) for each category."""

    feature: Feature
    keys: Sequence[int]

    @classmethod
    def of(
        cls, name: str, labels: Sequence[Any], keys: Sequence[int] | None = None
    ) -> "Vocabulary":
        """`labels` are the categories as the user's table holds them. Keys default to positions."""
        keys = range(len(labels)) if keys is None else keys
        types = set(map(type, labels))
        if types <= {str}:
            return cls(Feature(Column(name, ColumnType.TEXT, tuple(labels))), keys)
        if types == {bool}:
            key_of = dict(zip(labels, keys, strict=True))
            both = [key_of.get(False, NONE), key_of.get(True, NONE)]
            return cls(Feature(Column(name, ColumnType.BOOLEAN, ("False", "True"))), both)
        if not types <= {int, float}:
            raise UnsupportedError(
                f"the categories of {name!r} are not all text or all numbers: make them so"
            )
        if any(float(label) != label for label in labels):
            raise UnsupportedError(
                f"a category of {name!r} is a number that a double cannot hold: train on it as text"
            )
        pairs = sorted(zip(labels, keys, strict=True))
        numbers = tuple(label for label, _ in pairs)
        return cls(Feature(Column(name), number_categories=numbers), [key for _, key in pairs])

    @classmethod
    def of_codes(
        cls, plain: Feature, codes: Sequence[int], lows: Floats, highs: Floats
    ) -> "Vocabulary":
        """Describe a column that holds the library's codes. Each stands for a span of numbers."""
        spans = tuple(zip(lows.tolist(), highs.tolist(), strict=True))
        return cls(replace(plain, number_categories=tuple(codes), spans=spans), codes)

    @cached_property
    def _code_of(self) -> dict[int, int]:
        return {key: code for code, key in enumerate(self.keys)}

    def codes(self, keys: Iterable[int]) -> list[int]:
        """Translate the library's keys to our codes, and drop those that stand for no category."""
        code_of = self._code_of
        return [code_of[key] for key in keys if key in code_of]


def codes_by_feature(feature: Ints, sets: Mapping[int, Collection[int]]) -> dict[int, list[int]]:
    """Return all the codes that each feature's set tests list. `sets` has the codes by node."""
    listed: dict[int, set[int]] = {}
    for node, codes in sets.items():
        listed.setdefault(feature.item(node), set()).update(codes)
    return {index: sorted(listed[index]) for index in sorted(listed)}


def refuse_mixing(names: Sequence[str], one: Ints, other: Ints | list[int], ways: str) -> None:
    """Refuse a feature that is tested in two ways. Continued training can cause that."""
    if len(one) and len(other) and (both := one[np.isin(one, other)]).size:
        raise UnsupportedError(
            f"{names[both[0]]!r} is split both {ways}: train with one setting throughout"
        )


def check_indices(indices: Ints, count: int | Ints, what: str) -> None:
    if ((indices < 0) | (indices >= count)).any():
        raise ModelError(f"a split has {what}")


def check_features(indices: Ints, count: int) -> None:
    check_indices(indices, count, "a feature that the model lacks")


def check_children(indices: Ints, count: int | Ints) -> None:
    check_indices(indices, count, "a child that is not in its tree")


def join_children(children: Ints, sizes: Ints) -> Ints:
    """Renumber children from within their tree to among all nodes. Negative ones become NONE."""
    if not sizes.size or not sizes.all():
        raise ModelError("the model has no trees, or an empty one")
    check_children(children.clip(min=0), np.repeat(sizes, sizes))
    return np.where(children < 0, NONE, children + np.repeat(starts_of(sizes), sizes))


def starts_of(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


def set_bits(words: NDArray[Any]) -> Ints:
    """Return the positions of the ones in a bitset of 32-bit words."""
    return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))


def last_below_float32(limits: ArrayLike) -> Floats:
    """Return the largest double that rounds to a float32 below each limit, or NaN if none does."""
    single = np.asarray(limits, dtype=np.float32)
    below = through_float32(np.nextafter(single, np.float32(-np.inf)))
    return np.where(single == -np.inf, np.nan, below)


def first_from_float32(limits: ArrayLike) -> Floats:
    """Return the smallest double that rounds to a float32 of at least each limit."""
    return -through_float32(-np.asarray(limits, dtype=np.float32))


def send_present_right(draft: Draft, nodes: Bools) -> None:
    """Send every number right. No threshold does that, so use `x <= inf` and swap the children."""
    draft.threshold[nodes] = np.inf
    draft.swap_children(nodes)


def in_float32(features: Sequence[Feature]) -> tuple[Feature, ...]:
    """Mark the numeric features as rounded to float32 before they are tested."""
    return tuple(each.with_source(float32=True) if each.is_number else each for each in features)
