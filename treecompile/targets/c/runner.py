"""Compiling C code and calling each of its functions, in a separate process."""

import ctypes
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.errors import ExecutionError
from ...support.options import named
from ..job import Declared, Job, Outcome
from ..rendering import render
from . import COptions, device
from .compiler import compile_library
from .isolation import call_isolated
from .jobs import declared_by, encode_rows, header_constants, include_flags
from .library import Library, writable
from .literals import numpy_type

_PATIENCE_SECONDS = 20.0
_SECONDS_PER_STEP = 2e-7  # A step is one row at one level of a tree. It takes far less.
_STEPS_PER_CELL = 200
_SHORT_BATCHES = (0, 1, 2, 3, 7, 33, 100)


def run(job: Job[COptions]) -> list[Outcome]:
    model, forest, options, name = job.model, job.model.forest, job.options, job.options.name
    if options.device:
        return device.run(job)
    context = {"name": name, "NAME": name.upper(), "constants": header_constants(job)}
    harness = render("c/harness.c.j2", model=model, options=options, **context)
    steps = forest.n_trees * (len(forest.levels) + forest.width) + model.n_outputs
    steps += len(model.columns) * _STEPS_PER_CELL
    seconds = _PATIENCE_SECONDS + len(job.rows) * steps * _SECONDS_PER_STEP
    # Only this process knows whether options are named as flags or as keywords.
    other_precision = named("precision", "double" if options.is_single else "single")
    with tempfile.TemporaryDirectory(prefix="treecompile-") as folder:
        path = compile_library(job.code + "\n" + harness, Path(folder), include_flags(job))
        return call_isolated(partial(_call_all, path, job, other_precision), Path(folder), seconds)


def _call_all(path: Path, job: Job[COptions], other_precision: str) -> list[Outcome]:
    library, model, name = Library(path), job.model, job.options.name
    declared = _declared(library, job, other_precision)
    rows, errors = encode_rows(job, partial(_encode, library))
    value = numpy_type(job.options.value_type)

    def each(function: str, dtype: Any, *shape: int) -> NDArray[Any]:
        out = np.full((len(rows), *shape), -1 if dtype is np.long else np.nan, dtype)
        library.over_rows(f"treecompile_each_{function}")(rows, out)
        return out

    outputs = each("predict", value, model.n_outputs)
    outcomes = [
        Outcome(f"{name}_predict", outputs.astype(float), errors=errors, declared=declared),
        Outcome(f"{name}_predict_batch", _in_batches(library, job, rows).astype(float)),
    ]
    if model.classes:
        outcomes.append(Outcome(f"{name}_classify", class_indices=each("classify", np.long)))
    if job.options.gives_scores(model):
        scores = each("score", value, model.n_scores)
        outcomes.append(Outcome(f"{name}_predict_score", scores=scores.astype(float)))
    if job.options.reasons and model.forest.n_trees == 1:
        ids = each("rule", np.long)
        text_of = library.function(f"{name}_rule_text", ctypes.c_char_p, ctypes.c_long)
        texts = [(text_of(rule) or b"").decode(errors="replace") for rule in ids.tolist()]
        outcomes.append(Outcome(f"{name}_rule", rule_ids=ids, rule_texts=texts))
    if job.options.needed_method(model):
        outcomes += _contributions(library, job, rows[job.explained])
    return outcomes


def _contributions(library: Library, job: Job[COptions], rows: NDArray[Any]) -> list[Outcome]:
    """Call the functions for contributions, on the rows that the job wants explained."""
    model, name = job.model, job.options.name

    def call(function: str, *shape: int) -> NDArray[Any]:
        out = np.full((len(rows), *shape), np.nan, numpy_type(job.options.value_type))
        library.over_rows(function)(rows, out)
        return job.spread(out)

    shape = len(model.columns), model.n_scores
    outcomes = [
        Outcome(f"{name}_explain", contributions=call("treecompile_each_explain", *shape)),
        Outcome(f"{name}_explain_batch", contributions=call(f"{name}_explain_batch", *shape)),
    ]
    if job.options.top:
        ranked = call("treecompile_each_rank", 2, job.options.top)
        outcomes.append(Outcome(f"{name}_top_reasons", ranked=ranked))
    return outcomes


def _declared(library: Library, job: Job[COptions], other_precision: str) -> Declared:
    names = list(header_constants(job))
    library.function("treecompile_constants")(found := (ctypes.c_long * (len(names) + 1))())
    size, *values = found
    if (is_single := size == np.float32().itemsize) != job.options.is_single:
        precision = "single" if is_single else "double"
        raise ExecutionError(f"the C code is in {precision} precision: pass {other_precision}")
    declared = declared_by(job, dict(zip(names, values, strict=True)))
    if not job.options.needed_method(job.model):
        return declared
    baseline = np.full(job.model.n_scores, np.nan, f"f{size}")
    library.function(f"{job.options.name}_baseline")(writable(baseline))
    return declared._replace(baseline=baseline)


def _encode(
    library: Library, column: int, cells: list[str | None]
) -> tuple[NDArray[Any], NDArray[Any]]:
    texts = (ctypes.c_char_p * len(cells))(*(None if c is None else c.encode() for c in cells))
    values, is_refused = answers = np.empty((2, len(cells)))
    encode_each = library.function("treecompile_each_encode")
    encode_each(column, texts, ctypes.c_size_t(len(cells)), writable(answers))
    return values, is_refused


def _in_batches(library: Library, job: Job[COptions], rows: NDArray[Any]) -> NDArray[Any]:
    """Score a few short batches, which take other paths through the code, and then all the rest."""
    predict_batch = library.over_rows(f"{job.options.name}_predict_batch")
    out = np.full((len(rows), job.model.n_outputs), np.nan, numpy_type(job.options.value_type))
    ends = np.cumsum(_SHORT_BATCHES)
    ends = ends[ends <= len(rows) // 2]
    for batch, answers in zip(np.split(rows, ends), np.split(out, ends), strict=True):
        predict_batch(batch, answers)
    return out
