"""Running generated code through a driver script, for languages that have an interpreter.

The driver is given the paths of the code, a request and a reply. The request is JSON, in which
numbers may be NaN or Infinity. A cell that JSON cannot hold becomes a `type` and a `text`.

The reply is JSON with the `version`, what the code has `declared`, and the `answers`: for each row,
either an `error`, or the `outputs` with the `class`, `scores`, `reasons` and `top` that were asked
for. A row that is not `explained` may lack the last two, except for a single tree's rule.
"""

import datetime
import json
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..support.errors import ExecutionError
from ..support.files import write_file
from .job import Declared, Job, Outcome
from .processes import execute, patience

_LAST_LINE = slice(-1, None)


def run_script(job: Job[Any], command: Sequence[str | Path], suffix: str) -> Outcome:
    model = job.model
    columns = {name: cells.tolist() for name, cells in job.cells.items()}
    for name, cells in job.originals.items():
        columns[name][: len(cells)] = map(_for_json, cells)
    request = {
        "features": model.column_names,
        "classes": model.classes,
        "columns": list(columns.values()),
        "scores": job.options.gives_scores(model),
        "reasons": job.options.reasons,
        "top": bool(job.options.top),
        "explained": job.explained.tolist(),
    }
    with TemporaryDirectory(prefix="treecompile-") as folder:
        paths = [Path(folder, name) for name in (f"model{suffix}", "request", "reply")]
        write_file(paths[0], job.code)
        write_file(paths[1], json.dumps(request))
        execute([*command, *paths], patience(job), None, cause=_LAST_LINE)
        if not paths[2].exists():
            raise ExecutionError("the code stopped before it answered")
        reply = json.loads(paths[2].read_bytes())
    try:
        return _outcome(job, **reply)
    except (TypeError, ValueError, LookupError) as error:
        raise ExecutionError(f"the code gave answers of the wrong form: {error}") from error


def _for_json(cell: Any) -> Any:
    if isinstance(cell, Decimal):
        return {"type": "decimal", "text": str(cell)}
    if isinstance(cell, datetime.date):
        kind = "datetime" if isinstance(cell, datetime.datetime) else "date"
        return {"type": kind, "text": type(cell).isoformat(cell)[:26].partition("+")[0]}
    if isinstance(cell, int) and abs(cell) > 2**53:
        return {"type": "integer", "text": str(cell)}
    return cell if isinstance(cell, str | float | int | None) else str(cell)


def _outcome(
    job: Job[Any], version: str, declared: dict[str, Any], answers: list[dict[str, Any]]
) -> Outcome:
    model = job.model
    errors = {row: answer["error"] for row, answer in enumerate(answers) if "error" in answer}
    refused = np.full(model.n_outputs, np.nan)
    outputs = np.array([each.get("outputs", refused) for each in answers], dtype=np.float64)
    parts: dict[str, Any] = {}
    if model.classes:
        parts["class_indices"] = np.array([answer.get("class", -1) for answer in answers])
    if job.options.gives_scores(model):
        unknown = np.full(model.n_scores, np.nan)
        parts["scores"] = np.array([each.get("scores", unknown) for each in answers], np.float64)
    if job.options.reasons and model.forest.n_trees == 1:
        # A refused row is not compared, so any answer can take its place.
        rules = [answer.get("reasons", (0, "")) for answer in answers]
        parts["rule_ids"] = np.array([rule_id for rule_id, _ in rules])
        parts["rule_texts"] = [text for _, text in rules]
    elif job.options.reasons:
        parts["contributions"] = np.full((len(answers), len(model.columns), model.n_scores), np.nan)
        for row, answer in zip(parts["contributions"], answers, strict=True):
            if "reasons" in answer:
                row[:] = np.reshape([answer["reasons"][x] for x in model.column_names], row.shape)
    if job.options.top:
        parts["ranked"] = np.full((len(answers), 2, job.options.top), np.nan)
        for row, answer in zip(parts["ranked"], answers, strict=True):
            for place, (name, value) in enumerate(answer.get("top", ())):
                row[:, place] = model.column_names.index(name), value
    return Outcome(version, outputs, errors=errors, declared=Declared(**declared), **parts)
