"""Each dialect, on each engine that runs it, reads text as the table says or fails."""

import itertools
import math

import pytest

from tests.conformance.cells import CASES, REFUSED
from tests.conformance.readers import misread_by
from tests.support.sql import EVERY, numeric_stairs, on
from treecompile.model import ColumnType
from treecompile.model.grammar import parse_number
from treecompile.targets.sql.column_types import TypeFamily
from treecompile.targets.sql.dialects import DIALECTS
from treecompile.targets.sql.runner.connecting import connect
from treecompile.targets.sql.runner.engine import LoadedColumn


def may_refuse(site, name):
    """The valid cells that an engine cannot read. docs/sql.md lists them too."""
    texts = CASES[name].texts
    if site.engine == "mysql":  # it has no infinity
        return [cell for cell, x in texts.items() if x is not REFUSED and math.isinf(x)]
    return ["1e400", "1e-400"] if site.engine == "postgres" else []


@pytest.mark.matrix
@on(*EVERY)
@pytest.mark.parametrize("name", CASES)
def test_cells_in_a_column_that_is_declared_as_text(site, name):
    options = {"dialect": site.dialect, "url": site.url, "types": {"x": "TEXT"}}
    case = CASES[name]
    if name == "date" and site.engine not in ("sqlite", "postgres"):  # each failure is a query
        refused = [cell for cell, value in case.texts.items() if value is REFUSED]
        kept = case.texts.keys() - refused | set(refused[::8])
        case = case._replace(texts={cell: x for cell, x in case.texts.items() if cell in kept})
    assert misread_by(case, "sql", may_refuse(site, name), **options) == {}


@pytest.mark.matrix
@on(*EVERY)
@pytest.mark.parametrize("name", [name for name in CASES if name != "date"])
def test_with_no_declaration_text_is_read_right_or_fails(site, name):
    case = CASES[name]
    is_number = case.column.type is ColumnType.NUMBER
    if is_number and site.engine in ("spark", "clickhouse"):  # each failure is slow there
        some = ["7", "", "?", "1_000", "0x10", "7f", "\t7", "12 kg"]
        case = case._replace(texts={cell: x for cell, x in case.texts.items() if cell in some})
    refusable = list(case.texts) if is_number else []
    assert misread_by(case, "sql", refusable, dialect=site.dialect, url=site.url) == {}


@on("standard/sqlite", "standard/duckdb", "sqlite", quick=["sqlite"])
@pytest.mark.parametrize("tokens", [(), ("?",)])
def test_every_short_text_where_no_regular_expression_checks_it(site, tokens):
    letters, longest = "1.e+- ", 4 if site.engine == "sqlite" else 3
    texts = ["".join(each) for each in itertools.product(letters, repeat=longest)]
    texts += ["1.1e1", "1e1.1", "1e1e1", "1e+-1", "1e--1", "+1e+1", "-.1e-1", "1e-1-", "1.1.e1"]
    model = numeric_stairs(0.0, missing_tokens=tokens)
    query = site.build(model, table="one", keep=[], types={"x": "TEXT"})
    with connect(DIALECTS[site.engine], site.url) as engine:
        engine.load("one", [LoadedColumn("x", TypeFamily.TEXT, [None])])
        for text in filter(str.strip, texts):
            engine.query(f"UPDATE one SET x = '{text}'")
            number = parse_number(text.strip())
            if number is None:
                with pytest.raises(Exception, match=r"x is numeric|x holds text|Could not convert"):
                    engine.query(query)
            else:
                assert engine.query(query).rows == [(number > 0,)], text
