"""`tc.compile`: a model that predicts through its own generated C."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..building import build
from ..model import Model
from ..model.arrays import Floats
from ..model.errors import OptionError
from ..model.inputs import Data
from ..model.threads import thread_pool, usable_cores
from ..targets.rendering import render
from .compiler import cached_library
from .library import Library
from .rows import RowReader

_BLOCK_ROWS = 512  # the most that the C code scores at once
_CHUNK_CELLS = 1 << 16  # few enough that a converted chunk is still in cache when it is scored
_CHUNK_BLOCKS = 16
_WHOLE = (int, np.integer)
_DOUBLE = np.dtype(np.float64)


def compile(model: Model, optimize: str = "auto") -> "CompiledModel":
    """Compile the model's C, or find it in the user's cache, and load it."""
    return CompiledModel(model, optimize)


class CompiledModel:
    """Predicts as its `model` does, on all cores unless told how many `threads` to use."""

    def __init__(self, model: Model, optimize: str = "auto") -> None:
        source = build(model, "c", optimize=optimize, precision="double")
        library = Library(
            cached_library(source + (render("c/native.c.j2") if model.classes else ""))
        )
        self.model, self._optimize = model, optimize
        self._read = RowReader(model).read
        self._n_outputs = model.n_outputs
        self._predict = library.over_rows("model_predict_batch")
        if model.classes:
            self._classify = library.over_rows("treecompile_classify_batch")
            self._labels = model.labels(np.arange(len(model.classes)))
        blocks = _CHUNK_CELLS // (_BLOCK_ROWS * len(model.features))
        self._chunk = _BLOCK_ROWS * min(max(blocks, 1), _CHUNK_BLOCKS)

    def predict(self, data: Data, threads: int | None = None) -> NDArray[Any]:
        """A label or a value for each row, or a row of values if there are several outputs."""
        rows = self._read(data)
        if self.model.classes:
            classes = np.empty(len(rows), dtype=np.intc)
            self._run(self._classify_chunk, rows, classes, threads)
            return self._labels.take(classes)
        out = np.empty(len(rows) if self._n_outputs == 1 else (len(rows), self._n_outputs))
        self._run(self._predict, rows, out, threads)
        return out

    def predict_proba(self, data: Data, threads: int | None = None) -> Floats:
        """For each row, the probability of each of the model's classes."""
        if not self.model.classes:
            raise OptionError("a regression model has no probabilities: call predict")
        rows = self._read(data)
        out = np.empty((len(rows), self._n_outputs))
        self._run(self._predict, rows, out, threads)
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledModel, (self.model, self._optimize)

    def __repr__(self) -> str:
        return "<Compiled" + repr(self.model)[1:]

    def _classify_chunk(self, rows: Floats, classes: NDArray[Any]) -> None:
        self._classify(rows, classes, np.empty(min(len(rows), _BLOCK_ROWS) * self._n_outputs))

    def _run(
        self, score: Callable[..., None], rows: NDArray[Any], out: NDArray[Any], threads: int | None
    ) -> None:
        if threads is not None and (not isinstance(threads, _WHOLE) or threads < 1):
            raise OptionError(f"threads must be 1 or more, or None for all cores, not {threads!r}")
        if len(rows) <= self._chunk:
            score(np.asarray(rows, _DOUBLE, "C"), out)
        else:
            self._run_in_chunks(score, rows, out, threads or usable_cores())

    def _run_in_chunks(
        self, score: Callable[..., None], rows: NDArray[Any], out: NDArray[Any], threads: int
    ) -> None:
        def score_chunk(start: int) -> None:
            chunk = slice(start, start + self._chunk)
            self._run(score, rows[chunk], out[chunk], None)

        starts = range(0, len(rows), self._chunk)
        if threads == 1:
            for start in starts:
                score_chunk(start)
        else:
            with thread_pool(threads) as pool:
                list(pool.map(score_chunk, starts))
