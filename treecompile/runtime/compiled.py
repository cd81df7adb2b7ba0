"""`tc.compile`: a model that predicts through its own generated C."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model import Model, require_model
from ..model.inputs import Data
from ..model.json_writer import fingerprint
from ..model.unnamed import for_encoded_rows
from ..support.arrays import Floats
from ..support.errors import OptionError
from ..support.threads import thread_pool, usable_cores
from ..targets import build
from ..targets.c.cache import cached_library, find_library
from ..targets.c.library import Library, writable
from ..targets.rendering import render

_BLOCK_ROWS = 512  # the most rows that the C code scores at once
_CHUNK_CELLS = 1 << 16  # so that a converted chunk is still in the CPU cache when it is scored
_CHUNK_BLOCKS = 16
_INTEGERS = (int, np.integer)
_DEFAULT_OR_ONE = (None, 1)
_DOUBLE = np.dtype(np.float64)


def compile(model: Model, optimize: str = "auto") -> "CompiledModel":
    """Compile the model's C, or find it in the user's cache, and load it."""
    return CompiledModel(model, optimize)


def compile_scores(model: Model, may_compile: bool) -> "CompiledModel | None":
    """Compiled code for the scores alone, since C's exp may round differently from NumPy's.

    The cache keeps it by the model's fingerprint, so finding it there generates no code.
    """
    from importlib.metadata import version

    plain = _without_head(model)
    identity = f"scores of {fingerprint(plain)} by treecompile {version('treecompile')}"
    library = find_library(identity)
    if library is None and may_compile:
        library = cached_library(_source(plain, "speed"), identity)
    return CompiledModel(plain, "speed", library) if library else None


def _without_head(model: Model) -> Model:
    return Model(model.features, model.forest, model.base, divisor=model.divisor)


def _source(model: Model, optimize: str) -> str:
    source = build(for_encoded_rows(model), "c", optimize=optimize, precision="double")
    return source + render("c/native.c.j2") if model.classes else source


class CompiledModel:
    """Gives the same predictions as its `model`. It uses all cores unless `threads` is given."""

    def __init__(self, model: Model, optimize: str = "auto", library: Path | None = None) -> None:
        """`library` is the `library` of this model as another process compiled it."""
        require_model(model)
        self.library = library or cached_library(_source(model, optimize))
        code = Library(self.library)
        self.model, self._optimize = model, optimize
        self._read = model.reader.read
        self._n_outputs = model.n_outputs
        self._is_matrix = bool(model.classes) or model.n_outputs > 1
        self._predict = code.over_rows("model_predict_batch")
        self._predict_one = code.function("model_predict")
        if model.classes:
            self._classify = code.over_rows("treecompile_classify_batch")
            self._classify_one = code.function("model_classify", ctypes.c_int)
            self._labels = model.labels(np.arange(len(model.classes)))
        blocks = _CHUNK_CELLS // (_BLOCK_ROWS * len(model.columns))
        self._chunk = _BLOCK_ROWS * min(max(blocks, 1), _CHUNK_BLOCKS)

    def predict(self, data: Data, threads: int | None = None) -> NDArray[Any]:
        """A label or a value for each row, or a row of values if there are several outputs."""
        rows = self._read(data)
        if not self.model.classes:
            return self._outputs(rows, threads)
        if len(rows) == 1 and threads in _DEFAULT_OR_ONE:
            index = self._classify_one(np.asarray(rows, _DOUBLE).tobytes())
            return self._labels[index : index + 1].copy()
        return self._labels.take(self._classes(rows, threads))

    def predict_proba(self, data: Data, threads: int | None = None) -> Floats:
        """For each row, the probability of each of the model's classes."""
        if not self.model.classes:
            raise OptionError("a regression model has no probabilities: call predict")
        return self._outputs(self._read(data), threads)

    def predict_score(self, data: Data, threads: int | None = None) -> Floats:
        """Each row's raw score, or a row of them if there are several. The first call compiles."""
        return self._without_head.predict(data, threads)

    def register(self, connection: Any, name: str = "model", output: str = "prediction") -> None:
        """Make one output a SQL function of a DuckDB connection or a SparkSession.

        The function takes the model's columns in order, and replaces any that has this name.
        """
        from .registering import register

        register(self, connection, name, output)

    @cached_property
    def _without_head(self) -> "CompiledModel":
        return CompiledModel(_without_head(self.model), self._optimize)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledModel, (self.model, self._optimize)

    def __repr__(self) -> str:
        return "<Compiled" + repr(self.model)[1:]

    def _outputs(self, rows: NDArray[Any], threads: int | None = None) -> Floats:
        """The outputs of rows that are already encoded. Their shape is not checked."""
        count = len(rows)
        out = np.empty((count, self._n_outputs) if self._is_matrix else count)
        if count == 1 and threads in _DEFAULT_OR_ONE:  # for one row, each call's overhead counts
            self._predict_one(np.asarray(rows, _DOUBLE).tobytes(), writable(out))
        else:
            self._run(self._predict, rows, out, threads)
        return out

    def _classes(self, rows: NDArray[Any], threads: int | None = None) -> NDArray[Any]:
        """The position of each encoded row's class."""
        classes = np.empty(len(rows), dtype=np.intc)
        self._run(self._classify_chunk, rows, classes, threads)
        return classes

    def _classify_chunk(self, rows: Floats, classes: NDArray[Any]) -> None:
        width = max(self._n_outputs, self.model.n_scores)
        self._classify(rows, classes, np.empty(min(len(rows), _BLOCK_ROWS) * width))

    def _run(
        self, score: Callable[..., None], rows: NDArray[Any], out: NDArray[Any], threads: int | None
    ) -> None:
        if threads is not None and (not isinstance(threads, _INTEGERS) or threads < 1):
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
        if threads > 1:
            # Python refuses to start a pool once the main thread has ended.
            with suppress(RuntimeError), thread_pool(threads) as pool:
                list(pool.map(score_chunk, starts))
                return
        for start in starts:
            score_chunk(start)
