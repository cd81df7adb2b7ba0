"""The engines that run in this process, or beside it, and need no URL."""

import json
import os
import tempfile
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any

from ....support.errors import import_extra
from ..dialects import DIALECTS
from ..literals import format_string
from .engine import FUNCTION, Engine, LoadedColumn, QueryResult, rows_of


class ClickHouse(Engine):
    dialect = DIALECTS["clickhouse"]

    def __init__(self) -> None:
        session = import_extra("chdb.session", "clickhouse", "verifying on ClickHouse")
        self.connection = session.Session()
        self.connection.query(
            "SET output_format_json_quote_denormals = 1, "
            "output_format_json_quote_64bit_integers = 0"
        )
        self.name = f"ClickHouse {self.query('SELECT version()').rows[0][0]}"

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        declared = self.declare(columns, "Nullable({})")
        self.connection.query(f"CREATE TEMPORARY TABLE {self.quote(table)} ({declared})")
        self.connection.query("SET precise_float_parsing = 1")
        rows = ", ".join(f"({', '.join(map(self._literal, row))})" for row in rows_of(columns))
        self.connection.query(f"INSERT INTO {self.quote(table)} VALUES {rows}")

    def _literal(self, cell: object) -> str:
        if isinstance(cell, str | Decimal):
            return format_string(str(cell), self.dialect)
        return "NULL" if cell is None else repr(cell)

    def define_function(self, definition: str) -> str:
        self.connection.query(f"CREATE OR REPLACE FUNCTION {FUNCTION} {definition}")
        return FUNCTION

    def query(self, sql: str) -> QueryResult:
        if not (text := self.connection.query(sql, "JSONCompact").bytes()):
            return QueryResult([], [])
        answer = json.loads(text)
        is_double = ["Float" in column["type"] for column in answer["meta"]]
        rows: list[Sequence[Any]] = [
            [float(c) if d and c is not None else c for c, d in zip(row, is_double, strict=True)]
            for row in answer["data"]
        ]
        return QueryResult([column["name"] for column in answer["meta"]], rows)

    def close(self) -> None:
        self.connection.close()


class Spark(Engine):
    """Spark is slow to start, so it stays until exit. Each session's objects are private."""

    dialect = DIALECTS["spark"]

    def __init__(self) -> None:
        self.connection = local_spark().newSession()
        self.name = f"Spark {self.connection.version}"

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        frame = self.connection.createDataFrame(rows_of(columns), self.declare(columns))
        frame.createTempView(self.quote(table))

    def query(self, sql: str) -> QueryResult:
        frame = self.connection.sql(sql)
        return QueryResult(frame.columns, frame.collect())


def local_spark() -> Any:
    """Return this process's Spark. If need be, start it on loopback with no web page."""
    pyspark = import_extra("pyspark.sql", "spark", "verifying on Spark")
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.warehouse.dir": tempfile.gettempdir(),
    }
    session = pyspark.SparkSession
    return session.getActiveSession() or session.builder.config(map=settings).getOrCreate()


class ZetaSQL(Engine):
    """BigQuery's analyser and reference evaluator, which has its semantics but not its limits."""

    dialect = DIALECTS["bigquery"]
    name = "ZetaSQL"

    def __init__(self) -> None:
        self._api, self._types, core = (
            import_extra(f"zetasql.{each}", "bigquery", "verifying BigQuery's SQL")
            for each in ("api", "types", "core")
        )
        self.connection = core.ZetaSqlLocalService.get_instance()
        self._language = self._types.LanguageOptions.maximum_features()
        self._language.product_mode = self._types.ProductMode.PRODUCT_EXTERNAL
        builtins = self._types.ZetaSQLBuiltinFunctionOptions(language_options=self._language)
        self._catalog = self._api.CatalogBuilder("verify").with_builtin_functions(builtins)
        self._contents: dict[str, Any] = {}
        self.prefix = ""
        """What comes before each query: the table, as a CTE."""

    def load(self, table: str, columns: Sequence[LoadedColumn]) -> None:
        """Load the rows. Every cell travels as text, because the client has no decimals."""
        declared, rows = self._api.TableBuilder("treecompile_rows"), rows_of(columns)
        for at in range(len(columns)):
            declared.add_column(f"c{at}", self._types.TypeKind.TYPE_STRING)
        self._catalog.add_table(declared.build())
        texts = [[cell if cell is None else str(cell) for cell in row] for row in rows]
        self._contents["treecompile_rows"] = self._api.create_table_content(texts)
        casts = (
            f"CAST(c{at} AS {self.type_of(x)}) AS {self.quote(x.name)}"
            for at, x in enumerate(columns)
        )
        self.prefix = (
            f"WITH {self.quote(table)} AS (SELECT {', '.join(casts)} FROM treecompile_rows) "
        )

    def query(self, sql: str) -> QueryResult:
        answer = self.connection.evaluate_query(
            sql=f"{self.prefix}SELECT * FROM ({sql}\n)",
            options=self._types.AnalyzerOptions(language_options=self._language),
            simple_catalog=self._catalog.build(),
            table_content=self._contents,
        )
        rows: list[Sequence[Any]] = [
            list(map(_zetasql_cell, row.cell)) for row in answer.content.table_data.row
        ]
        return QueryResult([column.name for column in answer.prepared.columns], rows)


def _zetasql_cell(cell: Any) -> object:
    if cell.numeric_value is not None:
        return Decimal(int.from_bytes(cell.numeric_value, "little", signed=True)).scaleb(-9)
    if (packed := cell.datetime_value) is not None:
        bits, places = packed.bit_field_datetime_seconds, (40, 26, 22, 17, 12, 6, 0)
        fields: list[Any] = [bits % (1 << high) >> low for high, low in pairwise(places)]
        return datetime(*fields).replace(microsecond=(packed.nanos or 0) // 1000)
    values = cell.double_value, cell.string_value, cell.int64_value, cell.bool_value
    return next((each for each in values if each is not None), None)
