"""The names of categories, which XGBoost has saved since 3.1."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ...model.errors import ModelError, UnsupportedError
from ..documents import Document, integers


def read_labels(encoder: Document, name: str, data: Any, is_reliable: bool) -> list[Any]:
    """A column's categories in the order of their codes: integers, or UTF-8 cut at offsets."""
    values = integers([encoder], "values")
    if "offsets" not in encoder:
        return list(values.tolist())
    text, offsets = values.astype(np.uint8).tobytes(), integers([encoder], "offsets").tolist()
    if offsets and (offsets[0] or offsets[-1] != len(text) or offsets != sorted(offsets)):
        raise ModelError(f"the category names of {name!r} are damaged")
    if is_reliable or text.isascii():
        return [text[start:end].decode() for start, end in pairwise(offsets)]
    # Older releases count characters where they should count bytes, and so lose the last names.
    for labels in _category_lists(data):
        lengths = list(accumulate(map(len, labels), initial=0))
        if lengths == offsets and "".join(labels).encode().startswith(text):
            return labels
    raise UnsupportedError(
        f"this XGBoost cut short the category names of {name!r}, as they are not ASCII: give the "
        "whole training table (--names-from TABLE, or data=frame), or train with XGBoost 3.4"
    )


def _category_lists(data: Any) -> Iterator[list[str]]:
    """The categories that pandas has, or would choose, for each column of text."""
    for _, column in () if data is None else data.items():
        if column.dtype.kind == "O":
            labels = column.astype("category").cat.categories.tolist()
            if all(isinstance(label, str) for label in labels):
                yield labels
