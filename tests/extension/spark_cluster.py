"""Run by test_register.py, since a process can have only one Spark and others have a local one."""

import datetime
import os
import shutil
import sys
from pathlib import Path

import pyspark
import pytest
from pyspark.errors import PythonException
from pyspark.sql import SparkSession

import treecompile as tc

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))
from tests.conformance.cells import CASES  # noqa: E402

model = tc.load(ROOT / "examples/penguins/model.json")
fast, dates = tc.compile(model), tc.compile(CASES["date"].model)
ranked = fast.explain(tc.read_table(ROOT / "examples/penguins/penguins.csv"), method="path", top=2)

# The workers keep their files under SPARK_HOME, so this one is made of links.
home = Path("spark").absolute()
home.mkdir()
for entry in Path(pyspark.__file__).parent.iterdir():
    (home / entry.name).symlink_to(entry)
os.environ |= {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "CC": "no-compiler"}
os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_SCALA_VERSION": "2.13", "TZ": "UTC"}
settings = {
    "spark.master": "local-cluster[1,1,1024]",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.executorEnv.PYTHONPATH": str(ROOT),
}
spark = SparkSession.builder.config(map=settings).getOrCreate()
try:
    dates.register(spark)
    fast.register(spark)
    fast.register(spark, "share", "probability_Gentoo")
    dates.register(spark, "by_date")
    fast.register(spark, "why", "reasons", top=2)
    with pytest.raises(tc.OptionError, match="has another function named"):
        fast.register(spark, "Sqrt")
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])

    path = ROOT / "examples/penguins/penguins.csv"
    rows = spark.read.csv(str(path), header=True, inferSchema=True, nullValue="NA")
    call = f"({', '.join(model.column_names)})"
    found = rows.selectExpr(f"model{call}", f"share{call}").collect()
    frame = tc.read_table(path)
    assert [row[0] for row in found] == model.predict(frame).tolist()
    assert [row[1] for row in found] == model.predict_proba(frame)[:, 2].tolist()

    reasons = rows.selectExpr(f"why{call} AS why").select("why.*").toPandas()
    assert (
        reasons.fillna(0).to_numpy().tolist() == ranked.astype(object).fillna(0).to_numpy().tolist()
    )

    day, morning = datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 9, 30)
    cells = f"DATE '{day}'", f"TIMESTAMP '{morning}'", f"TIMESTAMP_NTZ '{morning}'", "NULL"
    query = f"SELECT {', '.join(f'by_date({cell})' for cell in cells)}"
    wanted = dates.predict([[day], [morning], [morning], [None]]).tolist()
    assert list(spark.sql(query).first()) == wanted
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        print(spark.sql(query).first(), wanted)
    except PythonException as error:
        assert "column 'x' holds dates" in str(error)
        print("all is right")
finally:
    spark.stop()
