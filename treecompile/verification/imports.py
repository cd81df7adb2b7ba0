"""An imported model is checked against its own library."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..importers import ImportOptions
from ..importers.given import is_columnar
from ..importers.outputs import with_notes
from ..model import Model
from ..runtime.scorer import fast_scores
from ..support.arrays import Floats, Ints
from ..support.errors import ToolError, UnsupportedError
from ..support.options import named
from ..support.wording import counted, listing
from ..targets.job import Outcome
from .comparison import Expectation, describe_answer
from .libraries import find_reference
from .libraries.reference import dense, encode_all, take_rows

_BLOCK_CELLS = 20_000_000  # a wide sparse matrix is made dense one block at a time
_CELLS_SHOWN = 20
_ROUNDING = 1e-13


def checked_import(model: Model, source: Any, options: ImportOptions) -> Model:
    """Refuse a model that differs from its library on `data`. Add a note if it cannot be asked."""
    count, checked = len(options.data), 0
    try:
        if (reference := find_reference(source, model, options)) is None:
            raise ToolError("no release of its library that reads it is installed")
        for first, block in _blocks(options, max(_BLOCK_CELLS // len(model.columns), 1)):
            rows = encode_all(model, block)
            theirs = reference.on_rows(rows) if options.given is None else reference.on_data(block)
            wrong = _differing_rows(
                model, rows, fast_scores(model, rows, count - first - len(rows)), theirs
            )
            if wrong.size:
                raise _refusal(model, options, first, rows, theirs, wrong)
            checked += int(np.asarray(theirs.answered).sum())
            model = with_notes(model, *(x for x in theirs.notes if x not in model.source.notes))
    except ToolError as error:
        return with_notes(model, f"the import was not checked on the data: {error}")
    if checked < count:
        left = f"{count - checked:,} of the data's {counted(count, 'row')}"
        return with_notes(model, f"{reference.name} refuses {left}, so those were not checked")
    return model


def _blocks(options: ImportOptions, size: int) -> Iterator[tuple[int, Any]]:
    """Yield the data in blocks of rows, each with the number of rows before it."""
    given, count = options.given, len(options.data)
    is_own = is_columnar(given) or not options.has_column_names
    data = given if is_own else options.data
    for first in range(0, count, size):
        yield first, take_rows(data, slice(first, first + size)) if count > size else data


def _differing_rows(model: Model, rows: Floats, scores: Floats, theirs: Outcome) -> Ints:
    """Return the rows with another answer. A quick, strict test rules out most rows first."""
    single = model.source.float32_sums
    quick = Expectation(model, rows, scores)
    doubtful = np.flatnonzero(quick.differs(quick.outcome(False), theirs, single, False))
    if not doubtful.size:
        return doubtful
    full, theirs = Expectation(model, rows[doubtful]), _of_rows(theirs, doubtful)
    ours = full.outcome(False)
    if theirs.class_indices is not None and theirs.outputs is not None:
        # A forest's threads add its trees in any order, so rounding can break even an exact tie.
        lead = np.ptp(np.sort(theirs.outputs)[:, -2:], axis=1)
        is_broken_tie = (lead > 0) & (lead < _ROUNDING)
        labels = np.where(is_broken_tie, np.asarray(ours.class_indices), theirs.class_indices)
        theirs = replace(theirs, class_indices=labels)
    return np.asarray(doubtful[full.differs(ours, theirs, single, False)])


def _of_rows(outcome: Outcome, rows: Ints) -> Outcome:
    parts = {key: getattr(outcome, key) for key in ("outputs", "class_indices", "answered")}
    return replace(outcome, **{key: x[rows] for key, x in parts.items() if x is not None})


def _refusal(
    model: Model, options: ImportOptions, first: int, rows: Floats, theirs: Outcome, wrong: Ints
) -> UnsupportedError:
    row, ours = int(wrong[0]), Expectation(model, rows[wrong[:1]]).outcome(False)
    return UnsupportedError(
        f"the import differs from {theirs.name} on {counted(len(wrong), 'row')} of the data: "
        f"check that {named(options.data_key)} has the types and categories of training, and one "
        "way to write a missing value\n"
        f"  row {first + row + 1}: {_describe_cells(model, options, first + row)}\n"
        f"  {describe_answer(model, theirs, row)}\n  {describe_answer(model, ours, 0)}",
        options.data_key,
    )


def _describe_cells(model: Model, options: ImportOptions, row: int) -> str:
    names = model.column_names
    if options.is_sparse:
        cells = dense(take_rows(options.given, slice(row, row + 1)))[0].tolist()
    else:
        columns = options.cells_of(names)
        cells = [None if each is None else each.iloc[[row]].tolist()[0] for each in columns]
    return listing([f"{names[at]}={cells[at]!r}" for at in model.used_columns], _CELLS_SHOWN)
