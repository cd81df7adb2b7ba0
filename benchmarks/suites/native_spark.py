"""The native function in Spark, beside our own SQL and beside XGBoost in a pandas UDF."""

import os
import sys
import tempfile

import pandas as pd
from pyspark.sql.functions import pandas_udf

from benchmarks.harness import Table, duration, ratio
from benchmarks.native_workload import FEW_ROWS, Workload, core_hours, rows
from treecompile.targets.sql.runner.embedded import local_spark

PEER_ROWS, NATIVE_ROWS = 400_000, 1_000_000


def xgboost_udf(work, spark):
    booster, types = work.regressor.get_booster(), rows(0, as_text=False).dtypes.to_dict()

    @pandas_udf("double")
    def score(*columns: pd.Series) -> pd.Series:
        frame = pd.DataFrame(dict(zip(types, columns, strict=True))).astype(types)
        return pd.Series(booster.inplace_predict(frame), dtype=float)

    spark.udf.register("xgboost", score)
    return work.calling("xgboost"), PEER_ROWS


def own_sql(work, spark):
    return work.own_sql("spark"), PEER_ROWS


# The SQL of 300 trees needs more memory than Spark has by default. Fewer trees favour the SQL.
PEERS = [("XGBoost in a pandas UDF", xgboost_udf, 300), ("Our SQL", own_sql, 100)]


def run():
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    spark, lines = local_spark(), []
    timing = {"rounds": 3, "seconds": 200}  # the first round also pays for warming up the JVM
    with tempfile.TemporaryDirectory() as folder:
        for size in FEW_ROWS, PEER_ROWS, NATIVE_ROWS:
            rows(size).to_parquet(path := f"{folder}/{size}.parquet", index=False)
            spark.read.parquet(path).createTempView(f"rows_{size}")
        for name, peer, trees in PEERS:
            (work := Workload(trees)).fast.register(spark)
            contenders = {"ours": (work.calling("model"), NATIVE_ROWS), name: peer(work, spark)}
            times = work.seconds_a_row(lambda x: spark.sql(x).first()[0], contenders, **timing)
            ours, theirs = times.values()
            figures = duration(theirs), duration(ours), ratio(theirs, ours), core_hours(ours)
            lines.append([name, trees, *figures])
    header = [f"Peer on Spark {spark.version}", "Trees", "Peer", "Native", "Ratio", "Core-hours"]
    yield Table("native-spark", header, lines)
