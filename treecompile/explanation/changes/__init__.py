"""`tc.diff`: what changed between two models, and for which rows."""

import os
from dataclasses import dataclass
from typing import Any

from ...model import Model, require_model
from ...model.inputs import Data
from ...model.json_writer import fingerprint
from ...runtime.labelled import LabelOptions, label_if_known
from ...support.errors import OptionError
from ...support.options import COLUMNS, named, number, option
from ...tables import ReadOptions
from ...tables.databases import data_name as name_of_data
from .alignment import Alignment, named_after
from .answers import obstacle
from .definitions import importance_shifts, list_changes, reads_alike, shared_trees
from .regions import Overlay, overlay
from .result import Diff

__all__ = ["Diff", "DiffOptions", "diff"]


@dataclass(frozen=True)
class DiffOptions(LabelOptions):
    keep: tuple[str, ...] = option((), COLUMNS, "A column, such as an id, for the CSV. Repeats.")
    tolerance: float = option(
        0.0,
        number("a number, 0 or more", lambda value: value >= 0),
        "For a regression: a value that moves by at most X has not changed.",
    )


def diff(old: Model, new: Model, data: Data | None = None, **options: Any) -> Diff:
    """Compare two models, and their answers on `data`, which is a table, a file or a URL.

    `label` adds metrics, and is by default the models' own label. `keep` names columns to copy to
    `changed_rows`. For a regression, a value that moves by at most `tolerance` has not changed.
    The other keywords are those of `read_table`.
    """
    reading = ReadOptions.take_from(options)
    return compare(old, new, data, DiffOptions.parse(**options), reading)


def compare(
    old: Model, new: Model, data: Data | None, options: DiffOptions, reading: ReadOptions
) -> Diff:
    require_model(old)
    require_model(new)
    _check(old, new, data, options)
    old = named_after(old, new)
    new = named_after(new, old)
    notes: list[str] = []
    table = None
    if data is not None:
        from .reading import Request, read_for_both  # pandas is slow to import

        label = label_if_known(old, label_if_known(new, options.label))
        request = Request(label, options.label is not None, options.keep, reading)
        table = read_for_both([old, new], data, request)
        old, new = table.models
        if table.label is None and label is not None:
            notes.append(f"there are no metrics: the data has no column {label!r}")

    aligned = Alignment(old, new)
    is_copy = fingerprint(old) == fingerprint(new)
    both = None if is_copy else overlay(aligned, notes)
    encoded, comparison, groups = None, None, []
    if table is not None:
        from .rows import RowComparison

        encoded = aligned.encode(*table.encoded)
        comparison = RowComparison.of(table, options.tolerance, notes)
        groups = comparison.groups(aligned.features, encoded)
    return Diff(
        old=old,
        new=new,
        same=is_copy or _are_same(aligned, both),
        changes=list_changes(aligned),
        shared_trees=old.forest.n_trees if is_copy else shared_trees(aligned),
        importances=importance_shifts(old, new),
        regions=both.disagreements(options.tolerance, encoded) if both else None,
        comparison=comparison,
        groups=groups,
        notes=notes,
        data_name=name_of_data(str(data)) if isinstance(data, str | os.PathLike) else "the data",
    )


def _check(old: Model, new: Model, data: Data | None, options: DiffOptions) -> None:
    if options.tolerance and new.classes:
        message = f"{named('tolerance')} is for a regression: a class either changes or does not"
        raise OptionError(message, "tolerance")
    if data is not None and (reason := obstacle(old, new)):
        raise OptionError(f"the answers on {named('data')} cannot be compared: {reason}", "data")
    if data is None and (key := "keep" if options.keep else options.label is not None and "label"):
        raise OptionError(
            f"{named(key)} names a column of {named('data')}, which was not given", key
        )


def _are_same(aligned: Alignment, both: Overlay | None) -> bool:
    """Tell whether it is proved that the models give every row the same answer."""
    old, new = aligned.old, aligned.new
    if aligned.trees is None or set(old.classes) != set(new.classes) or not reads_alike(old, new):
        return False
    if both is not None:
        return both.answers.are_identical
    heads = [(each.classes, each.base, each.divisor, each.head) for each in (old, new)]
    return heads[0] == heads[1] and aligned.trees[0] == aligned.trees[1]
