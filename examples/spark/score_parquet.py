"""Score a partitioned Parquet folder in Spark, with no UDF: no row ever passes through Python.

spark-submit score_parquet.py model.json penguins/ scored/ island
"""

import sys

from pyspark.sql import SparkSession

import treecompile as tc


def score(spark, model_path, source, destination, partition):
    rows = spark.read.parquet(source)
    rows.createOrReplaceTempView("data")
    query = tc.build(tc.load(model_path), "sql", dialect="spark", keep=rows.columns)
    spark.sql(query).write.partitionBy(partition).parquet(destination)


if __name__ == "__main__":
    score(SparkSession.builder.getOrCreate(), *sys.argv[1:])
