"""The job's rows as cells of each column's declared type."""

import datetime
from decimal import Decimal
from typing import Any

import numpy as np

from ....analysis.reason_options import Method
from ....analysis.shap import SplitTests
from ....model import Column, ColumnType
from ....model.cells import encode_column
from ....model.dates import as_datetimes
from ....model.evaluate import find_leaves
from ....model.grammar import parse_number
from ....support.arrays import Bools, Floats
from ...job import Job
from .. import SqlOptions
from ..column_types import DeclaredType, TypeFamily, column_types, without_padding
from ..date_rules import DATE_RULES
from ..dates import has_zone
from ..dialects import DIALECTS
from .engine import Engine, LoadedColumn

_PLACES = 5  # SQLite can misread a number that is held as text with more decimal places
_LARGEST = 1e14
_UNSEEN_NUMBER = 987654321.0


def typed_columns(job: Job[SqlOptions], engine: Engine, is_withheld: Bools) -> list[LoadedColumn]:
    """Convert the model's columns, and mark in `is_withheld` the rows that they cannot hold."""
    model, rows, columns = job.model, job.rows.copy(), []
    used, rounds = set(model.used_columns), engine.dialect.reading.from_float32
    exact = [TypeFamily.FLOAT]  # the families that hold any double
    exact += [] if engine.dialect.literals.rounds_twice else [TypeFamily.TEXT]
    for at, type in enumerate(column_types(model, job.options.types)):
        column, family = model.columns[at], type.family
        if column.type is ColumnType.DATE:
            columns.append(_dates(job, at, type))
            continue
        is_number = column.type is ColumnType.NUMBER
        if column.name in job.texts if is_number else family is TypeFamily.TEXT:
            cells = [*job.cells[column.name]]
            if type.is_padded and DIALECTS[job.options.dialect].reading.trim_end and at in used:
                codes = encode_column(
                    column, np.array(without_padding(column, type, cells), object)
                )
                is_withheld |= ~np.isclose(codes, rows[:, at], 0, 0, equal_nan=True)
            columns.append(LoadedColumn(column.name, TypeFamily.TEXT, cells))
            continue
        values, is_lost = rows[:, at], np.zeros(len(rows), dtype=bool)
        is_float32 = bool(rounds and type.sql) and type.may_be_float32
        if column.type is ColumnType.TEXT:
            values = _category_numbers(column, values, family)
            is_lost = np.isnan(values) & ~np.isnan(rows[:, at])
        elif family is TypeFamily.BOOLEAN:
            is_lost = _move(job, rows, at, [np.zeros(len(rows)), np.ones(len(rows))])
        elif is_float32:
            is_lost = _move(job, rows, at, _six_digits(values))
        elif family not in exact:
            unit = 1 if family is TypeFamily.INTEGER else 10 ** min(type.scale or _PLACES, 9)
            scaled = values.clip(-_LARGEST / unit, _LARGEST / unit) * unit
            nearby = [(np.round(scaled) + step) / unit for step in (0, -1, 1)]
            is_lost = _move(job, rows, at, nearby)
        is_withheld |= is_lost & (at in used)
        cells = _cells(np.where(is_lost, np.nan, values), column, family, engine)
        for row, text in job.number_texts(column.name).items() if family is TypeFamily.TEXT else ():
            if not abs(rows[row, at] - job.rows[row, at]) > 0 and not is_lost[row]:  # not moved
                cells[row] = text
        columns.append(LoadedColumn(column.name, family, cells, type.sql if is_float32 else ""))
    for row in np.flatnonzero(is_withheld).tolist():
        for each in columns:
            each.cells[row] = None
    return columns


def _dates(job: Job[SqlOptions], at: int, type: DeclaredType) -> LoadedColumn:
    name, own_type = job.model.columns[at].name, DATE_RULES[job.options.dialect].type
    if type.family is TypeFamily.TEXT or not own_type:
        return LoadedColumn(name, TypeFamily.TEXT, [*job.cells[name]])
    cells = as_datetimes(job.rows[:, at]).tolist()
    if has_zone(type.name):
        cells, own_type = [x and x.replace(tzinfo=datetime.UTC) for x in cells], type.sql
    return LoadedColumn(name, TypeFamily.DATE, cells, own_type)


def _move(job: Job[SqlOptions], rows: Floats, at: int, choices: list[Floats]) -> Bools:
    """Give each cell the first choice that keeps its row's answers. Mark rows that have none."""
    model, values = job.model, rows[:, at]
    # An integer or a decimal has no -0.0, and the sign of a zero decides a division by it.
    differs = (values != choices) | (np.signbit(values) != np.signbit(choices))
    is_pending: Bools = ~np.isnan(values) & differs.all(axis=0)
    for choice in choices:
        moved = rows[pending := np.flatnonzero(is_pending)]
        moved[:, at] = choice[pending]
        new, old = (find_leaves(model.forest, model.features, x) for x in (moved, rows[pending]))
        is_same = (new == old).all(axis=1)
        if job.options.needed_method(model) is Method.SHAP:  # it also reads splits off the paths
            checked, tests = is_same & job.explained[pending], SplitTests(model)
            agrees = tests.decide(moved[checked]) == tests.decide(rows[pending[checked]])
            is_same[checked] = agrees[model.forest.splits].all(axis=0)
        same = pending[is_same]
        rows[same, at], is_pending[same] = choice[same], False
    return is_pending


def _six_digits(values: Floats) -> list[Floats]:
    """Return nearby numbers that every driver reads unchanged from a float32 column."""
    within = np.sign(values) * np.abs(values).clip(1e-37, 1e38)
    return [np.char.mod("%.6g", within * x).astype(float) for x in (1, 1 - 1e-5, 1 + 1e-5)]


def _category_numbers(column: Column, codes: Floats, family: TypeFamily) -> Floats:
    """For each code, find a number that is read as that category, or NaN if there is none."""
    parsed = [
        x for x in map(parse_number, column.categories) if x is not None and abs(x) < _LARGEST
    ]
    numbers = [x for x in parsed if x == round(x, 0 if family is TypeFamily.INTEGER else 9)]
    cells = [False, True] if family is TypeFamily.BOOLEAN else [_UNSEEN_NUMBER, *numbers]
    by_code = dict(zip(encode_column(column, np.array(cells, dtype=object)), cells, strict=True))
    return np.array([by_code.get(code, np.nan) for code in codes], dtype=np.float64)


def _cells(values: Floats, column: Column, family: TypeFamily, engine: Engine) -> list[Any]:
    """Convert values to cells. Missing values rotate through each form that the type has."""
    has_decimals = engine.dialect.name != "sqlite"
    convert: Any = {
        TypeFamily.TEXT: repr,
        TypeFamily.BOOLEAN: bool,
        TypeFamily.INTEGER: int,
        TypeFamily.DECIMAL: (lambda value: Decimal(repr(value))) if has_decimals else float,
    }.get(family, float)
    missing: list[Any] = [None, *column.missing_texts] if family is TypeFamily.TEXT else [None]
    if engine.dialect.name == "mysql":  # it holds neither NaN nor infinity
        values = np.where(np.isinf(values), np.nan, values)
    elif family is TypeFamily.FLOAT:
        missing.append(np.nan)
    numbered = enumerate(values.tolist())
    return [convert(x) if x == x else missing[row % len(missing)] for row, x in numbered]
