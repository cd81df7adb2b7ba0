"""Loading a whole table into memory, when there is no model to give the types of its columns."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd

from ..support.errors import DataError
from ..support.files import PathLike, require_path
from ..support.names import match_columns
from ..support.threads import thread_pool
from .cells import Texts
from .columns import InferredTable
from .inference import infer_file
from .layout import unnamed
from .numbers import has_fractions
from .oddities import without_totals
from .options import ReadOptions
from .recognition import have_leading_zeros
from .sources import open_table
from .table import Batch, Table


def read_table(
    source: PathLike, options: ReadOptions | None = None, **keywords: Any
) -> pd.DataFrame:
    """Read a CSV, TSV, Parquet or xlsx file, which may be compressed, or stdin for "-".

    Numbers come as int64, or as float64 if any is missing or has a fraction. Everything else in a
    text file comes as trimmed text, including booleans and dates. Missing cells are NaN. The cells
    remember what was trimmed or read as missing, so `train` can record that in the model.

    A numeric column with a stray word comes as text. `train` reports the word, unless you drop the
    column or make it categorical.
    """
    require_path(source)
    table = load_table(source, (options or ReadOptions()).updated(**keywords))
    return pd.DataFrame(table.cells, copy=False)


def load_table(source: PathLike, options: ReadOptions) -> InferredTable:
    with open_table(source, options) as table:
        categorical = set(match_columns(options.categorical, table.names).values())
        table = replace(table, options=replace(table.options, categorical=categorical))
        saved = _read_batches(table)
    columns = infer_file(without_totals(saved, table.options, table.separators), table)
    cells = {
        name: column.cells
        for position, (name, column) in enumerate(columns.items())
        if name != unnamed(position) or column.cells.notna().any()
    }
    return InferredTable(cells, table.options, columns.__getitem__)


def _read_batches(table: Table) -> dict[str, pd.Series]:
    """Read every column: as numbers if it parses so in every batch, and otherwise as text."""
    batches, names = table.batches(False), table.names
    if (first := next(batches, None)) is None:
        raise DataError("the table has a header, but no rows")
    parts = [_read_batch(first, names, table.options.categorical)]
    # The parser is faster if it is not told which columns are text. But it would then turn the
    # table's missing token into NaN among words too.
    known = parts[0][2] if table.missing_token else table.options.categorical
    with thread_pool() as pool:
        parts += pool.map(lambda batch: _read_batch(batch, names, known), batches)
    as_text = set().union(*(text_names for _, _, text_names in parts))
    for batch, cells, _ in parts:
        cells |= batch.read([name for name in as_text if cells[name].dtype.kind != "O"], as_text)
    if len(parts) == 1:
        return parts[0][1]
    return {x: pd.concat([cells.pop(x) for _, cells, _ in parts], ignore_index=True) for x in names}


def _read_batch(
    batch: Batch, names: list[str], as_text: Collection[str]
) -> tuple[Batch, dict[str, pd.Series], set[str]]:
    """Return the batch, its columns, and the names of those that hold words or leading zeros."""
    columns = batch.read(names, as_text)
    text_names = {name for name, cells in columns.items() if cells.dtype.kind == "O"}
    whole = [name for name, cells in columns.items() if _are_whole(cells)]
    if whole and batch.may_have_leading_zeros():
        saved = batch.read(whole, whole)
        text_names |= {x for x in whole if have_leading_zeros(Texts.of(x, saved[x]).trimmed)}
    return batch, columns, text_names


def _are_whole(cells: pd.Series) -> bool:
    kind = cells.dtype.kind
    return kind in "iu" or (kind == "f" and not has_fractions(cells.to_numpy()))
