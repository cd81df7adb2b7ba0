"""Making a compiled model a function of DuckDB or Spark."""

import pickle
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..model.outputs import answer_names
from ..support.errors import ExecutionError, OptionError, ToolError, import_extra, suggestion
from ..support.options import checked
from ..targets.sql.extension.functions import ResultType, label_type
from ..targets.target import IDENTIFIER
from .compiled import CompiledModel

_LABEL_TYPES = {
    ResultType.NUMBER: "DOUBLE",
    ResultType.WHOLE: "BIGINT",
    ResultType.BOOLEAN: "BOOLEAN",
    ResultType.TEXT: "STRING",
}


class _Output(NamedTuple):
    fast: CompiledModel
    place: int | None
    """This is the position among that model's outputs. None stands for the label."""
    sql_type: str


def register(fast: CompiledModel, connection: Any, name: str, output: str) -> None:
    classes = {each.__name__ for each in type(connection).__mro__}
    if classes.isdisjoint({"DuckDBPyConnection", "SparkSession"}):
        raise OptionError(
            f"register takes a DuckDB connection or a SparkSession, not {type(connection).__name__}"
            ": for SQLite and PostgreSQL, run `treecompile build --target sql --as extension`",
            "connection",
        )
    import_extra("pyarrow", "parquet", "register")
    on_engine = _on_spark if "SparkSession" in classes else _on_duckdb
    on_engine(connection, checked("name", IDENTIFIER, name), _find_output(fast, output))


def _find_output(fast: CompiledModel, name: str) -> _Output:
    model = fast.model
    if name in model.output_names:
        return _Output(fast, model.output_names.index(name), "DOUBLE")
    if name in model.score_columns:
        return _Output(fast._without_head, model.score_columns.index(name), "DOUBLE")
    if name not in (answers := answer_names(model)):
        hint = suggestion(str(name), [*answers, *model.score_columns])
        raise OptionError(f"{name!r} is no output: {hint}", "output")
    return _Output(fast, None, _LABEL_TYPES[label_type(model)])


def _on_duckdb(connection: Any, name: str, output: _Output) -> None:
    import duckdb

    from .batches import BatchFunction

    function = BatchFunction(output.fast, name, output.place)
    with suppress(duckdb.InvalidInputException):  # there is no earlier function to replace
        connection.remove_function(name)
    rivals = "SELECT 1 FROM duckdb_functions() WHERE lower(function_name) = lower(?)"
    if connection.execute(rivals, [name]).fetchall():
        raise _name_is_taken(name)
    # With no list of parameters, DuckDB casts no argument. By default it would skip rows with NULL.
    connection.create_function(
        name, function.__call__, None, output.sql_type, type="arrow", null_handling="special"
    )


def _on_spark(session: Any, name: str, output: _Output) -> None:
    """The library travels inside the function, which Spark sends to each executor."""
    import pyarrow as pa
    import pyspark.sql.functions as spark

    if not hasattr(spark, "arrow_udf"):
        raise ToolError("register needs pyspark 4.1 or later")
    if session.sql(f"SHOW SYSTEM FUNCTIONS LIKE '{name}'").collect():
        raise _name_is_taken(name)
    fast, place, sql_type = output
    parcel = pickle.dumps((fast.model, fast.library.read_bytes(), name, place))

    def score(*columns: pa.Array) -> pa.Array:
        return _unpacked(parcel)(*columns)

    session.udf.register(name, spark.arrow_udf(score, sql_type))


def _name_is_taken(name: str) -> OptionError:
    problem = f"the engine has another function named {name!r}, which it might call instead"
    return OptionError(f"{problem}: choose another name, or drop that function", "name")


@lru_cache(maxsize=32)
def _unpacked(parcel: bytes) -> Any:
    """Load the function on an executor. A worker process keeps it between tasks."""
    from .batches import BatchFunction

    model, code, name, place = pickle.loads(parcel)
    with tempfile.TemporaryDirectory(prefix="treecompile-") as folder:
        library = Path(folder, "model.so")
        library.write_bytes(code)
        try:
            return BatchFunction(CompiledModel(model, library=library), name, place)
        except ExecutionError as error:
            raise ToolError(
                f"{error}; an executor needs the driver's kind of processor and C library, and a "
                "TMPDIR from which code may run"
            ) from error
