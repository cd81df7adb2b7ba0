"""One output of a model, as an expression or as a function."""

from itertools import islice
from typing import Any

from ...lowering.program import Program
from ...support.errors import OptionError, UnsupportedError
from ...support.names import table_parts
from ...support.options import named
from . import SqlOptions, names
from .cell import guard
from .column_types import column_types
from .compiling import in_small_methods
from .dialect import SqlDialect
from .features import FeatureTests
from .limits import check_items
from .literals import comment
from .names import NameScope
from .nodes import NULL, Case, Identifier, Node, Pattern, case, infix, walk
from .outputs import output_values
from .reading import as_parameter
from .returned import chosen_outputs
from .stages import Stages
from .writer import SqlWriter

_MOST_SUBQUERIES = 64
_MOST_HEAD_NODES = 500_000
_READING_LEVELS = 4  # the nested CASEs of a test that reads its column itself


def expression(program: Program, options: SqlOptions, dialect: SqlDialect) -> dict[str, Any]:
    model = program.model
    table = dialect.names.needs_table and table_parts(options.table)[-1]
    columns = names.input_columns(model, dialect, Identifier(table, True) if table else None)
    types = column_types(model, options.types)
    tests = FeatureTests(program, columns, types, _inline_stages(dialect))
    output, result = _only_output(program, options, tests)
    if dialect.plan.exact_is_subquery and _uses(result, dialect.operations.exact, _MOST_SUBQUERIES):
        raise UnsupportedError(
            f"with {named('dialect', dialect.name)}, this expression tests text too often for "
            f"DuckDB to plan it: name your engine there, or use {named('form', 'query')}"
        )
    writer = SqlWriter(dialect)
    return {
        "output": comment(output),
        "table": table and comment(table),
        "result": writer.write(result),
        "has_exponents": writer.has_exponents,
        "has_long_thresholds": tests.has_long_thresholds,
    }


def function(program: Program, options: SqlOptions, dialect: SqlDialect) -> dict[str, Any]:
    model, rules, own = program.model, dialect.functions, dialect.types
    parameters, types = names.parameters(model, dialect), column_types(model, options.types)
    if rules.has_types:
        types = [as_parameter(each, dialect) for each in types]
    signature = [f"{x.name} {type.sql}" for x, type in zip(parameters, types, strict=True)]
    _check_signature(options.name, signature, dialect)
    stages, columns = _inline_stages(dialect), {at: parameters[at] for at in model.used_columns}
    if rules.has_variables:  # they take the columns' names, and so hide the parameters
        stages = Stages(dialect, NameScope(dialect), is_inline=False)
        columns = {at: Identifier(f"${at + 1}") for at in columns}
    tests = FeatureTests(program, columns, types, stages)
    output, value = _only_output(program, options, tests)

    writer, variables = SqlWriter(dialect), list[tuple[str, str, str]]()
    result_type = type(model.classes[0]) if model.classes and output == "prediction" else float
    if dialect.name == "trino" and result_type is str and isinstance(value, Case) and value.subject:
        # It cannot compile such a CASE if it must widen the text to the function's type.
        value = value._replace(otherwise=dialect.to_text(value.otherwise or NULL))
    has_lambda = _uses(value, dialect.plan.own_method)
    result = writer.write(value, "  " if rules.has_variables else "")
    for name, value, kind in reversed([x for stage in stages.all for x in stage.definitions]):
        if name in writer.names:
            variables.append((writer.write(name), kind or own.double, writer.write(value, "  ")))
    tag, body = "$body$", result + "".join(map("".join, variables))
    while tag in body:  # the tag quotes the body, so the body must not hold it
        tag = f"{tag[:-1]}_$"
    kinds = [each.sql for each in types]
    remarks = [
        "" if parameter.name.endswith(column) else comment(column)
        for parameter, column in zip(parameters, model.column_names, strict=True)
    ]
    label_types = {str: own.text, bool: own.boolean, int: own.integer}
    return {
        "output": comment(output),
        "function": names.quote_table(options.name, dialect),
        "is_qualified": len(table_parts(options.name)) > 1,
        "parameters": list(zip(map(writer.write, parameters), kinds, remarks, strict=True)),
        "variables": variables[::-1],
        "result": result,
        "result_type": label_types.get(result_type, own.double),
        "tag": tag,
        "has_lambda": has_lambda,
        "has_exponents": writer.has_exponents,
        "has_long_thresholds": tests.has_long_thresholds,
    }


def _only_output(program: Program, options: SqlOptions, tests: FeatureTests) -> tuple[str, Node]:
    """Return the output's name, and its value preceded by the type checks."""
    (output,) = chosen_outputs(program.model, options)
    (value,) = output_values(program, tests, [output])
    repeats_trees = tests.stages.is_inline and not program.model.head.is_plain
    if repeats_trees and any(islice(walk(value), _MOST_HEAD_NODES, None)):
        raise UnsupportedError(
            "one expression cannot name a score, so this model's calibration or members would "
            f"repeat its trees too often: use {named('form', 'view')} or {named('form', 'query')}"
        )
    value = in_small_methods(value, tests.dialect)
    if tests.checks:
        first = infix("IS NOT", guard(tests.checks, tests.dialect), NULL), NULL
        if isinstance(value, Case) and not value.subject:
            value = value._replace(branches=[first, *value.branches])
        else:
            value = case([first], value)
    check_items([value], tests.stages)
    return output, value


def _uses(value: Node, pattern: str | None, more_than: int = 0) -> bool:
    uses = (each for each in walk(value) if isinstance(each, Pattern) and each.text == pattern)
    return pattern is not None and any(islice(uses, more_than, None))


def _check_signature(name: str, parameters: list[str], dialect: SqlDialect) -> None:
    rules, count = dialect.functions, len(parameters)
    if not rules.max_arguments:
        raise UnsupportedError(
            f"SQLite has no SQL functions, so {named('dialect', dialect.name)} has none: use "
            f"{named('form', 'view')} or {named('form', 'expression')}, or name another engine"
        )
    if count > rules.max_arguments:
        raise UnsupportedError(
            f"a function in {dialect.engines} can take {rules.max_arguments} arguments, and "
            f"this model has {count:,} columns: use {named('form', 'query')}"
        )
    if len(f"{name}({', '.join(parameters)}): {dialect.types.text}".encode()) > rules.max_signature:
        raise UnsupportedError(
            f"a function in {dialect.engines} can have {rules.max_signature:,} bytes of names and "
            f"types, and these columns need more: use {named('form', 'query')}"
        )
    if not rules.has_schemas and len(table_parts(name)) > 1:
        problem = f"a function in {dialect.engines} belongs to no database"
        raise OptionError(f"{problem}: give {named('name')} without a dot", "name")


def _inline_stages(dialect: SqlDialect) -> Stages:
    limits = dialect.limits._replace(nesting=dialect.limits.nesting - _READING_LEVELS)
    return Stages(dialect._replace(limits=limits), NameScope(dialect), is_inline=True)
