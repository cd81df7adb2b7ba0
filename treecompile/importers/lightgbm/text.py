"""LightGBM's text format has blocks of `key=value` lines. A value may be a row of numbers."""

import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Ints
from ...support.errors import ModelError
from ...support.limits import MAX_NODES, check_limit
from ..documents import check_count, parse_json

_LEAF_COUNTS = re.compile(rb"\nnum_leaves=(\d{1,18})\b")
_OLD_END = b"\nfeature importances:"  # before 2.2, nothing else follows the trees
_DECLARED = re.compile(rb"\n\[categorical_feature: ([\d,]+)\]")


class ModelText:
    def __init__(self, content: bytes) -> None:
        check_limit(sum(2 * int(n) - 1 for n in _LEAF_COUNTS.findall(content)), MAX_NODES, "nodes")
        end = content.find(b"\nend of trees")
        if end < 0 and (end := content.find(_OLD_END)) < 0:
            raise ModelError("the LightGBM model is cut short: it lacks 'end of trees'")
        head, *blocks = content[:end].split(b"\nTree=")
        self.header = {key.decode(): value.decode() for key, value in _entries(head).items()}
        if "tree_sizes" in self.header:
            check_count(len(blocks), len(self.header["tree_sizes"].split()), "trees")
        self.trees = list(map(_entries, blocks))
        declared = _DECLARED.search(content, end)
        self.declared_categorical = list(map(int, declared[1].split(b","))) if declared else []
        """The columns that training was told are categorical, where the file records them."""
        self.category_lists = _category_lists(content[end:])
        """The categories of each pandas category column, in column order."""

    def numbers(self, key: str, lengths: Ints | int, dtype: type = np.float64) -> NDArray[Any]:
        """Concatenate the line `key` of every tree. A tree whose length is 0 need not have it."""
        name, wanted = key.encode(), np.broadcast_to(lengths, len(self.trees)).tolist()
        lines = []
        for number, (tree, length) in enumerate(zip(self.trees, wanted, strict=True)):
            if length:
                lines.append(line := tree.get(name, b"").lstrip())
                if not line or line.count(b" ") + 1 != length:
                    raise ModelError(f"tree {number} has too many or too few entries in {key!r}")
        with warnings.catch_warnings(action="error"):
            try:
                numbers: NDArray[Any] = np.fromstring(b" ".join(lines), dtype, sep=" ")
            except (DeprecationWarning, ValueError) as error:
                raise ModelError(f"{key!r} holds something that is not a number") from error
        if len(numbers) != sum(wanted):
            raise ModelError(f"{key!r} has too many or too few entries")
        return numbers


def _entries(block: bytes) -> dict[bytes, bytes]:
    """A flag such as `average_output` has no "=", and gets an empty value."""
    parts = (line.rstrip().partition(b"=") for line in block.split(b"\n"))
    return {key: value for key, _, value in parts}


def _category_lists(tail: bytes) -> list[list[Any]]:
    _, found, line = tail.rpartition(b"\npandas_categorical:")
    if not found:
        # Only the Python package writes that line, but every writer ends the parameters.
        _, opened, parameters = tail.partition(b"\nparameters:")
        _, closed, rest = parameters.partition(b"\nend of parameters")
        is_cut = tail.startswith(_OLD_END) and not tail.endswith(b"\n")
        if is_cut or (opened and not closed) or rest.strip():
            raise ModelError("the LightGBM model is cut short after its trees")
        return []
    lists = parse_json(line.partition(b"\n")[0]) or []
    if not isinstance(lists, list) or not all(isinstance(each, list) for each in lists):
        raise ModelError("'pandas_categorical' must hold a list for each column")
    return lists
