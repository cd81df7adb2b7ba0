"""This module reads XGBoost's binary format, the default before 2.1, into the shape of its JSON.

The file is a dump of little-endian C structs, whose reserved fields later releases took into use.
"""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.errors import ModelError
from ...support.limits import MAX_NODES, check_limit
from ..documents import Document

_MAGIC = b"binf"  # some releases write it, and some do not
_LEARNER = struct.Struct("<fIiiiIII104x")
_BOOSTER = struct.Struct("<ii8xq136x")
_TREE = struct.Struct("<ii140x")
_LENGTH = struct.Struct("<Q")
_NODE = np.dtype(
    [("parent", "<i4"), ("left", "<i4"), ("right", "<i4"), ("split", "<u4"), ("value", "<f4")]
)
_STATISTICS = np.dtype([("gain", "<f4"), ("hessian", "<f4"), ("weight", "<f4"), ("leaves", "<i4")])
_DEFAULT_LEFT_BIT = 31
_COUNTS_PARALLEL_TREES_SINCE = (1, 6)


def parse_binary(content: bytes) -> Document:
    reader = _StructReader(content, len(_MAGIC) * content.startswith(_MAGIC))
    base, n_features, n_classes, has_attributes, _, *version, n_targets = reader.struct(_LEARNER)
    objective, name = reader.text(), reader.text()
    booster: dict[str, Any] = {"name": name}
    attributes = {}
    if name in ("gbtree", "dart"):
        count, n_parallel, buffer_size = reader.struct(_BOOSTER)
        parameters = {"num_trees": str(count)}
        if tuple(version) >= _COUNTS_PARALLEL_TREES_SINCE:
            parameters["num_parallel_tree"] = str(n_parallel)
        trees = [_tree(reader) for _ in range(count)]
        groups = reader.array(np.dtype("<i4"), count)
        booster["model"] = {"gbtree_model_param": parameters, "trees": trees, "tree_info": groups}
        if name == "dart" and count:
            booster["weight_drop"] = reader.array(np.dtype("<f4"), *reader.struct(_LENGTH))
        # In the first releases, the flag meant that cached predictions follow.
        if has_attributes and not buffer_size and reader.has_more():
            attributes = {reader.text(): reader.text() for _ in range(*reader.struct(_LENGTH))}
    learner = {
        "attributes": attributes,
        "gradient_booster": booster,
        "objective": {"name": objective},
        "learner_model_param": {
            "base_score": repr(base),
            "num_class": str(n_classes),
            "num_feature": str(n_features),
            "num_target": str(n_targets),
        },
    }
    # The file lacks the third number of its version.
    return {"learner": learner, "version": [*version, 0], "is_binary": True}


def _tree(reader: "_StructReader") -> Document:
    n_roots, count = reader.struct(_TREE)
    if n_roots != 1:
        raise ModelError(f"a tree has {n_roots} roots")
    check_limit(count, MAX_NODES, "nodes")
    nodes, statistics = reader.array(_NODE, count), reader.array(_STATISTICS, count)
    return {
        "tree_param": {},
        "left_children": nodes["left"],
        "right_children": nodes["right"],
        "split_indices": nodes["split"] & (1 << _DEFAULT_LEFT_BIT) - 1,
        "default_left": nodes["split"] >> _DEFAULT_LEFT_BIT,
        "split_conditions": nodes["value"],
        "loss_changes": statistics["gain"],
        "sum_hessian": statistics["hessian"],
    }


class _StructReader:
    def __init__(self, content: bytes, position: int) -> None:
        self.content, self.position = memoryview(content), position

    def has_more(self) -> bool:
        return self.position < len(self.content)

    def struct(self, layout: struct.Struct) -> tuple[Any, ...]:
        return layout.unpack(self._take(layout.size))

    def array(self, dtype: np.dtype[Any], count: int) -> NDArray[Any]:
        return np.frombuffer(self._take(dtype.itemsize * count), dtype)

    def text(self) -> str:
        return bytes(self._take(*self.struct(_LENGTH))).decode(errors="replace")

    def _take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.content) - self.position:
            raise ModelError(
                f"the XGBoost model is cut short or damaged near byte {self.position:,}"
            )
        self.position += size
        return self.content[self.position - size : self.position]
