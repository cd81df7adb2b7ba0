"""`tc.predict`: scoring a table of any size, one batch at a time.

A source is anything that `open_table` opens, or data in memory. The results are pandas frames, so
a writer for any format can consume them.
"""

import os
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.reason_options import ReasonOptions
from ..model import Model, require_model
from ..model.inputs import encode
from ..model.outputs import OUTPUTS, answer_names, expand_outputs
from ..support.arrays import Floats
from ..support.errors import DataError, OptionError
from ..support.files import PathLike
from ..support.frames import as_frame
from ..support.names import are_placeholders, find_column, match_columns, restore_names
from ..support.options import COLUMNS, named
from ..support.wording import counted
from ..tables import ReadOptions
from ..tables.layout import by_position
from ..tables.reader import ColumnReader
from ..tables.sources import open_table
from .labelled import expecting
from .ranges import RangeCheck
from .reasons import ReasonColumns, fast_contributions
from .scorer import fast_scores

_BATCH_CELLS = 1_000_000

_Batches = Iterator[tuple[Floats, Mapping[str, Any], pd.Index, float | None]]
"""For each batch: its encoded rows, kept columns and index, and the share of the source read."""


def predict(
    model: Model,
    source: Any,
    *,
    keep: str | Sequence[str] | None = None,
    outputs: str | Sequence[str] | None = None,
    threshold: float | None = None,
    reasons: bool = False,
    method: str | None = None,
    top: int | None = None,
    **options: Any,
) -> Iterator[pd.DataFrame]:
    """Score a path, stdin ("-") or data in memory, and yield a frame for each batch of rows.

    A frame has the `keep` columns, `prediction`, and a classifier's `probability_<class>` columns.
    `outputs` chooses among those and "score", which is the raw score. `threshold` is as in
    `Model.with_threshold`. `reasons` adds a single tree's rule, or an ensemble's contributions by
    `method`, and `top` adds that many ranked reasons. The other keywords are those of `read_table`.
    """
    require_model(model)
    model = model.with_threshold(threshold)
    kept = COLUMNS.check(() if keep is None else keep)
    warn = options.get("notify") or partial(warnings.warn, stacklevel=2)
    chosen = OUTPUTS.check(() if outputs is None else outputs)
    asked = ReasonOptions.parse(reasons=reasons, method=method, top=top)
    reading = ReadOptions().updated(**options)
    return predict_batches(model, source, kept, chosen, asked, reading, warn)


def predict_batches(
    model: Model,
    source: Any,
    keep: Sequence[str],
    outputs: Sequence[str],
    asked: ReasonOptions,
    options: ReadOptions,
    warn: Callable[[str], None],
    progress: Callable[[str], None] = lambda status: None,
    keeps_arrow_types: bool = False,
) -> Iterator[pd.DataFrame]:
    """A table without rows gives one empty frame, so that the caller always gets the columns."""
    keep = list(dict.fromkeys(keep))
    names = answer_names(model)
    outputs = expand_outputs(model, outputs or names)
    reasons = ReasonColumns(model, asked)
    for name in set(keep).intersection([*outputs, *reasons.names]):
        raise OptionError(f"{named('keep', name)} has the name of an output: rename it", "keep")
    if isinstance(source, str | os.PathLike):
        batches = _read_file(model, source, keep, options, keeps_arrow_types)
    else:
        batches = _read_memory(model, source, keep, options)
    ranges = RangeCheck(model)
    classes, done = pd.Series(model.classes).array, 0
    for rows, kept, index, share in batches:
        ranges.add(rows)
        done += len(rows)
        scores = fast_scores(model, rows, to_come := done / (share or 1) - done)
        winners = model.class_indices(scores) if model.classes else None
        labels = [] if winners is None else [classes.take(winners)]
        answers = [*labels, *model.outputs(scores).T, *scores.T]
        every = dict(zip(names + model.score_columns, answers, strict=True))
        results = {name: every[name] for name in outputs}
        parts = fast_contributions(model, rows, reasons.method, to_come) if reasons.method else None
        results |= reasons.compute(rows, winners, parts)
        yield pd.DataFrame({**kept, **results}, index, copy=False)
        progress(f"scored {counted(done, 'row')}" + (f" ({share:.0%})" if share else ""))
    for note in ranges.notes():
        warn(note)


def _read_file(
    model: Model, path: PathLike, keep: Sequence[str], options: ReadOptions, keeps_arrow_types: bool
) -> _Batches:
    with open_table(path, expecting(model, options)) as table:
        sources = {name: find_column(name, table.names) for name in keep}
        names = _inputs(model, table.names, sources.values())
        pairs = list(zip(model.columns, restore_names(model.column_names, names), strict=True))
        columns = [x if x.name == new else replace(x, name=new) for x, new in pairs]
        if examples := [f"{new!r} for {x.name!r}" for x, new in pairs if x.name != new]:
            options.notify(f"took the columns' names from the data, such as {examples[0]}")
        reader, done = ColumnReader(table, columns, model.used_columns), 0
        copy = table.copy_column if keeps_arrow_types else None

        def kept_columns(cells: Mapping[str, Any], index: pd.Index) -> Mapping[str, Any]:
            if copy:
                return {name: copy(reader.batch, source) for name, source in sources.items()}
            return {name: pd.Series(cells.get(name)).set_axis(index) for name in keep}

        for batch in reader.batches([] if copy else keep):
            index = pd.RangeIndex(done, done := done + len(batch.rows))
            yield batch.rows, kept_columns(batch.extra, index), index, table.share_read()
        if not done:
            index = pd.RangeIndex(0)
            yield np.empty((0, len(columns))), kept_columns({}, index), index, None


def _inputs(model: Model, names: Sequence[str], kept: Collection[str]) -> list[str]:
    """Return the columns that the model may read. It reads a kept column only by its name."""
    own = set(match_columns(model.column_names, names).values())
    inputs = [name for name in names if name in own or name not in kept]
    is_unnamed = are_placeholders(model.column_names) or names[:1] in (["0"], [by_position(0)])
    if is_unnamed and not own and len(inputs) < len(names) == len(model.columns):
        name = next(name for name in names if name in kept)
        remedy = named("feature_names" if are_placeholders(model.column_names) else "columns")
        raise DataError(
            f"the columns are matched by position, and the table has only as many as the model, "
            f"so the kept column {name!r} would be scored too: add the column that is absent, "
            f"or if {name!r} is an input, name the columns with {remedy}"
        )
    return inputs


def _read_memory(model: Model, data: Any, keep: Sequence[str], options: ReadOptions) -> _Batches:
    options.check_for_frame()
    frame = as_frame(data)
    keys = {str(key): key for key in frame.columns}
    sources = [find_column(name, keys) for name in keep]
    kept = frame[[keys[name] for name in sources]].set_axis(list(keep), axis=1)
    if copied_only := keys.keys() - _inputs(model, list(keys), sources):
        frame = frame.drop(columns=[keys[name] for name in copied_only])
    size = max(1000, _BATCH_CELLS // len(model.columns))
    for start in range(0, max(1, len(frame)), size):
        cells = options.mask_tokens(frame.iloc[start : start + size])
        try:
            rows = encode(model.columns, cells, model.used_columns)
        except DataError as error:
            where = f", counting from row {start + 1:,}" if start else ""
            raise DataError(f"{error}{where}") from None
        part = kept.iloc[start : start + size]
        yield rows, dict(part), part.index, (start + len(rows)) / max(1, len(frame))
