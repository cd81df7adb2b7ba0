"""With `from_table`, the SQL is compared with the model on rows of the table that it will score."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from ..runtime.ranges import RangeCheck
from ..support.arrays import Floats
from ..support.errors import ExecutionError
from ..support.wording import counted
from ..targets.job import Outcome
from ..targets.sql import SqlOptions
from ..targets.sql.runner.real_rows import score_real_rows
from .data import GivenData
from .report import Report
from .trial import Trial


def with_real_rows(report: Report, probed: Trial, options: SqlOptions, source: str) -> Report:
    """Check the table's rows, and add the results to the report on the probes."""
    model = probed.model
    try:
        real = score_real_rows(model, options, source)
        trial = Trial(
            model, options, probed.reference, GivenData(real.rows, real.cells), 1, lambda _: None
        )
        found = trial.compare(report.target, [_on_first_rows(real.outcome, real.rows, trial)])
    except ExecutionError as error:
        return replace(report, failure=f"on the rows of {options.table!r}, {error}")
    rows = counted(len(real.rows), "row")
    note = f"from {options.table!r}: {'all' if real.is_whole_table else 'the first'} {rows}"
    return replace(
        report,
        data_rows=report.data_rows + found.data_rows,
        differences=report.differences + found.differences,
        near_ties=report.near_ties + found.near_ties,
        examples=(
            *(x.replace("data row", "table row", 1) for x in found.examples),
            *report.examples,
        ),
        notes=(*report.notes, note, *RangeCheck(model).add(real.rows).notes()),
    )


def _on_first_rows(outcome: Outcome, rows: Floats, trial: Trial) -> Outcome:
    """Pad the table's answers to the trial's rows, which always end in at least one probe."""
    positions = np.arange(len(trial.sample.rows))
    arrays: dict[str, Any] = {
        each.name: np.asarray(part)[positions.clip(max=len(rows) - 1)]
        for each in fields(outcome)
        if isinstance(part := getattr(outcome, each.name), np.ndarray | list)
    }
    return replace(outcome, **arrays, answered=positions < len(rows))
