"""Turning the columns that the SQL returned into an Outcome."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from ....analysis.reasons import baseline
from ....model import Model
from ....support.arrays import Floats, Ints
from ....support.errors import ExecutionError
from ...job import Job, Outcome
from .. import Form, SqlOptions
from ..dialects import DIALECTS
from ..returned import chosen_outputs, returned_columns
from .engine import LoadedColumn, QueryResult, rows_of


def read_answers(
    job: Job[SqlOptions], form: Form, engine: str, result: QueryResult, table: list[LoadedColumn]
) -> Outcome:
    model, options = job.model, replace(job.options, form=form)
    chosen, names, kept = chosen_outputs(model, options), ["treecompile_value"], list[str]()
    if not form.is_scalar:
        kept, names, _ = returned_columns(model, options, DIALECTS[options.dialect])
    returned = _in_row_order(result, table, names)
    promised = [*names, *(kept if options.keep else ())]
    if absent := [name for name in promised if name not in returned]:
        raise ExecutionError(f"the SQL returns no column {absent[0]!r}")
    return outcome_of(job, engine, chosen, [returned[name] for name in names])


def outcome_of(
    job: Job[SqlOptions], engine: str, chosen: Sequence[str], columns: list[list[Any]]
) -> Outcome:
    """Make an Outcome from columns that hold the `chosen` outputs, and then any reasons."""
    model = job.model
    outcome = _outcome(job, engine, dict(zip(chosen, columns, strict=False)))
    reasons = columns[len(chosen) :]
    if top := job.options.top:
        reasons, pairs = reasons[: -2 * top], reasons[-2 * top :]
        places = {None: np.nan} | {name: at for at, name in enumerate(model.column_names)}
        found = [[places.get(name, -1) for name in names] for names in pairs[::2]]
        outcome = replace(outcome, ranked=np.stack([_numbers(found), _numbers(pairs[1::2])], 1))
    if not reasons:
        return outcome
    if model.forest.n_trees == 1:
        ids = np.nan_to_num(_numbers(reasons[:1])[:, 0]).astype(np.int64)
        return replace(outcome, rule_ids=ids, rule_texts=reasons[1])

    parts = _numbers(reasons).reshape(len(job.rows), -1, model.n_scores)
    if not np.allclose(parts[job.explained, 0], baseline(model), rtol=1e-9, atol=1e-12):
        raise ExecutionError("the SQL's baseline is not the model's")
    contributions = np.zeros((len(job.rows), len(model.columns), model.n_scores))
    contributions[:, model.used_columns] = parts[:, 1:]
    return replace(outcome, contributions=contributions)


def _outcome(job: Job[SqlOptions], engine: str, given: dict[str, list[Any]]) -> Outcome:
    """Make an Outcome. The model supplies the label and the outputs that the SQL does not give."""
    model = job.model
    outcome = Outcome(engine)
    if model.classes and "prediction" in given:
        outcome = Outcome(engine, class_indices=_class_indices(model, given.pop("prediction")))
    elif model.classes:
        outcome = Outcome(engine, class_indices=model.class_indices(model.scores(job.rows)))
    if list(given) == model.output_names:
        return replace(outcome, outputs=_numbers(list(given.values())))
    if not given:
        return outcome
    scores = model.scores(job.rows)
    wanted = dict(zip(model.output_names, model.outputs(scores).T, strict=True))
    wanted |= zip(model.score_columns, scores.T, strict=True)
    got = wanted | dict(zip(given, _numbers(list(given.values())).T, strict=True))
    outputs = np.column_stack([got[name] for name in model.output_names])
    scores = np.column_stack([got[name] for name in model.score_columns])
    return replace(outcome, outputs=outputs, scores=scores)


def _class_indices(model: Model, labels: list[Any]) -> Ints:
    known = {label: index for index, label in enumerate(model.classes)}
    return np.array([known.get(label, -1) for label in labels], dtype=np.int64)


def _numbers(columns: list[list[Any]]) -> Floats:
    for kind in {type(x) for column in columns for x in column} - {float, int, Decimal, type(None)}:
        raise ExecutionError(f"the SQL returned a {kind.__name__} where a number belongs")
    return np.array(columns, dtype=np.float64).T


def _in_row_order(
    result: QueryResult, columns: Sequence[LoadedColumn], outputs: Sequence[str]
) -> dict[str, list[Any]]:
    """Put the returned rows in the order of the job's rows, by matching their kept columns."""
    count = len(columns[0].cells)
    if len(result.rows) != count:
        raise ExecutionError(f"the SQL returned {len(result.rows):,} rows for {count:,}")
    echoed = [c for c in columns if c.name in result.names and c.name not in outputs]
    places = [result.names.index(column.name) for column in echoed]
    # Rows with equal kept columns are taken in the order in which they came.
    waiting: dict[tuple[Any, ...], deque[Sequence[Any]]] = defaultdict(deque)
    for row in result.rows:
        waiting[_key([row[place] for place in places])].append(row)
    ordered = []
    for cells in rows_of(echoed) if echoed else [()] * count:
        if not (matches := waiting[_key(cells)]):
            raise ExecutionError(f"the SQL changed or lost the kept columns of the row {cells}")
        ordered.append(matches.popleft())
    return {name: [row[at] for row in ordered] for at, name in enumerate(result.names)}


def _key(cells: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(map(_hashable, cells))


def _hashable(cell: Any) -> Any:
    if isinstance(cell, list | tuple | dict):  # an array, a struct or JSON
        return repr(cell)
    cell = float(cell) if isinstance(cell, Decimal) else cell
    return cell if cell == cell else None
