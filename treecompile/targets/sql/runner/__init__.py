"""Running generated SQL on a real engine, over a temporary table of the job's rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....model import Formula
from ....model.expressions import parts
from ....model.operations import compute
from ....support.arrays import Bools
from ....support.errors import ToolError
from ....support.names import table_parts
from ....tables.databases import translating
from ...job import Job, Outcome
from .. import Form, SqlOptions
from ..column_types import TypeFamily
from ..dialects import DIALECTS
from ..files import SqlFile
from ..names import NameScope, can_hold, parameters
from .answers import read_answers
from .cells import typed_columns
from .connecting import connect
from .engine import Engine, LoadedColumn
from .statements import query_on, scalar_query, scalar_value


def run(job: Job[SqlOptions]) -> list[Outcome]:
    with connect(DIALECTS[job.options.dialect], job.options.url) as engine:
        code = SqlFile.parse(job.code, job.options)
        is_withheld = _out_of_range(job, engine)
        columns = _columns(job, engine, code.form, is_withheld)
        table = table_parts(job.options.table)[-1]
        with translating(
            job.options.url, ToolError, f"{engine.name} cannot make a temporary table"
        ):
            engine.load(table, columns)
        if code.settings:
            engine.query(code.settings)
        result = engine.query(_query(job, engine, code, columns))
        outcome = read_answers(job, code.form, engine.name, result, columns)
    return [replace(outcome, answered=~is_withheld) if is_withheld.any() else outcome]


def _out_of_range(job: Job[SqlOptions], engine: Engine) -> Bools:
    """Mark the rows with a number that the engine cannot hold, or cannot use in a formula."""
    model, columns = job.model, dict[str | int, Any](enumerate(job.rows.T))
    found, name = np.zeros(len(job.rows), dtype=bool), engine.dialect.name
    if name == "mysql":  # it has no infinity
        found |= np.isinf(job.rows[:, model.used_columns]).any(axis=1)
        found |= np.isinf(model.outputs(model.scores(job.rows))).any(axis=1)
    sources = (model.features[index].source for index in model.forest.used_features)
    for part in (part for x in sources if isinstance(x, Formula) for part in parts(x.expression)):
        size = np.abs(values := compute(part, columns))
        if name == "mysql":
            found |= size == np.inf
        elif name == "postgres":  # it raises an error on overflow and on underflow
            found |= ((size > 0) & (size < 1e-150)) | ((size > 1e150) & (size < np.inf))
        elif name == "sqlite" and part.operation == "column":  # it stores -0.0 as 0
            found |= (size == 0) & np.signbit(values)
    return found


def _columns(
    job: Job[SqlOptions], engine: Engine, form: Form, is_withheld: Bools
) -> list[LoadedColumn]:
    """Make the table: the row number, the model's columns, and any other kept column.

    A kept column that the model does not have holds the row number too.
    """
    model, dialect = job.model, engine.dialect
    inputs = typed_columns(job, engine, is_withheld)
    numbers = [float(number) for number in range(len(job.rows))]
    if form is Form.FUNCTION:
        pairs = zip(parameters(model, dialect), inputs, strict=True)
        columns = [column._replace(name=parameter.name) for parameter, column in pairs]
        return [LoadedColumn("treecompile_row", TypeFamily.FLOAT, numbers), *columns]

    keep = job.options.keep if form is not Form.EXPRESSION else ()
    by_name = {column.name: column for column in inputs}
    kept = [
        by_name.get(name) or LoadedColumn(name, TypeFamily.FLOAT, numbers) for name in keep or ()
    ]
    # A deployed file may read columns that the rules do not, so those come too where they fit.
    spare = inputs if len(inputs) < dialect.limits.columns // 2 else []
    names, columns = NameScope(dialect), []
    for each in (*(inputs[index] for index in model.used_columns), *kept, *spare):
        if each.name not in names and can_hold(each.name, dialect):
            names.claim(each.name)
            columns.append(each)
    return [LoadedColumn(names.claim("treecompile_row"), TypeFamily.FLOAT, numbers), *columns]


def _query(job: Job[SqlOptions], engine: Engine, code: SqlFile, columns: list[LoadedColumn]) -> str:
    *schema, name = table_parts(job.options.table)
    if not code.form.is_scalar:
        # A temporary table is in no schema of the user's, so the query is pointed at it.
        return query_on(job.options, code, engine.quote(name) if schema else None)
    row, *others = (column.name for column in columns)
    value = scalar_value(engine, code, others)
    return scalar_query(engine, job.options, value, [row], engine.quote(name))
