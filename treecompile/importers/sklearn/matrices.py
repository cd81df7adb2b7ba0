"""A StepMatrix describes the table that one step of a pipeline gives to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...support.errors import UnsupportedError
from ..folding.transforms import DOUBLE, Monotone, Transform, compute, float_type


@dataclass(frozen=True)
class StepMatrix:
    transforms: Sequence[Transform]
    is_sparse: bool = False
    names: Sequence[Any] | None = None
    """The labels of the columns, if it is a pandas frame."""
    is_vector: bool = False
    """Whether it has one dimension, as when a ColumnTransformer is given one name and no list."""
    is_shared: bool = False
    """Whether other steps will be given the same object."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the array that a step makes of this matrix."""
        dtypes = {each.dtype for each in self.transforms}
        has_dates = any(each.kind in "mM" for each in dtypes)
        return np.result_type(np.bool_, *([object] if has_dates else dtypes))

    def select(self, positions: Sequence[int]) -> "StepMatrix":
        names = None if self.names is None else [self.names[index] for index in positions]
        return replace(
            self, transforms=[self.transforms[at] for at in positions], names=names, is_shared=False
        )

    def astype(self, dtype: np.dtype[Any]) -> "StepMatrix":
        return replace(self, transforms=[replace(each, dtype=dtype) for each in self.transforms])

    def as_array(self) -> "StepMatrix":
        return replace(self, names=None).astype(self.dtype)

    def in_one_type(self) -> "StepMatrix":
        """Small whole numbers beside float16 or float32 columns are cast to that type."""
        if (dtype := self.dtype).kind != "f" or dtype == DOUBLE:
            return self
        cast = Monotone(np.positive, dtype)
        parts = [x if x.dtype.kind == "f" else x.then(cast, dtype) for x in self.transforms]
        return replace(self, transforms=parts)

    def dense(self) -> "StepMatrix":
        return StepMatrix([each.dense() for each in self.transforms]) if self.is_sparse else self

    def require_dense(self) -> None:
        if self.is_sparse:
            raise UnsupportedError("it is given a sparse matrix: set sparse_threshold=0 before it")

    def compute(self, function: Any, *arguments: Any) -> "StepMatrix":
        transforms = compute(self.transforms, float_type(self.dtype), function, *arguments)
        return replace(self, transforms=transforms)
