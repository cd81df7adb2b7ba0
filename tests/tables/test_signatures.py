"""A file that is no table is refused by name, and no table is taken for such a file."""

import bz2
import gzip
import io
import pickle
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import numpy as np
import pytest

import treecompile as tc
from tests.support.golden import ROOT

RDS = b"X\n\0\0\0\x03\0\x04\x03\x01\0\x03\x05\0"
SAMPLES = ROOT / "tests/importing/samples"


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, "a,b\n1,2\n")
    return content.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE loans (amount)")
        return connection.serialize()


def saved(save):
    save(content := io.BytesIO())
    return content.getvalue()


def tarred(stream):
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.add(SAMPLES / "rows.csv", "rows.csv")


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("an SQLite database", database()),
        ("an R .rds", gzip.compress(RDS)),
        ("an R .rds or .RData", bz2.compress(b"RDX3\n" + RDS)),
        ("an H2O MOJO", zipped("model.ini")),
        ("OpenDocument", zipped("content.xml")),
        ("unzip a table", zipped("table.csv")),
        ("a tar", saved(tarred)),
        ("a NumPy file", saved(lambda stream: np.save(stream, np.eye(2)))),
        ("a NumPy file", saved(lambda stream: np.savez(stream, np.eye(2)))),
        ("a pickle", pickle.dumps([1, 2])),
        ("a PMML model", b'<?xml version="1.0"?>\n<PMML xmlns="x">'),
        ("an HTML page", b"\n<!DOCTYPE html>\n<html>"),
        ("a JSON document", b'{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n'),
        ("a JSON document", (ROOT / "examples/penguins/model.json").read_bytes()),
        ("a LightGBM model", (SAMPLES / "lightgbm-4.7-binary.txt").read_bytes()),
        ("an XGBoost model", (SAMPLES / "xgboost-3.2-stopped.ubj").read_bytes()),
        ("git lfs pull", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"),
    ],
)
def test_another_kind_of_file_is_named(read, kind, content):
    if kind == "unzip a table":  # any other zip file is tried as a workbook
        pytest.importorskip("openpyxl")
    with pytest.raises(tc.DataError, match=f"table.csv: .*{kind}"):
        read(content)


def test_an_arrow_file_and_a_folder_are_named(read, tmp_path):
    arrow, feather = map(pytest.importorskip, ("pyarrow", "pyarrow.feather"))
    with pytest.raises(tc.DataError, match="an Arrow or Feather table"):
        read(saved(lambda stream: feather.write_feather(arrow.table({"a": [1]}), stream)))
    (tmp_path / "metadata").mkdir()
    (tmp_path / "metadata/part-00000").touch()
    with pytest.raises(tc.DataError, match="a Spark ML model folder"):
        tc.read_table(tmp_path)


@pytest.mark.parametrize("name", ["ORC", "X", "tree", "PAR1", "CBM1", "{id}", "<b>", "PK", "x^2"])
def test_a_header_is_not_taken_for_a_signature(read, name):
    assert read(f"{name}\n2\n3\n").to_dict("list") == {name: [2, 3]}


def test_skipped_lines_may_hold_json(read):
    assert read('{"version": 1}\na,b\n1,2\n', skip_rows=1).to_dict("list") == {"a": [1], "b": [2]}
