"""What a runner or a reference is asked to score, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..analysis.reason_options import Method, ReasonOptions
from ..model import Column, ColumnType, Model
from ..model.cells import decode_column
from ..support.arrays import Bools, Floats, Ints
from .target import BuildOptions

Options = TypeVar("Options", bound=BuildOptions, covariant=True)

_EXPLAINED_NODES = 10_000_000  # rows times nodes


@dataclass(frozen=True, eq=False)
class Job(Generic[Options]):
    model: Model
    options: Options
    code: str
    rows: Floats
    """Encoded, as the C code takes them."""
    code_path: Path | None = None
    """Where the code is deployed, if it came from a file. A C header lies beside it."""
    texts: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """By column name, cells of text or None. The code must be given these in place of `rows`."""
    originals: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """By column name, the cells of the first rows as a table holds them, as Python objects.

    Code that takes cells of any type must be given these. Other code gets `number_texts`.
    """
    data_rows: int = 0
    """How many of the first rows are the user's own. The others are probes."""

    def number_texts(self, name: str) -> dict[int, str]:
        """By row, the cells of a numeric or date column that the table holds as text."""
        cells = enumerate(self.originals.get(name, ()))
        return {row: cell for row, cell in cells if isinstance(cell, str) and "\0" not in cell}

    @cached_property
    def explained(self) -> Bools:
        return explained_rows(self.model, self.options, len(self.rows))

    def spread(self, answers: ArrayLike) -> Floats:
        """Put the answers for the `explained` rows in their places. Other rows get NaN."""
        return spread(answers, self.explained)

    def cells_to_encode(self, column: Column) -> dict[int, str | None]:
        """Return the cells that code which takes numbers must first read as text, by row."""
        cells: dict[int, Any] = {}
        if column.type is not ColumnType.NUMBER or column.name in self.texts:
            cells = dict(enumerate(self.cells[column.name].tolist()))
        return cells | (self.number_texts(column.name) if column.is_ordered else {})

    @cached_property
    def cells(self) -> dict[str, NDArray[Any]]:
        """The rows as a user's table holds them: doubles with NaN, or text objects with None."""
        return {
            column.name: decode_column(column, values)
            for column, values in zip(self.model.columns, self.rows.T, strict=True)
        } | dict(self.texts)


def explained_rows(model: Model, asked: ReasonOptions, n_rows: int) -> Bools:
    """Choose the rows whose reasons are checked. SHAP is slow, as each row visits every node."""
    is_shap = asked.needed_method(model) is Method.SHAP
    most = max(_EXPLAINED_NODES // model.forest.n_nodes, 10) if is_shap else n_rows
    return np.asarray(np.random.default_rng(0).permutation(n_rows) < most)


def spread(answers: ArrayLike, rows: Bools) -> Floats:
    every = np.full((len(rows), *np.shape(answers)[1:]), np.nan)
    every[rows] = answers
    return every


class Declared(NamedTuple):
    """What the code tells its callers, as it was read from the running code."""

    columns: Sequence[Any]
    """The name at each position of a row."""
    classes: Sequence[Any]
    baseline: Any = ()
    """With the `reasons` option, for an ensemble."""
    titles: tuple[str, str] = ("FEATURES", "CLASSES")
    """What the code calls the first two, for messages."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """The answers of one way of scoring, with an entry for every row of the job."""

    name: str
    """For messages: "model_predict_batch", "SQLite 3.40.1", "XGBoost 3.2.0"."""
    outputs: Floats | None = None
    """Shaped (rows, outputs). A SQL NULL is NaN."""
    class_indices: Ints | None = None
    """A position outside the model's classes, such as -1, stands for any other label."""
    answered: Bools | None = None
    """False for rows that the code cannot be given, such as infinity on an engine without it."""
    errors: Mapping[int, str] = field(default_factory=dict)
    """By row, the message with which the code refused one of its cells."""
    notes: tuple[str, ...] = ()
    """Where a library was not given the rows as the caller holds them."""
    declared: Declared | None = None
    """The first outcome has this, unless the target is not called by row."""
    scores: Floats | None = None
    """Where `outputs` asks for the raw scores, shaped (rows, scores)."""
    rule_ids: Ints | None = None
    """With the `reasons` option, for a single tree."""
    rule_texts: list[str] | None = None
    contributions: Floats | None = None
    """These are shaped (rows, columns, scores). Only the job's `explained` rows count."""
    ranked: Floats | None = None
    """With `top`, this has each row's columns and then their values, shaped (rows, 2, top).

    Both are NaN where a row has no further reason.
    """
