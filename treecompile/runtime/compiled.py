"""`tc.compile`: a model that predicts through its own generated C."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..analysis.reason_options import Method, MethodOptions, ReasonOptions
from ..analysis.reasons import baseline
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
    """Compile the scores alone, since C's exp may round differently from NumPy's."""
    plain = _without_head(model)
    library = _kept_library("scores", plain, partial(_source, plain, "speed"), may_compile)
    return CompiledModel(plain, "speed", library) if library else None


def compile_contributions(
    model: Model, method: Method, may_compile: bool = True
) -> "CompiledContributions | None":
    """Return compiled code for the contributions, or None if that would need the compiler."""
    from ..targets.c.reasons import contributions_source

    plain = _without_head(model)
    source = partial(contributions_source, for_encoded_rows(plain), method)
    library = _kept_library(f"{method} contributions", plain, source, may_compile)
    return CompiledContributions(model, library) if library else None


def _kept_library(
    purpose: str, model: Model, source: Callable[[], str], may_compile: bool
) -> Path | None:
    """The cache keeps a library by the model's fingerprint, so finding it generates no code."""
    from importlib.metadata import version

    identity = f"{purpose} of {fingerprint(model)} by treecompile {version('treecompile')}"
    library = find_library(identity)
    return cached_library(source(), identity) if library is None and may_compile else library


def _without_head(model: Model) -> Model:
    return Model(model.features, model.forest, model.base, divisor=model.divisor)


def _source(model: Model, optimize: str) -> str:
    source = build(for_encoded_rows(model), "c", optimize=optimize, precision="double")
    return source + render("c/native.c.j2") if model.classes else source


class CompiledModel:
    """A compiled model predicts as its `model` does, on all cores unless `threads` is given."""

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
        self._explainers: dict[str, CompiledContributions] = {}

    def predict(self, data: Data, threads: int | None = None) -> NDArray[Any]:
        """Return a label or a value for each row, or a row of values for several outputs."""
        rows = self._read(data)
        if not self.model.classes:
            return self._outputs(rows, threads)
        if len(rows) == 1 and threads in _DEFAULT_OR_ONE:
            index = self._classify_one(np.asarray(rows, _DOUBLE).tobytes())
            return self._labels[index : index + 1].copy()
        return self._labels.take(self._classes(rows, threads))

    def predict_proba(self, data: Data, threads: int | None = None) -> Floats:
        """Return each row's probability of each of the model's classes."""
        if not self.model.classes:
            raise OptionError("a regression model has no probabilities: call predict")
        return self._outputs(self._read(data), threads)

    def predict_score(self, data: Data, threads: int | None = None) -> Floats:
        """Return each row's raw score, or its several scores. The first call compiles."""
        return self._without_head.predict(data, threads)

    def explain(
        self,
        data: Data,
        threads: int | None = None,
        *,
        method: str = "shap",
        top: int | None = None,
    ) -> Any:
        """Return SHAP values, shaped (rows, columns), with a last axis for several scores.

        With `baseline`, they add up to `predict_score`. `method="path"` gives path contributions.
        With `top`, the result is a frame of that many ranked reasons. The first call compiles.
        """
        rows = self._read(data)
        parts = self._contributions(method)(rows, threads)
        if top is None:
            return parts[:, :, 0] if self.model.n_scores == 1 else parts
        import pandas as pd

        from .reasons import ReasonColumns

        columns = ReasonColumns(self.model, ReasonOptions.parse(method=method, top=top))
        classes = self._classes(rows, threads) if self.model.classes else None
        index = data.index if isinstance(data, pd.DataFrame) else None
        return pd.DataFrame(columns.compute(rows, classes, parts), index)

    @property
    def baseline(self) -> float | Floats:
        """Return the mean score of the training rows, or an array if there are several scores."""
        scores = baseline(self.model)
        return scores.item() if len(scores) == 1 else scores

    def register(
        self,
        connection: Any,
        name: str = "model",
        output: str = "prediction",
        *,
        method: str | None = None,
        top: int | None = None,
    ) -> None:
        """Make one output a SQL function of a DuckDB connection or a SparkSession.

        The function takes the model's columns in order, and replaces any that has this name.
        `output` may be a column of reasons, such as "reason_1", or "reasons" for a struct of all
        that `predict` gives with `reasons=True`. With `top`, the struct has the ranked reasons.
        """
        from .registering import register

        register(self, connection, name, output, MethodOptions.parse(method=method, top=top))

    def _contributions(self, method: str) -> "CompiledContributions":
        if not isinstance(method, str) or method not in self._explainers:
            method = MethodOptions.parse(method=method).method or Method.SHAP
            code = compile_contributions(self.model, method)
            assert code is not None
            self._explainers[method] = code
        return self._explainers[method]

    @cached_property
    def _without_head(self) -> "CompiledModel":
        return CompiledModel(_without_head(self.model), self._optimize)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledModel, (self.model, self._optimize)

    def __repr__(self) -> str:
        return "<Compiled" + repr(self.model)[1:]

    def _outputs(self, rows: NDArray[Any], threads: int | None = None) -> Floats:
        """Return the outputs of rows that are already encoded. Their shape is not checked."""
        count = len(rows)
        out = np.empty((count, self._n_outputs) if self._is_matrix else count)
        if count == 1 and threads in _DEFAULT_OR_ONE:  # for one row, each call's overhead counts
            self._predict_one(np.asarray(rows, _DOUBLE).tobytes(), writable(out))
        else:
            _run(self._predict, rows, out, threads, self._chunk)
        return out

    def _classes(self, rows: NDArray[Any], threads: int | None = None) -> NDArray[Any]:
        """Return the position of each encoded row's class."""
        classes = np.empty(len(rows), dtype=np.intc)
        _run(self._classify_chunk, rows, classes, threads, self._chunk)
        return classes

    def _classify_chunk(self, rows: Floats, classes: NDArray[Any]) -> None:
        width = max(self._n_outputs, self.model.n_scores)
        self._classify(rows, classes, np.empty(min(len(rows), _BLOCK_ROWS) * width))


class CompiledContributions:
    """A call gives the contributions of encoded rows, shaped (rows, columns, scores)."""

    def __init__(self, model: Model, library: Path) -> None:
        self.library, self._shape = library, (len(model.columns), model.n_scores)
        self._explain = Library(library).over_rows("model_explain_batch")

    def __call__(self, rows: NDArray[Any], threads: int | None = None) -> Floats:
        out = np.empty((len(rows), *self._shape))
        _run(self._explain, rows, out, threads, _BLOCK_ROWS)
        return out


def _run(
    score: Callable[..., None], rows: NDArray[Any], out: NDArray[Any], threads: Any, size: int
) -> None:
    """Fill `out`, in chunks of `size` rows."""
    if threads is not None and (not isinstance(threads, _INTEGERS) or threads < 1):
        raise OptionError(f"threads must be 1 or more, or None for all cores, not {threads!r}")
    if len(rows) <= size:
        score(np.asarray(rows, _DOUBLE, "C"), out)
    else:
        _run_in_chunks(score, rows, out, int(threads or usable_cores()), size)


def _run_in_chunks(
    score: Callable[..., None], rows: NDArray[Any], out: NDArray[Any], threads: int, size: int
) -> None:
    def score_chunk(start: int) -> None:
        _run(score, rows[start : start + size], out[start : start + size], None, size)

    starts = range(0, len(rows), size)
    if threads > 1:
        # Python refuses to start a pool once the main thread has ended.
        with suppress(RuntimeError), thread_pool(threads) as pool:
            list(pool.map(score_chunk, starts))
            return
    for start in starts:
        score_chunk(start)
