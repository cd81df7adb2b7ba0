"""This module finds the types of the table that a pipeline is given.

A scaler computes in the type of its input, so the same numbers can reach other leaves as float32
than as float64. The caller's data shows the types. Without it, some fitted steps record them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..folding.transforms import DOUBLE, SINGLE, TO_FLOAT32, DropZeros, Monotone, Transform
from ..given import is_columnar, is_sparse
from ..options import ImportOptions
from .matrices import StepMatrix

HALF = np.dtype(np.float16)
_ROUNDINGS = {SINGLE: (TO_FLOAT32,), HALF: (Monotone(np.positive, HALF),)}

# These fitted attributes have the type of the table that the step was fitted on.
_TYPED_ATTRIBUTES = ("data_min_", "max_abs_", "center_", "_fit_dtype")


@dataclass(eq=False)
class InputTypes:
    dtypes: list[np.dtype[Any]]
    """The type of each column. It is float64 for text, and wherever nothing shows otherwise."""
    open_columns: set[int] = field(default_factory=set)
    """The columns whose type a step may still show to be narrower."""
    is_given: bool = True
    """Whether the types come from the caller's data, or from an MLflow signature."""
    is_sparse: bool = False
    stored: dict[int, np.dtype[Any]] = field(default_factory=dict)
    """The types of a Polars or Arrow table's numbers, which NumPy's functions keep."""
    recorded: set[int] = field(default_factory=set)
    """The columns that have been through a step that records its type."""

    @classmethod
    def of_data(cls, options: ImportOptions, names: Sequence[str]) -> "InputTypes":
        if (given := options.given) is None:
            return cls._of_signature(options, names)
        if is_sparse(given):
            return cls([given.dtype] * len(names), is_sparse=True)
        dtypes: list[Any] = [getattr(cells, "dtype", DOUBLE) for cells in options.cells_of(names)]
        if are_sparse := all(isinstance(each, pd.SparseDtype) for each in dtypes):
            dtypes = [each.subtype for each in dtypes]
        # Most steps make float64 of Polars' columns and of pandas' nullable ones. A few pass their
        # own type on, and the next step may record that.
        types = cls([DOUBLE] * len(names), is_sparse=are_sparse)
        for column, dtype in enumerate(dtypes):
            if isinstance(dtype, np.dtype) and dtype.kind in "biuf" and not is_columnar(given):
                types.dtypes[column] = dtype
            elif dtype.kind in "biuf" and getattr(dtype, "subtype", dtype).itemsize < 8:
                types.open_columns.add(column)
                if isinstance(dtype, np.dtype):
                    types.stored[column] = dtype
        return types

    @classmethod
    def _of_signature(cls, options: ImportOptions, names: Sequence[str]) -> "InputTypes":
        dtypes = list(map(np.dtype, options.signature_dtypes))
        if set(names) <= set(options.signature_names):
            dtype_of = dict(zip(options.signature_names, dtypes, strict=False))
            return cls([dtype_of[name] for name in names])
        if len(dtypes) in (1, len(names)):
            return cls(dtypes * (len(names) // len(dtypes)))
        return cls([DOUBLE] * len(names), set(range(len(names))), is_given=False)

    def matrix(self, has_steps: bool) -> StepMatrix:
        """Return the user's table as the first step gets it. A bare estimator casts it itself."""
        if not has_steps:
            return StepMatrix([Transform(column) for column in range(len(self.dtypes))])
        storage = (DropZeros(),) if self.is_sparse else ()
        transforms = [
            Transform(column, (*_ROUNDINGS.get(dtype, ()), *storage), dtype)
            for column, dtype in enumerate(self.dtypes)
        ]
        return StepMatrix(transforms, self.is_sparse)

    def learn_from(self, step: Any, matrix: StepMatrix) -> None:
        """If a step records that it was fitted on narrow floats, so were its columns."""
        given = self.open_columns & {x.column for x in matrix.transforms if not x.is_discrete}
        for name in _TYPED_ATTRIBUTES:
            if (recorded := getattr(step, name, None)) is not None:
                self.recorded |= given
                dtype = getattr(recorded, "dtype", recorded)
                if dtype in _ROUNDINGS and dtype.itemsize < matrix.dtype.itemsize:
                    for column in given:
                        self.dtypes[column] = min(self.dtypes[column], dtype)

    def keep_stored(self, matrix: StepMatrix) -> None:
        """Give columns their stored types, which a traced step gets in place of float64."""
        for each in matrix.transforms:
            if not each.operations and each.column in self.stored:
                self.dtypes[each.column] = self.stored[each.column]

    def unknown_columns(self) -> list[int]:
        """Return the columns that are taken as float64 only because nothing shows their type."""
        return [] if self.is_given else sorted(self.open_columns - self.recorded)

    def notes(self) -> list[str]:
        narrow = " and ".join(sorted({str(each) for each in self.dtypes if each in _ROUNDINGS}))
        if self.is_given or not narrow:
            return []
        return [f"the pipeline was fitted on {narrow} columns, so the model follows it in {narrow}"]
