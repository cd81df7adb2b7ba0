"""Building an extension's folder, and calling each of its functions on the real engine."""

import tempfile
from pathlib import Path
from typing import Any

from ....model import Column
from ....model.outputs import answer_names
from ...job import Job, Outcome
from .. import SqlOptions
from ..column_types import DeclaredType, TypeFamily, column_types
from ..runner.answers import outcome_of
from .functions import CONTRIBUTIONS, RANKED, SqlFunction, argument_lists, functions
from .postgres import PrivatePostgres
from .sqlite import PrivateSQLite

_PATIENCE_SECONDS = 30.0
_SECONDS_A_STEP = 2e-7  # for one row at one level of a tree; this is far more than it takes
_STEPS_A_CELL = 50


def run(job: Job[SqlOptions]) -> list[Outcome]:
    """There is an outcome for each list of arguments that the functions take."""
    assert job.code_path is not None, "the code is a file in the folder"
    model, options, count = job.model, job.options, len(job.rows)
    provided, lists = functions(model, options), argument_lists(model, model.used_columns, options)
    types = column_types(model, options.types)
    columns = {f"c{at}": _cells(job, model.columns[at], types[at]) for at in lists[0]}
    arguments = [", ".join(f"c{at}" for at in each) for each in lists]
    columns["explained"] = job.explained.astype(float).tolist()
    calls = [_call(function, each) for each in arguments for function in provided]
    steps = model.forest.n_trees * len(model.forest.levels) + len(columns) * _STEPS_A_CELL
    seconds = _PATIENCE_SECONDS + count * len(calls) * steps * _SECONDS_A_STEP

    with tempfile.TemporaryDirectory(prefix="treecompile-") as home:
        engine = (PrivateSQLite if options.dialect == "sqlite" else PrivatePostgres)(Path(home))
        engine.install(job.code_path.parent, options.name)
        values = engine.select(calls, columns, seconds)
    answers = (values[start : start + count] for start in range(0, len(values), count))
    names = [engine.name, f"{engine.name} with only the columns that are read"][: len(lists)]
    outputs = [*answer_names(model), *model.score_columns * options.gives_scores(model)]
    return [outcome_of(job, name, outputs, [next(answers) for _ in provided]) for name in names]


def _call(function: SqlFunction, arguments: str) -> str:
    call = f'"{function.name}"({arguments})'
    is_slow = function.result.array in (CONTRIBUTIONS, RANKED)
    return f"CASE WHEN explained = 1 THEN {call} END" if is_slow else call


def _cells(job: Job[SqlOptions], column: Column, type: DeclaredType) -> list[Any]:
    """Missing numbers take turns at being NULL and NaN."""
    cells = job.cells[column.name].tolist()
    if type.family is TypeFamily.TEXT and column.is_ordered:
        cells = [x if x is None or isinstance(x, str) else repr(x) for x in cells]
        return list((dict(enumerate(cells)) | job.number_texts(column.name)).values())
    return [None if cell != cell and row % 2 else cell for row, cell in enumerate(cells)]
