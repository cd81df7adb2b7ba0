"""The options that say what code to generate, which `build` and `verify` share."""

from typing import Annotated, Any

import typer

from ..targets.options import Form, Optimize, Precision


def build_options(
    name: Annotated[
        str | None,
        typer.Option(help="The C prefix, or the SQL view's or function's name. [default: model]"),
    ] = None,
    optimize: Annotated[
        Optimize, typer.Option(help="auto is readable for one tree, and speed for an ensemble.")
    ] = Optimize.AUTO,
    reasons: Annotated[
        bool,
        typer.Option("--reasons", help="Also give the rule that fired, or each feature's part."),
    ] = False,
    dialect: Annotated[
        str | None,
        typer.Option(
            help="SQL: standard (SQLite, DuckDB and PostgreSQL alike), sqlite, duckdb, postgres, "
            "mysql, clickhouse, spark, bigquery, snowflake, sqlserver or trino. [default: standard]"
        ),
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="SQL: the table to score, as [SCHEMA.]NAME. [default: data]")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="SQL: a column to return with the outputs. Repeats. "
            "For a function or an expression, the one output to give.",
        ),
    ] = None,
    form: Annotated[
        Form | None, typer.Option("--as", help="SQL: what to write. [default: query]")
    ] = None,
    precision: Annotated[
        Precision | None,
        typer.Option(help="C: the type of inputs. [default: double; single with --optimize size]"),
    ] = None,
    leaf_bits: Annotated[
        int | None,
        typer.Option(metavar="8|16", help="C, size: round the leaves. Smaller, but lossy."),
    ] = None,
    max_flash: Annotated[
        int | None, typer.Option(metavar="BYTES", help="C, size: refuse a model that needs more.")
    ] = None,
    self_test: Annotated[
        bool, typer.Option("--self-test", help="C, size: add a function that checks a few rows.")
    ] = False,
) -> dict[str, Any]:
    """Keywords for `Options.parse`."""
    return dict(locals())
