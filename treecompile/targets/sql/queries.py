"""A model as a SELECT over the table, with a CTE for each stage."""

import re
from itertools import takewhile
from typing import Any

from ...lowering.layout import Layout
from ...lowering.program import Program
from ...support.errors import UnsupportedError
from ...support.names import table_parts
from ...support.options import named
from . import Form, SqlOptions, names
from .cell import guard, has_pattern, with_shortcut
from .column_types import TypeFamily, column_types
from .compiling import FEW_TESTS, in_small_methods, without_jit
from .dialect import SqlDialect
from .features import FeatureTests
from .limits import check_items, check_width
from .names import NameScope
from .nodes import Identifier, Node, apply
from .outputs import output_values
from .returned import chosen_outputs, returned_columns
from .stages import Stages
from .writer import SqlWriter, fill_list

_ALIAS = Identifier("t")
_ROW_ID = re.compile(r"(?i)_?(row|o)id_?")  # without AS, SQLite gives it the primary key's name
_FEW_LEAVES = 16


def query(program: Program, options: SqlOptions, dialect: SqlDialect) -> dict[str, Any]:
    """Return the variables of the query's template, except for the table and the view."""
    model, types = program.model, column_types(program.model, options.types)
    kept, computed, notes = returned_columns(model, options, dialect)
    check_width(len(kept) + len(computed), dialect)

    scope = NameScope(dialect, kept + computed if dialect.names.aliases_shadow else ())
    stages = Stages(dialect, scope, is_inline=False)
    values = _keep(kept, program, stages)
    tests = FeatureTests(program, names.input_columns(model, dialect, _ALIAS), types, stages)
    texts = [model.features[at] for at in model.used_columns if types[at].family is TypeFamily.TEXT]
    is_costly = any(each.is_number for each in texts)  # parsing must not be repeated at each use
    is_large = len(model.forest.splits) > FEW_TESTS
    stages.all[0].is_fenced |= not tests.is_readable or is_large or is_costly
    values += output_values(program, tests, chosen_outputs(model, options))
    check_items(values, stages)

    # A filter on an output may pass the fence of a small tree, which costs little to repeat.
    is_small = model.forest.n_trees == 1 and model.forest.n_leaves <= _FEW_LEAVES
    is_view, plan = options.form is not Form.QUERY, dialect.plan
    if is_view and not is_small and any(each.is_fenced and each.definitions for each in stages.all):
        values[len(kept) :] = [apply(plan.opaque, each) for each in values[len(kept) :]]

    # A large model keeps the whole guard. PostgreSQL then expects few rows, and starts JIT later.
    checks = tests.checks if is_large else with_shortcut(tests.checks, dialect)
    writer = SqlWriter(dialect)
    returned = [Identifier(name, is_quoted=True) for name in kept + computed]
    columns = _select_list(writer, list(zip(values, returned, strict=True)), "  ")
    # In BigQuery, a CTE's name hides a column of that name.
    for name in *kept, table_parts(options.table)[-1], _ALIAS.name:
        scope.add(name)
    return {
        "columns": columns,
        "stages": _print_stages(stages, writer, plan.view_fence if is_view else plan.fence),
        "is_materialized": plan.materialized and not (is_view or is_small),
        "has_float32_check": any(has_pattern(each, dialect.reading.is_float32) for each in checks),
        "alias": _ALIAS.name,
        "guard": checks and writer.write(guard(checks, dialect), "  "),
        "has_exponents": writer.has_exponents,
        "has_long_thresholds": tests.has_long_thresholds,
        "is_large": is_large,
        "notes": notes,
    }


def _keep(kept: list[str], program: Program, stages: Stages) -> list[Node]:
    """Define the kept columns. The copy of an input that the rules test gets another name."""
    model, values = program.model, []
    tested = (model.features[at].name for at in model.needed_features)
    taken = NameScope(stages.dialect, tested if program.layout is Layout.READABLE else ())
    for name in kept:
        is_taken = name in taken or name in stages.names
        alias = Identifier(taken.claim(f"{name}_raw") if is_taken else name, is_quoted=True)
        values.append(stages.define(alias, Identifier(name, True, _ALIAS)))
    return values


def _print_stages(stages: Stages, writer: SqlWriter, fence: str) -> list[dict[str, Any]]:
    """Print the stages from last to first, to learn which values each must pass on."""
    dialect, printed = stages.dialect, []
    for index, stage in reversed(list(enumerate(stages.all))):
        if own := [(x.value, x.name) for x in stage.definitions if x.name in writer.names]:
            before = () if dialect.plan.cross_apply else stages.all[:index]
            earlier = (each.name for other in before for each in other.definitions)
            columns = [(name, name) for name in earlier if name in writer.names] + own
            check_width(len(columns), dialect)
            nulls = ", ".join(["NULL"] * len(columns))
            printed.append(
                {
                    "name": stage.name,
                    "columns": _select_list(writer, columns, "    "),
                    "fence": fence.format(nulls=nulls) if stage.is_fenced else "",
                }
            )
    if len(printed) > dialect.limits.stages:
        raise UnsupportedError(
            f"this model needs {len(printed)} CTEs, and a query in {dialect.engines} can have "
            f"{dialect.limits.stages}: train fewer trees, or choose another {named('target')}"
        )
    return [each | {"name": stages.names.claim(each["name"])} for each in reversed(printed)]


def _select_list(writer: SqlWriter, columns: list[tuple[Node, Identifier]], margin: str) -> str:
    """Print what follows SELECT. Leading columns that are only passed on share their lines."""
    texts = [_column(writer, value, name, margin) for value, name in columns]
    plain = len(list(takewhile(lambda column: type(column[0]) is Identifier, columns)))
    first = f" {fill_list(texts[:plain], margin)}" if plain else f"\n{margin}{texts[0]}"
    return f",\n{margin}".join([first, *texts[plain or 1 :]])


def _column(writer: SqlWriter, value: Node, name: Identifier, margin: str) -> str:
    is_kept = value == Identifier(name.name, True, _ALIAS) and not _ROW_ID.fullmatch(name.name)
    if is_kept or value == name:
        return writer.write(value)
    value = in_small_methods(without_jit(value, writer.dialect), writer.dialect)
    return writer.column(value, name, margin)
