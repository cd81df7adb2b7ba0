"""Snowflake and SQL Server are never run, and BigQuery's DDL is not: sqlglot parses their SQL."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from tests.sql.test_matrix import TEXTS, cases, model_of
from tests.support.models import AWKWARD, PLAIN, make_feature, random_model
from tests.support.sql import Site, full_trees, stairs
from treecompile.model import ColumnType, Head, Link
from treecompile.targets import generate, parse_options

sqlglot = pytest.importorskip("sqlglot")
exp = sqlglot.exp

READERS = {"bigquery": "bigquery", "snowflake": "snowflake", "sqlserver": "tsql", "trino": "trino"}
each_dialect = pytest.mark.parametrize("dialect", READERS)


def parse(model, dialect, **options):
    (statement,) = sqlglot.parse(
        tc.build(model, "sql", dialect=dialect, **options), READERS[dialect]
    )
    assert not statement.find(exp.Command), "sqlglot gave up on it"
    return statement


@pytest.mark.matrix
@each_dialect
@pytest.mark.parametrize("form", ["query", "view", "function", "expression"])
@pytest.mark.parametrize("trees", [1, 3])
def test_each_form_parses(dialect, form, trees):
    model = random_model(
        1, trees, 20 // trees, scores=3, classes=3, vector=True, link=Link.SOFTMAX, names=PLAIN
    )
    kinds = {"query": exp.Select, "expression": exp.Case}
    assert isinstance(parse(model, dialect, form=form), kinds.get(form, exp.Create))


@each_dialect
def test_categories_read_back_as_themselves(dialect):
    model = stairs(make_feature("x", ColumnType.TEXT, tuple(AWKWARD)), [list(range(len(AWKWARD)))])
    texts = {each.name for each in parse(model, dialect).find_all(exp.Literal, exp.National)}
    assert {text.replace("\\u0024", "$") for text in texts} >= set(AWKWARD)


@each_dialect
def test_the_columns_read_and_returned(dialect):
    query = parse(stairs(make_feature("two words"), [1.0]), dialect, table="a.b", keep=["ID"])
    assert [name.lower() for name in query.named_selects] == ["id", "prediction"]
    assert {each.name for each in query.find_all(exp.Column) if each.table} == {"ID", "two words"}


@pytest.mark.slow
@pytest.mark.parametrize("form", ["query", "expression"])
def test_sql_server_nests_ten_cases_at_most(form):
    model = full_trees(1, 11) if form == "query" else full_trees(1, 10)

    def nesting(case):
        count = 0
        while case is not None:
            case, count = case.find_ancestor(exp.Case), count + 1
        return count

    assert max(map(nesting, parse(model, "sqlserver", form=form).find_all(exp.Case))) <= 10


@pytest.mark.parametrize("dialect", READERS)
def test_build_says_which_dialects_were_never_run(dialect):
    notes = generate(full_trees(1, 1), parse_options("sql", dialect=dialect)).notes
    assert ("never been run" in str(notes)) == (dialect in ("snowflake", "sqlserver"))


def test_a_query_for_sql_server_can_be_a_subquery_and_has_no_long_integer():
    cities = make_feature("x", ColumnType.TEXT, tuple(f"c{at}" for at in range(80)))
    model = stairs(cities, [[at] for at in range(80)])
    query = parse(model, "sqlserver", optimize="speed")
    assert not query.find(exp.With, exp.BitwiseAnd)
    assert all(abs(float(x.name)) < 2**31 for x in query.find_all(exp.Literal) if x.is_number)


def test_sql_servers_stages_give_the_models_answers():
    """DuckDB runs them, once sqlglot has translated them."""
    duckdb = pytest.importorskip("duckdb")
    model = full_trees(6, 2, 3, n_features=2, classes=(1, 2, 3), head=Head(Link.SOFTMAX))
    types = dict.fromkeys(model.column_names, "FLOAT")
    query = parse(model, "sqlserver", types=types).sql("duckdb").replace("REAL", "DOUBLE")
    query = query.replace("INNER JOIN LATERAL", "CROSS JOIN LATERAL")
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["f0", "f1"])
    scored = duckdb.sql(query).df()
    assert len(scored) == len(data)
    assert np.allclose(scored.filter(like="probability"), model.predict_proba(scored[["f0", "f1"]]))


@pytest.mark.slow
def test_sql_server_counts_a_score_at_each_use():
    model = full_trees(150, 6, classes=(0, 1), head=Head(Link.SIGMOID))
    with pytest.raises(tc.UnsupportedError, match="65,535: return fewer columns with outputs"):
        tc.build(model, "sql", dialect="sqlserver")
    assert tc.build(model, "sql", dialect="sqlserver", outputs="probability_1")


def test_sql_server_keeps_a_backslash_before_a_line_break():
    model = stairs(make_feature("x", ColumnType.TEXT, ("a\\\nb",)), [[0]])
    assert "N'a\\' + N'\nb'" in tc.build(model, "sql", dialect="sqlserver")


@pytest.mark.parametrize(
    ("exact_case", "names"),
    [(False, ["AGE", "INCOME", "net pay"]), (True, ["age", "Income", "net pay"])],
)
def test_snowflake_folds_every_plain_name_or_none(exact_case, names):
    keep = ["age", "Income", "net pay"]
    query = parse(full_trees(1, 1), "snowflake", keep=keep, exact_case=exact_case, table="loans")
    assert query.named_selects[:3] == names
    assert ("loans" if exact_case else "LOANS") in {x.name for x in query.find_all(exp.Table)}


def test_snowflake_limits_a_functions_signature():
    features = tuple(make_feature(f"{'long_name_' * 4}{at}") for at in range(250))
    model = replace(full_trees(1, 1, n_features=250), features=features)
    with pytest.raises(tc.UnsupportedError, match="9,800 bytes"):
        tc.build(model, "sql", dialect="snowflake", form="function")


@pytest.mark.parametrize("dialect", ["snowflake", "sqlserver"])
def test_no_cast_is_left_to_read_undeclared_text_or_to_print_a_number(dialect):
    chosen = list(cases(Site("postgres", "postgres", None)))
    model, types = model_of(chosen), {case.name: case.sql_type for case in chosen}
    messages = {each.name for each in parse(model, dialect).find_all(exp.Literal, exp.National)}
    assert {
        "$ number_text holds text",
        "$ code_double must be text, but holds numbers",
        "$ flag_decimal needs a declared type",
    } <= messages
    casts = parse(model, dialect, types=types).find_all(exp.Cast)
    printed = {x.this.name.lower() for x in casts if x.to.is_type(*exp.DataType.TEXT_TYPES)}
    assert printed & set(types) == {case.name for case in chosen if case.type in TEXTS}
