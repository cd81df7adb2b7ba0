"""Putting a conformance case to generated code, through its target's own runner."""

import numpy as np

import treecompile as tc
from treecompile.lowering.precision import as_compiled
from treecompile.support.doubles import to_float32
from treecompile.targets import TARGETS, parse_options
from treecompile.targets.job import Job

from .cells import REFUSED, wrong_readings


def predictions(model, options, code, cells):
    """The prediction for each cell, or None where the code refuses it."""
    texts = {"x": np.array(cells, dtype=object)}
    job = Job(model, options, code, np.full((len(cells), 1), np.nan), texts=texts)
    try:
        outcomes = TARGETS[options.target].run(job)
    except tc.ExecutionError:  # a SQL statement fails as a whole
        if len(cells) == 1:
            return [None]
        return [predictions(model, options, code, [cell])[0] for cell in cells]
    outputs, errors = outcomes[0].outputs[:, 0].tolist(), outcomes[0].errors
    return [None if row in errors else output for row, output in enumerate(outputs)]


def misread_by(case, target, may_refuse=(), **options):
    """The text cells that the target misreads. It may refuse those in `may_refuse`."""
    model, parsed = case.model, parse_options(target, running=True, **options)
    for_build = {key: value for key, value in options.items() if key not in ("url", "device")}
    code, wrong = tc.build(model, target, **for_build), {}
    reference = as_compiled(model) if parsed.is_single else model
    # Code that is called by row refuses one cell at a time, so one run serves for all its cells.
    is_one_run = TARGETS[target].is_called_by_row and not parsed.is_single
    is_valid = {cell: is_one_run or value is not REFUSED for cell, value in case.texts.items()}
    for wanted in True, False:
        if cells := [cell for cell in case.texts if is_valid[cell] == wanted]:
            values = [case.texts[cell] for cell in cells]
            if wanted and parsed.is_single:
                values = to_float32(values).tolist()
            found = predictions(model, parsed, code, cells)
            pairs = zip(cells, values, found, strict=True)
            values = [REFUSED if c in may_refuse and got is None else x for c, x, got in pairs]
            wrong |= wrong_readings(reference, cells, values, found)
    return wrong
