"""An imported model is checked against its own library, on the caller's data or on probe rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..analysis.probes import probe_rows
from ..analysis.regions import Regions
from ..importers import ImportOptions
from ..importers.given import is_columnar
from ..importers.outputs import with_notes
from ..model import Model
from ..model.cells import decode_column
from ..model.features import feature_values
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
_PROBES, _FEWEST_PROBES = 500, 20
_LARGEST_WHOLE = 2**53


def check_on_data(model: Model, source: Any, options: ImportOptions) -> Model:
    """Refuse a model that differs from its library on `data`. Add notes on what was not checked."""
    count, checked = len(options.data), 0
    try:
        if (reference := find_reference(source, model, options)) is None:
            raise ToolError("no release of its library that reads it is installed")
        for first, block in _blocks(options, max(_BLOCK_CELLS // len(model.columns), 1)):
            rows = encode_all(model, block)
            theirs = reference.on_rows(rows) if options.given is None else reference.on_data(block)
            scores = fast_scores(model, rows, count - first - len(rows))
            if wrong := _differing_rows(model, rows, scores, theirs):
                cells = _data_cells(model, options, row := first + wrong[0])
                raise UnsupportedError(
                    f"the import differs from {theirs.name} on {counted(len(wrong), 'row')} of the "
                    f"data: check that {named(options.data_key)} has the types and categories of "
                    "training, and one way to write a missing value\n"
                    f"  row {row + 1}: {_describe(model, cells, rows, theirs, wrong[0])}",
                    options.data_key,
                )
            checked += int(np.asarray(theirs.answered).sum())
            model = with_notes(model, *(x for x in theirs.notes if x not in model.source.notes))
    except ToolError as error:
        return with_notes(model, f"the import was not checked on the data: {error}")
    if checked < count:
        left = f"{count - checked:,} of the data's {counted(count, 'row')}"
        return with_notes(model, f"{reference.name} refuses {left}, so those were not checked")
    return model


def check_on_probes(model: Model, fitted: Any, options: ImportOptions, steps: list[str]) -> None:
    """Refuse a Pipeline with traced `steps`, unless it agrees with the model on probe rows.

    Tracing cannot see all that Python code may do, so its result is never trusted unchecked.
    """
    reference = find_reference(fitted, model, options)
    assert reference is not None  # scikit-learn is installed, as it has built `fitted`
    rows = _probes(model)
    try:
        theirs = reference.on_rows(rows)
        if (accepted := np.asarray(theirs.answered).sum()) < _FEWEST_PROBES:
            raise ToolError(f"the pipeline accepts only {accepted} of {len(rows):,} probe rows")
    except ToolError as error:
        raise UnsupportedError(
            f"{listing(steps, 3)} cannot be checked without your rows ({error}): give the "
            f"training table as {named(options.data_key)}",
            options.data_key,
        ) from error
    if wrong := _differing_rows(model, rows, model.scores(rows), theirs):
        cells = [x.item() for x in map(decode_column, model.columns, rows[wrong[0], :, None])]
        raise UnsupportedError(
            f"{listing(steps, 3)} cannot be compiled exactly: the import differs from "
            f"{theirs.name} on {counted(len(wrong), 'probe row')}. Compute with whole columns, "
            "and with nothing that changes between calls. If a step depends on the types of its "
            f"columns, give the training table as {named(options.data_key)}\n"
            f"  probe row: {_describe(model, cells, rows, theirs, wrong[0])}"
        )


def _probes(model: Model) -> Floats:
    """Return probe rows, without those whose numbers are too large for a step's integers."""
    rows = probe_rows(Regions(model.forest, model.features), _PROBES)
    is_huge, known = np.zeros(len(rows), dtype=bool), dict[Any, Any]()
    for index, feature in enumerate(model.features):
        if feature.is_number:
            values = feature_values(model.features, index, rows, known)
            is_huge |= np.isfinite(values) & (np.abs(values) > _LARGEST_WHOLE)
    return rows[~is_huge]


def _blocks(options: ImportOptions, size: int) -> Iterator[tuple[int, Any]]:
    """Yield the data in blocks of rows, each with the number of rows before it."""
    given, count = options.given, len(options.data)
    is_own = is_columnar(given) or not options.has_column_names
    data = given if is_own else options.data
    for first in range(0, count, size):
        yield first, take_rows(data, slice(first, first + size)) if count > size else data


def _differing_rows(model: Model, rows: Floats, scores: Floats, theirs: Outcome) -> list[int]:
    """Return the rows with another answer. A quick, strict test rules out most rows first."""
    single = model.source.float32_sums
    quick = Expectation(model, rows, scores)
    doubtful = np.flatnonzero(quick.differs(quick.outcome(), theirs, single, False))
    if not doubtful.size:
        return []
    full, theirs = Expectation(model, rows[doubtful]), _of_rows(theirs, doubtful)
    ours = full.outcome()
    if theirs.class_indices is not None and theirs.outputs is not None:
        # A forest's threads add its trees in any order, so rounding can break even an exact tie.
        lead = np.ptp(np.sort(theirs.outputs)[:, -2:], axis=1)
        is_broken_tie = (lead > 0) & (lead < _ROUNDING)
        labels = np.where(is_broken_tie, np.asarray(ours.class_indices), theirs.class_indices)
        theirs = replace(theirs, class_indices=labels)
    return list(doubtful[full.differs(ours, theirs, single, False)].tolist())


def _of_rows(outcome: Outcome, rows: Ints) -> Outcome:
    parts = {key: getattr(outcome, key) for key in ("outputs", "class_indices", "answered")}
    return replace(outcome, **{key: x[rows] for key, x in parts.items() if x is not None})


def _describe(model: Model, cells: list[Any], rows: Floats, theirs: Outcome, row: int) -> str:
    """Show the cells of one row, the library's answer for it, and the model's."""
    shown = [f"{model.columns[at].name}={cells[at]!r}" for at in model.used_columns]
    ours = Expectation(model, rows[[row]]).outcome()
    answers = describe_answer(model, theirs, row), describe_answer(model, ours, 0)
    return "\n  ".join([listing(shown, _CELLS_SHOWN), *answers])


def _data_cells(model: Model, options: ImportOptions, row: int) -> list[Any]:
    if options.is_sparse:
        return list(dense(take_rows(options.given, slice(row, row + 1)))[0].tolist())
    columns = options.cells_of(model.column_names)
    return [None if each is None else each.iloc[[row]].tolist()[0] for each in columns]
