"""Making a compiled model a function of DuckDB or Spark."""

import pickle
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..analysis.reason_options import MOST_REASONS, MethodOptions, ReasonOptions
from ..model.outputs import answer_names
from ..support.arrays import Floats
from ..support.errors import ExecutionError, OptionError, ToolError, import_extra, suggestion
from ..support.options import checked
from ..targets.sql.extension.functions import ResultType, label_type
from ..targets.target import IDENTIFIER
from .compiled import CompiledContributions, CompiledModel
from .reasons import ReasonColumns

_LABEL_TYPES = {
    ResultType.NUMBER: "DOUBLE",
    ResultType.WHOLE: "BIGINT",
    ResultType.BOOLEAN: "BOOLEAN",
    ResultType.TEXT: "STRING",
}


class _Output(NamedTuple):
    fast: CompiledModel
    names: tuple[str, ...]
    """These are columns as `predict` names them. Several of them make a struct."""
    asked: ReasonOptions = ReasonOptions()

    @property
    def sql_types(self) -> dict[str, str]:
        model = self.fast.model
        types = {"rule_id": "BIGINT", "rule": "STRING"}
        types |= {"prediction": _LABEL_TYPES[label_type(model)]} if model.classes else {}
        types |= {f"reason_{place + 1}": "STRING" for place in range(self.asked.top or 0)}
        return {name: types.get(name, "DOUBLE") for name in self.names}

    def function(self, name: str) -> Any:
        """Make the function of a batch. It uses one thread, since the engine has its own."""
        import pyarrow as pa

        from .batches import BatchFunction

        fast, model, first = self.fast, self.fast.model, self.names[0]
        labels, reasons = pa.array(model.classes), ReasonColumns(model, self.asked)
        explain = fast._contributions(reasons.method) if reasons.method else None
        place = model.output_names.index(first) if first in model.output_names else None

        def answer(rows: Floats) -> Any:
            if place is not None:
                return pa.array(fast._outputs(rows, 1).reshape(-1, model.n_outputs)[:, place])
            classes = fast._classes(rows, 1) if model.classes else None
            if not reasons.names:
                return labels.take(classes)
            columns = reasons.compute(rows, classes, explain(rows, 1) if explain else None)
            arrays = [pa.array(columns[each]) for each in self.names]
            arrays = [
                x.cast(pa.string()) if pa.types.is_large_string(x.type) else x for x in arrays
            ]
            return pa.StructArray.from_arrays(arrays, self.names) if arrays[1:] else arrays[0]

        return BatchFunction(model, name, answer)


def register(
    fast: CompiledModel, connection: Any, name: str, output: str, asked: MethodOptions
) -> None:
    classes = {each.__name__ for each in type(connection).__mro__}
    if classes.isdisjoint({"DuckDBPyConnection", "SparkSession"}):
        raise OptionError(
            f"register takes a DuckDB connection or a SparkSession, not {type(connection).__name__}"
            ": for SQLite and PostgreSQL, run `treecompile build --target sql --as extension`",
            "connection",
        )
    import_extra("pyarrow", "parquet", "register")
    on_engine = _on_spark if "SparkSession" in classes else _on_duckdb
    on_engine(connection, checked("name", IDENTIFIER, name), _find_output(fast, output, asked))


def _find_output(fast: CompiledModel, name: str, given: MethodOptions) -> _Output:
    model = fast.model
    listed = ReasonOptions(given.method, reasons=True)
    ranked = ReasonOptions(given.method, given.top or MOST_REASONS)
    if name == "reasons":
        asked = ranked if given.top else listed
        return _Output(fast, tuple(asked.reason_names(model)), asked)
    if name in listed.reason_names(model):
        return _Output(fast, (name,), listed)
    if name in (places := ranked.reason_names(model)):
        return _Output(fast, (name,), replace(ranked, top=places.index(name) // 2 + 1))
    if name not in (known := [*answer_names(model), *model.score_columns]):
        hint = suggestion(str(name), [*known, "reasons", "reason_1", *listed.reason_names(model)])
        raise OptionError(f"{name!r} is not an output: {hint}", "output")
    if given != MethodOptions():
        raise OptionError("method and top are for reasons: add output='reasons'", "output")
    if name in answer_names(model):
        return _Output(fast, (name,))
    plain = fast._without_head
    return _Output(plain, (plain.model.output_names[model.score_columns.index(name)],))


def _on_duckdb(connection: Any, name: str, output: _Output) -> None:
    import duckdb

    function, types = output.function(name), output.sql_types
    sql_type = duckdb.struct_type(types) if len(types) > 1 else types[output.names[0]]
    with suppress(duckdb.InvalidInputException):  # there is no earlier function to replace
        connection.remove_function(name)
    rivals = "SELECT 1 FROM duckdb_functions() WHERE lower(function_name) = lower(?)"
    if connection.execute(rivals, [name]).fetchall():
        raise _name_is_taken(name)
    # With no list of parameters, DuckDB casts no argument. By default it would skip rows with NULL.
    connection.create_function(
        name, function.__call__, None, sql_type, type="arrow", null_handling="special"
    )


def _on_spark(session: Any, name: str, output: _Output) -> None:
    """The library travels inside the function, which Spark sends to each executor."""
    import pyarrow as pa
    import pyspark.sql.functions as spark

    if not hasattr(spark, "arrow_udf"):
        raise ToolError("register needs pyspark 4.1 or later")
    if session.sql(f"SHOW SYSTEM FUNCTIONS LIKE '{name}'").collect():
        raise _name_is_taken(name)
    fast, names, asked = output
    method, types = asked.needed_method(fast.model), output.sql_types
    libraries = [fast.library, *([fast._contributions(method).library] if method else [])]
    parcel = pickle.dumps((fast.model, [x.read_bytes() for x in libraries], name, names, asked))
    fields = ", ".join(f"`{field.replace('`', '``')}`: {type}" for field, type in types.items())
    sql_type = f"STRUCT<{fields}>" if len(types) > 1 else types[names[0]]

    def score(*columns: pa.Array) -> pa.Array:
        return _unpacked(parcel)(*columns)

    session.udf.register(name, spark.arrow_udf(score, sql_type))


def _name_is_taken(name: str) -> OptionError:
    problem = f"the engine has another function named {name!r}, which it might call instead"
    return OptionError(f"{problem}: choose another name, or drop that function", "name")


@lru_cache(maxsize=32)
def _unpacked(parcel: bytes) -> Any:
    """Load the function on an executor. A worker process keeps it between tasks."""
    model, codes, name, names, asked = pickle.loads(parcel)
    with tempfile.TemporaryDirectory(prefix="treecompile-") as folder:
        libraries = [Path(folder, f"model_{at}.so") for at in range(len(codes))]
        for library, code in zip(libraries, codes, strict=True):
            library.write_bytes(code)
        try:
            fast = CompiledModel(model, library=libraries[0])
            if method := asked.needed_method(model):
                fast._explainers[method] = CompiledContributions(model, libraries[1])
            return _Output(fast, names, asked).function(name)
        except ExecutionError as error:
            raise ToolError(
                f"{error}; an executor needs the driver's kind of processor and C library, and a "
                "TMPDIR from which code may run"
            ) from error
