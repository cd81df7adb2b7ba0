"""The conformance table, through each native function, in each type that the engine has."""

import datetime
import re
import sqlite3
import subprocess
from contextlib import closing
from decimal import Decimal

import numpy as np
import pytest

import treecompile as tc
from tests.conformance.cells import CASES, MARCH, MISSING, MORNING, REFUSED, Case, wrong_readings
from tests.support.extensions import write_extension
from tests.support.tools import program
from treecompile.model import UNSEEN, Column, ColumnType
from treecompile.targets.sql.extension.sqlite import PrivateSQLite

CASES = CASES | {
    "number_words": Case(
        Column("x", ColumnType.TEXT, ("0", "-3", "1e-05", "inf", "1e3"), missing_tokens=("-999",)),
        {"1e3": 4, "-999": MISSING},
        ((-0.0, 0), (-3, 1), (1e-5, 2), (np.inf, 3), (1000, UNSEEN), (-999.0, MISSING)),
    ),
    "boolean_with_a_number_token": Case(
        Column("x", ColumnType.BOOLEAN, ("no", "yes"), missing_tokens=("9",)),
        {"9": MISSING},
        ((9, MISSING), (9.0, MISSING), (8, UNSEEN), (2**62, UNSEEN)),
    ),
}


def table(name, *types):
    """A case's cells of text, and those of these Python types, with their values."""
    case = CASES[name]
    objects = [(cell, value) for cell, value in case.objects if type(cell) in types]
    return [*case.texts.items(), *objects]


def misread(name, pairs, found):
    cells, values = zip(*pairs, strict=True)
    # This number has the same double as a category with extra zeros, so it may be refused too.
    values = [
        REFUSED if cell == 10**16 + 1 and got is None else value
        for cell, value, got in zip(cells, values, found, strict=True)
    ]
    return wrong_readings(CASES[name].model, cells, values, found)


@pytest.mark.slow
def test_sqlite_with_every_model_in_one_process(tmp_path):
    program("sqlite3")
    engine, script, tables = PrivateSQLite(tmp_path), [], {}
    with closing(sqlite3.connect(engine.database, isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = off")
        connection.execute("CREATE TABLE cells (name, cell, answer)")
        for name, case in CASES.items():
            engine.install(
                write_extension(case.model, tmp_path / name, "sqlite", name=f"m_{name}"),
                f"m_{name}",
            )
            pairs = [x for x in table(name, int, float) if type(x[0]) is not int or x[0] < 2**63]
            zero_byte = REFUSED if case.column.is_ordered else UNSEEN
            tables[name] = [*pairs, (b"7", REFUSED), ("7\0", zero_byte), ("1\0x", zero_byte)]
            for cell, _ in tables[name]:
                row = connection.execute("INSERT INTO cells VALUES (?, ?, NULL)", (name, cell))
                script += [
                    f"UPDATE cells SET answer = m_{name}(cell) WHERE rowid = {row.lastrowid};"
                ]
        (tmp_path / "script.sql").write_text("\n".join(["PRAGMA synchronous = off;", *script]))
        done = subprocess.run(engine.command(".read script.sql"), cwd=tmp_path, capture_output=True)
        for name, pairs in tables.items():
            found = connection.execute("SELECT answer FROM cells WHERE name = ?", (name,))
            assert misread(name, pairs, [answer for (answer,) in found]) == {}, name
    said = done.stderr.decode()
    assert "m_number cannot read '12 kg' in column 'x', which takes numbers" in said
    assert "m_text cannot read a blob in column 'x'" in said


TYPED = {
    "number": {
        "7::int2": 7, "7::int8": 7, "0.1::float4": 0.1, "'7'": 7, "'NaN'::real": MISSING,
        "123456792::real": 123456790, "'-Infinity'::real": -np.inf, "16777215::real": 16777215,
        "'7'::char(5)": 7, "'Infinity'::numeric": np.inf, "1e400": np.inf, "7::positive": 7,
        "repeat('0', 100000) || '7'": 7, "NULL": MISSING, "'7'::bytea": REFUSED,
        "ARRAY[7]": REFUSED,
        "ROW(7)": REFUSED, "'7'::json": REFUSED, "7::money": REFUSED, "now()": REFUSED,
    },
    "text": {
        "'Oslo'::varchar(9)": 0, "'Oslo'::char(9)": 0, "'Oslo'::name": 0, "'oslo'::city": 1,
        "''::char(3)": MISSING, "'Bonn'::char(9)": UNSEEN, "7::float4": 3, "'7'::\"char\"": 3,
        "gen_random_uuid()": UNSEEN, "current_date": REFUSED,
    },
    "empty_category": {"' '::char(1)": 1, "'a'::char(4)": 2},
    "date": {
        "date '2024-03-01'": MARCH, "timestamp '2024-03-01 09:30:00.000001'": MORNING + 1,
        "timestamp '1969-12-31 23:59:59.5'": -500_000, "date '0001-01-01'": -62135596800e6,
        "timestamptz '2024-03-01 10:30:00+01'": MORNING, "date 'infinity'": REFUSED,
        "timestamp '-infinity'": REFUSED, "timestamptz 'infinity'": REFUSED,
        "date '10000-01-01'": REFUSED, "date '0001-01-01' - 1": REFUSED,
        "interval '1 day'": REFUSED,
    },
}  # fmt: skip


@pytest.mark.slow
@pytest.mark.xdist_group("extensions")
def test_postgres_with_every_model_in_one_session(postgres, tmp_path):
    import psycopg

    def answer(call, *parameters):
        try:
            return session.execute(f"SELECT {call}", parameters or None).fetchone()[0]
        except (psycopg.errors.InvalidParameterValue, psycopg.errors.DatatypeMismatch) as error:
            assert re.match(r"m_\w+ cannot read .* in column 'x'", str(error), re.DOTALL)

    server, connect = postgres
    with connect() as session:
        session.execute("SET timezone = 'UTC'; CREATE TYPE city AS ENUM ('oslo')")
        session.execute("CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
        for name, case in CASES.items():
            server.install(
                write_extension(case.model, tmp_path / name, "postgres", name=f"m_{name}"), name
            )
            session.execute(f"CREATE EXTENSION m_{name}")
            pairs = table(name, int, float, bool, Decimal, datetime.date, datetime.datetime)
            # PostgreSQL keeps no offset, and reads a very long whole number as a decimal.
            pairs = [x for x in pairs if x[1] is not REFUSED or not getattr(x[0], "tzinfo", None)]
            pairs = [x for x in pairs if x[0] != 10**400]
            casts = ["::text" * isinstance(cell, str | None) for cell, _ in pairs]
            found = [answer(f"m_{name}(%s{y})", x) for (x, _), y in zip(pairs, casts, strict=True)]
            typed = TYPED.get(name, {})
            found += [answer(f"m_{name}({cell})") for cell in typed]
            assert misread(name, [*pairs, *typed.items()], found) == {}, name
        session.execute("SET timezone = 'Europe/Paris'")
        assert answer("m_date(timestamptz '2024-03-01 09:30Z')") is None

        session.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    with connect("latin") as session:
        session.execute("CREATE EXTENSION m_text")
        assert misread("text", [("é", 2)], [answer("m_text('é')")]) == {}


@pytest.mark.matrix
@pytest.mark.parametrize("name", CASES)
def test_duckdb(name, monkeypatch):
    def answer(call, *parameters):
        try:
            return connection.execute(f"SELECT {call}", parameters).fetchone()[0]
        except duckdb.Error as error:
            assert "DataError: column 'x'" in str(error)

    duckdb = pytest.importorskip("duckdb")
    monkeypatch.setenv("CC", "cc -O0")
    connection = duckdb.connect(config={"threads": 1})
    tc.compile(CASES[name].model).register(connection)
    pairs = table(name, int, float, bool, Decimal, datetime.date)
    pairs = [x for x in pairs if x[0] != 10**400]
    assert misread(name, pairs, [answer("model(?)", cell) for cell, _ in pairs]) == {}

    if name == "date":
        connection.execute("SET timezone = 'Etc/UTC'")
        typed = list(TYPED[name].items())
        assert misread(name, typed, [answer(f"model({cell})") for cell, _ in typed]) == {}
        connection.execute("SET timezone = 'Europe/Paris'")
        assert answer("model(timestamptz '2024-03-01 09:30:00Z')") is None

    # An ENUM arrives as a dictionary. Here it lists bad values too, which no row holds.
    texts = CASES[name].texts
    valid = [(cell, value) for cell, value in texts.items() if value is not REFUSED]
    connection.execute("CREATE TABLE texts AS SELECT unnest(?::TEXT[]) AS x", [list(texts)])
    connection.execute("CREATE TYPE word AS ENUM (SELECT x FROM texts WHERE x IS NOT NULL)")
    for type in "TEXT", "word":
        query = f"SELECT model(x::{type}) FROM (SELECT unnest(?::TEXT[]) AS x)"
        found = connection.execute(query, [[cell for cell, _ in valid]]).fetchall()
        assert misread(name, valid, [each for (each,) in found]) == {}
