"""A folder of Parquet files as one table, as Spark, Hive, DuckDB and pyarrow write it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..support.errors import DataError
from ..support.signatures import START_BYTES, FileKind, identify_file
from .options import ReadOptions
from .parquet import arrow_table, parquet_file, refusing_damage
from .table import Table

_NULL = "__HIVE_DEFAULT_PARTITION__"
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def open_parquet_folder(folder: Path, options: ReadOptions) -> Table:
    """Open a folder, one file at a time. Each subfolder named `column=value` adds a column."""
    paths, schemas, n_rows = [], [], 0
    for path in _files(folder):
        with _opened(folder, path) as file:
            schemas.append(file.schema_arrow)
            n_rows += file.metadata.num_rows
        paths.append(path)
    if not paths:
        raise DataError("this folder has no Parquet files")
    names = [path.relative_to(folder) for path in paths]
    stored = _common_schema(names, schemas)
    partitions = _partitions(names, stored.names)
    schema = stored
    for field in partitions.schema:
        schema = schema.append(field)

    def parts(size: int) -> Iterator[Any]:
        import pyarrow as pa

        for at, path in enumerate(paths):
            with _opened(folder, path) as file:
                for rows in file.iter_batches(size):
                    own = rows if rows.schema.names == stored.names else rows.select(stored.names)
                    added = [pa.repeat(column[at], len(rows)) for column in partitions.columns]
                    try:
                        own = own.cast(stored)
                    except pa.ArrowInvalid as error:
                        problem = f"{names[at]} has other types than the other files"
                        raise DataError(f"{problem}: {error}") from error
                    yield pa.table([*own.columns, *added], schema=schema)

    return arrow_table(schema, lambda size: _joined(parts(size), size), options, n_rows)


def _files(folder: Path) -> Iterator[Path]:
    """Yield the data files by name, with 2 before 10. Skip names that start with _ or a dot."""

    def by_number(path: Path) -> list[str]:
        return [part.zfill(20) for part in re.split(r"([0-9]+)", path.name)]

    for path in sorted(folder.iterdir(), key=by_number):
        if path.name in _LOGS:
            raise DataError(
                f"this is a {_LOGS[path.name]} table, whose files may hold deleted rows: "
                "export it as plain Parquet"
            )
        if not path.name.startswith((".", "_")) or (path.is_dir() and "=" in path.name):
            yield from _files(path) if path.is_dir() else [path]


@contextmanager
def _opened(folder: Path, path: Path) -> Iterator[Any]:
    name = str(path.relative_to(folder))
    problem = f"a folder must hold only Parquet files, and {name} is not one: name one file instead"
    if not path.is_file():
        raise DataError(problem)
    with path.open("rb") as file:
        if identify_file(file.peek(START_BYTES)) is not FileKind.PARQUET:
            raise DataError(problem)
        with refusing_damage(name):
            yield parquet_file(file)


def _common_schema(names: list[Path], schemas: list[Any]) -> Any:
    """Unify the files' types. A column may be int64 in one, and int32 or all null in another."""
    import pyarrow as pa

    common = schemas[0]
    for name, schema in zip(names, schemas, strict=True):
        if odd := set(schema.names) ^ set(common.names):
            raise DataError(f"only one of {names[0]} and {name} has the column {min(odd)!r}")
        if not schema.equals(common):
            try:
                common = pa.unify_schemas([common, schema], promote_options="permissive")
            except pa.ArrowException as error:
                raise DataError(f"{name} has other types than {names[0]}: {error}") from error
    return common


def _partitions(names: list[Path], stored: list[str]) -> Any:
    """Make a table of the partition values, with a row for each file.

    A column is text, unless whole numbers keep its values exactly as they are written.
    """
    import pyarrow as pa

    rows = []
    for name in names:
        pairs = (map(unquote, part.split("=", 1)) for part in name.parts[:-1] if "=" in part)
        rows.append({key: value for key, value in pairs if key not in stored})
        if odd := rows[0].keys() ^ rows[-1].keys():
            raise DataError(f"only one of {names[0]} and {name} is partitioned by {min(odd)!r}")
    columns = {}
    for key in rows[0]:
        texts = pa.array([None if row[key] == _NULL else row[key] for row in rows], pa.string())
        is_whole = all(map(_WHOLE.fullmatch, texts.drop_null().to_pylist()))
        columns[key] = texts.cast(pa.int64()) if is_whole else texts
    return pa.table(columns)


def _joined(parts: Iterable[Any], size: int) -> Iterator[Any]:
    """Join small parts, because each batch has a fixed cost."""
    import pyarrow as pa

    waiting, n_rows = [], 0
    for part in parts:
        waiting.append(part)
        if 2 * (n_rows := n_rows + len(part)) >= size:
            yield pa.concat_tables(waiting)
            waiting, n_rows = [], 0
    if n_rows:
        yield pa.concat_tables(waiting)
