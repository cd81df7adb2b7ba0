"""What the runner on this machine and the runner on a device both do with a job."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.errors import ExecutionError
from ..job import Declared, Job
from .literals import enum_constants, numpy_type

EncodeCells = Callable[[int, list[str | None]], tuple[NDArray[Any], NDArray[Any]]]
"""It takes a column's position and cells, and gives their values and whether each was refused."""


def include_flags(job: Job[Any]) -> list[str]:
    """Return the flags with which deployed code finds the header beside it."""
    return [] if job.code_path is None else [f"-I{job.code_path.absolute().parent}"]


def encode_rows(job: Job[Any], encode: EncodeCells) -> tuple[NDArray[Any], dict[int, str]]:
    """Return the rows, with their text read by the code, and a message for each refused row."""
    rows = np.array(job.rows, order="C")
    if whole := job.options.whole_numbers:  # only a column that no split reads can be out of range
        rows = np.where(np.isnan(rows), whole.start - 1, rows.clip(whole[0], whole[-1]))
    with np.errstate(over="ignore", under="ignore"):
        rows = rows.astype(numpy_type(job.options.input_type))
    function, errors = f"{job.options.name}_encode", {}
    for index, column in enumerate(job.model.columns):
        if not (cells := job.cells_to_encode(column)):
            continue
        positions = {cell: at for at, cell in enumerate(dict.fromkeys(cells.values()))}
        at, which = np.array(list(cells)), [positions[cell] for cell in cells.values()]
        values, is_refused = encode(index, list(positions))
        rows[at, index] = values[which]
        if index in job.model.used_columns:  # a caller has no need to parse any other
            for row in at[is_refused[which] != 0].tolist():
                errors[row] = f"{function} refuses {cells[row]!r} in column {column.name!r}"
    return rows, errors


def header_constants(job: Job[Any]) -> dict[str, int]:
    """Return the constants that a caller may use, each with its right value."""
    model, prefix = job.model, job.options.name.upper()
    constants = {f"{prefix}_N_FEATURES": len(model.columns), f"{prefix}_N_OUTPUTS": model.n_outputs}
    groups: dict[str, Any] = {"FEATURE": model.column_names, "CLASS": model.classes}
    if model.n_outputs > 1 and not model.classes:
        groups["OUTPUT"] = model.targets
    enums = [enum_constants(prefix, group, names) for group, names in groups.items()]
    if job.options.needed_method(model):
        constants[f"{prefix}_N_SCORES"] = model.n_scores
        constants[f"{prefix}_N_CONTRIBUTIONS"] = len(model.columns) * model.n_scores
    if job.options.top:
        constants[f"{prefix}_N_REASONS"] = job.options.top
    return constants | {name: at for enum in enums for at, name in enumerate(enum)}


def declared_by(job: Job[Any], found: Mapping[str, int]) -> Declared:
    """Find the order of the columns and the classes from the values of the code's constants.

    Any other wrong constant is an error at once, because rows and results might not fit.
    """
    orders, others, prefix = [], header_constants(job), job.options.name.upper()
    for group, names in ("FEATURE", job.model.column_names), ("CLASS", job.model.classes):
        constants = enum_constants(prefix, group, names)
        name_at = {found[constant]: name for constant, name in zip(constants, names, strict=True)}
        orders.append([name_at.get(position) for position in range(len(names))])
        for constant in constants:
            del others[constant]
    for name, value in others.items():
        if found[name] != value:
            raise ExecutionError(f"{name} is {found[name]}, but for the model it must be {value}")
    return Declared(orders[0], orders[1], titles=(f"{prefix}_FEATURE_*", f"{prefix}_CLASS_*"))
