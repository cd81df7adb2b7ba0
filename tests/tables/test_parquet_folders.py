"""A folder of Parquet files is one table."""

import numpy as np
import pandas as pd
import pytest

import treecompile as tc
from treecompile.tables import parquet

duckdb, pa, pq = map(pytest.importorskip, ("duckdb", "pyarrow", "pyarrow.parquet"))

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "id": 2**60 + np.arange(3000),
        "size": RNG.normal(size=3000),
        "shop": RNG.choice(np.array(["007", "7", "a/b=c %", None]), 3000),
        "year": RNG.choice([9, 10], 3000),
    }
)
TABLE = pa.Table.from_pandas(FRAME)
TARGET = (FRAME["size"] > 0) + 2.0 * (FRAME["shop"] == "007") + 4 * FRAME["shop"].isna()
WRITERS = {
    "pyarrow": lambda folder: pq.write_to_dataset(TABLE, folder, ["year", "shop"]),
    "duckdb": lambda folder: duckdb.from_arrow(TABLE).write_parquet(
        str(folder), partition_by=["year", "shop"]
    ),
    "polars": lambda folder: (
        pytest.importorskip("polars")
        .from_arrow(TABLE)
        .write_parquet(folder, partition_by=["year", "shop"])
    ),
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            pq.write_table(pa.table(content), folder / name)
    return folder


@pytest.fixture(scope="module")
def model():
    return tc.train(
        FRAME.drop(columns="id"), TARGET + FRAME["year"], task="regression", max_depth=5
    )


@pytest.mark.parametrize("writer", WRITERS)
def test_partitions_are_columns_and_keys_are_untouched(model, cli, tmp_path, monkeypatch, writer):
    monkeypatch.setattr(parquet, "_BATCH_CELLS", 1)
    WRITERS[writer](folder := tmp_path / "table")
    model.save(saved := tmp_path / "model.json")
    keys = ["--keep", "id", "--keep", "shop", "--keep", "year"]
    assert cli("predict", saved, folder, *keys, "-o", tmp_path / "out.parquet").status == 0
    assert pq.ParquetFile(tmp_path / "out.parquet").num_row_groups > 2
    found = pq.read_table(tmp_path / "out.parquet")
    assert found["year"].to_pylist() == sorted(FRAME["year"])
    expected = TABLE.drop_columns("size").append_column("prediction", [model.predict(FRAME)])
    assert found.sort_by("id").to_pydict() == expected.to_pydict()
    assert "part of the table" in cli("predict", saved, folder, "-o", folder / "x.parquet").err
    frame = tc.read_table(folder).sort_values("size")
    assert model.predict(frame).tolist() == model.predict(FRAME.sort_values("size")).tolist()


def test_files_come_in_order_and_may_differ_in_width(tmp_path):
    files = {
        "part-10": {"a": [2**40], "b": ["x"]},
        "part-2.parquet": {"b": [None], "a": pa.array([1], pa.int32())},
        "part-3.parquet": pa.table({"a": [0], "b": [""]})[:0],
        "_SUCCESS": b"",
        ".part-2.parquet.crc": b"crc",
        "_temporary/0/part-0.parquet": {"a": [5], "b": ["y"]},
    }
    frame = tc.read_table(write(tmp_path, files))
    assert (frame["a"].tolist(), frame["b"].isna().tolist()) == ([1, 2**40], [True, False])


ONE = {"a": [1]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"_SUCCESS": b""}, "has no Parquet files"),
        ({"1": ONE, "k/2.csv": b"a\n1\n"}, "k/2.csv is not one"),
        ({"1": ONE, "2": b"PAR1\x15\x04\x15 cut short"}, "2 is damaged or cut short"),
        ({"1": ONE, "2": {"a": [1], "b": [2]}}, "only one of 1 and 2 has the column 'b'"),
        ({"1": ONE, "2": {"a": ["x"]}}, "2 has other types than 1"),
        ({"1": {"a": [2**53 + 1]}, "2": {"a": [0.5]}}, "1 has other types than the other files"),
        ({"1": ONE, "k=1/2": ONE}, "only one of 1 and k=1/2 is partitioned by 'k'"),
        ({"1": ONE, "_delta_log/0.json": b"{}"}, "Delta Lake table"),
    ],
)
def test_refusals(tmp_path, files, message):
    with pytest.raises(tc.DataError, match=message):
        tc.read_table(write(tmp_path, files))
